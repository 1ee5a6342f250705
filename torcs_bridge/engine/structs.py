"""The fields that we use of TORCS 1.3.7's structs, at their offsets on 64-bit Linux."""

from __future__ import annotations

from ctypes import Structure, c_char, c_double, c_float, c_int, c_void_p, sizeof
from typing import Any

STRAIGHT, LEFT_TURN = 3, 2  # values of Segment.kind


def _layout(size: int, **fields: tuple[int, Any]) -> list[tuple[str, Any]]:
    """ctypes fields for a struct of `size` bytes, from (offset, type) in rising order."""
    layout, end = [], 0
    for name, (offset, kind) in fields.items():
        layout += [(f"_before_{name}", c_char * (offset - end)), (name, kind)]
        end = offset + sizeof(kind)
    return [*layout, ("_rest", c_char * (size - end))]


class Segment(Structure):
    """tTrackSeg."""

    _fields_ = _layout(
        264,
        kind=(12, c_int),
        width=(28, c_float),
        from_line=(40, c_float),
        radius=(44, c_float),
        heading=(120, c_float),
        next=(232, c_void_p),
        previous=(240, c_void_p),
    )


class Track(Structure):
    """tTrack."""

    _fields_ = _layout(248, length=(56, c_float), width=(60, c_float), last_segment=(144, c_void_p))


class Place(Structure):
    """tTrkLocPos. `along` is metres on a straight and radians in a turn."""

    _fields_ = _layout(
        32, segment=(0, c_void_p), along=(12, c_float), to_right=(16, c_float), offset=(20, c_float)
    )


class Car(Structure):
    """tCarElt."""

    _fields_ = _layout(
        2672,
        name=(4, c_char * 32),
        model=(68, c_char * 32),
        driver_type=(140, c_int),
        skill=(144, c_int),
        length=(160, c_float),
        tank=(196, c_float),
        steering_lock=(200, c_float),
        x=(328, c_float),
        y=(332, c_float),
        z=(336, c_float),
        heading=(348, c_float),
        speed=(352, c_float),
        place=(544, Place),
        laps_left=(744, c_int),
        rank=(748, c_int),
        raced=(784, c_float),
        from_line=(788, c_float),
        driver_parameters=(840, c_void_p),
        parameters=(848, c_void_p),
        driver_index=(856, c_int),
        driver_module=(860, c_char * 32),
        gear=(1344, c_int),
        red_line=(1356, c_float),
        damage=(1496, c_int),
        dents=(1504, c_int),
        steer=(1536, c_float),
        throttle=(1540, c_float),
        brake=(1544, c_float),
        clutch=(1548, c_float),
        gear_lever=(1552, c_int),
    )


class Situation(Structure):
    """tSituation."""

    _fields_ = _layout(
        64,
        car_count=(0, c_int),
        laps=(4, c_int),
        state=(8, c_int),
        kind=(12, c_int),
        tick=(32, c_double),
        time=(40, c_double),
        cars=(56, c_void_p),
    )


class RaceInfo(Structure):
    """tRmInfo."""

    _fields_ = _layout(400, track=(16, c_void_p))


class ModuleEntry(Structure):
    """tModInfo."""

    _fields_ = _layout(40, initialise=(16, c_void_p), index=(28, c_int))


class Robot(Structure):
    """tRobotItf."""

    _fields_ = _layout(56, new_track=(0, c_void_p), new_race=(8, c_void_p), drive=(24, c_void_p))
