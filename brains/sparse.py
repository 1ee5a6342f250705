"""Compressed networks whose genomes also say which of the image's frequencies they use.

The idea is that of Generalized Compressed Network Search (Srivastava, Schmidhuber and Gomez, 2012).
That needs a messy GA. These genomes have one length, so any optimiser will do.
"""

import numpy as np

from brains.compressed import CompressedElman
from brains.elman import Elman, ElmanNetworks

# Down and across. An odd move across would change what a mirror does to the pattern.
_STRIDES = np.array([1, 2])


class SparseElman(Elman):
    """A genome is that of `band`, and then a move down and across for each input coefficient.

    A move is rounded to whole strides. It turns back at frequency zero, and stops at the highest.
    """

    def __init__(self, band: CompressedElman) -> None:
        super().__init__(band.image, band.hidden, band.outputs)
        self.band = band
        self.size = band.size + 2 * len(band.cells["input"])

    def frequencies(self, genome: np.ndarray) -> np.ndarray:
        """The image's frequency, down and across, of each input coefficient: (genes, 2)."""
        first = self.band.cells["input"][:, 2:]
        moves = np.nan_to_num(np.float32(genome[self.band.size :]), posinf=0, neginf=0)
        highest = first + (np.array(self.image) - 1 - first) // _STRIDES * _STRIDES
        wanted = np.abs(first + np.rint(moves).reshape(-1, 2) * _STRIDES)
        return np.minimum(wanted, highest).astype(np.intp)

    def build(self, genomes: np.ndarray) -> SparseNetworks:
        """Fresh networks from genomes (creatures, size)."""
        return SparseNetworks(self, self._checked(genomes, np.float32))

    def decode(self, genome: np.ndarray) -> dict[str, np.ndarray]:
        """The plain network's five float64 weight matrices, by name, from a genome (size,)."""
        (genes,) = self._checked(np.asarray(genome)[None], np.float64)
        return self.moved(genes).decode(genes[: self.band.size])

    def moved(self, genome: np.ndarray) -> CompressedElman:
        """The encoding that has this genome's frequencies."""
        units = self.band.cells["input"][:, :2]
        return self.band.with_cells(input=np.hstack([units, self.frequencies(genome)]))


class SparseNetworks(ElmanNetworks):
    """Each runs alone in the frequency domain, since no two need share their frequencies."""

    def __init__(self, encoding: SparseElman, genomes: np.ndarray) -> None:
        super().__init__(encoding, len(genomes))
        self._networks = [
            encoding.moved(genome).build(genome[None, : encoding.band.size]) for genome in genomes
        ]

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Step the networks numbered `rows` (k,) on images (k, height, width): (k, outputs)."""
        images, rows, outputs = self._prepare(inputs, rows)
        only = np.zeros(1, np.intp)
        for index, row in enumerate(rows):
            network = self._networks[row]
            outputs[index] = network(images[index, None], only)
            self.hidden[row] = network.hidden
        return outputs
