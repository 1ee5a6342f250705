"""Our CoSyNE beside EvoTorch's: evaluations to reach a goal, and overhead for each evaluation.

Both get 64 genomes from the same range, mutation rate 0.8, tournaments of 4 and every gene
shuffled; EvoTorch also keeps one elite. Its noise is Gaussian and ours is Cauchy, so one mutation
scale would favour one of them: each is reported at its best of the same six.
"""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks import double_pole
from evolution.cosyne import Cosyne

POPULATION = 64
SEEDS = range(10)
SCALES = (0.01, 0.02, 0.03, 0.05, 0.1, 0.2)  # of the first genomes' range
BUDGET = 6_000  # evaluations

type Fitness = Callable[[np.ndarray], np.ndarray]
type Generation = Callable[[], None]
type Search = Callable[[Fitness, int, float, float, int], Generation]


@dataclass(frozen=True)
class Problem:
    name: str
    fitness: Fitness
    size: int
    reach: float  # the first genomes lie within this of zero
    goal: float


def sphere(x: np.ndarray) -> np.ndarray:
    return -np.sum((x - 0.5) ** 2, axis=1)


def rastrigin(x: np.ndarray) -> np.ndarray:
    return -np.sum((x - 1) ** 2 + 10 - 10 * np.cos(2 * np.pi * (x - 1)), axis=1)


def rosenbrock(x: np.ndarray) -> np.ndarray:
    return -np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2, axis=1)


PROBLEMS = (
    Problem("double pole", double_pole.steps_balanced, double_pole.SIZE, 1, double_pole.GOAL),
    Problem("sphere", sphere, 30, 1, -0.1),
    Problem("sphere", sphere, 200, 1, -10),
    Problem("Rastrigin", rastrigin, 10, 5, -5),
    Problem("Rosenbrock", rosenbrock, 10, 2, -10),
)


def ours(fitness: Fitness, size: int, reach: float, scale: float, seed: int) -> Generation:
    search = Cosyne(size, population=POPULATION, seed=seed, step_size=reach, mutation_scale=scale)
    return lambda: search.tell(fitness(search.ask()))


def theirs(fitness: Fitness, size: int, reach: float, scale: float, seed: int) -> Generation:
    import evotorch.algorithms
    import torch

    torch.set_num_threads(1)
    logging.getLogger("evotorch").setLevel(logging.ERROR)
    problem = evotorch.Problem(
        "max",
        lambda genomes: torch.as_tensor(fitness(genomes.numpy())),
        solution_length=size,
        initial_bounds=(-reach, reach),
        vectorized=True,
        seed=seed,
    )
    return evotorch.algorithms.Cosyne(
        problem,
        popsize=POPULATION,
        tournament_size=4,
        mutation_stdev=scale * reach,
        mutation_probability=0.8,
        permute_all=True,
        num_elites=1,
    ).step


def evaluations_needed(search: Search, problem: Problem, scale: float, seed: int) -> float:
    """The number of the first evaluation that reaches the goal, or infinity past the budget."""
    reached: list[bool] = []

    def counted(genomes: np.ndarray) -> np.ndarray:
        scores = problem.fitness(genomes)
        reached.extend((scores >= problem.goal).tolist())
        return scores

    generation = search(counted, problem.size, problem.reach, scale, seed)
    while len(reached) < BUDGET and not any(reached):
        generation()
    return reached.index(True) + 1 if any(reached[:BUDGET]) else math.inf


def median_evaluations(search: Search, problem: Problem, scale: float) -> float:
    counts = []
    for seed in SEEDS:
        counts.append(evaluations_needed(search, problem, scale, seed))
        if 2 * counts.count(math.inf) >= len(SEEDS):
            return math.inf
    return float(np.median(counts))


def overhead(search: Search, size: int) -> float:
    """CPU microseconds an evaluation, on a function that costs next to nothing."""
    evaluations = 0

    def first_gene(genomes: np.ndarray) -> np.ndarray:
        nonlocal evaluations
        evaluations += len(genomes)
        return genomes[:, 0].copy()

    generation = search(first_gene, size, 1.0, 0.02, 0)
    generation()
    evaluations, began = 0, time.process_time()
    while time.process_time() - began < 0.5:
        generation()
    return (time.process_time() - began) / evaluations * 1e6


def main() -> None:
    print(f"Evaluations to the goal, median of {len(SEEDS)} seeds (at the best mutation scale)")
    print(f"{'problem':<12}{'genes':>7}{'ours':>15}{'EvoTorch':>15}{'ratio':>8}")
    for problem in PROBLEMS:
        best = [
            min((median_evaluations(search, problem, scale), scale) for scale in SCALES)
            for search in (ours, theirs)
        ]
        cells = "".join(f"{count:>8,.0f} ({scale:.2f})" for count, scale in best)
        print(f"{problem.name:<12}{problem.size:>7}{cells}{best[0][0] / best[1][0]:>8.2f}")

    print("\nOverhead, CPU microseconds an evaluation")
    for size in (40, 200, 20_000):
        own, peer = overhead(ours, size), overhead(theirs, size)
        print(f"{size:>19,}{own:>15.2f}{peer:>15.2f}{own / peer:>8.2f}")


if __name__ == "__main__":
    main()
