"""The foraging paper's small networks: one tanh layer that also sees a constant, then outputs."""

import math

import numpy as np

from brains.jit import kernel


class SmallEncoding:
    """One gene a weight.

    With `sequence`, the input is (items, 1 + features): the layer recurs over the items whose first
    number is not zero (Eq. 15). Otherwise it is flattened (Eq. 14). With `attention`, the layer
    sees each item on its own and scores it, and the outputs read the softmax-weighted mean. The
    layer is cleared at each step unless it has `memory`.
    """

    def __init__(
        self,
        input_shape: tuple[int, ...],
        hidden: int,
        outputs: int,
        *,
        sequence: bool = False,
        memory: bool = False,
        attention: bool = False,
    ) -> None:
        self.items = input_shape[0] if sequence else 1
        self.sequence, self.memory = sequence, memory
        features = math.prod(input_shape) // self.items - sequence
        attends = attention and self.items > 1
        recurs = memory or (self.items > 1 and not attends)
        # Input, constant, recurrent, score and output weights, each as (rows, hidden).
        self.rows = (features, 1, hidden * recurs, int(attends), outputs)
        self.hidden = hidden
        self.size = sum(self.rows) * hidden

    def build(self, genomes: np.ndarray) -> SmallNetworks:
        return SmallNetworks(self, genomes)

    def widened(self, genome: np.ndarray, known: np.ndarray) -> np.ndarray:
        """From the genome of a network that had only the inputs that are `known`, a mask of the
        input's shape. The others get no weight. A genome of another size comes back as it is."""
        inputs = known[0, 1:] if self.sequence else known.ravel()
        kept = np.concatenate([inputs, np.ones(sum(self.rows[1:]), bool)]).repeat(self.hidden)
        if genome.size != np.count_nonzero(kept):
            return genome
        wider = np.zeros(self.size, genome.dtype)
        wider[kept] = genome
        return wider


class SmallNetworks:
    def __init__(self, encoding: SmallEncoding, genomes: np.ndarray) -> None:
        self._encoding = encoding
        weights = np.asarray(genomes, np.float64).reshape(len(genomes), -1, encoding.hidden)
        blocks = np.split(weights, np.cumsum(encoding.rows)[:-1], axis=1)
        self._input, self._constant, self._recurrent, self._score, self._output = map(
            np.ascontiguousarray, blocks
        )
        self.hidden = np.zeros((len(genomes), encoding.hidden))

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        encoding = self._encoding
        return _forward(
            inputs.reshape(len(rows), encoding.items, -1), rows, encoding.sequence, encoding.memory,
            self._input, self._constant, self._recurrent, self._score, self._output, self.hidden,
        )  # fmt: skip


@kernel
def _tanh(x: float) -> float:
    """Several times quicker than the C library's, and as good to 1e-15."""
    return 1 - 2 / (math.exp(2 * x) + 1)


@kernel
def _attend(sums: np.ndarray, score_weights: np.ndarray, pooled: np.ndarray) -> float:
    """Add one item's units to `pooled`, weighted by the exponential of its score: the weight."""
    score = 0.0
    for unit in range(len(sums)):
        sums[unit] = _tanh(sums[unit])
        score += score_weights[unit] * sums[unit]
    weight = math.exp(min(max(score, -600.0), 600.0))
    for unit in range(len(sums)):
        pooled[unit] += weight * sums[unit]
    return weight


@kernel
def _forward(
    inputs: np.ndarray,
    rows: np.ndarray,
    sequence: bool,
    memory: bool,
    input_weights: np.ndarray,
    constant_weights: np.ndarray,
    recurrent_weights: np.ndarray,
    score_weights: np.ndarray,
    output_weights: np.ndarray,
    hidden: np.ndarray,
) -> np.ndarray:
    units = hidden.shape[1]
    outputs = np.empty((len(rows), output_weights.shape[1]))
    sums, pooled = np.empty(units), np.empty(units)
    for k, row in enumerate(rows):
        if not memory:
            hidden[row] = 0
        pooled[:], attention = 0.0, 0.0
        for item in range(inputs.shape[1]):
            if sequence and inputs[k, item, 0] == 0:
                continue
            for unit in range(units):
                sums[unit] = constant_weights[row, 0, unit]
            for source in range(input_weights.shape[1]):
                value = inputs[k, item, source + sequence]
                for unit in range(units):
                    sums[unit] += input_weights[row, source, unit] * value
            for source in range(recurrent_weights.shape[1]):
                value = hidden[row, source]
                for unit in range(units):
                    sums[unit] += recurrent_weights[row, source, unit] * value
            if score_weights.shape[1]:
                attention += _attend(sums, score_weights[row, 0], pooled)
            else:
                for unit in range(units):
                    hidden[row, unit] = _tanh(sums[unit])
        if attention:
            for unit in range(units):
                hidden[row, unit] = pooled[unit] / attention
        for output in range(outputs.shape[1]):
            total = 0.0
            for unit in range(units):
                total += output_weights[row, output, unit] * hidden[row, unit]
            outputs[k, output] = _tanh(total)
    return outputs
