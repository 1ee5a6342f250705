"""Which networks a configuration's creature has, and how they are wired to its task."""

import math
from collections.abc import Mapping

import numpy as np

from brains import Encoding
from brains.compressed import CompressedElman
from brains.direct import DirectElman
from brains.small import SmallEncoding
from creatures.config import LIST_ENCODINGS, Config, ForageConfig, TargetConfig
from creatures.policies.base import Policy, Reflex
from creatures.policies.hierarchy import Hierarchy, Seeing
from creatures.senses import B1_INPUTS
from creatures.settings import user_class
from creatures.tasks import Task
from creatures.tasks.forage import ForageTask

MAX_WEIGHTS = 20_000_000  # in a network that is stored weight by weight


def b1_encoding(genome_or_hidden: np.ndarray | int) -> SmallEncoding:
    """B1 with so many hidden units, or with as many as a genome of it has."""
    if not isinstance(genome_or_hidden, int):
        return b1_encoding(genome_or_hidden.shape[-1] // b1_encoding(1).size)
    return SmallEncoding((B1_INPUTS,), genome_or_hidden, 2)


class Anatomy:
    """`encodings` has one entry for each part of the brain: `b1`, `b2` or `network`."""

    def __init__(self, config: Config, task: Task) -> None:
        self.task = task
        self.encodings: dict[str, Encoding] = {}
        shape = task.observation_shape
        if len(shape) == 3 and shape[-1] == 3:
            shape = shape[:2]  # a network sees a frame's edges
        if isinstance(config, ForageConfig):
            if config.b2_output != "acceleration":
                self.encodings["b1"] = b1_encoding(config.b1_hidden)
            shape = (*shape[:-1], shape[-1] + config.speed_input)
            self.encodings["b2"] = _encoding(config, shape, 2)
        elif isinstance(config, TargetConfig):
            self.encodings["b1"] = b1_encoding(config.hidden)
        else:
            self.encodings["network"] = _encoding(config, shape, task.action_size)

    def check(self, genomes: Mapping[str, np.ndarray], *, whole: bool = True) -> None:
        """Refuse parts that do not fit these settings or, if `whole`, that are not all there."""
        for part, encoding in self.encodings.items():
            if whole and part not in genomes:
                raise ValueError(f"the brain has no `{part}`, which these settings need")
            if part in genomes and genomes[part].shape != (encoding.size,):
                raise ValueError(
                    f"the brain's `{part}` has {genomes[part].size:,} numbers, but these settings "
                    f"need {encoding.size:,}: leave its eye, encoding, hidden and b1_hidden as "
                    "they were"
                )

    def policy(self, genomes: Mapping[str, np.ndarray], *, blind: bool = False) -> Policy:
        """For the task's current episodes. Each part is (creatures, size), or (size,) for all."""
        task, creatures = self.task, len(self.task.running)
        networks = {}
        for part, encoding in self.encodings.items():
            genome = genomes[part]
            networks[part] = encoding.build(
                np.tile(genome, (creatures, 1)) if genome.ndim == 1 else genome
            )
        if not isinstance(task, ForageTask):
            return Reflex(task, *networks.values(), blind=blind)
        if "b1" in networks:
            return Hierarchy(task, networks["b1"], networks["b2"], blind=blind)
        return Seeing(task, networks["b2"], blind=blind)


def _encoding(config: Config, shape: tuple[int, ...], outputs: int) -> Encoding:
    if config.encoding in ("feedforward", *LIST_ENCODINGS):
        sequence = config.encoding in LIST_ENCODINGS
        if sequence and len(shape) != 2:
            raise ValueError(f"the {config.encoding} encoding needs a list of items to observe")
        return _within_limit(
            SmallEncoding(
                shape, config.hidden, outputs,
                sequence=sequence, memory=config.memory, attention=config.encoding == "attention",
            )
        )  # fmt: skip
    if config.encoding in ("dct", "direct"):
        if len(shape) > 2:
            raise ValueError(
                f"the {config.encoding} encoding takes a vector, an image or RGB frames"
            )
        image, grid = (math.prod(shape[:-1]), shape[-1]), (config.hidden, config.hidden)
        if config.encoding == "direct":
            return _within_limit(DirectElman(image, grid, outputs))
        return CompressedElman(image, grid, outputs, config.coefficients)
    return user_class(config.encoding)(shape, outputs, config)


def _within_limit(encoding: Encoding) -> Encoding:
    if encoding.size > MAX_WEIGHTS:
        raise ValueError(
            f"a genome of {encoding.size:,} numbers passes the limit of {MAX_WEIGHTS:,}"
        )
    return encoding
