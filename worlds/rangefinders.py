"""What a car measures of the road and of its rivals, the same in every drive world.

The definitions are those of the Simulated Car Racing server (Loiacono, Cardamone and Lanzi, 2013):
flat, and from the car's centre. Angles here are radians to the left.
"""

import math

import numpy as np

from worlds.drive import CarState, Opponents
from worlds.jit import kernel
from worlds.tracks.road import Road

REACH = 200.0  # metres
_INSIDE = 0.02  # metres from the edge at which a car that is off the road casts its rays
_SEARCH = 16  # cross-sections to either side in which to look for a car


def edge_distances(
    road: Road,
    state: CarState,
    angles: np.ndarray,
    reach: float = REACH,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """(rows, angles): metres along each ray to the road's edge, or `reach` if it is further.

    A ray follows the car's own stretch of road, so it ignores a bridge above or a road below. A car
    that is off the road measures from the edge beside it. `rows` picks cars; the default is all.
    """
    rows = np.arange(len(state.heading)) if rows is None else rows
    pose = state.position, state.heading, state.along, state.offset
    return _cast_rays(road.distance, road.left, road.right, rows, *pose, angles, reach)


def axis_angles(road: Road, state: CarState) -> np.ndarray:
    """(cars,): how far each car must turn left to face along the axis, from -π to π."""
    return _axis_angles(road.distance, road.heading, state.along, state.heading)


def opponent_sectors(
    state: CarState, opponents: Opponents, sectors: int = 36, reach: float = REACH
) -> np.ndarray:
    """(cars, sectors): metres to the centre of the nearest rival in each, or `reach`.

    The sectors run clockwise from straight behind: through the left, ahead, and the right.
    """
    return _sectors(state.position, state.heading, opponents.position, sectors, reach)


@kernel
def _locate(distance: np.ndarray, along: float) -> tuple[int, float]:
    """The last cross-section before a place on any lap, and the share of the way to the next."""
    along %= distance[-1]
    section = min(np.searchsorted(distance, along, "right"), len(distance) - 1) - 1
    return section, (along - distance[section]) / (distance[section + 1] - distance[section])


@kernel
def _beside(points: np.ndarray, index: int, x: float, y: float, dx: float, dy: float) -> float:
    """How far a point is to the left of the line through (x, y) along (dx, dy)."""
    return dx * (points[index, 1] - y) - dy * (points[index, 0] - x)


@kernel
def _left_of(start: np.ndarray, i: int, end: np.ndarray, j: int, x: float, y: float) -> bool:
    """Whether (x, y) is on the left of the line from `start[i]` to `end[j]`."""
    return _beside(start, i, x, y, end[j, 0] - start[i, 0], end[j, 1] - start[i, 1]) <= 0


@kernel
def _origin(
    distance: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    x: float,
    y: float,
    along: float,
    offset: float,
) -> tuple[int, float, float]:
    """The cross-section behind a car, and the x and y on the road from which its rays start."""
    count = len(distance) - 1
    nearest, share = _locate(distance, along)
    i = nearest
    for _ in range(_SEARCH):
        if _left_of(right, i, left, i, x, y):
            i = (i - 1) % count
        elif not _left_of(right, i + 1, left, i + 1, x, y):
            i = (i + 1) % count
        elif _left_of(right, i, right, i + 1, x, y) and _left_of(left, i + 1, left, i, x, y):
            return i, x, y
        else:
            break
    i, share = nearest, min(max(share, 1e-6), 1 - 1e-6)
    left_x = left[i, 0] + share * (left[i + 1, 0] - left[i, 0])
    left_y = left[i, 1] + share * (left[i + 1, 1] - left[i, 1])
    across_x = right[i, 0] + share * (right[i + 1, 0] - right[i, 0]) - left_x
    across_y = right[i, 1] + share * (right[i + 1, 1] - right[i, 1]) - left_y
    width = math.hypot(across_x, across_y)
    from_left = min(max(width / 2 - offset, _INSIDE), width - _INSIDE) / width
    return i, left_x + from_left * across_x, left_y + from_left * across_y


@kernel
def _cast(
    left: np.ndarray, right: np.ndarray, i: int, x: float, y: float, angle: float, reach: float
) -> float:
    """Follow a ray from beyond cross-section `i` through those that it crosses, to an edge."""
    count, dx, dy = len(left) - 1, math.cos(angle), math.sin(angle)
    for _ in range(count):
        if _beside(right, i + 1, x, y, dx, dy) <= 0 < _beside(left, i + 1, x, y, dx, dy):
            i = i + 1 if i + 1 < count else 0
        elif _beside(left, i, x, y, dx, dy) <= 0 < _beside(right, i, x, y, dx, dy):
            i = i - 1 if i else count - 1
        else:
            break
    leaves_right = _beside(right, i, x, y, dx, dy) <= 0 < _beside(right, i + 1, x, y, dx, dy)
    edge = right if leaves_right else left
    edge_x, edge_y = edge[i + 1, 0] - edge[i, 0], edge[i + 1, 1] - edge[i, 1]
    length = _beside(edge, i, x, y, edge_x, edge_y) / (edge_x * dy - edge_y * dx)
    return min(abs(length), reach)


@kernel
def _cast_rays(
    distance: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    rows: np.ndarray,
    position: np.ndarray,
    heading: np.ndarray,
    along: np.ndarray,
    offset: np.ndarray,
    angles: np.ndarray,
    reach: float,
) -> np.ndarray:
    lengths = np.empty((len(rows), len(angles)))
    for k, car in enumerate(rows):
        section, x, y = _origin(
            distance, left, right, position[car, 0], position[car, 1], along[car], offset[car]
        )
        for ray, angle in enumerate(angles):
            lengths[k, ray] = _cast(left, right, section, x, y, heading[car] + angle, reach)
    return lengths


@kernel
def _axis_angles(
    distance: np.ndarray, direction: np.ndarray, along: np.ndarray, heading: np.ndarray
) -> np.ndarray:
    angles = np.empty(len(along))
    for car in range(len(along)):
        i, share = _locate(distance, along[car])
        angle = direction[i] + share * (direction[i + 1] - direction[i]) - heading[car]
        angles[car] = (angle + math.pi) % math.tau - math.pi
    return angles


@kernel
def _sectors(
    position: np.ndarray, heading: np.ndarray, rivals: np.ndarray, sectors: int, reach: float
) -> np.ndarray:
    nearest = np.full((len(position), sectors), reach)
    for car in range(len(position)):
        for rival in range(rivals.shape[1]):
            east = rivals[car, rival, 0] - position[car, 0]
            north = rivals[car, rival, 1] - position[car, 1]
            apart = math.hypot(east, north)
            if apart < reach:  # not so for NaN
                clockwise = (heading[car] - math.atan2(north, east) + math.pi) % math.tau
                sector = min(int(clockwise / math.tau * sectors), sectors - 1)
                nearest[car, sector] = min(nearest[car, sector], apart)
    return nearest
