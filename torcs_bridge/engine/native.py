"""Loading TORCS's libraries, and calling their C++ functions by mangled name."""

from __future__ import annotations

import ctypes
import os
from ctypes import c_char_p, c_float, c_int, c_void_p
from typing import Any

NEEDS = "the bridge needs TORCS 1.3.7 for 64-bit Linux (sudo apt install torcs)"
_READ_OR_CREATE_PRIVATELY = 0x01 | 0x04 | 0x08
_MERGE_AND_RELEASE = 15
_PROCESS = ctypes.CDLL(None)


def load(*paths: str, advice: str = NEEDS) -> None:
    """Load libraries in order, each seeing those before it: TORCS's do not name what they need."""
    for path in paths:
        try:
            ctypes.CDLL(path, os.RTLD_GLOBAL)
        except OSError as error:
            raise OSError(f"{error}; {advice}") from None


def function(symbol: str, result: Any = None, *arguments: Any) -> Any:
    """A loaded function. Without argument types it is quicker, but takes only ctypes and ints."""
    try:
        found = _PROCESS[symbol]
    except AttributeError:
        raise OSError(f"this TORCS has no function {symbol}; {NEEDS}") from None
    found.restype = result
    if arguments:
        found.argtypes = arguments
    return found


def variable(symbol: str, kind: Any) -> Any:
    try:
        return kind.in_dll(_PROCESS, symbol)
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


def read_number(parameters: int, section: str, key: str) -> float:
    """A parameter in SI units."""
    types = (c_void_p, c_char_p, c_char_p, c_char_p, c_float)
    get = function("_Z12GfParmGetNumPvPKcS1_S1_f", c_float, *types)
    return get(parameters, section.encode(), key.encode(), None, float("nan"))
