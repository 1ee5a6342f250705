"""A compressed network without hidden units, which also senses motion and its own effort.

outputs = tanh(image @ pixels + change @ (pixels - pixels a step ago) + effort @ totals + bias)
totals = FADING * totals + max(outputs, 0)

The change shows how the view turns. A total of the throttle tells the speed, which a picture of a
straight road does not.
"""

import math
from collections.abc import Sequence

import numpy as np

from brains.conditioning import Output, noise_floor, steady_mixes
from brains.dct import cosines
from brains.named import NamedArrays

FADING = 0.998  # a total lasts for about 500 steps
# What a searched number of 1 adds to an output: for a typical image, for a change as large as one,
# for each step of full effort, and outright.
IMAGE_GAIN, CHANGE_GAIN, EFFORT_GAIN, BIAS_GAIN = 0.05, 0.15, 0.02, 0.25
MOVING = 0.25  # the share of the image's mixes, steadiest first, whose changes are searched


class LinearEncoding:
    """A genome has a row for each output: the DCT coefficients of its `image` weights, those of
    its `change` weights, its `effort` weights and its bias.
    """

    def __init__(self, image: tuple[int, int], frequencies: Sequence[int], outputs: int) -> None:
        self.image, self.outputs = image, outputs
        self._down, self._across = (
            cosines(min(count, side), side) for count, side in zip(frequencies, image, strict=True)
        )
        self.patterns = patterns = len(self._down) * len(self._across)
        self.row = NamedArrays(
            {"image": (patterns,), "change": (patterns,), "effort": (outputs,), "bias": (1,)}
        )
        self.size = outputs * self.row.size
        self.weight_count = self.size + 2 * outputs * (math.prod(image) - patterns)

    def build(self, genomes: np.ndarray) -> LinearNetworks:
        return LinearNetworks(
            self, np.array(genomes, float).reshape(-1, self.outputs, self.row.size)
        )

    def decode(self, genome: np.ndarray) -> dict[str, np.ndarray]:
        """The plain network's four arrays, by name."""
        weights = self.row.decode(np.reshape(genome, (self.outputs, -1)))
        for name in ("image", "change"):
            spectra = weights[name].reshape(self.outputs, len(self._down), -1)
            weights[name] = (self._down.T @ spectra @ self._across).reshape(self.outputs, -1)
        return weights

    def project(self, images: np.ndarray) -> np.ndarray:
        """The images' lowest frequencies: (k, patterns). Unlike BLAS, einsum always repeats."""
        half = np.einsum("uy,kyx->kux", self._down, images.reshape(-1, *self.image).astype(float))
        return np.einsum("kux,vx->kuv", half, self._across).reshape(-1, self.patterns)

    def conditioning(
        self, projections: np.ndarray, later: np.ndarray, mirrored: Sequence[Output] = ()
    ) -> np.ndarray:
        """The M of `genome = z @ M`, in which z weighs uncorrelated mixes of typical projections.

        Given the `mirrored` outputs, one that a mirror negates takes only inputs that it negates.
        """
        controls = mirrored or [Output(each, 1) for each in np.eye(self.outputs).tolist()]
        signs = np.tile((-1) ** np.arange(len(self._across)), len(self._down))
        inputs = {
            sign: self._mixes(projections, later, (signs if mirrored else abs(signs)) == sign)
            for sign in {control.sign for control in controls}
        }
        if 1 in inputs:
            inputs[1].append(self._weights(bias=BIAS_GAIN))
            kept = [np.array(control.direction) for control in controls if control.sign > 0]
            inputs[1] += [self._weights(effort=EFFORT_GAIN * each) for each in kept]
        return np.array(
            [np.outer(to, weights).ravel() for to, sign in controls for weights in inputs[sign]]
        )

    def _mixes(self, now: np.ndarray, later: np.ndarray, chosen: np.ndarray) -> list[np.ndarray]:
        """Rows of weights: for each centred mix of the chosen patterns, and for some changes."""
        mixes = np.zeros((np.count_nonzero(chosen), self.patterns))
        mixes[:, chosen] = steady_mixes(now[:, chosen], later[:, chosen], noise_floor(now))
        centre, moving = now.mean(axis=0), mixes[: math.ceil(MOVING * len(mixes))]
        rows = [IMAGE_GAIN * self._weights(image=mix, bias=-mix @ centre) for mix in mixes]
        return rows + [CHANGE_GAIN * self._weights(change=mix) for mix in moving]

    def _weights(self, **given: np.ndarray | float) -> np.ndarray:
        blank = self.row.decode(np.zeros(self.row.size))
        return self.row.encode({name: zeros + given.get(name, 0) for name, zeros in blank.items()})


class LinearNetworks:
    def __init__(self, encoding: LinearEncoding, weights: np.ndarray) -> None:
        self._encoding, self._weights = encoding, weights
        self._before = np.full((len(weights), encoding.patterns), np.nan)
        self._totals = np.zeros((len(weights), encoding.outputs))

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        seen = self._encoding.project(inputs)
        change = np.nan_to_num(seen - self._before[rows])  # none in the first step
        sensed = np.hstack([seen, change, self._totals[rows], np.ones((len(rows), 1))])
        outputs = np.tanh((self._weights[rows] * sensed[:, None]).sum(axis=2))
        self._before[rows] = seen
        self._totals[rows] = FADING * self._totals[rows] + np.maximum(outputs, 0)
        return outputs
