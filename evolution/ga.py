"""The foraging paper's genetic algorithm: truncation selection, cloning and mutation."""

import numpy as np
from numpy.typing import ArrayLike

from evolution.optimizer import check_shares
from evolution.population import PopulationOptimizer

NUDGE = 0.05  # the largest nudge, in step sizes


class GeneticAlgorithm(PopulationOptimizer):
    """The best half survives, and a mutated clone of each survivor replaces the rest.

    A clone's gene is redrawn within `step_size` of `start` with probability `redraw_rate`, or moved
    by up to 0.05 `step_size` with probability `nudge_rate`. The defaults are the paper's.
    """

    def __init__(
        self,
        size: int,
        *,
        population: int = 256,
        seed: int = 0,
        start: ArrayLike | None = None,
        step_size: float = 1.0,
        redraw_rate: float = 0.01,
        nudge_rate: float = 0.03,
    ) -> None:
        check_shares(redraw_rate=redraw_rate, nudge_rate=nudge_rate)
        if redraw_rate + nudge_rate > 1:
            raise ValueError("redraw_rate and nudge_rate must add up to at most 1")
        super().__init__(size, population, seed, start, step_size, smallest=2)
        self._redraw_rate = redraw_rate
        self._nudge_rate = nudge_rate

    def _breed(self, order: np.ndarray, fitness: np.ndarray) -> None:
        clones = len(order) // 2
        size = self._genomes.shape[1]
        # Drawing how many genes change, then which, spares a random number for each of the rest.
        redraws, nudges, _ = self._rng.multinomial(
            size, [self._redraw_rate, self._nudge_rate, 0], clones
        ).T
        for parent, row, redrawn, nudged in zip(
            order[:clones], order[-clones:], redraws, nudges, strict=True
        ):
            clone = self._genomes[row]
            clone[:] = self._genomes[parent]
            genes = self._rng.choice(size, redrawn + nudged, replace=False)
            steps = self._rng.uniform(-self._step_size, self._step_size, len(genes))
            clone[genes[:redrawn]] = self._start[genes[:redrawn]] + steps[:redrawn]
            clone[genes[redrawn:]] += NUDGE * steps[redrawn:]
