"""Where food lies: in a seeded family, or in the test patterns of the foraging paper's Fig. 6."""

import math
from collections.abc import Callable

import numpy as np

_TRAIL_BEND = 3.0  # radians by which a trail's direction typically wanders, from end to end


def uniform(rng: np.random.Generator, count: int, side: float) -> np.ndarray:
    """`count` positions over a square of `side` metres around the start: (count, 2)."""
    return rng.uniform(-side / 2, side / 2, (count, 2))


def patches(
    rng: np.random.Generator, count: int, side: float, number: int = 20, spread: float = 8.0
) -> np.ndarray:
    """Shared evenly among `number` Gaussian clumps in the square, `spread` metres to a sigma."""
    centres = uniform(rng, number, side)
    return centres[np.arange(count) % number] + rng.normal(0, spread, (count, 2))


def rows(rng: np.random.Generator, count: int, side: float) -> np.ndarray:
    """An orchard, a little untidy, whose rows are up to four times as far apart as its trees."""
    across = math.ceil(math.sqrt(count * rng.uniform(1, 4)))
    cells = np.array([across, math.ceil(count / across)])
    places = rng.permutation(cells.prod())[:count]
    lattice = np.column_stack([places % across, places // across]) + rng.random(2)
    untidy = rng.normal(0, rng.uniform(0, 0.2) / across, (count, 2))
    return _turned(side * (lattice / cells - 0.5 + untidy), rng.uniform(0, np.pi))


def trails(rng: np.random.Generator, count: int, side: float, number: int = 10) -> np.ndarray:
    """Along `number` winding trails, each as long as the square's side and centred within it."""
    stops = math.ceil(count / number)
    bends = rng.normal(0, _TRAIL_BEND / math.sqrt(stops), (number, stops))
    angles = rng.uniform(-np.pi, np.pi, (number, 1)) + bends.cumsum(axis=1)
    gaps = side / stops * rng.uniform(0.5, 1.5, number * stops)
    paths = _from_polar(gaps, angles.ravel()).reshape(number, stops, 2).cumsum(axis=1)
    paths += uniform(rng, number, side / 2)[:, None] - paths.mean(axis=1, keepdims=True)
    return paths.swapaxes(0, 1).reshape(-1, 2)[:count]


def mixed(rng: np.random.Generator, count: int, side: float) -> np.ndarray:
    """Any of the four families, from 0.6 to 16 times as dense as `side` would make it, with clumps
    and trails of any scale. The start lies anywhere among the food, so it may be at the edge."""
    side *= _any_scale(rng, 0.25, 1.3)
    family = str(rng.choice(["uniform", "patches", "rows", "trails"], p=[0.35, 0.35, 0.15, 0.15]))
    if family == "patches":
        number = math.ceil(count / _any_scale(rng, 4, 50))
        spread = side / math.sqrt(number) * _any_scale(rng, 0.03, 0.25)
        positions = patches(rng, count, side, number, spread)
    elif family == "trails":
        positions = trails(rng, count, side, math.ceil(count / _any_scale(rng, 25, 100)))
    else:
        positions = FAMILIES[family](rng, count, side)
    return positions - rng.choice(positions) - rng.normal(0, side / math.sqrt(count), 2)


def circles() -> np.ndarray:
    """Two rings of 10, at 20 and 40 m."""
    angles = np.tile(np.linspace(0, 2 * np.pi, 10, endpoint=False), 2)
    return _from_polar(np.repeat([20.0, 40.0], 10), angles)


def grid() -> np.ndarray:
    """21 × 21, 10 m apart."""
    axis = np.linspace(-100, 100, 21)
    return np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)


def spiral() -> np.ndarray:
    """100 along four turns of the Fermat spiral r = 12 m × √θ."""
    angles = np.linspace(0, 8 * np.pi, 101)[1:]
    return _from_polar(12 * np.sqrt(angles), angles)


def _from_polar(radii: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _turned(positions: np.ndarray, angle: float) -> np.ndarray:
    x, y = positions.T
    return _from_polar(np.hypot(x, y), np.arctan2(y, x) + angle)


def _any_scale(rng: np.random.Generator, least: float, most: float) -> float:
    """Each doubling between the two is as likely as the next."""
    return least * (most / least) ** rng.random()


FAMILIES: dict[str, Callable[..., np.ndarray]] = {
    family.__name__: family for family in (uniform, patches, rows, trails, mixed)
}
"""Each is drawn anew for an episode, from a generator, a count of food and a side in metres."""
PATTERNS = {"circles": circles, "grid": grid, "spiral": spiral}
