"""The play loop. Evolution, evaluation and races in other worlds all come here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol

import numpy as np

from creatures.tasks.base import Cut, Task

type Watcher = Callable[[Task, np.ndarray], None]
"""Called at each start and after each step, with the indices of the episodes being played."""


class Policy(Protocol):
    """Made for one task just after its reset, and good for that episode only."""

    def act(self) -> np.ndarray:
        """The running creatures' actions: (running, action_size)."""


@dataclass
class Outcome:
    score: np.ndarray  # (episodes,)
    fitness: np.ndarray  # (episodes,)
    steps: int = 0  # control steps, summed over creatures
    endings: list[dict[str, np.ndarray]] = field(default_factory=list)  # each batch's last details


def play(
    task: Task,
    make_policy: Callable[[np.ndarray], Policy],
    episodes: Sequence[int],
    watch: Watcher | None = None,
    cut: Cut | None = None,
    **keywords: Any,
) -> Outcome:
    """`make_policy` is given each batch's indices among the episodes. `keywords` go to `reset`."""
    outcome = Outcome(np.full(len(episodes), np.inf), np.full(len(episodes), np.inf))
    for rows, start in task.plan_batches(episodes):
        task.reset([episodes[row] for row in rows], **start, **keywords)
        policy = make_policy(rows)
        if watch:
            watch(task, rows)
        for _ in range(cut.steps) if cut else count():
            if not (running := np.count_nonzero(task.running)):
                break
            task.step(policy.act())
            outcome.steps += int(running)
            if watch:
                watch(task, rows)
        outcome.score[rows] = np.minimum(outcome.score[rows], task.score)
        outcome.fitness[rows] = np.minimum(outcome.fitness[rows], task.fitness())
        outcome.endings.append({name: np.array(value) for name, value in task.details().items()})
    if cut:
        outcome.fitness /= cut.share
    return outcome
