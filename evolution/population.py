"""What the optimisers that keep a population of genomes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from evolution.optimizer import (
    best_first,
    generator_state,
    restore_generator,
    saved_array,
    starting_point,
)


class PopulationOptimizer(ABC):
    """Float32 genomes, first drawn uniformly within `step_size` of `start`, then bred in place.

    Every genome is scored again in every generation, so a lucky score does not outlive its episode.
    """

    centre = None

    def __init__(
        self,
        size: int,
        population: int,
        seed: int,
        start: ArrayLike | None,
        step_size: float,
        *,
        smallest: int,
    ) -> None:
        point = starting_point(size, population, start, step_size, smallest=smallest)
        self._start = point.astype(np.float32)
        self._step_size = step_size
        self._rng = np.random.default_rng(seed)
        self._genomes = self._rng.random((population, size), dtype=np.float32)
        self._genomes *= 2 * step_size
        self._genomes += self._start - step_size
        if start is not None:
            self._genomes[0] = self._start
        self._asked = False

    def ask(self) -> np.ndarray:
        """The genomes to score: (population, size) float32."""
        self._asked = True
        return self._genomes.copy()

    def tell(self, fitness: ArrayLike) -> None:
        """Take the (population,) scores, higher being better, and breed the next generation."""
        order = best_first(fitness, len(self._genomes), asked=self._asked)
        self._asked = False
        self._breed(order, np.asarray(fitness, dtype=np.float64))

    def state(self) -> dict[str, np.ndarray]:
        """The population and the generator."""
        return {"genomes": self._genomes.copy(), "rng": generator_state(self._rng)}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on from `state`."""
        self._genomes[:] = saved_array(state, "genomes", self._genomes.shape)
        restore_generator(self._rng, state)
        self._asked = False

    @abstractmethod
    def _breed(self, order: np.ndarray, fitness: np.ndarray) -> None:
        """Turn the genomes into the next generation. `order` lists their rows, best first."""
