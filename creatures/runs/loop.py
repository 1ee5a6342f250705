"""Takes a run through its stages, and keeps its folder up to date after each generation."""

import shutil
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from brains import Brain
from creatures.policies.anatomy import Stage, generations_of, plan_stages
from creatures.policies.arena import ArenaCache
from creatures.runs.objective import Coordinates, Decoder, score_population
from creatures.runs.start import make_optimizer
from creatures.settings import Config
from creatures.settings.files import command_for
from creatures.storage.checkpoint import Checkpoint, LessonRow, LogRow
from creatures.storage.folder import RunFolder
from creatures.storage.population import Population
from creatures.tasks.episodes import Stream, episode_numbers
from evolution import Search, Workers

type Progress = Callable[[Path, LogRow, int], None]
"""Told the run's folder, each generation's row, and how many generations its stage has."""

_LARGE_STATE = 5_000_000  # numbers; such a run is saved by the clock, and keeps one generation
_CLOCK = 60.0  # seconds


class Run:
    def __init__(
        self, config: Config, checkpoint: Checkpoint, folder: RunFolder, workers: Workers
    ) -> None:
        self._config, self._checkpoint = config, checkpoint
        self._folder, self._workers = folder, workers
        self._arenas = ArenaCache()
        self._stages = plan_stages(config)
        self._lengths = dict(
            zip((stage.name for stage in self._stages), generations_of(config), strict=True)
        )
        self._commands = (*checkpoint.ancestry, command_for(_recorded(config), config.chosen))
        self._ancestors = tuple(checkpoint.ancestors)
        self._began = time.perf_counter() - (checkpoint.log[-1].seconds if checkpoint.log else 0)

    def finish(self, progress: Progress | None = None) -> Brain:
        """Evolve whatever is left, and return the champion."""
        checkpoint, folder = self._checkpoint, self._folder
        checkpoint.save(folder.checkpoint)
        folder.write_config(self._config)
        folder.write_log(checkpoint.log)
        folder.generations.mkdir(exist_ok=True)
        with closing(self._arenas):
            while True:
                stage = self._stages[checkpoint.stage]
                champion = (self._teach if stage.teacher else self._evolve)(stage, progress)
                if checkpoint.stage == len(self._stages) - 1:
                    return champion
                checkpoint.stage += 1
                checkpoint.inherited, checkpoint.bases, checkpoint.search = champion.arrays, {}, {}
                if folder.lessons.exists():
                    checkpoint.save(folder.checkpoint)
                    shutil.rmtree(folder.lessons)

    def _teach(self, stage: Stage, progress: Progress | None) -> Brain:
        checkpoint, folder = self._checkpoint, self._folder
        assert stage.teacher
        folder.lessons.mkdir(exist_ok=True)
        with self._arenas.lend(stage.config) as arena:
            teacher = stage.teacher(arena.task, arena.anatomy, checkpoint.inherited, folder.lessons)
            if checkpoint.search:
                teacher.restore(checkpoint.search)
            done = sum(row.stage == stage.name for row in checkpoint.log)
            for lesson in range(done + 1, teacher.length + 1):
                learnt, examples = teacher.teach()
                steps = examples + (checkpoint.log[-1].steps if checkpoint.log else 0)
                seconds = round(time.perf_counter() - self._began, 3)
                score = round(learnt, 4)
                row = LessonRow(stage.name, lesson, 0, steps, score, score, seconds, score, 0)
                checkpoint.log.append(row)
                checkpoint.inherited, checkpoint.search = teacher.genomes, teacher.state()
                self._brain(stage, teacher.genomes).save(folder.champion)
                checkpoint.save(folder.checkpoint)
                folder.append_log(row)
                if progress:
                    progress(folder.path, row, teacher.length)
        return self._brain(stage, checkpoint.inherited)

    def _brain(self, stage: Stage, genomes: dict[str, np.ndarray]) -> Brain:
        return Brain(genomes, _recorded(stage.config), self._commands, self._ancestors)

    def _evolve(self, stage: Stage, progress: Progress | None) -> Brain:
        checkpoint, folder = self._checkpoint, self._folder
        # A job for each worker, so that they all load their libraries and worlds at the same time.
        jobs = [(self._arenas, stage.config)] * self._workers.count
        capacity, *_ = self._workers.map(_capacity, jobs)
        decoder = self._decoder(stage)
        bases = sum(basis.size for basis in checkpoint.bases.values())
        large = decoder.size * stage.config.population + bases > _LARGE_STATE
        search = self._search(stage, decoder, capacity, look_ahead=not large)

        def brain(z: np.ndarray) -> Brain:
            return self._brain(stage, decoder.genomes(z))

        if checkpoint.search:
            search.restore(checkpoint.search)
            checkpoint.search = {}
            brain(search.champion).save(folder.champion)
        length, saved_at = self._lengths[stage.name], -np.inf
        unfinished = search.generation < length
        while search.generation < length:
            generation = search.step(last=search.generation + 1 == length)
            before = checkpoint.log[-1] if checkpoint.log else None
            row = LogRow(
                stage=stage.name,
                generation=generation.number,
                evaluations=generation.evaluations + (before.evaluations if before else 0),
                steps=generation.steps + (before.steps if before else 0),
                best=round(generation.best, 4),
                mean=round(generation.mean, 4),
                seconds=round(time.perf_counter() - self._began, 3),
                champion=round(search.champion_fitness, 4),
                failed=generation.failed,
            )
            checkpoint.log.append(row)
            # The checkpoint goes last: a resume makes all that lies beyond it again.
            if generation.new_champion:
                brain(search.champion).save(folder.champion)
            if not large or row.seconds - saved_at > _CLOCK or row.generation == length:
                brain(generation.best_genome).save(folder.best_of(stage.name, row.generation))
                if len(generation.members):
                    members = decoder.stacked(generation.members)
                    Population(stage.name, row.generation, members).save(folder)
                checkpoint.search = search.state()
                checkpoint.save(folder.checkpoint)
                checkpoint.search, saved_at = {}, row.seconds
            folder.append_log(row)
            if progress and row.generation < length:
                progress(folder.path, row, length)
        # This too lies beyond the checkpoint, so that an extended run equals a straight one.
        evaluations, steps = search.conclude()
        if evaluations:
            row = checkpoint.log[-1]
            checkpoint.log[-1] = row._replace(
                evaluations=row.evaluations + evaluations,
                steps=row.steps + steps,
                champion=round(search.champion_fitness, 4),
            )
            brain(search.champion).save(folder.champion)
            folder.write_log(checkpoint.log)
        if progress and unfinished:  # only now is the last row's champion known
            progress(folder.path, checkpoint.log[-1], length)
        return brain(search.champion)

    def _decoder(self, stage: Stage) -> Decoder:
        checkpoint = self._checkpoint
        if not checkpoint.bases:
            jobs = [(self._arenas, stage.config, part) for part in stage.parts]
            checkpoint.bases = dict(zip(stage.parts, self._workers.map(_basis, jobs), strict=True))
        evolving = {}
        for part in stage.parts:
            basis = checkpoint.bases[part]
            origin = checkpoint.inherited.get(part, np.zeros(basis.shape[-1], basis.dtype))
            evolving[part] = Coordinates(origin, basis)
        frozen = {part: g for part, g in checkpoint.inherited.items() if part not in evolving}
        return Decoder(stage.config, self._arenas, evolving, frozen)

    def _search(self, stage: Stage, decoder: Decoder, capacity: int, look_ahead: bool) -> Search:
        config, number = stage.config, self._checkpoint.stage
        improving = self._checkpoint.inherited.keys() >= set(stage.parts)
        objective = partial(score_population, self._workers, decoder, capacity)
        cut = partial(config.part("task").training_cut, config)
        offered = max(config.episodes, config.screened_episodes)
        return Search(
            make_optimizer(stage, number, decoder.size),
            objective,
            practice=lambda generation: partial(objective, cut=cut(generation)),
            training=partial(episode_numbers, Stream.TRAINING, offered, config.seed, number),
            hardest=config.episodes if offered > config.episodes else None,
            averaged=config.averaged_generations,
            validation=episode_numbers(Stream.VALIDATION, config.validation_episodes, config.seed),
            validate_every=config.validate_every,
            rival=np.zeros(decoder.size, np.float32) if improving else None,
            look_ahead=look_ahead,
            latest_wins_ties=config.part("task").score_has_ceiling,
        )


def _recorded(config: Config) -> dict[str, Any]:
    """What a brain file holds of a run's settings: nothing of the user's folders."""
    start = {"start_from": Path(config.start_from).name} if config.start_from else {}
    return config.saved() | start


def _capacity(arenas: ArenaCache, config: Config) -> int:
    with arenas.lend(config) as arena:
        return arena.task.capacity


def _basis(arenas: ArenaCache, config: Config, part: str) -> np.ndarray:
    with arenas.lend(config) as arena:
        return arena.anatomy.wirings[part].search_basis(arena.task)
