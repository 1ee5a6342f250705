"""Plays creatures through episodes. Evolution and evaluation both come here."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from creatures.anatomy import Anatomy
from creatures.config import Config
from creatures.policies.baselines import make_baseline
from creatures.tasks import Task, make_task

Player = Mapping[str, np.ndarray] | str
"""A baseline's name, or a genome for each part: (size,) for all episodes, or (episodes, size)."""

Watcher = Callable[[Task, np.ndarray], None]
"""Called at each start and after each step, with the indices of the episodes being played."""


@dataclass
class Outcome:
    score: np.ndarray  # (episodes,)
    fitness: np.ndarray  # (episodes,)
    steps: int = 0  # control steps, summed over creatures
    endings: list[dict[str, np.ndarray]] = field(default_factory=list)  # each heat's last details


def play(
    anatomy: Anatomy,
    player: Player,
    episodes: Sequence[int],
    *,
    blind: bool = False,
    watch: Watcher | None = None,
) -> Outcome:
    task = anatomy.task
    outcome = Outcome(np.full(len(episodes), np.inf), np.full(len(episodes), np.inf))
    for rows in task.heats(episodes):
        task.reset([episodes[row] for row in rows])
        if isinstance(player, str):
            policy = make_baseline(player, task)
        else:
            genomes = {part: g if g.ndim == 1 else g[rows] for part, g in player.items()}
            policy = anatomy.policy(genomes, blind=blind)
        if watch:
            watch(task, rows)
        while running := np.count_nonzero(task.running):
            task.step(policy.act())
            outcome.steps += int(running)
            if watch:
                watch(task, rows)
        outcome.score[rows] = np.minimum(outcome.score[rows], task.score)
        outcome.fitness[rows] = np.minimum(outcome.fitness[rows], task.fitness())
        outcome.endings.append({name: np.array(value) for name, value in task.details().items()})
    return outcome


_lock = threading.RLock()
_kept: tuple[Config, Anatomy] | None = None


@contextmanager
def arena(config: Config) -> Iterator[Anatomy]:
    """This process's task for a configuration. It is kept for the next job, which saves building
    its world again, and is lent to one thread at a time."""
    global _kept
    with _lock:
        if _kept is None or _kept[0] != config:
            close_arena()
            _kept = config, Anatomy(config, make_task(config))
        try:
            yield _kept[1]
        except BaseException:
            close_arena()  # the world may have stopped halfway through a step
            raise


def close_arena() -> None:
    global _kept
    with _lock:
        if _kept is not None:
            task, _kept = _kept[1].task, None
            task.close()
