"""Which networks a creature has, how they act together, and in which stages they evolve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from brains import Brain
from creatures.policies.wiring import Reflex, Wiring
from creatures.settings import Config, Settings
from creatures.settings.parts import names_class
from creatures.settings.schema import Needs, marked
from creatures.spaces import Spaces
from creatures.tasks import Task
from creatures.tasks.play import Policy

type Genomes = Mapping[str, np.ndarray]
"""For each network: (size,) for all creatures, or (creatures, size)."""


class Teacher(Protocol):
    """Fits networks to examples. Built as `Teacher(task, anatomy, genomes, folder)`, from any
    genomes that there are already, with a folder for what a resume needs. A static `check()`, if it
    has one, may refuse a run before any work."""

    length: int  # lessons

    @property
    def genomes(self) -> dict[str, np.ndarray]:
        """Of every part, so far."""

    def teach(self) -> tuple[float, int]:
        """Give the next lesson: how well it is learnt, up to 1, and the count of new examples."""

    def state(self) -> dict[str, np.ndarray]: ...

    def restore(self, state: Mapping[str, np.ndarray]) -> None: ...


@dataclass(frozen=True)
class Stage:
    """A part of a run, which evolves or teaches some networks while the others stay frozen."""

    name: str
    config: Config  # of the task that is played
    parts: tuple[str, ...]
    step_size: float
    teacher: Callable[..., Teacher] | None = None


class AnatomySettings(Settings):
    def needs(self: Any) -> Needs:
        stages, kind = plan_stages(self), self.part("policy")
        yield ["earlier_generations"], len(stages) > 1, "a run of several stages"
        spaces = self.part("task").describe_spaces(self)
        yield ["image_filter"], not spaces or spaces.observation.image, "images to observe"
        wirings = kind.wire(self, spaces)
        evolving = {part for stage in stages for part in stage.parts} & wirings.keys()
        aids = {aid for part in evolving for aid in wirings[part].search_aids()}
        yield (
            ["conditioned"],
            "conditioned" in aids,
            "the dct encoding on described images, or a vector with no mirror",
        )
        need = "a known mirror (as from mirror_actions), and conditioned images or a small network"
        yield ["symmetric"], "symmetric" in aids, need


class Anatomy:
    """The setting `policy` chooses this class or a subclass. Here one network does everything."""

    Settings = AnatomySettings
    main = "network"  # the one that sees
    roles: ClassVar[Mapping[str, str]] = {"network": "the creature's network"}  # for the report

    def __init__(self, config: Config, spaces: Spaces) -> None:
        self.config, self.wirings = config, self.wire(config, spaces)
        self.encodings = {part: wiring.encoding for part, wiring in self.wirings.items()}

    @classmethod
    def wire(cls, config: Config, spaces: Spaces | None) -> dict[str, Wiring]:
        """Each network by name. Without `spaces`, those that do not depend on them."""
        return {cls.main: Wiring(config, spaces)} if spaces else {}

    @classmethod
    def main_spaces(cls, config: Config) -> Spaces | None:
        """With what the main network is given, if that is known."""
        return config.part("task").describe_spaces(config)

    @classmethod
    def also_senses(cls, config: Config) -> str:
        """Beside what the task observes, as the end of a sentence."""
        return ""

    @classmethod
    def stages(cls, config: Config) -> list[Stage]:
        return [Stage(config.task_name, config, (cls.main,), config.step_size)]

    @classmethod
    def inherit(cls, brain: Brain, config: Config) -> tuple[Genomes, dict[str, Any]]:
        """What a run takes from its `start_from`: genomes, and the settings that shape them."""
        if cls.main not in brain.arrays:
            raise ValueError(f"it does not hold a network for the {config.task} task")
        return {cls.main: brain.arrays[cls.main]}, shape_of(brain, config)

    def policy(self, task: Task, genomes: Genomes, *, blind: bool = False) -> Policy:
        """For the task's current episodes."""
        return Reflex(task, self.wirings[self.main], genomes[self.main], blind=blind)

    def policy_in_search(self, task: Task, genomes: Genomes) -> Policy:
        """Evolution alone asks for this, so only it can ever be given a cheaper stand-in."""
        return self.policy(task, genomes)

    def check(self, genomes: Genomes, *, whole: bool = True) -> None:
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


def shape_of(brain: Brain, config: Config) -> dict[str, Any]:
    """The settings that a brain evolved under, without any class of the user's."""
    shape = {key: value for key, value in brain.settings.items() if not names_class(value)}
    return marked(type(config), "stored") | shape


def plan_stages(config: Config) -> list[Stage]:
    return config.part("policy").stages(config)


def generations_of(config: Config) -> list[int]:
    """How long each stage lasts."""
    earlier = config.earlier_generations or config.generations
    return [earlier] * (len(plan_stages(config)) - 1) + [config.generations]
