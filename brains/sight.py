"""Networks that are taught to read a few numbers from a piece of a frame.

The forward pass takes its array library as `xp`, so NumPy plays what PyTorch fitted.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brains.dct import cosines
from brains.named import NamedArrays
from brains.threads import one_thread

FRAME = 64  # pixels a side, of a driver's
ROWS = slice(26, 42)  # round the horizon: all of the road from 5 m on
STRIP = (ROWS.stop - ROWS.start, FRAME, 3)
# From the logarithms of a colour to its brightness, red against green, and yellow against blue.
_OPPONENTS = np.array([[1.2, 5.6, 3.2], [1.2, -5.6, 3.2], [1.2, 0.0, -6.4]], np.float32)
_DARK = 8  # added to each byte, so that the logarithm does not magnify noise in the shadows
GLIMPSE = (6, 7, 3)  # the piece of a forager's frame that is read at once
_LIT, _SHADING = 230, 25  # a white ball's bytes lie within the second of the first

type Array = Any  # of NumPy or PyTorch
type Convolve = Callable[[Array, Array, Array, tuple[int, int]], Array]
"""Of planes (n, height, width, in), kernels (out, rows, columns, in), biases and the strides."""


class Layer(NamedTuple):
    planes: int
    kernel: tuple[int, int]
    strides: tuple[int, int]


class Sight(NamedArrays):
    """Fixed planes, any convolutions, and then layers of rectified units.

    A mirror multiplies the outputs by `signs`. Each answer is the mean of the network's for the
    frame and for its mirror image, so it treats left and right alike.
    """

    shape: ClassVar[tuple[int, int, int]]  # of the pictures that it reads
    convolutions: ClassVar[tuple[Layer, ...]] = ()
    hidden: ClassVar[tuple[int, ...]]

    def __init__(self, signs: np.ndarray) -> None:
        self.signs = signs.astype(np.float32)
        blank = np.zeros((1, *self.shape), np.uint8)
        *grid, planes = self.planes(self.contrasts(blank, np), np).shape[1:]
        weights: list[tuple[int, ...]] = []
        for layer in self.convolutions:
            weights.append((layer.planes, *layer.kernel, planes))
            grid, planes = list(np.floor_divide(grid, layer.strides)), layer.planes
        widths = [int(math.prod(grid)) * planes, *self.hidden, len(signs)]
        weights += zip(widths[1:], widths[:-1], strict=True)
        shapes: dict[str, tuple[int, ...]] = {}
        for number, shape in enumerate(weights, 1):
            shapes |= {f"weights{number}": shape, f"biases{number}": shape[:1]}
        super().__init__(shapes)

    def contrasts(self, pictures: Array, xp: Any) -> Array:
        """Floats (n, height, width, colours), from pictures (n, *shape) uint8."""
        raise NotImplementedError

    def planes(self, contrast: Array, xp: Any) -> Array:
        """What the first layer is given: (n, height, width, planes)."""
        return contrast / (1 + abs(contrast))

    def forward(
        self, arrays: Mapping[str, Array], contrast: Array, xp: Any, convolve: Convolve
    ) -> Array:
        """(n, 1, outputs), without the mirror."""
        x, last = self.planes(contrast, xp), len(self.shapes) // 2
        for number in range(1, last + 1):
            weights, biases = arrays[f"weights{number}"], arrays[f"biases{number}"]
            if number <= len(self.convolutions):
                x = convolve(x, weights, biases, self.convolutions[number - 1].strides)
            else:  # a matrix of one row for each frame, so that NumPy multiplies each on its own
                x = x.reshape(len(x), 1, -1) @ weights.T + biases
            if number < last:
                x = xp.relu(x) if hasattr(xp, "relu") else xp.maximum(x, 0)
        return x

    def first_genome(self, rng: np.random.Generator) -> np.ndarray:
        """He's random weights, and an output layer of zeros."""
        arrays = {name: np.zeros(shape) for name, shape in self.shapes.items()}
        for name in list(arrays)[:-2:2]:
            arrays[name] = rng.normal(0, (2 / arrays[name][0].size) ** 0.5, self.shapes[name])
        return self.encode(arrays).astype(np.float32)

    def see(self, arrays: Mapping[str, np.ndarray], pictures: np.ndarray) -> np.ndarray:
        """(n, outputs) from (n, *shape) uint8. No picture's answer depends on the others."""
        if not (count := len(pictures)):
            return np.empty((0, len(self.signs)), np.float32)
        contrast = self.contrasts(pictures, np)
        with one_thread():
            both = self.forward(arrays, np.vstack([contrast, contrast[:, :, ::-1]]), np, _convolve)
        return (both[:count, 0] + both[count:, 0] * self.signs) / 2


