"""The ask/tell interface that every optimiser implements."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np


class Optimizer(Protocol):
    """Maximises a function of `size` numbers.

    Built as `(size, *, population, seed, start=None, step_size=...)`: the first genomes are spread
    by `step_size` around `start`, or around zero.
    """

    @property
    def centre(self) -> np.ndarray | None:
        """The middle of the search distribution, (size,), for optimisers that have one."""

    def ask(self) -> np.ndarray:
        """The genomes to score next: (n, size)."""

    def tell(self, fitness: np.ndarray) -> None:
        """Take the (n,) scores of the last `ask`. Higher is better, and NaN or infinity is worst."""

    def state(self) -> dict[str, np.ndarray]:
        """All that `restore` needs, as plain arrays, between a `tell` and the next `ask`."""

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on from `state`, bit for bit, in a new optimiser built with the same arguments."""
