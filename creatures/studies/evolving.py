"""Studies whose jobs are evolutions: each is an ordinary run folder, evolved on one worker."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from creatures.library import Creature, open_creature
from creatures.policies.anatomy import generations_of, plan_stages
from creatures.runs.loop import Run
from creatures.runs.start import begin_run, open_run
from creatures.scoring import evaluate, usual_episodes
from creatures.settings import Config, make_config, validate
from creatures.settings.parts import KINDS
from creatures.settings.schema import NOT_SAVED
from creatures.storage.checkpoint import Checkpoint, LogRow
from creatures.storage.folder import RunFolder
from creatures.studies.plan import Job, Labels, Reply, Study, check_size, file_names

QUICK = {"population": 4, "generations": 2, "validation_episodes": 2, "seconds": 5}


@dataclass(frozen=True)
class Group:
    """One configuration, evolved once for each seed from its own `seed` up."""

    labels: Labels
    settings: Mapping[str, Any]
    seeds: int
    baselines: tuple[str, ...] = ()  # scored with the first seed only, as they do not evolve
    tests: Labels = field(default_factory=dict)  # more scores: each name's changes to the world
    borrowed: Mapping[int, Path] = field(default_factory=dict)  # finished runs to copy, by seed


@dataclass(frozen=True, eq=False)
class Evolution(Job):
    start: Checkpoint
    generations: int  # of all stages
    score: Callable[[Creature], dict[str, Any]]
    borrowed: Path | None
    test_episodes: int

    def turn(self, folder: Path, seconds: float, remote: bool) -> Callable[[], Reply]:
        # The first checkpoint holds all that a worker needs, such as a B1 from the user's disk.
        checkpoint = RunFolder(folder).checkpoint
        if not checkpoint.exists():
            folder.mkdir(parents=True, exist_ok=True)
            if self.borrowed:
                _copy_run(self.borrowed, folder)
            else:
                self.start.save(checkpoint)
        # The study's own word for which classes to import, whatever the run's files say.
        classes = {key: self.start.settings.get(key) for key in KINDS}
        if remote:
            return partial(_evolve_elsewhere, checkpoint.read_bytes(), classes, seconds, self.score)
        return partial(_evolve, folder.resolve(), classes, seconds, self.score)

    def accepts(self, measures: Mapping[str, Any]) -> bool:
        return measures.get("test_episodes") == self.test_episodes

    def share_done(self, folder: Path) -> float:
        log = RunFolder(folder).log
        rows = log.read_bytes().count(b"\n") - 1 if log.exists() else 0
        return rows / (self.generations + 1)  # scoring counts as one more


def evolution_study(name: str, groups: Sequence[Group], quick: bool = False) -> Study:
    """Checks every group's settings, world and networks, so that no run fails on them later."""
    for group in groups:
        check_size(len(groups), group.seeds)
        if misplaced := NOT_SAVED & group.settings.keys():
            raise ValueError(f"{min(misplaced)} belongs to the whole study: use --{min(misplaced)}")
    configs = [make_config(group.settings) for group in groups]
    jobs, definition = [], {}
    for stem, group, given in zip(
        file_names([group.labels for group in groups]), groups, configs, strict=True
    ):
        config, start = (given, Checkpoint({}, [], {})) if group.borrowed else begin_run(given)
        start.chosen = sorted(config.chosen | {"seed"})
        validate(config.saved() | {"seed": config.seed + group.seeds - 1})
        definition[stem] = config.model_dump(mode="json", exclude={*NOT_SAVED, "test_episodes"})
        definition[stem]["quick"], episodes = quick, 2 if quick else usual_episodes(config)
        if start.inherited:
            definition[stem]["starting brain"] = fingerprint(start.inherited)
        cost, generations = _cost(config), sum(generations_of(config))
        first = min(group.borrowed, default=config.seed)
        for seed in group.borrowed or range(first, first + group.seeds):
            baselines = group.baselines if seed == first else ()
            jobs.append(
                Evolution(
                    f"{stem}_seed-{seed}",
                    group.labels,
                    seed,
                    cost,
                    start=replace(start, settings=config.saved() | {"seed": seed}),
                    generations=generations,
                    score=partial(_score, episodes, baselines, group.tests),
                    borrowed=group.borrowed.get(seed),
                    test_episodes=episodes,
                )
            )
    return Study(name, jobs, definition)


