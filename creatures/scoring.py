"""Scores brains and baselines on the same unseen episodes."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from creatures.library import Creature, open_creature, read_brain
from creatures.policies.arena import ArenaCache, Player
from creatures.settings import Config, validate
from creatures.settings.schema import WORLD
from creatures.tasks.episodes import unseen_episodes
from creatures.tasks.play import Outcome, Watcher
from evolution import Workers


@dataclass(frozen=True)
class Scores:
    name: str
    scores: np.ndarray  # (episodes,)
    failed: int = 0  # episodes with diverged physics or a NaN fitness
    off_road_fraction: float | None = None  # the mean over all races
    rivals: Scores | None = None  # the mean of those in each episode

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def margin(self) -> float | None:
        return margin_of_mean(self.scores)

    def to_json(self) -> dict[str, Any]:
        margin, rivals = self.margin, self.rivals and self.rivals.to_json()
        extras = {"off_road_fraction": self.off_road_fraction, "rivals": rivals}
        return {
            "name": self.name,
            "scores": self.scores.tolist(),
            "mean": self.mean,
            "interval": None if margin is None else [self.mean - margin, self.mean + margin],
            "failed": self.failed,
        } | {key: value for key, value in extras.items() if value is not None}


@dataclass(frozen=True)
class Evaluation:
    unit: str
    brains: list[Scores]
    baselines: list[Scores]
    world: str | None = None  # of drivers, who can race in more than one
    seconds: float | None = None  # of an episode; a user's own task does not say

    def to_json(self) -> dict[str, Any]:
        """The first brain's figures stand at the top level too."""
        return self.brains[0].to_json() | {
            "unit": self.unit,
            **({"world": self.world} if self.world else {}),
            "baselines": {baseline.name: baseline.mean for baseline in self.baselines},
            "brains": [brain.to_json() for brain in self.brains],
        }


def margin_of_mean(values: np.ndarray) -> float | None:
    """Half the width of the mean's 95% interval, by Student's t. One value gives none."""
    if len(values) < 2:
        return None
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))


def open_together(
    sources: Sequence[str | Path],
    changes: Mapping[str, Any] | None = None,
    generation: int | None = None,
) -> list[Creature]:
    """The brains, all in the world of the first, which includes its body."""
    first = open_creature(sources[0], changes, generation)
    return [first, *(open_beside(first, source, changes, generation) for source in sources[1:])]


def open_beside(
    first: Creature,
    source: str | Path,
    changes: Mapping[str, Any] | None = None,
    generation: int | None = None,
) -> Creature:
    """Another brain, in the world of the first."""
    if (task := read_brain(source, generation).settings.get("task")) != first.config.task:
        raise ValueError(
            f"{source} is for the {task} task and {first.name} for {first.config.task}: "
            "watch or score them separately"
        )
    world = first.config.having(WORLD)
    shared = {kind: name for kind, name in first.config.parts if kind in world}
    other = open_creature(source, {**(changes or {}), **shared}, generation)
    own, notes = other.config.model_dump(), other.notes
    config = validate(own | world)
    if moved := [key for key in world if own[key] != world[key] and key not in config.idle()]:
        notes += (f"{source} plays with the {', '.join(moved)} of {first.name}, not its own",)
    return replace(other, config=config, notes=notes)


def usual_episodes(config: Config) -> int:
    return config.test_episodes or config.part("task").usual_test_episodes(config)


def evaluate(
    creatures: Sequence[Creature],
    *,
    episodes: int | None = None,
    seed: int = 0,
    blind: bool = False,
    baselines: Sequence[str] | None = None,
    workers: Workers | None = None,
    watchers: Sequence[Watcher] = (),
) -> Evaluation:
    """`watchers`, one for each creature, see its every step, so it is played in this process."""
    config, workers = creatures[0].config, workers or Workers()
    task, arenas = config.part("task"), ArenaCache()
    numbers = unseen_episodes(usual_episodes(config) if episodes is None else episodes, seed)

    def queue(
        config: Config, player: Player, watch: Watcher | None = None
    ) -> Callable[[], list[Outcome]]:
        where = Workers() if watch else workers
        size = math.ceil(len(numbers) / where.count)
        shares = [numbers[first : first + size] for first in range(0, len(numbers), size)]
        jobs = [(arenas, config, player, share, blind, watch) for share in shares]
        return where.submit(_play, jobs)

    watching: Sequence[Watcher | None] = watchers or [None] * len(creatures)
    queued = [
        (creature.name, queue(creature.config, creature.genomes, watch))
        for creature, watch in zip(creatures, watching, strict=True)
    ]
    for name in task.baseline_names if baselines is None else baselines:
        queued.append((name, queue(config, name)))
    with closing(arenas):
        scores = [_scores(name, outcomes()) for name, outcomes in queued]
    brains, others = scores[: len(creatures)], scores[len(creatures) :]
    world, seconds = getattr(config, "world", None), getattr(config, "seconds", None)
    return Evaluation(task.score_unit, brains, others, world, seconds)


def _scores(name: str, outcomes: Sequence[Outcome]) -> Scores:
    endings = [ending for outcome in outcomes for ending in outcome.endings]
    off_road = [ending["off_road_fraction"] for ending in endings if "off_road_fraction" in ending]
    rivals = [ending["rivals_score"] for ending in endings if "rivals_score" in ending]
    return Scores(
        name,
        np.concatenate([outcome.score for outcome in outcomes]),
        sum(int(np.count_nonzero(~np.isfinite(outcome.fitness))) for outcome in outcomes),
        math.fsum(np.concatenate(off_road)) / sum(map(len, off_road)) if off_road else None,
        Scores("rivals", np.concatenate(rivals)) if rivals else None,
    )


def _play(
    arenas: ArenaCache, config: Config, player: Player, episodes: range, blind: bool,
    watch: Watcher | None,
) -> Outcome:  # fmt: skip
    with arenas.lend(config) as arena:
        if not isinstance(player, str):
            arena.anatomy.check(player)
        return arena.play(player, episodes, blind=blind, watch=watch)
