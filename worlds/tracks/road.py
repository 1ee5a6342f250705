"""A road as polylines, seen from above: what every drive world can say about its track."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from worlds.tracks.track import Track

_SAG = 0.005  # metres that a curved edge may stray from its polyline


@dataclass(frozen=True, eq=False)
class Road:
    """Cross-sections round one lap, each square to the axis. The last repeats the first.

    The edges run straight from one to the next. Sections need not be evenly spaced, and the road
    may cross over itself.
    """

    distance: np.ndarray  # (sections,), metres along the axis from the line: 0 up to the length
    left: np.ndarray  # (sections, 2), metres, in the coordinates of `CarState.position`
    right: np.ndarray  # (sections, 2)

    @property
    def length(self) -> float:
        return float(self.distance[-1])

    @cached_property
    def axis(self) -> np.ndarray:
        """(sections, 2)."""
        return (self.left + self.right) / 2

    @cached_property
    def heading(self) -> np.ndarray:
        """(sections,): the axis's direction, radians anticlockwise from +x, without jumps."""
        east, north = (self.left - self.right).T
        return np.unwrap(np.arctan2(-east, north))

    def pose(
        self, distance: np.ndarray | float, offset: np.ndarray | float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Positions (..., 2) and the axis's headings (...,).

        distance: metres from the line, on any lap. offset: metres to the left of the axis.
        """
        along = np.mod(distance, self.length)
        x, y, heading = (
            np.interp(along, self.distance, column) for column in (*self.axis.T, self.heading)
        )
        return np.stack([x - offset * np.sin(heading), y + offset * np.cos(heading)], -1), heading


def section_count(turn: float, outer_radius: float) -> int:
    """Into how many equal parts to cut an arc of `turn` radians. A straight needs one."""
    return max(1, math.ceil(abs(turn) * math.sqrt(outer_radius / (8 * _SAG))))


@lru_cache(128)
def road_of(track: Track) -> Road:
    cuts = [np.zeros(1)]
    for segment, start in zip(track.segments, track.pieces["start"], strict=True):
        radius = 1 / abs(segment.curvature) if segment.curvature else 0.0
        count = section_count(segment.turn, radius + track.width / 2)
        cuts.append(start + segment.length * np.arange(1, count + 1) / count)
    distance = np.concatenate(cuts)
    left, right = (track.pose(distance, side * track.width / 2)[0] for side in (1, -1))
    left[-1], right[-1] = left[0], right[0]
    return Road(distance, left, right)
