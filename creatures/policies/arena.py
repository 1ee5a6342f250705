"""A task together with the anatomy of its creatures, ready to play."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, Self

import numpy as np

from creatures.policies.anatomy import Anatomy, Genomes
from creatures.settings import Config
from creatures.settings.parts import find
from creatures.tasks import Task
from creatures.tasks.base import Cut, spaces_of
from creatures.tasks.play import Outcome, Policy, Watcher, play

type Player = Genomes | str
"""Genomes for the episodes, or a baseline's name."""


class Arena:
    def __init__(self, config: Config, task: Task | None = None) -> None:
        self.config = config
        self.task: Task = task or config.part("task")(config)
        try:
            self.anatomy: Anatomy = config.part("policy")(config, spaces_of(self.task, config))
        except BaseException:
            self.close()
            raise

    def policy(self, player: Player, *, blind: bool = False, searching: bool = False) -> Policy:
        """For the episodes that the task has just started. Any copies there get it too."""

        def make(task: Task, times: int) -> Policy:
            if isinstance(player, str):
                return find("baseline", player, self.config.task)(task)
            genomes = {
                part: np.tile(g, (times, 1)) if g.ndim > 1 and times > 1 else g
                for part, g in player.items()
            }
            if searching:
                return self.anatomy.policy_in_search(task, genomes)
            return self.anatomy.policy(task, genomes, blind=blind)

        self.task.seat_copies(make)
        return make(self.task, 1)

    def play(
        self,
        player: Player,
        episodes: Sequence[int],
        *,
        blind: bool = False,
        watch: Watcher | None = None,
        searching: bool = False,
        cut: Cut | None = None,
    ) -> Outcome:
        def make_policy(rows: np.ndarray) -> Policy:
            if isinstance(player, str):
                return self.policy(player)
            genomes = {part: g if g.ndim == 1 else g[rows] for part, g in player.items()}
            return self.policy(genomes, blind=blind, searching=searching)

        keywords = self.task.search_keywords if searching else {}
        return play(self.task, make_policy, episodes, watch, cut, **keywords)

    def close(self) -> None:
        self.task.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def anatomy_of(config: Config) -> Anatomy:
    """Where the task describes itself, no world is needed."""
    if spaces := config.part("task").describe_spaces(config):
        return config.part("policy")(config, spaces)
    with Arena(config) as arena:
        return arena.anatomy


class ArenaCache:
    """Keeps the latest arena for the next job, which saves building its world again.

    Whoever makes a cache closes it. Sent to a worker, it stands for the one that ends with that
    worker's process.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: Arena | None = None

    @contextmanager
    def lend(self, config: Config) -> Iterator[Arena]:
        """To one thread at a time."""
        with self._lock:
            if self._kept is None or self._kept.config != config:
                self.close()
                self._kept = Arena(config)
            try:
                yield self._kept
            except BaseException:
                self.close()  # the world may have stopped halfway through a step
                raise

    def close(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            kept.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _of_this_worker, ()


@cache
def _of_this_worker() -> ArenaCache:
    return ArenaCache()
