"""The messages of SCR, as a client and as a server reads and writes them.

They follow `scr_server` of fmirus/torcs-1.3.7 and, for images, of giuse/vtorcs (the paper's server)
and ugo-nama-kun/gym_torcs. A server ends each of its messages with a NUL.
"""

import math
import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

IDENTIFIED, RESTART, SHUTDOWN = b"***identified***", b"***restart***", b"***shutdown***"
LARGEST_DATAGRAM = 65_535
ANGLES = tuple(range(-90, 91, 10))  # degrees to the right, of range finders that were not aimed
HELLO = f"SCR(init {' '.join(map(str, ANGLES))})".encode()
NO_FOCUS = 360

_GROUP = re.compile(rb"\(\s*(\w+)([^()]*)\)")
_STATE = re.compile(rb"(?:\(\w+\b[^()]*\))+")
_PIXELS = re.compile(rb"[0-9 ]*")
_NUMBERS = (b"curLapTime", b"distRaced", b"speedX", b"trackPos", b"damage", b"gear")
_LARGEST = 1e12
_DECIMALS = np.array([b" %d" % value for value in range(256)], "S4")


@dataclass(frozen=True)
class Sensors:
    """What our client reads of a state."""

    lap_time: float  # seconds, negative during the countdown
    distance: float  # metres since the server started
    speed: float  # m/s
    across: float  # 0 on the axis, 1 and -1 at the road's left and right edges
    damage: float
    gear: int
    image: bytes | None  # the `img` group's decimal values


class Action(NamedTuple):
    """The defaults are what a server takes for a group that is left out."""

    accel: float = 0.0
    brake: float = 0.0
    gear: float = 1  # -1 is reverse and 0 is neutral
    steer: float = 0.0  # 1 is full left
    clutch: float = 0.0  # 1 is open
    focus: float = 0  # degrees to the right; beyond 90 either way, no focus readings are wanted
    meta: float = 0  # 1 asks for a restart


_ACTION_GROUPS = {name.encode(): name for name in Action._fields}


def is_hello(message: bytes) -> bool:
    return message.startswith(b"SCR")


def parse_hello(message: bytes) -> tuple[float, ...]:
    """The angles of the 19 range finders."""
    if b"init" not in (groups := dict(_GROUP.findall(message))):
        return ANGLES
    words = groups[b"init"].split()
    if len(words) < len(ANGLES):
        raise ValueError(f"init has {len(words)} angles, and needs {len(ANGLES)}")
    return tuple(_number(b"an angle of init", word) for word in words[: len(ANGLES)])


def parse_action(message: bytes) -> Action:
    """Like the original server, this reads a group's first number and skips unknown groups."""
    values = {
        _ACTION_GROUPS[name]: _number(name, (text.split() or [b""])[0])
        for name, text in reversed(_GROUP.findall(message))
        if name in _ACTION_GROUPS
    }
    if not values:
        raise ValueError(f"{reprlib.repr(message)} has no group such as (accel 1)")
    return Action(**values)


def unknown_groups(message: bytes) -> list[str]:
    """The names that `parse_action` skips."""
    return [name.decode() for name, _ in _GROUP.findall(message) if name not in _ACTION_GROUPS]


def format_action(action: Action) -> bytes:
    return "".join(f"({name} {value})" for name, value in action._asdict().items()).encode()


def parse_state(message: bytes) -> Sensors:
    """A run of `(name values)` groups, without the closing NUL."""
    if not _STATE.fullmatch(message):
        raise ValueError(f"{reprlib.repr(message)} is not a list of (name values) groups")
    groups = dict(_GROUP.findall(message))
    if missing := [name for name in _NUMBERS if name not in groups]:
        raise ValueError(f"{missing[0].decode()} is missing")
    lap_time, distance, kmh, across, damage, gear = (_number(n, groups[n]) for n in _NUMBERS)
    if gear not in range(-1, 7):
        raise ValueError(f"car1-trb1 has no gear {gear:g}")
    return Sensors(lap_time, distance, kmh / 3.6, across, damage, int(gear), groups.get(b"img"))


def format_state(groups: Mapping[str, float | list[float]]) -> bytes:
    """With C++'s six digits, so that whole numbers have no point and all fits 1,000 bytes."""
    layout, values = [], []
    for name, each in groups.items():
        numbers = each if isinstance(each, list) else [each]
        layout.append((name, len(numbers)))
        values += numbers
    return _template(tuple(layout)) % tuple(values)


def parse_image(text: bytes, size: int) -> np.ndarray:
    """(size, size, 3) uint8 RGB, top row first, from RGB or saturation values, bottom row first."""
    words = text.split()
    if not _PIXELS.fullmatch(text) or max(map(len, words), default=0) > 3:
        raise ValueError("img holds something other than bytes in decimal")
    if len(words) not in (size * size, size * size * 3):
        raise ValueError(f"img has {len(words):,} values, which is not a {size} × {size} image")
    values = np.array(list(map(int, words))).reshape(size, size, -1)[::-1]
    if values.max() > 255:
        raise ValueError("img holds a value above 255")
    if values.shape[2] == 1:  # the paper's server sends saturation, so make a red that has it
        values = 255 - values * np.array([0, 1, 1])
    return values.astype(np.uint8)


def format_image(frame: np.ndarray) -> bytes:
    """The `img` group of a uint8 frame whose top row is first."""
    return b"(img%b)" % _DECIMALS[frame[::-1]].tobytes().replace(b"\0", b"")


@cache
def _template(layout: tuple[tuple[str, int], ...]) -> bytes:
    return "".join(f"({name}{' %g' * count})" for name, count in layout).encode()


def _number(name: bytes, text: bytes) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        raise ValueError(f"{name.decode()} is not a usable number: {reprlib.repr(text.strip())}")
    return value
