"""Compressed networks (Koutník, Cuccu, Schmidhuber and Gomez, 2013): genes are DCT coefficients."""

from copy import copy

import numpy as np

from brains import spectral
from brains.dct import chromosome_lengths, coefficient_cells, cosines, inverse_dct
from brains.elman import Elman, ElmanNetworks
from brains.spectral import Transform

MAX_COEFFICIENTS = 100_000
MAX_DECODED_WEIGHTS = 250_000_000  # 2 GB of float64


class CompressedElman(Elman):
    """An Elman network whose five weight arrays are the inverse DCTs of five chromosomes.

    The defaults are the paper's: 1,115,139 weights from 200 coefficients. `cells` gives the
    frequencies of each chromosome's genes, (genes, dimensions), by Algorithm 1.
    """

    def __init__(
        self,
        image: tuple[int, int] = (64, 64),
        hidden: tuple[int, int] = (16, 16),
        outputs: int = 3,
        coefficients: int = 200,
    ) -> None:
        super().__init__(image, hidden, outputs)
        if coefficients > MAX_COEFFICIENTS:
            raise ValueError(
                f"coefficients must be at most {MAX_COEFFICIENTS:,}, not {coefficients:,}"
            )
        lengths = chromosome_lengths(coefficients, self.weight_counts)
        self._lay_out_genome(lengths)
        self.cells = {
            name: coefficient_cells(shape, length)
            for (name, shape), length in zip(self.array_shapes.items(), lengths, strict=True)
        }
        self._wire()

    def build(self, genomes: np.ndarray) -> CompressedNetworks:
        """Fresh networks from genomes (creatures, size)."""
        return CompressedNetworks(self, self._checked(genomes, np.float32).copy())

    def decode(self, genome: np.ndarray) -> dict[str, np.ndarray]:
        """The plain network's five float64 weight matrices, by name, from a genome (size,)."""
        if self.weight_count > MAX_DECODED_WEIGHTS:
            raise ValueError(
                f"{self.weight_count:,} weights are too many to write out (the limit is "
                f"{MAX_DECODED_WEIGHTS:,}): use a smaller image or grid"
            )
        (genes,) = self._checked(np.asarray(genome)[None], np.float64)
        return {
            name: inverse_dct(genes[self.chromosomes[name]], shape, self.cells[name]).reshape(
                self.matrix_shapes[name]
            )
            for name, shape in self.array_shapes.items()
        }

    def with_cells(self, **cells: np.ndarray) -> CompressedElman:
        """The same network, with the genes of the named chromosomes at other frequencies."""
        moved = copy(self)
        moved.cells = self.cells | cells
        moved._wire()
        return moved

    def _wire(self) -> None:
        """Work out the transforms and each gene's place in them, for `spectral.step`."""
        inputs, recurrent, hidden_bias, output, output_bias = self.cells.values()
        driven = np.vstack([inputs[:, :2], recurrent[:, :2], hidden_bias])
        remembered = np.vstack([recurrent[:, 2:], output[:, 1:]])
        output_frequencies = np.concatenate([output[:, 0], output_bias[:, 0]])
        see = Transform.analysis(self.image, inputs[:, 2:])
        spread = Transform.synthesis(self.hidden, driven)
        read = Transform.analysis(self.hidden, remembered)
        to_outputs = cosines(output_frequencies.max() + 1, self.outputs).astype(np.float32)

        self.transforms = (*see, *spread, *read, to_outputs)
        self.memory_shape = (len(read.left), read.right.shape[1])
        self.ends = tuple(genes.stop for genes in self.chromosomes.values())
        self.wiring = np.zeros((self.size, 2), dtype=np.uint32)
        targets, sources = self.wiring.T
        targets[:] = np.concatenate([driven @ (len(spread.right), 1), output_frequencies])
        sources[self.chromosomes["input"]] = inputs[:, 2:] @ (see.right.shape[1], 1)
        for name in ("recurrent", "output"):
            sources[self.chromosomes[name]] = self.cells[name][:, -2:] @ (self.memory_shape[1], 1)


class CompressedNetworks(ElmanNetworks):
    """Networks that run straight from their coefficients.

    `hidden` (creatures, units) shows the units after the last step; writing to it has no effect.
    """

    def __init__(self, encoding: CompressedElman, genomes: np.ndarray) -> None:
        super().__init__(encoding, len(genomes))
        self._networks = (genomes, encoding.wiring, encoding.ends, encoding.transforms)
        self._grid = encoding.hidden
        self._memory = np.zeros((len(genomes), *encoding.memory_shape), dtype=np.float32)

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Step the networks numbered `rows` (k,) on images (k, height, width): (k, outputs)."""
        images, rows, outputs = self._prepare(inputs, rows)
        if len(rows):
            grids = self.hidden.reshape(-1, *self._grid)
            spectral.step(*self._networks, images, rows, grids, self._memory, outputs)
        return outputs
