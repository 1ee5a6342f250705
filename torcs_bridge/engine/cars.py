"""The cars of a race and who drives them: one of TORCS's bots, or we."""

import ctypes
from ctypes import CFUNCTYPE, addressof, byref, c_int, c_void_p
from typing import NamedTuple

from . import native, structs
from .gearbox import Gearbox

SKILL = 2  # TORCS's default, "semi-pro": 0 turns damage off and adds grip
LITRES_A_METRE = 0.001  # car1-trb1 burns at most 0.0009 when it races
_MAX_SLOTS = 10


class Entry(NamedTuple):
    name: str
    car: str
    bot: str = ""  # its module, or nothing for a car that we drive
    slot: int = 0  # a module has several drivers, each with its own car
    team: str = ""
    full_tank: bool = False  # for a car of ours, whatever the race's length


def describe(car: structs.Car, index: int, entry: Entry) -> None:
    """Fill in who drives which car, with the car's stock setup."""
    car.index = car.start_rank = index
    car.name, car.team = entry.name.encode()[:31], entry.team.encode()[:31]
    car.model, car.skill = entry.car.encode(), SKILL
    car.driver_module, car.driver_index = entry.bot.encode(), entry.slot
    own = native.read_parameters(f"cars/{entry.car}/{entry.car}.xml")
    category = native.read_text(own, "Car", "category")
    car.category = category.encode()
    shared = native.read_parameters(f"categories/{category}.xml")
    car.parameters = car.driver_parameters = native.merge_parameters(shared, own)
    if entry.bot:
        car.driver_parameters = native.read_parameters(f"drivers/{entry.bot}/{entry.bot}.xml")


def seat_bot(race: structs.Race, car: structs.Car, module: ctypes.CDLL) -> None:
    """The bot studies the track, and chooses its setup and its fuel."""
    slots, slot = (structs.ModuleEntry * _MAX_SLOTS)(), car.driver_index
    module[car.driver_module.decode()](slots)
    found = next(each for each in slots if each.initialise and each.index == slot)
    robot, setup = race.robots[car.index], c_void_p()
    CFUNCTYPE(c_int, c_int, c_void_p)(found.initialise)(slot, byref(robot))
    new_track = CFUNCTYPE(None, c_int, *[c_void_p] * 4)(robot.new_track)
    new_track(slot, byref(race.track), car.parameters, byref(setup), byref(race.situation))
    if setup.value:
        car.parameters = native.merge_parameters(car.parameters, setup.value)
    car.robot, car.driver_type = addressof(robot), structs.ROBOT


def seat_ours(race: structs.Race, car: structs.Car, full_tank: bool) -> None:
    """Fuel it as the bots fuel themselves: for one lap more than the race, if the tank allows."""
    litres = LITRES_A_METRE * race.track.length * (race.situation.laps + 1)
    tank = native.read_number(car.parameters, "Car", "fuel tank")
    native.write_number(car.parameters, "Car", "initial fuel", tank if full_tank else litres)
    robot = race.robots[car.index]
    robot.new_race = robot.drive = native.address("abs")  # which does nothing: we set its commands
    car.robot = addressof(robot)
    car.driver_type = structs.HUMAN  # TORCS takes robots out of the race if they are very slow


def gearbox_of(car: structs.Car) -> Gearbox:
    """Once the physics has configured the car."""
    ratios = [ratio for ratio in car.gear_ratios[2:] if ratio > 0]
    return Gearbox([car.red_line * car.wheel_radius / ratio for ratio in ratios])


def check_layout(car: structs.Car) -> None:
    """Another version's structs would be read as nonsense, so compare some known values."""
    for section, key, value in (
        ("Car", "body length", car.length),
        ("Steer", "steer lock", car.steering_lock),
        ("Car", "fuel tank", car.tank),
        ("Engine", "revs limiter", car.red_line),
    ):
        if value != native.read_number(car.parameters, section, key):
            raise OSError(f"this TORCS keeps a car's {key} somewhere else; {native.NEEDS}")
