"""What the built-in encodings share."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from pydantic import Field

from brains.conditioning import Output, gains
from creatures.settings import Config, Settings
from creatures.spaces import Actions, Spaces

MAX_WEIGHTS = 20_000_000  # in a network that is stored weight by weight

type Samples = Iterable[tuple[np.ndarray, np.ndarray]]
"""Batches of typical inputs, and the same a moment later: each is (plain or mirrored, k, ...)."""


class UnitSettings(Settings):
    hidden: int = Field(
        16,
        ge=1,
        le=256,
        description="Hidden units. For `dct`, `sparse` and `direct`, the side of a square of them",
    )


def check_size(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise ValueError(f"a genome of {weights:,} numbers passes the limit of {MAX_WEIGHTS:,}")


def image_grid(shape: tuple[int, ...]) -> tuple[int, int]:
    """A vector is an image of one row."""
    return (shape[0], math.prod(shape[1:])) if len(shape) > 1 else (1, shape[0])


def grids(shape: tuple[int, ...], config: Config) -> tuple[tuple[int, int], tuple[int, int]]:
    """An Elman network's image and units."""
    return image_grid(shape), (config.hidden, config.hidden)


def projections(
    project: Callable[[np.ndarray], np.ndarray], samples: Samples
) -> tuple[np.ndarray, np.ndarray]:
    """Of all the samples, now and a moment later. They take far less memory than the frames."""
    seen = [[[project(way) for way in ways] for ways in pair] for pair in samples]
    now, later = (np.concatenate(each) for each in np.concatenate(seen, axis=2))
    return now, later


def image_aids(spaces: Spaces, conditioned: bool) -> set[str]:
    """Only an image can be conditioned, and symmetry is a part of its conditioning."""
    observation, actions = spaces
    if not observation.image:
        return set()
    known = conditioned and observation.mirror is True and actions.signs
    return {"conditioned", "symmetric"} if known else {"conditioned"}


def mirrored_outputs(actions: Actions) -> list[Output]:
    return list(map(Output, actions.controls.tolist(), actions.signs, strict=False))


def plain_gains(encoding: Any, spaces: Spaces) -> np.ndarray:
    """The usual gain on inputs suits edge images, which are mostly black."""
    return gains(encoding) if spaces.observation.image else gains(encoding, input=1.0)
