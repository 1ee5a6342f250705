"""Seeded random closed tracks."""

import math

import numpy as np

from worlds.tracks.checks import crossing
from worlds.tracks.track import Segment, Track

RADII = (20.0, 60.0)  # metres
STRAIGHTS = (20.0, 150.0)
TURNS = (math.radians(30), math.radians(180))
WIDTH = 10.0


def random_track(seed: int) -> Track:
    """Six to ten turns, some each way, with a straight between each two."""
    rng = np.random.default_rng(seed)
    corners = int(rng.integers(6, 11))
    while True:
        segments = _draw_lap(rng, corners)
        if segments and crossing(track := Track(f"random:{seed}", WIDTH, segments)) is None:
            return track


def turning_track(seed: int) -> Track:
    """The same lap with its line where the last turn ends, so that races start in or near it."""
    half, *others, _ = random_track(seed).segments
    return Track(f"turning:{seed}", WIDTH, (Segment(2 * half.length), *others))


def _draw_lap(rng: np.random.Generator, corners: int) -> tuple[Segment, ...] | None:
    """A closed lap that may cross itself, or None if this draw cannot close within the limits."""
    against = rng.permutation(corners) < rng.integers(1, corners // 2 + 1)
    sizes = rng.uniform(*TURNS, corners)
    sizes[~against] *= (math.tau + sizes[against].sum()) / sizes[~against].sum()
    if sizes.min() < TURNS[0] or sizes.max() > TURNS[1]:
        return None
    turns = np.where(against, -sizes, sizes) * rng.choice([-1, 1])
    curvatures = np.sign(turns) / rng.uniform(*RADII, corners)

    # Straight k comes before turn k. With the turns fixed, closing is linear in the straights.
    before = np.exp(1j * (np.cumsum(turns) - turns))
    chords = before * (np.exp(1j * turns) - 1) / (1j * curvatures)
    straights = rng.uniform(*STRAIGHTS, corners)
    gap = chords.sum() + before @ straights
    straights -= np.linalg.lstsq([before.real, before.imag], [gap.real, gap.imag])[0]
    # The line halves the first straight, which must also hold the start behind it.
    if straights.min() < STRAIGHTS[0] or straights.max() > STRAIGHTS[1] or straights[0] < 60:
        return None

    straights[0] /= 2
    segments = []
    for straight, turn, curvature in zip(straights, turns, curvatures, strict=True):
        segments += [Segment(float(straight)), Segment(float(turn / curvature), float(curvature))]
    return (*segments, segments[0])
