"""Maximise a function of your own with each optimiser: ask for genomes, tell their scores."""

import numpy as np

from evolution import CmaEs, Cosyne, GeneticAlgorithm

TARGET = np.array([0.3, -0.7, 0.5, 0.1, -0.2])


def fitness(genomes: np.ndarray) -> np.ndarray:
    """One score for each row of (n, 5). Higher is better."""
    return -np.linalg.norm(genomes - TARGET, axis=1)


for kind in (GeneticAlgorithm, Cosyne, CmaEs):
    optimizer = kind(len(TARGET), population=64, seed=1)
    for _ in range(100):
        genomes = optimizer.ask()
        scores = fitness(genomes)
        optimizer.tell(scores)
    best = genomes[scores.argmax()]
    print(f"{kind.__name__:<17}{best.round(3)}  {-scores.max():.1e} from the target")
