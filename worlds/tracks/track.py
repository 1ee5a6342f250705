"""A flat racing track of straights and arcs, and where a car is along it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from worlds.jit import kernel

KERB_WIDTH = 0.5  # metres
VERGE_WIDTH = 14.0
BARRIER_WIDTH = 0.4
BARRIER_HEIGHT = 1.0
START_DISTANCE = -25.0  # where races start, along the axis from the line

_PIECE = np.dtype(
    [(name, np.float64) for name in ("start", "length", "curvature", "x", "y", "heading")]
    + [("middle_x", np.float64), ("middle_y", np.float64), ("cos", np.float64), ("sin", np.float64)]
)


@dataclass(frozen=True)
class Segment:
    length: float  # metres along the axis
    curvature: float = 0.0  # 1 / radius, positive to the left, 0 on a straight

    @property
    def turn(self) -> float:
        """Radians to the left."""
        return self.length * self.curvature


@dataclass(frozen=True)
class Look:
    """Chooses a track's colours and the things around it, as `scenery` draws them."""

    seed: int
    amount: float  # from 0, the plain track, to 1


@dataclass(frozen=True)
class Track:
    """A closed track. Its start line is at the origin, heading along +x.

    From the axis outwards each side has half the road, a kerb, a grass verge and a barrier.
    """

    name: str
    width: float  # metres of road
    segments: tuple[Segment, ...]
    verge: float = VERGE_WIDTH  # metres of grass on each side
    gantry: bool = False  # whether one stands over the start line
    grip: float = 1.0  # times the usual. An episode may set this and `look`; a file cannot
    look: Look | None = None

    @cached_property
    def length(self) -> float:
        return math.fsum(segment.length for segment in self.segments)

    @property
    def barrier_offset(self) -> float:
        """Metres from the axis to the face of either barrier."""
        return self.width / 2 + KERB_WIDTH + self.verge

    def mirrored(self) -> Track:
        """The same track with left and right swapped."""
        suffix = " (mirror)"
        name = self.name.removesuffix(suffix) if self.name.endswith(suffix) else self.name + suffix
        segments = tuple(Segment(each.length, 0.0 - each.curvature) for each in self.segments)
        return replace(self, name=name, segments=segments)

    @cached_property
    def joints(self) -> np.ndarray:
        """(segments + 1, 3): x, y and heading at each segment's start, then at the lap's end."""
        poses = np.zeros((len(self.segments) + 1, 3))
        for index, segment in enumerate(self.segments):
            x, y, heading = poses[index]
            poses[index + 1] = _advance(x, y, heading, segment.curvature, segment.length)
        return poses

    @cached_property
    def pieces(self) -> np.ndarray:
        """The segments as a record array, for kernels."""
        pieces = np.zeros(len(self.segments), _PIECE)
        pieces["length"] = [segment.length for segment in self.segments]
        pieces["curvature"] = [segment.curvature for segment in self.segments]
        pieces["start"][1:] = np.cumsum(pieces["length"])[:-1]
        pieces["x"], pieces["y"], pieces["heading"] = x, y, heading = self.joints[:-1].T
        x, y, heading = _advance(x, y, heading, pieces["curvature"], pieces["length"] / 2)
        pieces["middle_x"], pieces["middle_y"] = x, y
        pieces["cos"], pieces["sin"] = np.cos(heading), np.sin(heading)
        return pieces

    def segment_at(self, distance: np.ndarray | float) -> np.ndarray:
        """The index of the segment at each distance from the line, on any lap."""
        return np.searchsorted(self.pieces["start"], np.mod(distance, self.length), "right") - 1

    def pose(
        self, distance: np.ndarray | float, offset: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions (..., 2) and the axis's headings (...,).

        distance: metres from the line, on any lap. offset: metres to the left of the axis.
        """
        piece = self.pieces[self.segment_at(distance)]
        along = np.mod(distance, self.length) - piece["start"]
        x, y, heading = _advance(
            piece["x"], piece["y"], piece["heading"], piece["curvature"], along
        )
        position = np.stack([x - offset * np.sin(heading), y + offset * np.cos(heading)], axis=-1)
        return position, heading

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON or TOML, from which `track_from_data` restores every bit."""
        segments = [[segment.length, segment.curvature] for segment in self.segments]
        data = {"name": self.name, "width": self.width, "verge": self.verge, "segments": segments}
        return data | {"gantry": True} if self.gantry else data


class Progress:
    """Follows cars along a track, each from `start` metres past the line.

    A car passes only from a segment to the next or the one before, so a jump to a neighbouring
    part of the track earns nothing. Every array is (cars,) and is updated in place.
    """

    def __init__(self, track: Track, cars: int, start: np.ndarray | float = START_DISTANCE) -> None:
        self.start = np.full(cars, start, float)
        self.distance = np.zeros(cars)  # metres along the axis since the start
        self.offset = np.zeros(cars)  # metres to the left of the axis
        self.direction = np.zeros(cars)  # the axis's heading beside the car, radians
        self._pieces = track.pieces
        self._segment = np.full(cars, track.segment_at(start))
        self._line = np.full(cars, -(start % track.length))  # `distance` where this lap began

    def update(self, positions: np.ndarray, running: np.ndarray) -> None:
        """positions: (cars, 2 or more), metres. running: (cars,) bool."""
        _follow(
            self._pieces,
            positions,
            running,
            self._segment,
            self._line,
            self.distance,
            self.offset,
            self.direction,
        )


def _advance(x: Any, y: Any, heading: Any, curvature: Any, distance: Any) -> tuple[Any, Any, Any]:
    """The pose after a distance at constant curvature. Takes numbers or arrays."""
    turn = curvature * distance
    chord = distance * np.sinc(turn / (2 * np.pi))
    bearing = heading + turn / 2
    return x + chord * np.cos(bearing), y + chord * np.sin(bearing), heading + turn


@kernel
def _project(piece: Any, x: float, y: float, last: float) -> tuple[float, float]:
    """Metres along a segment and to the left of it. On an arc, the answer nearest to `last`."""
    east, north = x - piece.middle_x, y - piece.middle_y
    ahead, left = east * piece.cos + north * piece.sin, north * piece.cos - east * piece.sin
    if piece.curvature == 0.0:
        return piece.length / 2 + ahead, left
    sine, cosine = ahead * piece.curvature, 1 - left * piece.curvature
    along = piece.length / 2 + math.atan2(sine, cosine) / piece.curvature
    circle = math.tau / piece.curvature
    along += circle * round((last - along) / circle)
    return along, (1 - math.sqrt(sine * sine + cosine * cosine)) / piece.curvature


@kernel
def _follow(
    pieces: np.ndarray,
    positions: np.ndarray,
    running: np.ndarray,
    segment: np.ndarray,
    line: np.ndarray,
    distance: np.ndarray,
    offset: np.ndarray,
    direction: np.ndarray,
) -> None:
    count = len(pieces)
    lap = pieces[count - 1].start + pieces[count - 1].length
    for car in range(len(running)):
        if not running[car]:
            continue
        x, y, index = positions[car, 0], positions[car, 1], segment[car]
        last = distance[car] - line[car] - pieces[index].start
        along, left = _project(pieces[index], x, y, last)
        way = 1 if along > 0 else -1
        for _ in range(count):
            if along <= pieces[index].length if way == 1 else along >= 0:
                break
            line[car] += lap * ((index + way) // count)
            index = (index + way) % count
            along, left = _project(pieces[index], x, y, 0.0 if way == 1 else pieces[index].length)
        piece = pieces[index]
        segment[car], offset[car] = index, left
        distance[car] = line[car] + piece.start + along
        direction[car] = piece.heading + piece.curvature * along
