"""Independent races, run by TORCS's own race engine, physics (`simuv2`) and bots."""

import ctypes
import os
from collections.abc import Callable
from ctypes import CFUNCTYPE, addressof, byref, c_double, c_float, c_int, c_void_p
from functools import lru_cache
from itertools import compress
from typing import Any

from . import cars, native, patching, structs
from .cars import Entry
from .memory import Memory, Snapshot
from .tracks import BuiltTrack, Start, height

TICK = 0.02  # seconds between a driver's commands
UPDATE = 0.002  # seconds in one step of the physics
UPDATES_PER_TICK = 10
MAX_DAMAGE = 10_000
SETTLING_UPDATES = 500  # TORCS drops each car onto the grid and holds it on the brake for 1 s
COUNTDOWN = 2.0  # seconds, in which bots rev their engines
_RACE, _STARTING, _CONSOLE, _ALL_RULES, _PITS_BESIDE_TRACK, _FREE = 2, 8, 4, 7, 1, -1
_KEPT_STARTS = 16  # as many as a batch with bots can hold

# A race's slot, its `RaceInfo`'s address, its cars with their places, and ours with gearboxes.
type _Running = tuple[int, int, list[tuple[structs.Car, Any]], list[tuple[structs.Car, Callable]]]


class Physics:
    """Races of the same entries, one in each slot of the shared memory.

    The user's process writes our cars' commands there, and reads every car's state.
    """

    def __init__(self, libraries: str, shared: int, entries: list[tuple[Any, ...]]) -> None:
        self._entries = [Entry(*entry) for entry in entries]
        native.start(libraries)
        private = [native.library(f"{libraries}/modules/simu/simuv2.so", os.RTLD_GLOBAL)]
        self._bots = {
            name: native.library(f"{libraries}/drivers/{name}/{name}.so", os.RTLD_LOCAL)
            for name in dict.fromkeys(entry.bot for entry in self._entries if entry.bot)
        }
        if self._bots:
            private.append(native.library(f"{libraries}/lib/liblearning.so", os.RTLD_LOCAL))
        # The physics draws a random number at each update, only for smoke, which is never shown.
        patching.redirect(private[0], {native.address("rand"): native.function("getpagesize")})
        self._memory = Memory([*private, *self._bots.values()], shared)
        self._simulate = native.function("_Z9SimUpdateP9Situationdi")
        self._run = native.function("_Z8ReUpdatev")
        self._current = native.variable("ReInfo", c_void_p)
        self._tracks: list[tuple[BuiltTrack, Snapshot]] = []
        self._races: list[_Running] = []
        self._started = lru_cache(_KEPT_STARTS)(self._start)

    def load_track(self, path: str) -> tuple[Any, ...]:
        """The track's number, length, width, grid and `BuiltTrack.pieces`."""
        track = self._built = BuiltTrack(path)
        size = track.struct.length, track.struct.width
        return len(self._tracks), *size, track.grid(len(self._entries)), track.pieces()

    def prepare(self, laps: int) -> None:
        """Ready the entries for races of `laps` on the track just loaded."""
        race = structs.Race.from_address(self._memory.load(0, self._memory.blank).address)
        count, track = len(self._entries), self._built
        race.track = track.struct
        race.situation = structs.Situation(
            car_count=count,
            laps=laps,
            kind=_RACE,
            max_damage=MAX_DAMAGE,
            cars=addressof(race.ranking),
        )
        race.info = _race_info(race)
        for index, (car, entry) in enumerate(zip(race.cars, self._entries, strict=False)):
            cars.describe(car, index, entry)
            race.ranking[index], car.rank, car.laps_left = addressof(car), index + 1, laps
            if entry.bot:
                cars.seat_bot(race, car, self._bots[entry.bot])
            else:
                cars.seat_ours(race, car, entry.full_tank)
            pit_setup = c_void_p(addressof(car) + structs.Car.pit_setup.offset)
            read_setup = native.function("_Z17RtInitCarPitSetupPvP12tCarPitSetupb")
            read_setup(c_void_p(car.parameters), pit_setup, 0)
        native.function("_Z7SimInitiP6tTrackff")(count, byref(race.track), c_float(1), c_float(1))
        self._tracks.append((track, self._memory.save()))

    def plan_start(self, track: int, grid: tuple[Start, ...], countdown: float) -> None:
        """Do a part of `reset` now. Bots take long over each new start."""
        self._started(track, grid, countdown)

    def reset(self, track: int, grids: list[tuple[Start, ...]], countdown: float) -> None:
        """Start a race from each grid, with `countdown` seconds still to wait."""
        snapshots = {grid: self._started(track, grid, countdown) for grid in dict.fromkeys(grids)}
        self._half_width = self._tracks[track][0].struct.width / 2
        self._races = []
        for slot, grid in enumerate(grids):
            race = structs.Race.from_address(self._memory.load(slot, snapshots[grid]).address)
            field = race.cars[: len(self._entries)]
            ours = [(car, cars.gearbox_of(car).shift) for car in field if not car.driver_module]
            places = [(car, car.place) for car in field]
            self._races.append((slot, addressof(race.info), places, ours))

    def step(self, ticks: int, running: bytes) -> None:
        enter, run, half_width = self._memory.enter, self._run, self._half_width
        current, each_tick = self._current, range(ticks)
        for slot, info, field, ours in compress(self._races, running):
            enter(slot)
            current.value = info
            for _ in each_tick:
                for car, shift in ours:
                    if car.automatic:
                        car.gear_lever, car.clutch = shift(car.gear, car.speed)
                run()
                for car, place in field:
                    if abs(place.offset) > half_width:
                        car.off_road_ticks += 1
            for car, _ in ours:
                if not car.automatic:
                    car.ground = height(car.place)

    def _start(self, number: int, grid: tuple[Start, ...], countdown: float) -> Snapshot:
        """What TORCS does between loading a race and its green light."""
        track, prepared = self._tracks[number]
        race = structs.Race.from_address(self._memory.load(0, prepared).address)
        field, situation = race.cars[: len(grid)], race.situation
        for car, start in zip(field, grid, strict=True):
            track.put(car, start)
            car.lap_counts = True
            native.function("_Z9SimConfigP6CarEltP6RmInfo")(byref(car), byref(race.info))
        cars.check_layout(field[0])
        _share_out_pits(race, field)
        for car, robot in zip(field, race.robots, strict=False):
            new_race = CFUNCTYPE(None, c_int, c_void_p, c_void_p)(robot.new_race)
            new_race(robot.index, byref(car), byref(situation))

        self._settle(situation, 1)
        from_line = native.function("_Z18RtGetDistFromStartP6CarElt", c_float)
        for car, progress, (distance, _, _) in zip(field, race.progress, grid, strict=False):
            progress.last_place, car.brake = car.place, 1.0
            # On a grid that straddles the line, the cars at the front have begun their lap.
            car.laps = round((distance - from_line(byref(car))) / race.track.length) + 1
            car.laps_left -= car.laps
        self._settle(situation, SETTLING_UPDATES)

        # Without bots, the countdown would change nothing.
        situation.time = -(COUNTDOWN if self._bots else countdown + 1.5 * UPDATE)
        situation.tick, situation.state, race.info.last_tick = UPDATE, _STARTING, -1.0
        self._current.value, race.info.time_scale = addressof(race.info), _time_scale(1)
        while situation.time < -countdown:
            self._run()
        race.info.time_scale = _time_scale(UPDATES_PER_TICK)
        for car in field:
            car.ground = height(car.place)
        return self._memory.save()

    def _settle(self, situation: structs.Situation, updates: int) -> None:
        arguments = byref(situation), c_double.from_param(UPDATE), -1
        for _ in range(updates):
            self._simulate(*arguments)


