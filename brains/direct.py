"""The vision paper's control: one gene for each weight."""

from collections.abc import Mapping

import numpy as np

from brains.elman import Elman, ElmanNetworks
from brains.threads import one_thread

MAX_WEIGHTS = 100_000_000


class DirectElman(Elman):
    """An Elman network whose genome is its five weight matrices, row by row."""

    def __init__(
        self,
        image: tuple[int, int] = (64, 64),
        hidden: tuple[int, int] = (16, 16),
        outputs: int = 3,
    ) -> None:
        super().__init__(image, hidden, outputs)
        if self.weight_count > MAX_WEIGHTS:
            raise ValueError(
                f"the direct encoding takes up to {MAX_WEIGHTS:,} weights, not "
                f"{self.weight_count:,}: use the dct encoding, or a smaller image or grid"
            )
        self._lay_out_genome(self.weight_counts)

    def build(self, genomes: np.ndarray) -> DirectNetworks:
        """Fresh networks from (creatures, size). Float32 genomes are used in place, not copied."""
        return DirectNetworks(self, self._checked(genomes, np.float32))

    def decode(self, genome: np.ndarray) -> dict[str, np.ndarray]:
        """The five weight matrices by name, as views of a float32 genome (size,)."""
        (weights,) = self._checked(np.asarray(genome)[None], np.float32)
        return {
            name: weights[genes].reshape(self.matrix_shapes[name])
            for name, genes in self.chromosomes.items()
        }

    def encode(self, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
        """The genome that `decode` turns into these."""
        return np.concatenate([np.ravel(arrays[name]) for name in self.chromosomes])


class DirectNetworks(ElmanNetworks):
    """Dense float32 networks. `hidden` is (creatures, units)."""

    def __init__(self, encoding: DirectElman, genomes: np.ndarray) -> None:
        super().__init__(encoding, len(genomes))
        self._weights = [encoding.decode(genome) for genome in genomes]

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Step the networks numbered `rows` (k,) on images (k, height, width): (k, outputs)."""
        images, rows, outputs = self._prepare(inputs, rows)
        with one_thread():
            for image, row, output in zip(images, rows, outputs, strict=True):
                weights, hidden = self._weights[row], self.hidden[row]
                drive = weights["input"] @ image.ravel() + weights["recurrent"] @ hidden
                np.tanh(drive + weights["hidden_bias"], out=hidden)
                np.tanh(weights["output"] @ hidden + weights["output_bias"], out=output)
        return outputs
