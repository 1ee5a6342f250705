"""From Gymnasium's spaces to a creature's, and from a network's outputs to Gymnasium's actions."""

from collections.abc import Callable, Sequence

import numpy as np
from gymnasium import Space, spaces

from creatures.spaces import Actions, Observation

MAX_INPUTS = 1_000_000  # in an observation that is not an image


def describe_observation(
    space: Space, mirror: bool = False, crop: Sequence[int] = (0, 0, 0, 0)
) -> Observation:
    """An image stays one. Anything else becomes a vector, as `gymnasium.spaces.flatten` has it."""
    if isinstance(space, spaces.Box) and min(space.shape[:2], default=0) > 1:
        colour = space.shape[2:] in ((1,), (3,))
        shares = space.dtype.kind == "f" and space.low.min() == 0 and space.high.max() == 1
        grey = len(space.shape) == 2
        if (space.dtype == np.uint8 and (colour or grey)) or (shares and colour):
            shape = uncropped(space.low[None], crop).shape[1:]
            if min(shape[:2]) < 2:
                raise ValueError(f"crop leaves no image of its {space.shape[:2]} pixels")
            return Observation(shape, space.dtype, 0, space.high.max(), mirror, image=True)
    try:
        size = spaces.flatdim(space)
    except ValueError, NotImplementedError:
        raise ValueError(
            f"a brain needs observations of a fixed size, not {_unsized(space):.60}: register a "
            "wrapped environment without it"
        ) from None
    if size > MAX_INPUTS:
        raise ValueError(f"its observations have {size:,} numbers, and the limit is {MAX_INPUTS:,}")
    return Observation((size,))


def _unsized(space: Space) -> str:
    """The entry of a `Dict` that cannot be flattened, or else the whole space."""
    for key, entry in space.items() if isinstance(space, spaces.Dict) else ():
        try:
            spaces.flatdim(entry)
        except ValueError, NotImplementedError:
            return f"the entry {key!r}, a {type(entry).__name__}"
    return str(space)


def uncropped(frames: np.ndarray, crop: Sequence[int]) -> np.ndarray:
    """What is left without so many pixels at the top, bottom, left and right."""
    (top, bottom, left, right), (height, width) = crop, frames.shape[1:3]
    return frames[:, top : max(height - bottom, 0), left : max(width - right, 0)]


def describe_actions(space: Space, mirror: Sequence[int]) -> Actions:
    """`mirror` is each number's sign for a box, and each action's twin for discrete actions."""
    if isinstance(space, spaces.Box) and space.is_bounded():
        size = space.low.size
        if mirror and not (len(mirror) == size and set(mirror) <= {-1, 1}):
            raise ValueError(f"mirror_actions must be {size} signs, each 1 or -1")
        return Actions(size, tuple(mirror))
    if not isinstance(space, spaces.Discrete):
        raise ValueError(f"actions must be Discrete or a Box with bounds, not {space!s:.60}")
    size, twins = int(space.n), [int(twin - space.start) for twin in mirror]
    if not twins:
        return Actions(size)
    if sorted(twins) != list(range(size)) or [twins[each] for each in twins] != sorted(twins):
        raise ValueError(f"mirror_actions must give the twin of each of the {size} actions")
    # Two twins make two controls: their sum, which a mirror keeps, and their difference.
    signs = np.where(np.array(twins) < np.arange(size), -1, 1)
    directions = np.sign(np.eye(size) + signs[:, None] * np.eye(size)[twins])
    return Actions(size, tuple(signs.tolist()), directions.tolist())


def action_maker(space: Space) -> Callable[[np.ndarray], np.ndarray]:
    """Takes outputs (k, size) from -1 to 1. Of discrete actions, the largest output wins.

    In a box, -1 and 1 reach the bounds. An output of 0 is an action of 0 if the bounds allow it, so
    that a new brain does not start with its brake half on, and otherwise is their middle.
    """
    if isinstance(space, spaces.Discrete):
        return lambda outputs: outputs.argmax(axis=1) + space.start
    assert isinstance(space, spaces.Box)
    low, high = space.low.astype(float), space.high.astype(float)
    rest = np.where((low <= 0) & (high >= 0), 0, (low + high) / 2)
    up, down, whole = high - rest, rest - low, space.dtype.kind != "f"

    def scale(outputs: np.ndarray) -> np.ndarray:
        outputs = outputs.reshape(-1, *space.shape)
        actions = np.minimum(
            np.maximum(rest + outputs * np.where(outputs > 0, up, down), low), high
        )
        return (actions.round() if whole else actions).astype(space.dtype)

    return scale
