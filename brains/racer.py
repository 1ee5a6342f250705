"""A small network for racing from a few numbers, of which the first is the car's speed.

Its outputs read the inputs directly as well as through one tanh layer, so that a plain linear
driver is among the first that a search finds. The same wish to turn moves the wheel less at speed.
Two more outputs limit the throttle and the brake, as traction control and ABS would.
"""

import math
from collections.abc import Sequence

import numpy as np

from brains.jit import kernel
from brains.named import NamedArrays
from brains.symmetry import Input

# Steering is divided by EASE + |first input| / REFERENCE, which is 1 at 20 m/s for range finders.
EASE, REFERENCE = 1 / 3, 0.6
STEER, PEDAL, THROTTLE_LIMIT, BRAKE_LIMIT = range(4)  # the rows of the output weights


class RacerEncoding(NamedArrays):
    """One gene a weight. The features are the inputs, the sizes of those that are `sided`, and 1.

    The `hidden` weights read the features, and the `output` weights read those and then the units.
    Its three outputs are the steering twice and the pedal, as the drive task takes them.
    """

    def __init__(self, inputs: Sequence[Input], hidden: int) -> None:
        self.inputs, self.hidden = inputs, hidden
        sided = [index for index, each in enumerate(inputs) if each[:2] == (index, -1)]
        self.sided = np.array(sided, np.int64)
        self.features = len(inputs) + len(sided) + 1
        super().__init__({"hidden": (hidden, self.features), "output": (4, self.features + hidden)})

    def build(self, genomes: np.ndarray) -> RacerNetworks:
        return RacerNetworks(self, np.asarray(genomes, np.float64))

    def mirror_basis(self) -> np.ndarray:
        """The matrix M of `genome = z @ M`, for drivers that treat left and right alike.

        Each unit has a twin that sees the mirror image. The pedal reads what a mirror keeps, and
        the steering what it negates.
        """
        kept, negated = self._feature_mixes()
        # The limits read the speed, the sizes of sided inputs, and the constant.
        others = kept[:, 1 : len(self.inputs)].any(axis=1)
        rows: list[np.ndarray] = []

        def add() -> dict[str, np.ndarray]:
            rows.append(np.zeros(self.size))
            return self.decode(rows[-1])

        for unit in range(self.hidden // 2):
            twins = np.array([unit, unit + self.hidden // 2])
            for mixes, sign in ((kept, 1), (negated, -1)):
                for mix in mixes:
                    add()["hidden"][twins] = 0.7 * mix, 0.7 * sign * mix
            add()["output"][STEER, self.features + twins] = 0.2, -0.2
            add()["output"][PEDAL, self.features + twins] = 1.0, 1.0
        for output, mixes in (
            (STEER, 0.25 * negated),
            (PEDAL, 2 * kept),
            (THROTTLE_LIMIT, kept[~others]),
            (BRAKE_LIMIT, kept[~others]),
        ):
            for mix in mixes:
                add()["output"][output, : self.features] = mix
        return np.array(rows)

    def _feature_mixes(self) -> tuple[np.ndarray, np.ndarray]:
        """Mixes of the features, each of about unit spread, that a mirror keeps and negates."""
        feature = np.eye(self.features)
        kept, negated = [feature[-1]], []
        for index, (twin, sign, centre, gain) in enumerate(self.inputs):
            if twin >= index:
                own, mirrored = feature[index], sign * feature[twin]
                kept.append(gain * ((own + mirrored) / 2 - centre * feature[-1]))
                negated.append(gain * (own - mirrored) / 2)
        for place, index in enumerate(self.sided, start=len(self.inputs)):
            kept.append(self.inputs[index].gain * feature[place])
        return np.array([*filter(np.any, kept)]), np.array([*filter(np.any, negated)])


class RacerNetworks:
    def __init__(self, encoding: RacerEncoding, genomes: np.ndarray) -> None:
        weights = encoding.decode(genomes)
        self._to_units = np.ascontiguousarray(weights["hidden"])
        self._to_outputs = np.ascontiguousarray(weights["output"])
        self._sided = encoding.sided
        self.hidden = np.zeros((len(genomes), encoding.hidden))

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _forward(inputs, rows, self._sided, self._to_units, self._to_outputs, self.hidden)


@kernel
def _weighed(weights: np.ndarray, row: int, unit: int, values: np.ndarray) -> float:
    total = 0.0
    for source in range(weights.shape[2]):
        total += weights[row, unit, source] * values[source]
    return total


@kernel
def _forward(
    inputs: np.ndarray,
    rows: np.ndarray,
    sided: np.ndarray,
    hidden_weights: np.ndarray,
    output_weights: np.ndarray,
    hidden: np.ndarray,
) -> np.ndarray:
    count, features = inputs.shape[1], hidden_weights.shape[2]
    outputs, values = np.empty((len(rows), 3)), np.ones(output_weights.shape[2])
    for k, row in enumerate(rows):
        for index in range(count):
            values[index] = inputs[k, index]
        for place, index in enumerate(sided):
            values[count + place] = abs(inputs[k, index])
        for unit in range(hidden.shape[1]):
            hidden[row, unit] = math.tanh(_weighed(hidden_weights, row, unit, values))
            values[features + unit] = hidden[row, unit]
        ease = EASE + abs(inputs[k, 0]) / REFERENCE
        steer = math.tanh(_weighed(output_weights, row, STEER, values) / ease)
        pedal = math.tanh(_weighed(output_weights, row, PEDAL, values))
        limit = _weighed(output_weights, row, THROTTLE_LIMIT if pedal > 0 else BRAKE_LIMIT, values)
        outputs[k, 0], outputs[k, 1], outputs[k, 2] = steer, steer, pedal / (1 + math.exp(-limit))
    return outputs
