"""TORCS's cars as NumPy records in shared memory, and the kernels that read and drive them."""

import math
from typing import Any

import numpy as np

from torcs_bridge.engine import structs
from worlds.drive import CarState
from worlds.jit import kernel

_MEASURES = (
    *("heading", "speed", "distance", "offset", "top_speed", "off_road_seconds", "damage"),
    *("sideways_speed", "yaw_rate", "start"),
)
LOST = 1 << 30  # our bit of a car's status: TORCS's physics has given NaN for its position


def _record(*types: type) -> np.dtype:
    """The fields of `structs.Car` whose types are among these, and its place's `offset`."""
    fields = {
        name: (np.dtype(kind), getattr(structs.Car, name).offset)
        for name, kind, *_ in structs.Car._fields_
        if not name.startswith("_") and np.dtype(kind).base.type in types
    }
    fields["offset"] = np.dtype("f4"), structs.Car.place.offset + structs.Place.offset.offset
    formats, offsets = zip(*fields.values(), strict=True)
    size = structs.CAR_BYTES
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


CAR = _record(np.int32, np.float32, np.float64, np.void)
NUMBERS = _record(np.int32, np.float32, np.float64)  # what numba can take


class Readings:
    """Every car's `CarState`, in arrays that are (cars on the grid, ..., races)."""

    def __init__(self, cars: np.ndarray, starts: np.ndarray, origin: np.ndarray, tick: float):
        """cars: (races, cars on the grid) records. starts: the same shape, metres from the line."""
        races, count = cars.shape
        self.position = np.zeros((count, races, 2))
        self._measures = np.zeros((count, len(_MEASURES), races))
        self._measures[:, -1] = starts.T
        self.retired, self.finished = np.zeros((2, count, races), bool)
        self.status, self.laps = np.zeros((2, count, races), np.int32)
        self.states = [
            CarState(
                self.position[seat],
                **dict(zip(_MEASURES, self._measures[seat], strict=True)),
                retired=self.retired[seat],
                finished=self.finished[seat],
            )
            for seat in range(count)
        ]
        self._arguments: tuple[Any, ...] = (
            *(cars, cars["raced"].astype(float), *origin, tick),
            *(self.position, self._measures, self.status, self.laps),
        )

    def of(self, measure: str) -> np.ndarray:
        """(cars on the grid, races)."""
        return self._measures[:, _MEASURES.index(measure)]

    def update(self) -> bool:
        """Whether any car's status or lap has changed."""
        return _read(*self._arguments)


@kernel
def _read(
    cars: np.ndarray,
    raced_at_start: np.ndarray,
    origin_x: float,
    origin_y: float,
    tick: float,
    position: np.ndarray,
    measures: np.ndarray,
    status: np.ndarray,
    laps: np.ndarray,
) -> bool:
    changed = False
    for race in range(cars.shape[0]):
        for seat in range(cars.shape[1]):
            car = cars[race, seat]
            lost = not math.isfinite(car.x + car.y + car.heading + car.speed + car.raced)
            now = car.status | LOST * lost
            changed |= now != status[seat, race] or car.laps != laps[seat, race]
            status[seat, race], laps[seat, race] = now, car.laps
            if lost:  # its last good state stands
                continue
            position[seat, race] = car.x - origin_x, car.y - origin_y
            measures[seat, :-1, race] = (  # in the order of _MEASURES
                np.float64(car.heading),
                np.float64(car.speed),
                car.raced - raced_at_start[race, seat],
                np.float64(car.offset),
                np.float64(car.top_speed),
                car.off_road_ticks * tick,
                np.float64(car.damage),
                np.float64(car.sideways_speed),
                np.float64(car.yaw_rate),
            )
    return changed


@kernel
def set_controls(cars: np.ndarray, seat: int, controls: np.ndarray, running: np.ndarray) -> bool:
    """Steering and one pedal, with the automatic gearbox. False if any is NaN."""
    for race in range(len(cars)):
        if running[race]:
            car, steer, pedal = cars[race, seat], controls[race, 0], controls[race, 1]
            if math.isnan(steer) or math.isnan(pedal):
                return False
            car.steer = min(max(steer, -1.0), 1.0)
            car.throttle, car.brake = min(max(pedal, 0.0), 1.0), min(max(-pedal, 0.0), 1.0)
            car.automatic = 1
    return True
