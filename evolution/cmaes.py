"""CMA-ES (Hansen, "The CMA Evolution Strategy: A Tutorial", 2016), from the `cma` package."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from evolution.optimizer import (
    OptimizerSettings,
    best_first,
    generator_state,
    restore_generator,
    saved_array,
    starting_point,
)

MAX_SIZE = 5_000  # the covariance matrix takes size² numbers, and size³ steps to decompose
MAX_CONDITION = 1e13
ROUNDING = 1e-3  # step sizes by which a replay may miss the saved mean and still count
NARROWEST, WIDEST = 1e-13, 1e13  # the spreads that rounding allows, relative to the search's scale


class CmaEs:
    """Samples genomes from a Gaussian whose mean, size and shape follow the best of them.

    `cma` can only save itself by pickle, so the state is where the search began and each
    generation's ranking since, which `restore` replays. Where the replay differs by more than
    rounding (another processor or library version), the search goes on from the saved mean and step
    size, and warns.
    """

    class Settings(OptimizerSettings):
        """It adapts everything else itself."""

    _asked: list[np.ndarray] | None
    _strategy: Any

    def __init__(
        self,
        size: int,
        *,
        population: int = 32,
        seed: int = 0,
        start: ArrayLike | None = None,
        step_size: float = 0.5,
    ) -> None:
        if size > MAX_SIZE:
            raise ValueError(
                f"CMA-ES takes genomes of up to {MAX_SIZE:,} numbers, not {size:,}: "
                "use the ga or cosyne optimiser"
            )
        point = starting_point(size, population, start, step_size, smallest=3)
        self._size = size
        self._population = population
        self._step_size = step_size
        self._rng = np.random.default_rng(seed)
        # Finding the loaded BLAS takes milliseconds; limiting it afterwards, microseconds.
        self._threads = ThreadpoolController().select(user_api="blas")
        # `cma` does not support one dimension, so a lone gene gets a partner that nobody sees.
        self._begin(np.resize(point, max(2, size)), step_size)

    @property
    def centre(self) -> np.ndarray:
        """The Gaussian's mean: (size,)."""
        return self._strategy.mean[: self._size].copy()

    @property
    def step_size(self) -> float:
        """The Gaussian's standard deviation now, as the root mean square over the genes."""
        return float(np.sqrt(np.mean(self._strategy.stds**2)))

    def ask(self) -> np.ndarray:
        """The genomes to score: (population, size) float64."""
        if self._asked is None:
            with self._threads.limit(limits=1):
                self._asked = self._strategy.ask()
        return np.array(self._asked)[:, : self._size]

    def tell(self, fitness: ArrayLike) -> None:
        """Take the (population,) scores, higher being better, and move the Gaussian."""
        order = best_first(fitness, self._population, asked=self._asked is not None)
        ranks = np.argsort(order).astype(np.min_scalar_type(self._population))
        with self._threads.limit(limits=1):
            self._strategy.tell(self._asked, ranks.astype(float).tolist())
        self._asked = None
        self._ranks.append(ranks)
        self._recover_from_rounding()

    def state(self) -> dict[str, np.ndarray]:
        """The beginning and the rankings to replay, with the mean and step size they led to."""
        return {name: array.copy() for name, array in self._beginning.items()} | {
            "ranks": np.array(self._ranks).reshape(-1, self._population),
            "mean": self._strategy.mean.copy(),
            "step_size": np.array([self.step_size]),
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on from `state`. This takes as long as the optimiser's own work did."""
        shape = self._strategy.mean.shape
        mean = saved_array(state, "mean", shape)
        rankings = saved_array(state, "ranks", (self._population,))
        restore_generator(self._rng, state)
        self._begin(saved_array(state, "first_mean", shape), state["first_step_size"].item())
        for ranks in rankings:
            self.ask()
            self.tell(-ranks.astype(float))
        step_size = state["step_size"].item()
        if not np.allclose(self._strategy.mean, mean, rtol=0, atol=ROUNDING * step_size):
            warnings.warn(
                "CMA-ES replays differently here: going on from the saved mean and step size",
                stacklevel=2,
            )
            self._begin(mean, step_size)

    def _begin(self, mean: np.ndarray, step_size: float) -> None:
        """Start from a round Gaussian."""
        import cma  # which loads pyplot, and workers need neither

        self._beginning = {
            "first_mean": np.array(mean),
            "first_step_size": np.array([step_size]),
            "rng": generator_state(self._rng),
        }
        self._ranks: list[np.ndarray] = []
        self._asked = None
        options = {
            "popsize": self._population,
            "randn": lambda *shape: self._rng.standard_normal(shape or None),
            "seed": np.nan,
            # The two-point rule and mirrored samples draw from NumPy's global generator.
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "CMA_mirrors": 0,
            "conditioncov_alleviate": False,
            "signals_filename": "",
            "verbose": -9,
        }
        with self._threads.limit(limits=1):
            self._strategy = cma.CMAEvolutionStrategy(np.array(mean), step_size, options)

    def _recover_from_rounding(self) -> None:
        """Begin again at the mean once the Gaussian is too thin, small or large to compute with.

        `cma` expects to be stopped by then, but a run lasts for as long as its user asks.
        """
        mean, spread = self._strategy.mean, self.step_size
        narrowest = NARROWEST * max(self._step_size, np.abs(mean).max())
        widest = WIDEST * self._step_size
        if self._strategy.sm.condition_number > MAX_CONDITION or not narrowest < spread < widest:
            self._begin(mean, min(max(spread, 1e3 * narrowest), self._step_size))
