"""TORCS's own drivers."""

from __future__ import annotations

import ctypes
import os
from ctypes import CFUNCTYPE, byref, c_int, c_void_p

from . import native, structs
from .physics import Physics

_MAX_SLOTS = 10


def race_bot(
    libraries: str,
    physics: Physics,
    track: structs.Track,
    start: float,
    name: str,
    slot: int,
    ticks: int,
) -> None:
    """Race a bot with its own car setup. Bots keep global state, so use each process once."""
    try:
        module = ctypes.CDLL(f"{libraries}/drivers/{name}/{name}.so", os.RTLD_LOCAL)
    except OSError as error:
        raise OSError(f"{error}; {native.NEEDS}") from None
    entries = (structs.ModuleEntry * _MAX_SLOTS)()
    module[name](entries)
    entry = next(each for each in entries if each.initialise and each.index == slot)
    robot = structs.Robot()
    CFUNCTYPE(c_int, c_int, c_void_p)(entry.initialise)(slot, byref(robot))

    car, situation, setup = byref(physics.car), byref(physics.situation), c_void_p()
    physics.reset(track, start, 0.0, 0.0)  # fills the situation, which the bot reads
    new_track = CFUNCTYPE(None, c_int, *[c_void_p] * 4)(robot.new_track)
    new_track(slot, byref(track), physics.parameters, byref(setup), situation)
    if setup.value:
        physics.parameters = native.merge_parameters(physics.parameters, setup.value)
    physics.reset(track, start, 0.0, 0.0)
    physics.car.driver_parameters = native.read_parameters(f"drivers/{name}/{name}.xml")
    physics.car.driver_index, physics.car.driver_module = slot, name.encode()

    callback = CFUNCTYPE(None, c_int, c_void_p, c_void_p)
    callback(robot.new_race)(slot, car, situation)
    drive = callback(robot.drive)
    physics.drive(lambda: drive(slot, car, situation), ticks)