def fingerprint(genomes: Mapping[str, np.ndarray]) -> str:
    return hashlib.sha256(b"".join(genome.tobytes() for genome in genomes.values())).hexdigest()


def _cost(config: Config) -> float:
    """In steps of a toy car with a geometric eye."""
    total = 0.0
    for stage, generations in zip(plan_stages(config), generations_of(config), strict=True):
        played = stage.config
        spaces = played.part("task").describe_spaces(played)
        wirings = played.part("policy").wire(played, spaces).values()
        step = 10.0 if spaces and spaces.observation.image else 1.0
        step += sum(wiring.encoding.size for wiring in wirings) // 20_000
        episodes = played.population * played.episodes + 2 * played.validation_episodes
        episodes += played.screened_episodes
        total += generations * episodes * getattr(played, "steps", 1) * step
    return total


def _copy_run(source: Path, folder: Path) -> None:
    """The checkpoint comes last, as it marks the copy as whole."""
    checkpoint = RunFolder(source).checkpoint
    others = shutil.ignore_patterns(".*", checkpoint.name)
    shutil.copytree(source, folder, ignore=others, dirs_exist_ok=True)
    Checkpoint.load(checkpoint).save(RunFolder(folder).checkpoint)


class _TurnOver(Exception):
    pass


def _evolve(
    path: Path, classes: dict[str, Any], seconds: float, score: Callable[[Creature], dict[str, Any]]
) -> Reply:
    deadline, saved = time.monotonic() + seconds, 0

    def pause_if_due(_: Path, row: LogRow, generations: int) -> None:
        nonlocal saved  # a large run is not saved after every generation
        before, saved = saved, RunFolder(path).checkpoint.stat().st_mtime_ns
        if time.monotonic() > deadline and saved != before and row.generation < generations:
            raise _TurnOver

    try:
        with open_run(classes | {"out": path, "workers": 1}, resume=True) as opened:
            config, checkpoint, folder, workers = opened
            Run(config, checkpoint, folder, workers).finish(pause_if_due)
        last = checkpoint.log[-1]
        measures = score(open_creature(path))
    except _TurnOver:
        return Reply(None)
    return Reply(
        measures
        | {"validation": last.champion, "last_best": last.best, "last_mean": last.mean}
        | {"generations_done": last.generation, "evaluations": last.evaluations}
        | {"diverged": sum(row.failed for row in checkpoint.log), "run_seconds": last.seconds}
    )


def _evolve_elsewhere(
    checkpoint: bytes,
    classes: dict[str, Any],
    seconds: float,
    score: Callable[[Creature], dict[str, Any]],
) -> Reply:
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch))
        folder.checkpoint.write_bytes(checkpoint)
        measures = _evolve(folder.path, classes, seconds, score).measures
        # The checkpoint goes last: a resume makes all that lies beyond it again.
        paths = [*folder.generations.iterdir(), folder.config, folder.log, folder.champion]
        paths += [*folder.populations.glob("*"), folder.checkpoint]
        return Reply(
            measures, {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
        )


def _score(
    episodes: int, baselines: Sequence[str], tests: Labels, champion: Creature
) -> dict[str, Any]:
    """Every run meets the same unseen episodes."""
    evaluation = evaluate([champion], episodes=episodes, baselines=baselines)
    measures = {
        "score": evaluation.brains[0].mean,
        "unit": evaluation.unit,
        "test_episodes": episodes,
    }
    measures |= {baseline.name: baseline.mean for baseline in evaluation.baselines}
    elsewhere = {}
    for name, changes in tests.items():
        moved = replace(champion, config=validate(champion.config.saved() | changes))
        elsewhere[name] = evaluate([moved], episodes=episodes, baselines=()).brains[0].mean
    measures |= elsewhere
    if tests:
        measures["gap"] = evaluation.brains[0].mean - sum(elsewhere.values()) / len(elsewhere)
    return measures
