"""The interface between a genome and the network that it stands for."""

from typing import Protocol

import numpy as np


class Network(Protocol):
    """One network a creature, with whatever memory it keeps during an episode.

    A creature's outputs depend on its own genome and inputs alone, bit for bit, whatever the batch.
    """

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Step the networks numbered `rows` (k,) on inputs (k, *input_shape): (k, outputs)."""


class Encoding(Protocol):
    """A family of networks. A user's own is built as `(input_shape, outputs, config)`."""

    size: int  # numbers in a genome

    def build(self, genomes: np.ndarray) -> Network:
        """Fresh networks, with blank memory, from genomes (creatures, size)."""