def _time_scale(updates: int) -> float:
    """With no display, `ReUpdate` runs until 2 s have passed on a clock that can be scaled."""
    return 2.0 / ((updates - 0.5) * UPDATE)


def _race_info(race: structs.Race) -> structs.RaceInfo:
    """TORCS's default rules."""
    return structs.RaceInfo(
        situation=addressof(race.situation),
        track=addressof(race.track),
        penalties=addressof(race.penalties),
        progress=addressof(race.progress),
        reconfigure=native.address("_Z11SimReConfigP6CarElt"),
        update=native.address("_Z9SimUpdateP9Situationdi"),
        display_mode=_CONSOLE,
        rules=_ALL_RULES,
        litres_a_second=8.0,
        seconds_a_repair=0.007,
        seconds_a_stop=2.0,
    )


def _share_out_pits(race: structs.Race, field: list[structs.Car]) -> None:
    """One pit a car, while they last. Each race has its own copy of them."""
    track = race.track
    if track.pit_lane != _PITS_BESIDE_TRACK:
        return
    count = min(track.pit_count, structs.MAX_CARS)
    ctypes.memmove(race.pits, track.pits, count * ctypes.sizeof(structs.Pit))
    track.pits, track.pits_taken, track.cars_per_pit = addressof(race.pits), len(field), 1
    for car, pit in zip(field, race.pits[:count], strict=False):
        middle = structs.Segment.from_address(pit.place.segment).from_line + pit.place.along
        room = (track.pit_length - car.length) / 2
        pit.begins, pit.ends = (
            end - track.length * (end > track.length) for end in (middle - room, middle + room)
        )
        pit.occupant, pit.owner_count, pit.owner = _FREE, 1, addressof(car)
        car.pit = addressof(pit)
