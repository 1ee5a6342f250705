"""What a task, an eye or a policy can ask the viewer to show. Lengths are metres."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from worlds.meadow.things import Things

NO_POINTS = np.empty((0, 2))
CAMERA = "What it sees"  # the heading of a readout's picture of the observation
_WIDER = 1.5  # times; a picture grows so much at most to hold a whole field


@dataclass(frozen=True, eq=False)
class Overlay:
    """Marks on the ground around one creature. Points are (n, 2), and `a | b` shows both."""

    sight: float = math.inf  # a pale ring
    borders: Collection[float] = ()  # pale lines out to it, in radians left of straight ahead
    seen: np.ndarray = field(default_factory=NO_POINTS.copy)  # an amber line to each
    targets: np.ndarray = field(default_factory=NO_POINTS.copy)  # the brain's, as green orbs
    path: np.ndarray = field(default_factory=NO_POINTS.copy)  # its way ahead, as a green line
    goals: np.ndarray = field(default_factory=NO_POINTS.copy)  # the task's, as ringed orbs

    def __or__(self, other: Overlay) -> Overlay:
        names = "seen", "targets", "path", "goals"
        points = (np.vstack([getattr(self, name), getattr(other, name)]) for name in names)
        return Overlay(min(self.sight, other.sight), (*self.borders, *other.borders), *points)


@dataclass(frozen=True, eq=False)
class Readout:
    """What the panel shows, under headings. Numbers are drawn from -1 to 1.

    The heading of a strip or of bars may have a second line, which explains it.
    """

    pictures: dict[str, np.ndarray] = field(default_factory=dict)  # (height, width, 3) uint8 each
    strips: dict[str, np.ndarray] = field(default_factory=dict)  # rows of numbers
    bars: dict[str, dict[str, float]] = field(default_factory=dict)  # numbers with names
    acting: str = ""  # a policy's own heading for the actions

    @classmethod
    def named(cls, heading: str, names: Iterable[str], values: Iterable[float]) -> Readout:
        """A bar for each value that has a name."""
        return cls(bars={heading: dict(zip(names, map(float, values), strict=False))})

    def __or__(self, other: Readout) -> Readout:
        both = self.pictures | other.pictures, self.strips | other.strips, self.bars | other.bars
        return Readout(*both, self.acting or other.acting)


@dataclass(frozen=True, eq=False, kw_only=True)
class Standing:
    """What the score card says."""

    seconds: float
    score: str  # a number, as it is to be written
    unit: str
    speed: str = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Moment(Standing):
    """A copy of one creature's state in a 3D world."""

    episode: int
    world: Any
    scene: Callable[[Any], Any]  # builds a `worlds.render.scenes.Scene` from that world
    base: np.ndarray  # (3,), where the car meets the ground
    velocity: np.ndarray  # (3,)
    heading: float  # radians anticlockwise from +x
    normal: np.ndarray  # (3,), of the ground
    steering: float | None = None  # 1 is full left
    things: Things | None = None  # around it, as a batch of one
    overlay: Overlay = field(default_factory=Overlay)
    rivals: tuple[Moment, ...] = ()  # the other creatures in its episode, always in the same order
    name: str = ""  # of a rival


def overlay_of(*parts: object, row: int = 0) -> Overlay:
    """The marks of all those parts that have a method `overlay(row)`."""
    overlay = Overlay()
    for part in parts:
        overlay |= part.overlay(row) if hasattr(part, "overlay") else Overlay()
    return overlay


def readout_of(part: object) -> Readout:
    """A policy's, if it has a method `readout()`."""
    return part.readout() if hasattr(part, "readout") else Readout()


def points_at(
    position: np.ndarray, heading: float, bearings: ArrayLike, distances: ArrayLike
) -> np.ndarray:
    """(n, 2), from a creature's place and bearings in radians to its left."""
    offsets = np.multiply(distances, np.exp(1j * np.add(heading, bearings)))
    return position[:2] + np.column_stack([offsets.real, offsets.imag])


def ground_to_show(paths: Sequence[np.ndarray], field: np.ndarray = NO_POINTS) -> np.ndarray:
    """(2, 2): corners around most of these paths (n, 2), with room to stray from their start.

    They also hold the whole `field` (n, 2), such as a pattern of food, if that is little wider.
    """
    low, high = np.quantile(np.concatenate(paths), [0.05, 0.95], axis=0)
    start, size = paths[0][0], max(*(high - low), 1.0)
    end = np.median([path[-1] for path in paths], axis=0)
    held = np.array([low, high, start - size / 5, start + size / 5, end])
    whole = np.vstack([held, field])
    if np.ptp(whole, axis=0).max() <= _WIDER * np.ptp(held, axis=0).max():
        held = whole
    low, high = held.min(axis=0), held.max(axis=0)
    return np.array([low - size / 12, high + size / 12])


def places_in(features: Mapping[str, np.ndarray]) -> np.ndarray:
    """(n, 2): all the points of a task's `map_features`."""
    return np.vstack(
        [NO_POINTS, *(np.asarray(each)[:, :2] for each in features.values() if len(each))]
    )


def grey(plane: np.ndarray) -> np.ndarray:
    """A picture of numbers from 0 to 1."""
    return (255 * plane.clip(0, 1)).astype(np.uint8)[..., None].repeat(3, axis=2)


def signed(plane: np.ndarray) -> np.ndarray:
    """A picture in which -1 is blue, 0 is dark and 1 is amber."""
    channels = [(70, 20, 255), (170, 26, 200), (255, 38, 60)]
    colors = [np.interp(np.nan_to_num(plane), (-1, 0, 1), channel) for channel in channels]
    return np.dstack(colors).astype(np.uint8)
