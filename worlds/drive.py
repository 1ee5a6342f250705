"""The drive world interface, which PyBullet with Panda3D and real TORCS both implement."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from worlds.tracks.road import Road
from worlds.tracks.track import START_DISTANCE, Track


def _unset() -> np.ndarray:
    return np.empty(0)


@dataclass
class CarState:
    """Where each car is and how its race has gone. Every array is (cars,) unless stated."""

    position: np.ndarray  # (cars, 2), metres, in the track's own coordinates
    heading: np.ndarray  # radians, anticlockwise from +x
    speed: np.ndarray  # m/s along the heading
    distance: np.ndarray  # metres along the track's axis since the start
    offset: np.ndarray  # metres to the left of the axis
    top_speed: np.ndarray  # m/s, the highest so far
    off_road_seconds: np.ndarray  # time so far with the car's centre off the road
    damage: np.ndarray  # TORCS's damage points so far
    # A world for camera drivers may leave out the rest.
    sideways_speed: np.ndarray = field(default_factory=_unset)  # m/s to the left
    yaw_rate: np.ndarray = field(default_factory=_unset)  # rad/s, anticlockwise
    start: np.ndarray = field(default_factory=_unset)  # metres from the line to where it started
    retired: np.ndarray = field(default_factory=_unset)  # bool: the world has ended its race
    finished: np.ndarray = field(default_factory=_unset)  # bool: ended it at the flag, laps done

    def __post_init__(self) -> None:
        usual = {"sideways_speed": 0.0, "yaw_rate": 0.0, "start": START_DISTANCE, "retired": False}
        for name, value in (usual | {"finished": False}).items():
            if not len(getattr(self, name)):
                setattr(self, name, np.full(len(self.speed), value))

    @property
    def along(self) -> np.ndarray:
        """Metres from the line, as `Road` measures them, counting on past a lap."""
        return self.start + self.distance

    @classmethod
    def zeros(cls, cars: int) -> CarState:
        return cls(np.zeros((cars, 2)), *(np.zeros(cars) for _ in range(7)))


@dataclass
class Opponents:
    """The rivals in each car's race. One that has left the race has NaN for its position."""

    position: np.ndarray  # (cars, rivals, 2), as in `CarState`
    velocity: np.ndarray  # (cars, rivals, 2), m/s along x and y
    along: np.ndarray  # (cars, rivals), metres from the line, on any lap
    offset: np.ndarray  # (cars, rivals), metres to the left of the axis

    @classmethod
    def zeros(cls, cars: int, rivals: int = 0) -> Opponents:
        return cls(*np.zeros((2, cars, rivals, 2)), *np.zeros((2, cars, rivals)))


def full_starts(starts: np.ndarray) -> np.ndarray:
    """The `starts` of `DriveWorld.reset`, checked, with all three columns."""
    starts = np.asarray(starts, float)
    if starts.shape[1:] not in ((2,), (3,)) or not np.isfinite(starts).all():
        raise ValueError("starts must be finite, with a row of 2 or 3 numbers for each car")
    return np.hstack([starts, np.zeros((len(starts), 3 - starts.shape[1]))])


class DriveWorld(Protocol):
    """Cars that race the same track without seeing or touching each other.

    Built as `World(image_size)`. A car's race depends on its own start and controls alone, bit for
    bit: not on the other cars, nor on what the world did before.
    """

    capacity: int  # cars that one reset can always start
    state: CarState  # may be overwritten by the next step
    road_width: float  # metres, of the track in the latest reset

    @property
    def road(self) -> Road:
        """The track of the latest reset. Camera drivers do without it, and without `opponents`."""

    @property
    def opponents(self) -> Opponents:
        """May be overwritten by the next step."""

    def races(self, track: str) -> list[Track | str]:
        """What a user's track name stands for: the track, then its mirror if it has one.

        A `str` is a track that only this world knows. An unknown name raises `ValueError`.
        """

    def reset(self, track: Track | str, starts: np.ndarray) -> None:
        """Standing starts, 25 m before the line.

        starts: (cars, 2), metres to the left of the axis and radians to the left of its direction.
        A third column, given only if some start needs it, is metres further along the lap.
        """

    def step(self, controls: np.ndarray, seconds: float, running: np.ndarray) -> None:
        """Hold the controls for a multiple of 0.02 s. Cars that are not running stay as they are.

        controls: (cars, 2) in [-1, 1], steering (1 is full left) and pedal (-1 is full brake).
        running: (cars,) bool. A car that has stopped running does not start again.
        """

    def frames(self, running: np.ndarray) -> np.ndarray:
        """The running drivers' views: (running cars, size, size, 3) uint8 RGB, top row first."""

    def close(self) -> None: ...


def has_road(world: type) -> bool:
    """Whether a class of world has a `road`. Only such a one is given starts of three columns."""
    return hasattr(world, "road")
