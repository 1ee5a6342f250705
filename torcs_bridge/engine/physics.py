"""One car in TORCS's physics, `simuv2`, with the race engine's bookkeeping."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable
from ctypes import addressof, byref, c_char_p, c_double, c_float, c_int, c_void_p

from . import native, structs
from .gearbox import shift

CAR = "car1-trb1"
SKILL = 2  # TORCS's default, "semi-pro": 0 turns damage off and adds grip
TICK = 0.02  # seconds between a driver's commands
UPDATES_PER_TICK = 10
SETTLING_TICKS = 50  # TORCS drops each car onto the grid and holds it on the brake for 1 s
DROP_HEIGHT = 0.3  # metres
_RUNNING, _RACE, _ROBOT = 1, 2, 2


class Physics:
    """The working directory must hold TORCS's `cars`, `categories` and `data` while it loads."""

    def __init__(self, libraries: str) -> None:
        shared = (f"{libraries}/lib/lib{name}.so" for name in ("txml", "tgf", "robottools"))
        native.load(*shared, "libplibul.so.1")
        native.load(f"{libraries}/modules/track/track.so", f"{libraries}/modules/simu/simuv2.so")
        native.function("_Z6GfInitv")()
        native.function("_Z10SetDataDirPc")(b"./")
        native.function("_Z11SetLocalDirPc")(b"local/")  # stands in for ~/.torcs
        self._build_track = native.function("_Z12TrackBuildExPc", c_void_p, c_char_p)
        self._initialise = native.function("_Z7SimInitiP6tTrackff")
        self._configure = native.function("_Z9SimConfigP6CarEltP6RmInfo")
        self._update = native.function("_Z9SimUpdateP9Situationdi")
        self._shut_down = native.function("_Z11SimShutdownv")
        self._locate = native.function("_Z19RtTrackLocal2GlobalP10tTrkLocPosPfS1_i")
        self._height = native.function("_Z14RtTrackHeightLP10tTrkLocPos", c_float)
        self._from_line = native.function("_Z18RtGetDistFromStartP6CarElt", c_float)

        self.car, self.situation = structs.Car(), structs.Situation()
        self._cars = c_void_p(addressof(self.car))
        self._started = False
        self.parameters = car_parameters()

    def load_track(self, path: str) -> structs.Track:
        return structs.Track.from_address(self._build_track(path.encode()))

    def origin(self, track: structs.Track) -> tuple[float, float]:
        """The middle of the start line. TORCS shifts a track so that no coordinate is negative."""
        return self._place(track, 0.0, 0.0)[1:3]

    def reset(self, track: structs.Track, start: float, offset: float, angle: float) -> None:
        """A standing start: metres past the line, metres to the left, and radians to the left."""
        car, situation = self.car, self.situation
        if self._started:
            self._shut_down()
        self._initialise(1, byref(track), c_float(1), c_float(1))
        for struct in (car, situation):
            ctypes.memset(byref(struct), 0, ctypes.sizeof(struct))
        situation.car_count, situation.cars, situation.tick = 1, addressof(self._cars), TICK
        situation.state, situation.kind, situation.laps = _RUNNING, _RACE, 1
        car.name, car.model, car.parameters = b"driver", CAR.encode(), self.parameters
        car.driver_type, car.skill, car.rank, car.laps_left = _ROBOT, SKILL, 1, 1

        self._origin = self.origin(track)
        car.place, car.x, car.y, heading = self._place(track, start, offset)
        car.z = self._height(byref(car.place)) + DROP_HEIGHT
        car.heading = (heading + angle) % math.tau
        self._configure(byref(car), byref(structs.RaceInfo(track=addressof(track))))
        if not self._started:
            self._check_layout()
        self._started = True

        car.brake = 1.0
        self._simulate(SETTLING_TICKS * UPDATES_PER_TICK)
        self._lap_length, self._half_width = track.length, track.width / 2
        car.from_line = self._from_line(self._cars)
        self._distance = self._top_speed = 0.0
        self._off_road_ticks = 0

    def hold(self, steer: float, pedal: float, ticks: int) -> None:
        """Drive with fixed controls in [-1, 1] and the automatic gearbox."""
        car, throttle = self.car, max(pedal, 0.0)
        car.steer, car.brake = steer, max(-pedal, 0.0)

        def control() -> None:
            car.throttle = throttle
            car.gear_lever, car.clutch = shift(car.gear, car.speed)

        self.drive(control, ticks)

    def drive(self, control: Callable[[], object], ticks: int) -> None:
        """Let `control` write the car's commands before each tick."""
        car, place = self.car, self.car.place
        for _ in range(ticks):
            control()
            self._simulate(UPDATES_PER_TICK)
            self.situation.time += TICK
            # TORCS moves a car only from a segment to its neighbours, so this cannot jump.
            from_line = self._from_line(self._cars)
            self._distance += math.remainder(from_line - car.from_line, self._lap_length)
            car.from_line, car.raced = from_line, self._distance
            self._top_speed = max(self._top_speed, car.speed)
            self._off_road_ticks += abs(place.offset) > self._half_width

    def state(self) -> tuple[float, ...]:
        """The fields of `worlds.drive.CarState` in order, with the start line at the origin."""
        car, (x, y) = self.car, self._origin
        pose = (car.x - x, car.y - y, car.heading, car.speed)
        record = (self._top_speed, self._off_road_ticks * TICK, car.damage)
        return (*pose, self._distance, car.place.offset, *record)

    def axis(self, track: structs.Track, distances: list[float]) -> list[tuple[float, float]]:
        """Points of a track's axis at these metres past the line."""
        origin_x, origin_y = self.origin(track)
        places = (self._place(track, distance, 0.0) for distance in distances)
        return [(x - origin_x, y - origin_y) for _, x, y, _ in places]

    def _simulate(self, updates: int) -> None:
        update, situation = self._update, byref(self.situation)
        seconds = c_double.from_param(TICK / UPDATES_PER_TICK)
        for _ in range(updates):
            update(situation, seconds, -1)

    def _place(
        self, track: structs.Track, distance: float, offset: float
    ) -> tuple[structs.Place, float, float, float]:
        """The place, x, y and the axis's heading at metres past the line and to the left."""
        distance %= track.length
        segment = structs.Segment.from_address(track.last_segment)
        if distance == 0:
            segment = structs.Segment.from_address(segment.next)
        while distance < segment.from_line:
            segment = structs.Segment.from_address(segment.previous)
        along, heading = distance - segment.from_line, segment.heading
        if segment.kind != structs.STRAIGHT:
            along /= segment.radius
            heading += along if segment.kind == structs.LEFT_TURN else -along
        place = structs.Place(
            segment=addressof(segment), along=along, to_right=segment.width / 2 + offset
        )
        x, y = c_float(), c_float()
        self._locate(byref(place), byref(x), byref(y), c_int(0))
        return place, x.value, y.value, heading

    def _check_layout(self) -> None:
        """Another version's structs would be read as nonsense, so compare some known values."""
        car = self.car
        for section, key, value in (
            ("Car", "body length", car.length),
            ("Steer", "steer lock", car.steering_lock),
            ("Car", "fuel tank", car.tank),
            ("Engine", "revs limiter", car.red_line),
        ):
            if value != native.read_number(self.parameters, section, key):
                raise OSError(f"this TORCS keeps a car's {key} somewhere else; {native.NEEDS}")


def car_parameters() -> int:
    """The car's stock setup."""
    category = native.read_parameters("categories/trb1.xml")
    return native.merge_parameters(category, native.read_parameters(f"cars/{CAR}/{CAR}.xml"))
