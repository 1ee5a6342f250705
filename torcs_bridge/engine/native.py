"""Loading TORCS's libraries, and calling their C++ functions by mangled name."""

import ctypes
import os
from ctypes import c_char_p, c_float, c_int, c_void_p
from functools import cache
from typing import Any

NEEDS = "the bridge needs TORCS 1.3.7 for 64-bit Linux (sudo apt install torcs)"
# TORCS's own libraries need each other in a circle, so they can only load together, as the process
# starts. None opens a display. freeglut has one name in Debian 12 and another in Ubuntu 22.04.
PRELOADED = (
    *(f"lib{name}.so" for name in ("client", "confscreens", "raceengine", "musicplayer")),
    *(f"lib{name}.so" for name in ("tgf", "tgfclient", "txml")),
    *("libglut.so.3.12", "libglut.so.3", "libGLU.so.1", "libpng16.so.16", "libXrandr.so.2"),
)
_READ_OR_CREATE_PRIVATELY = 0x01 | 0x04 | 0x08
_MERGE_AND_RELEASE = 15


def load(*paths: str, advice: str = NEEDS) -> None:
    """Load libraries in order, each seeing those before it: TORCS's do not name what they need."""
    for path in paths:
        library(path, os.RTLD_GLOBAL, advice)


def library(path: str, mode: int, advice: str = NEEDS) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(path, mode)
    except OSError as error:
        raise OSError(f"{error}; {advice}") from None


def start(libraries: str) -> None:
    """What both the race engine and the renderer need, beyond `PRELOADED`."""
    load(f"{libraries}/modules/track/track.so")
    function("_Z6GfInitv")()
    function("_Z10SetDataDirPc")(b"./")
    function("_Z11SetLocalDirPc")(b"local/")  # stands in for ~/.torcs


@cache
def function(symbol: str, result: Any = None, *arguments: Any) -> Any:
    """A loaded function. Without argument types it is quicker, but takes only ctypes and ints."""
    try:
        found = _process()[symbol]
    except AttributeError:
        raise OSError(f"this TORCS has no function {symbol}; {NEEDS}") from None
    found.restype = result
    if arguments:
        found.argtypes = arguments
    return found


def address(symbol: str) -> int:
    return ctypes.cast(function(symbol), c_void_p).value or 0


def variable(symbol: str, kind: Any) -> Any:
    try:
        return kind.in_dll(_process(), symbol)
    except ValueError:
        raise OSError(f"this TORCS has no variable {symbol}; {NEEDS}") from None


def read_parameters(path: str) -> int:
    """A handle on one of TORCS's XML files."""
    if not os.access(path, os.R_OK):
        raise FileNotFoundError(f"TORCS's data has no {path}; reinstall torcs-data")
    read = function("_Z14GfParmReadFilePKci", c_void_p, c_char_p, c_int)
    return read(path.encode(), _READ_OR_CREATE_PRIVATELY)


def merge_parameters(base: int, changes: int) -> int:
    merge = function("_Z18GfParmMergeHandlesPvS_i", c_void_p, c_void_p, c_void_p, c_int)
    return merge(base, changes, _MERGE_AND_RELEASE)


def read_number(parameters: int, section: str, key: str, default: float = float("nan")) -> float:
    """A parameter in SI units."""
    types = (c_void_p, c_char_p, c_char_p, c_char_p, c_float)
    get = function("_Z12GfParmGetNumPvPKcS1_S1_f", c_float, *types)
    return get(parameters, section.encode(), key.encode(), None, default)


def write_number(parameters: int, section: str, key: str, value: float) -> None:
    types = (c_void_p, c_char_p, c_char_p, c_char_p, c_float)
    put = function("_Z12GfParmSetNumPvPKcS1_S1_f", c_int, *types)
    put(parameters, section.encode(), key.encode(), None, value)


def read_text(parameters: int, section: str, key: str, default: str = "") -> str:
    get = function("_Z12GfParmGetStrPvPKcS1_S1_", c_char_p, c_void_p, c_char_p, c_char_p, c_char_p)
    fallback = default.encode()  # which TORCS may hand back, so it must outlive the call
    return get(parameters, section.encode(), key.encode(), fallback).decode("latin-1")


@cache
def _process() -> ctypes.CDLL:
    return ctypes.CDLL(None)
