"""Cooperative Synapse Neuroevolution (Gomez, Schmidhuber and Miikkulainen, JMLR 9, 2008)."""

import math
from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from evolution.optimizer import check_shares
from evolution.population import PopulationOptimizer

BLOCK = 2048  # genes bred at a time, so that a million of them need no large scratch arrays
# In mutation scales. Without a limit, nearly every long offspring has a gene thrown far away.
LONGEST_JUMP = 30


class Cosyne(PopulationOptimizer):
    """The best quarter breed, their offspring replace the worst, and the rest swap genes.

    `offspring` is the share of the population that is replaced, at most all but the parents. An
    offspring is a one-point cross of two parents, each the best of `tournament` drawn from that
    quarter. Then each gene, with probability `mutation_rate`, gets Cauchy noise of scale
    `mutation_scale` × `step_size`, truncated at 30 scales. With `shuffle="all"` each gene is
    shuffled among all the survivors; with `"fitness"`, as `shuffling_chance` says.
    """

    def __init__(
        self,
        size: int,
        *,
        population: int = 64,
        seed: int = 0,
        start: ArrayLike | None = None,
        step_size: float = 1.0,
        mutation_rate: float = 0.8,
        mutation_scale: float = 0.02,
        offspring: float = 0.5,
        tournament: int = 4,
        shuffle: Literal["all", "fitness"] = "all",
    ) -> None:
        check_shares(mutation_rate=mutation_rate, offspring=offspring)
        if not 0 <= mutation_scale < np.inf:
            raise ValueError(f"mutation_scale must be 0 or more, not {mutation_scale}")
        if not 1 <= tournament <= 100:
            raise ValueError(f"tournament must be from 1 to 100, not {tournament}")
        if shuffle not in ("all", "fitness"):
            raise ValueError(f"shuffle must be 'all' or 'fitness', not {shuffle!r}")
        super().__init__(size, population, seed, start, step_size, smallest=4)
        self._parents = max(2, population // 4)
        self._offspring = min(round(offspring * population), population - self._parents)
        self._tournament = tournament
        self._mutation_rate = mutation_rate
        self._noise_scale = mutation_scale * step_size
        self._shuffle = shuffle

    def _breed(self, order: np.ndarray, fitness: np.ndarray) -> None:
        size = self._genomes.shape[1]
        survivors, replaced = np.split(order, [len(order) - self._offspring])
        ranks = self._rng.integers(self._parents, size=(self._tournament, 2, self._offspring))
        mothers, fathers = order[ranks.min(axis=0)]
        cuts = self._rng.integers(1, max(2, size), size=self._offspring)
        chance = np.ones(len(order)) if self._shuffle == "all" else shuffling_chance(fitness, size)
        for first in range(0, size, BLOCK):
            genes = self._genomes[:, first : first + BLOCK]
            columns = np.arange(first, first + genes.shape[1])
            children = np.where(columns < cuts[:, None], genes[mothers], genes[fathers])
            genes[replaced] = children + self._mutations(children.shape)
            draws = self._rng.random((genes.shape[1], len(survivors)), dtype=np.float32)
            _shuffle_genes(self._genomes, first, survivors, chance, draws)

    def _mutations(self, shape: tuple[int, ...]) -> np.ndarray:
        """Cauchy noise on a share of the genes, and zero on the others."""
        draws = self._rng.random(shape, dtype=np.float32)
        # A draw that falls below the rate is uniform below it, so it also serves as the quantile.
        widest = math.atan(LONGEST_JUMP)
        noise = np.tan(draws * (2 * widest / (self._mutation_rate or 1)) - widest)
        return noise * (draws < self._mutation_rate) * self._noise_scale


def shuffling_chance(fitness: np.ndarray, size: int) -> np.ndarray:
    """The chance that each gene of a genome is shuffled: 1 − (normalised fitness)^(1/size)."""
    scored = np.isfinite(fitness)
    normalised = np.zeros(len(fitness))
    if scored.any():
        above_worst = fitness[scored] / 2 - fitness[scored].min() / 2  # halved against overflow
        normalised[scored] = above_worst / (above_worst.max() or 1)
    return 1 - normalised ** (1 / size)


@njit(error_model="numpy")
def _shuffle_genes(
    genomes: np.ndarray, first: int, rows: np.ndarray, chance: np.ndarray, draws: np.ndarray
) -> None:
    """Fisher–Yates on each gene from `first`, among those `rows` whose draw is under their chance.

    `draws` is (genes, rows), uniform in [0, 1).
    """
    marked = np.empty_like(rows)
    for offset in range(len(draws)):
        gene = first + offset
        count = 0
        for index in range(len(rows)):
            row = rows[index]
            if draws[offset, index] < chance[row]:
                marked[count] = row
                other = marked[min(int(draws[offset, index] / chance[row] * (count + 1)), count)]
                genomes[row, gene], genomes[other, gene] = genomes[other, gene], genomes[row, gene]
                count += 1