class FoodSight(Sight):
    """A forager's. It reads a glimpse of things against black, wherever in the frame they were."""

    shape, hidden = GLIMPSE, (48, 32)

    def contrasts(self, pictures: Array, xp: Any) -> Array:
        """Whether each pixel shows a thing, and then its colours, with the shading magnified."""
        colours = xp.asarray(pictures, dtype=xp.float32)
        shown = xp.sign(colours[..., :1] + colours[..., 1:2] + colours[..., 2:])
        return xp.concatenate([shown, shown * (colours - _LIT) / _SHADING], -1)


class RoadSight(Sight):
    """A driver's B2."""

    shape = STRIP

    def contrasts(self, pictures: Array, xp: Any) -> Array:
        """How each pixel differs from the road just ahead of the car, in three opponent colours.
        The result is the same in any light."""
        colours = xp.log(xp.asarray(pictures, dtype=xp.float32) + _DARK) @ xp.asarray(_OPPONENTS)
        return colours - colours[:, -4:, 16:48].mean(axis=(1, 2), keepdims=True)


class Compressed(RoadSight):
    """The first layer's weights are the lowest frequencies of three planes: the edges of
    brightness, the edges of colour, and each pixel's distance from the road's colour."""

    hidden = (96, 96)
    _DOWN, _ACROSS = np.float32(cosines(12, STRIP[0] - 1)), np.float32(cosines(20, FRAME - 1))

    def planes(self, contrast: Array, xp: Any) -> Array:
        x = super().planes(contrast, xp)
        edges = (x[:, 1:, 1:] - x[:, :-1, :-1]) ** 2 + (x[:, 1:, :-1] - x[:, :-1, 1:]) ** 2
        squares = edges[..., 0], edges[..., 1:].sum(-1), (x[:, 1:, 1:] ** 2).sum(-1)
        down, across = xp.asarray(self._DOWN), xp.asarray(self._ACROSS)
        return xp.stack([down @ (xp.sqrt(xp.sqrt(each)) - 0.5) @ across.T for each in squares], -1)


class Retina(RoadSight):
    """The first layer keeps every row, because the far road lies in very few."""

    convolutions = (
        Layer(16, (3, 4), (1, 2)),
        Layer(24, (4, 4), (2, 2)),
        Layer(32, (3, 3), (1, 1)),
        Layer(32, (4, 4), (2, 2)),
        Layer(48, (3, 3), (1, 1)),
        Layer(48, (4, 4), (2, 2)),
    )
    hidden = (64,)


SIGHTS = {"compressed": Compressed, "retina": Retina}


def _convolve(
    x: np.ndarray, kernels: np.ndarray, biases: np.ndarray, strides: tuple[int, int]
) -> np.ndarray:
    """A `Convolve`. The planes get a border of zeros, one pixel wide."""
    count, height, width, planes = x.shape
    padded = np.zeros((count, height + 2, width + 2, planes), np.float32)
    padded[:, 1:-1, 1:-1] = x
    windows = sliding_window_view(padded, kernels.shape[1:], (1, 2, 3))
    windows = windows[:, :: strides[0], :: strides[1]]
    sums = windows.reshape(count, -1, kernels[0].size) @ kernels.reshape(len(kernels), -1).T
    return (sums + biases).reshape(*windows.shape[:3], -1)
