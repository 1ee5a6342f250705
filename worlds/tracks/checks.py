"""What makes a list of segments a track: it closes, and it does not run into itself."""

import math
from dataclasses import replace

import numpy as np

from worlds.jit import kernel
from worlds.tracks.track import BARRIER_WIDTH, KERB_WIDTH, Track

MAX_SEGMENTS = 1_000
MAX_LENGTH = 30_000.0  # metres
DEFAULT_WIDTH = 10.0
RANGES = {
    "width": (4.0, 50.0, "metres"),
    "verge": (1.0, 50.0, "metres"),
    "straight": (0.1, 5_000.0, "metres"),
    "radius": (5.0, 5_000.0, "metres"),
    "left": (0.1, 360.0, "degrees"),
    "right": (0.1, 360.0, "degrees"),
}
CLOSING_METRES = 1.0  # the most that rounded numbers may leave open
CLOSING_DEGREES = 1.0
_SAMPLE_METRES = 0.5


def least_radius(width: float, verge: float) -> float:
    """Of a turn that has room for the verge and the barrier on its inside."""
    return width / 2 + KERB_WIDTH + BARRIER_WIDTH + 0.1 + verge


def closed(track: Track) -> Track:
    """The track with a small closing gap taken up by its lengths. A larger gap is refused."""
    x, y, angle = _gap(track)
    if math.hypot(x, y) > CLOSING_METRES or abs(math.degrees(angle)) > CLOSING_DEGREES:
        raise ValueError(
            f"the track does not close: it ends {math.hypot(x, y):.1f} m from its start, at "
            f"x = {x:z.1f}, y = {y:z.1f}, and {abs(math.degrees(angle)):.1f} degrees off its first "
            f"direction; bring both under {CLOSING_METRES:g} m and {CLOSING_DEGREES:g} degree"
        )
    for _ in range(8):  # Newton's method, with the least change relative to each length
        gap = _gap(track)
        if np.abs(gap).max() < 1e-9:
            break
        lengths, curvatures = track.pieces["length"], track.pieces["curvature"]
        east, north, _ = (track.joints[-1] - track.joints[1:]).T
        headings = track.joints[1:, 2]
        effect = [np.cos(headings) - curvatures * north, np.sin(headings) + curvatures * east]
        stretch = np.linalg.lstsq(np.array([*effect, curvatures]) * lengths, -gap, rcond=1e-9)[0]
        segments = tuple(
            replace(segment, length=float(length))
            for segment, length in zip(track.segments, lengths * np.exp(stretch), strict=True)
        )
        track = replace(track, segments=segments)
    return track


def overlap(track: Track) -> tuple[np.ndarray, float] | None:
    """The two distances from the line where a closed track overlaps itself most, and their gap.

    Verges and barriers count. The radii must exceed the distance to the back of a barrier.
    """
    reach = track.barrier_offset + BARRIER_WIDTH
    count = math.ceil(track.length / _SAMPLE_METRES)
    distances, spacing = np.linspace(0, track.length, count, endpoint=False, retstep=True)
    points, _ = track.pose(distances)
    # Points less than half the tightest possible circle apart are one part of the track.
    same_part = math.ceil(math.pi * reach / spacing)
    first, second, apart = _closest_pair(points, spacing, same_part, 2 * reach - 1e-6)
    return None if first < 0 else (distances[[first, second]], apart)


def crossing(track: Track) -> str | None:
    """The `overlap` in words."""
    if (found := overlap(track)) is None:
        return None
    distances, apart = found
    reach = track.barrier_offset + BARRIER_WIDTH
    one, other = track.segment_at(distances) + 1
    x, y = track.pose(distances)[0].mean(axis=0)
    place = f"the track crosses itself near x = {x:z.0f}, y = {y:z.0f}: segments {one} and {other}"
    if apart < track.width:
        return f"{place} meet there; move them apart"
    return (
        f"{place} are {apart:.1f} m apart and need {2 * reach:.1f} m with their verges and "
        f"barriers; move them apart, or set verge below {track.verge:g}"
    )


def _gap(track: Track) -> np.ndarray:
    x, y, heading = track.joints[-1]
    return np.array([x, y, math.remainder(heading, math.tau)])


@kernel
def _closest_pair(
    points: np.ndarray, spacing: float, same_part: int, limit: float
) -> tuple[int, int, float]:
    """The closest two points of different parts and their distance, or -1s if none is in limit."""
    best_first, best_second = -1, -1
    for first in range(len(points)):
        second = first + same_part
        while second < min(len(points), len(points) + first - same_part):
            apart = math.hypot(
                points[first, 0] - points[second, 0], points[first, 1] - points[second, 1]
            )
            if apart < limit:
                best_first, best_second, limit = first, second, apart
            second += max(1, int((apart - limit) / spacing))  # none of those skipped is nearer
    return best_first, best_second, limit
