"""What a driver should ignore: a track's start gantry, and scenery that is drawn by chance.

None of it can be hit: it stands beyond the barriers, or hangs above the road.
"""

import colorsys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from worlds.tracks.mesh import Strip
from worlds.tracks.track import Look, Track

SKY = (64 / 255, 106 / 255, 128 / 255)

# At a variety of 1, an episode differs from the plain track by up to these shares.
_WIDTH, _GRIP = 0.15, 0.12
_TINTS = {"road": 0.12, "kerb": 0.5, "grass": 0.25, "barrier": 0.4}  # taken from each colour
_PER_KILOMETRE = 30  # trees and buildings
_MOST_THINGS = 100
_POST = 2.0  # metres across a gantry's posts and its beam
_CLEARANCE = 6.0  # metres under the beam
_SKYLINE = 150.0  # metres from the track to its hills and clouds


def varied(track: Track, episode: int, variety: float) -> Track:
    """The track as an episode finds it. The axis and the barriers stay where they are.

    Each episode draws how much of `variety` it uses, so that some are nearly plain.
    """
    rng = np.random.default_rng([episode, 1])
    amount = variety * rng.uniform()
    wider = min(track.width * _WIDTH * amount * rng.uniform(-1, 1), track.verge)
    return replace(
        track,
        width=track.width + wider,
        verge=track.verge - wider / 2,
        grip=1 + _GRIP * variety * rng.uniform(-1, 1),
        gantry=track.gantry and rng.uniform() > amount / 2,
        look=Look(int(rng.integers(2**63)), amount),
    )


def colours(look: Look | None) -> dict[str, tuple[float, ...]]:
    """The sky's RGB, and for some surfaces the RGB by which their textures are multiplied."""
    if look is None:
        return {"sky": SKY}
    rng = np.random.default_rng([look.seed, 0])
    other = colorsys.hsv_to_rgb(rng.normal(0.58, 0.06), rng.uniform(0.1, 0.7), rng.uniform(0.5, 1))
    sky = SKY + look.amount * np.subtract(other, SKY)
    tints = {name: 1 - most * look.amount * rng.random(3) for name, most in _TINTS.items()}
    return {name: tuple(rgb) for name, rgb in (tints | {"sky": sky}).items()}


def things(track: Track) -> list[Strip]:
    """All that stands beside the track or hangs above it, each piece seen from both sides."""
    strips = _gantry(track, 0.0, _CLEARANCE, _POST) if track.gantry else []
    if track.look is not None:
        rng, amount = np.random.default_rng([track.look.seed, 1]), track.look.amount
        for _ in range(rng.poisson(2 * amount)):
            sizes = rng.uniform(0, track.length), rng.uniform(4.5, 8), rng.uniform(1, 3)
            strips += [_painted(strip, rng) for strip in _gantry(track, *sizes)]
        axis = track.pose(np.arange(0, track.length, 5.0))[0]
        shapes = (*_roadside(track, axis, amount, rng), *_skyline(axis, amount, rng))
        strips += [_painted(strip, rng) for strip in shapes]
    return strips


def _gantry(track: Track, distance: float, clearance: float, depth: float) -> list[Strip]:
    """Two posts behind the barriers and a beam between them, `depth` metres from top to bottom."""
    (x, y), heading = track.pose(distance)
    cos, sin = np.cos(heading), np.sin(heading)

    def points(ahead: ArrayLike, left: ArrayLike, up: ArrayLike) -> np.ndarray:
        ahead, left, up = np.broadcast_arrays(ahead, left, up)
        return np.column_stack([x + ahead * cos - left * sin, y + ahead * sin + left * cos, up])

    first, second = np.array([(0, 0, 1, 1, 0), (0, 1, 1, 0, 0)])  # round a square
    inner, top = track.barrier_offset + 0.1, clearance + depth
    beam = (points(_POST * first, side * inner, clearance + depth * second) for side in (1, -1))
    strips = [_between("banner", *beam)]
    for side in (1, -1):
        ends = (points(_POST * first, side * (inner + _POST * second), up) for up in (0.0, top))
        strips.append(_between("post", *ends))
    return strips


def _roadside(
    track: Track, axis: np.ndarray, amount: float, rng: np.random.Generator
) -> Iterator[Strip]:
    """Trees and buildings, each a wall that zigzags once, so that it shows from every side."""
    for _ in range(rng.poisson(amount * min(_PER_KILOMETRE * track.length / 1000, _MOST_THINGS))):
        tree = rng.random() < 0.6
        radius, height = rng.uniform((2, 5), (5, 14)) if tree else rng.uniform((4, 2), (14, 9))
        beyond = track.barrier_offset + radius + rng.exponential(15)
        centre = track.pose(rng.uniform(0, track.length), rng.choice([-1, 1]) * beyond)[0]
        angles = rng.uniform(0, 7) + np.array([0, 2.1, 4.2])
        around = radius * np.column_stack([np.cos(angles), np.sin(angles)])
        if np.hypot(*(axis - centre).T).min() > track.barrier_offset + radius:
            yield _wall(centre + around, 0.0, centre + around * (not tree), height)


def _skyline(axis: np.ndarray, amount: float, rng: np.random.Generator) -> Iterator[Strip]:
    """Hills and clouds on a ring round the whole track."""
    centre = (axis.min(axis=0) + axis.max(axis=0)) / 2
    radius = np.hypot(*(axis - centre).T).max() + _SKYLINE
    for _ in range(rng.poisson(10 * amount)):
        cloud = rng.random() < 0.5
        angles = rng.uniform(0, 7) + np.linspace(-1, 1, 4) * rng.uniform(0.1, 0.3 if cloud else 0.6)
        path = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
        base, outline = cloud * rng.uniform(25, 100), rng.uniform(4, 25, 4) * (0, 1, 1, 0)
        yield _wall(path, base, path, base + outline)


def _wall(foot: np.ndarray, base: float, top: np.ndarray, height: np.ndarray | float) -> Strip:
    """From one path (n, 2) at some heights to another."""
    level = np.zeros(len(foot))
    lower, upper = np.column_stack([foot, level + base]), np.column_stack([top, level + height])
    return _between("paint", lower, upper)


def _between(surface: str, one: np.ndarray, other: np.ndarray) -> Strip:
    """The band between two paths (n, 3). Its texture has u across it and v along it."""
    v, u = np.meshgrid(np.linspace(0, 1, len(one)), [0.0, 1.0], indexing="ij")
    quads = 2 * np.arange(len(one) - 1)[:, None] + np.array([0, 2, 1, 1, 2, 3])
    vertices, uvs = np.stack([one, other], axis=1), np.dstack([u, v])
    return Strip(surface, vertices.reshape(-1, 3), uvs.reshape(-1, 2), quads.reshape(-1, 3))


def _painted(strip: Strip, rng: np.random.Generator) -> Strip:
    """In one colour of a patchwork, or in a stretch of its patches."""
    window = rng.choice([0.0, 0.1, 0.4], p=[0.6, 0.2, 0.2])
    return replace(strip, surface="paint", uvs=rng.random(2) + window * strip.uvs)
