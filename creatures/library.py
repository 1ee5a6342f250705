"""Finds and opens a BRAIN: a run folder, a brain file, or the name of a shipped brain."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import assets
import brains
from creatures.policies.plain import reconcile
from creatures.settings import Config, read_settings, tidy, validate
from creatures.settings.parts import KINDS, check_trusted, find, names_class
from creatures.settings.resolve import schema_for
from creatures.settings.schema import NOT_SAVED, SEARCH
from creatures.storage.checkpoint import Checkpoint
from creatures.storage.folder import RunFolder
from worlds.paths import user_path

_SHIPPED = assets.ROOT / "brains"
_PARTS = "b1", "b2", "network", "sight"  # the arrays that are genomes

type Generation = int | tuple[str, int]
"""Of a run's latest stage, or after the name of its stage."""


@dataclass(frozen=True, eq=False)
class Creature:
    """A brain, and the settings to play it under."""

    name: str
    config: Config
    brain: brains.Brain
    notes: tuple[str, ...] = ()  # on what the user asked for in vain

    @property
    def genomes(self) -> dict[str, np.ndarray]:
        arrays = self.brain.arrays
        return {part: arrays[part] for part in _PARTS if part in arrays}


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.npz"))


def open_brain(
    source: str | Path, generation: Generation | None = None, named: Mapping[str, Any] | None = None
) -> brains.Brain:
    """A run folder gives its champion, or the best of one generation of its latest stage.

    An exported file is checked against its networks. If those need a class of the user's, the
    settings in `named` must name it too.
    """
    brain = read_brain(source, generation)
    if brain.arrays.keys() <= set(_PARTS):
        return brain
    own = {kind for kind in KINDS if names_class(brain.settings.get(kind))}
    classes = {key: value for key, value in (named or {}).items() if key in own}
    return reconcile(brain, _config(source, brain, classes, {}), str(source))


def read_brain(source: str | Path, generation: Generation | None = None) -> brains.Brain:
    """Just as its file has it."""
    path = user_path(source)
    if path.is_dir():
        return brains.load(_in_run(RunFolder(path), generation))
    if generation is not None:
        raise ValueError(f"only a run folder has generations, and {source} is not one")
    if not path.exists() and str(source).lower() in shipped_names():
        path = _SHIPPED / f"{str(source).lower()}.npz"
    if not path.exists():
        raise FileNotFoundError(
            f"there is no brain {source}: give a run folder, a brain file or one of "
            + ", ".join(shipped_names())
        )
    return brains.load(path)


def open_creature(
    source: str | Path,
    changes: Mapping[str, Any] | None = None,
    generation: Generation | None = None,
) -> Creature:
    """A brain in the world that it evolved in, with `changes` to its settings.

    A `module:Class` in a brain file is imported only if the user names it too: in `changes`, or in
    the configuration of the run folder that is opened.
    """
    changes = tidy(changes or {})
    brain = open_brain(source, generation, changes)
    configuration = RunFolder(user_path(source)).config
    named = read_settings(configuration, whole=True) if configuration.is_file() else {}
    config = _config(source, brain, changes, named)
    notes = config.notes(changes, evolving=False)
    if named.get("task") == config.task:  # an earlier stage's champion has a task of its own
        notes += [
            f"the edit to {key} in {configuration} has no effect on an evolved brain: use --set"
            for key in named.keys() - changes.keys()
            if config.roles.get(key) != SEARCH and named[key] != brain.settings.get(key)
        ]
    return Creature(str(source), config, brain, tuple(notes))


def _config(
    source: str | Path, brain: brains.Brain, changes: Mapping[str, Any], named: Mapping[str, Any]
) -> Config:
    stored = {key: value for key, value in brain.settings.items() if key not in NOT_SAVED}
    for kind in KINDS:  # a class that is replaced is not needed, and nor is a world
        trusted = stored.get(kind) in (named.get(kind), changes.get(kind))
        if names_class(stored.get(kind)) and not trusted and (kind in changes or kind == "world"):
            del stored[kind]
    check_trusted(source, stored, named, changes)
    for kind in filter(lambda kind: names_class(stored.get(kind)), KINDS):
        find(kind, stored[kind])  # a missing module is no damage to the brain
    swapped = [
        kind for kind in KINDS if {**stored, **changes}.get(kind) != brain.settings.get(kind)
    ]
    try:
        if swapped:  # the settings of a class that has gone go with it
            known = schema_for({**stored, **changes}).model_fields
            stored = {key: stored[key] for key in stored if key in known}
        task = find("task", {**stored, **changes}.get("task"))
        if "world" in swapped and "world" not in changes:
            stored = task.in_usual_world(stored)
        return validate({**stored, **task.settings_for_tests, **changes})
    except ValueError as error:
        if not changes:
            raise ValueError(f"{source} is damaged or from a newer release: {error}") from None
        own = brain.settings.get("eye")
        origin = f"{source} evolved with eye = {own}; " if own and "eye" in swapped else ""
        raise ValueError(f"{origin}{error}") from None


def _in_run(folder: RunFolder, generation: Generation | None) -> Path:
    if not folder.champion.exists():
        raise FileNotFoundError(f"{folder.path} holds no champion.npz: is it a run folder?")
    if generation is None:
        return folder.champion
    if isinstance(generation, tuple):
        return folder.best_of(*generation)
    log = Checkpoint.load(folder.checkpoint).log  # log.csv is the user's, to edit as they like
    if not log:
        raise FileNotFoundError(f"{folder.path} has not finished a generation")
    stage, latest = log[-1].stage, log[-1].generation
    if not (path := folder.best_of(stage, generation)).exists():
        raise FileNotFoundError(
            f"{folder.path} kept no generation {generation} of its {stage} stage, "
            f"which has reached {latest}"
        )
    return path
