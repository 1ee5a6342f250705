"""What evolution, evaluation, the viewer and Gymnasium need of a task."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np


class Task(Protocol):
    """Creatures in an episode each, stepped together. Built as `Task(config)`.

    A creature's result depends on its episode and its actions alone, not on the others in the
    batch. A task of your own subclasses this, and so inherits the methods that have a body.
    """

    observation_shape: tuple[int, ...]  # of one creature
    action_size: int
    capacity: int = 64  # the most creatures to play at once
    step_seconds: float = 0.05  # for which the viewer shows each step of a task of your own
    running: np.ndarray  # (creatures,) bool; the episode is over once none is
    score: np.ndarray  # (creatures,), what is reported, so far

    def reset(self, episodes: Sequence[int]) -> None:
        """Start one creature in each episode. The episode's number seeds all of its chance."""

    def observe(self) -> np.ndarray:
        """What the running creatures sense: (running, *observation_shape), a new array."""

    def step(self, actions: np.ndarray) -> None:
        """Act on the running creatures' actions: (running, action_size), in [-1, 1]."""

    def fitness(self) -> np.ndarray:
        """What evolution maximises: (creatures,). NaN marks a creature whose physics diverged."""
        return self.score

    def details(self) -> dict[str, np.ndarray]:
        """Each creature's state, by name, for traces and Gymnasium's `info`: (creatures,) each."""
        return {"score": self.score}

    def picture(self) -> np.ndarray | None:
        """How the viewer shows your task's first creature: (height, width, 3) uint8 RGB.

        With None, it shows what the creature observes.
        """
        return None

    def heats(self, episodes: Sequence[int]) -> Iterator[np.ndarray]:
        """Which of the episodes to play together next, as indices.

        An episode that comes up more than once counts for the worst of its results.
        """
        return in_batches(np.arange(len(episodes)), self.capacity)

    def close(self) -> None:
        return None


def checked(array: np.ndarray, shape: tuple[int, ...], what: str) -> np.ndarray:
    """Kernels would read past the end of an array that a user's class made too small."""
    if np.shape(array) != shape:
        raise ValueError(f"{what} must have the shape {shape}, not {np.shape(array)}")
    return array


def in_batches(rows: np.ndarray, capacity: int) -> Iterator[np.ndarray]:
    """As few batches as will do, of even size."""
    return iter(np.array_split(rows, -(-len(rows) // capacity)))
