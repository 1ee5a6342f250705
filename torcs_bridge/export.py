"""A brain as one file that holds all it needs to drive in TORCS."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import brains
from brains.file import MAX_BYTES
from creatures.library import Creature, open_brain, open_creature
from creatures.policies.arena import anatomy_of
from torcs_bridge.drivers import follows_markers, open_driver

_COMMAND = "python -m torcs_bridge export"


def export(source: str | Path, out: Path, changes: Mapping[str, Any] | None = None) -> Creature:
    """Write a brain file that, for a vision driver, also holds the plain network.

    It needs no TORCS. An earlier, unedited export at `out` is replaced, but no other file is.
    """
    creature = open_creature(source, changes)
    if follows_markers(creature.config):
        open_driver(source, changes)  # which refuses a forager that cannot drive
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise FileExistsError(f"{out} is the brain to export; choose another --out")
    if out.exists() and not _is_unedited_export(out, changes):
        raise FileExistsError(f"{out} exists and is not an unedited export; choose another --out")
    arrays = dict(creature.genomes)
    anatomy = anatomy_of(creature.config)
    anatomy.check(arrays)
    seeing = anatomy.encodings[anatomy.main]
    if "image_size" not in creature.config.roles and hasattr(seeing, "image"):
        arrays |= _plain_network(creature, anatomy.main, seeing)
        arrays["image_shape"] = np.array(seeing.image, float)
    elif "world" in creature.config.roles:
        for part, encoding in anatomy.encodings.items():
            arrays |= _plain_network(creature, part, encoding)
    command = f"{_COMMAND} {shlex.quote(Path(source).name)} --out {shlex.quote(out.name)}"
    commands = *creature.brain.commands, command
    brains.Brain(arrays, creature.config.saved(), commands, creature.brain.ancestors).save(out)
    return creature


def _plain_network(creature: Creature, part: str, encoding: Any) -> dict[str, np.ndarray]:
    """The float32 weights that its encoding stands for."""
    config = creature.config
    if not hasattr(encoding, "decode"):
        raise ValueError(
            f"{creature.name} has the {config.encoding} encoding, which does not "
            "stand for a plain network; race it without exporting"
        )
    if 4 * (encoding.weight_count + 2 * encoding.size) > MAX_BYTES:
        raise ValueError(
            f"{encoding.weight_count:,} weights pass a brain file's limit of {MAX_BYTES // 10**6} "
            "MB; race it without exporting"
        )
    weights = encoding.decode(creature.genomes[part])
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _is_unedited_export(path: Path, changes: Mapping[str, Any] | None) -> bool:
    try:
        brain = brains.load(path)
        exported = any(command.startswith(_COMMAND) for command in brain.commands[-1:])
        return exported and open_brain(path, named=changes).arrays.keys() == brain.arrays.keys()
    except ValueError, OSError:
        return False
