"""A forager that is taught to find food in its camera's frames, and evolves to go and eat it."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from brains import Brain
from brains.sight import FoodSight, Sight
from creatures.eyes.company import SENSES
from creatures.eyes.glimpses import MARGIN, MIRROR_SIGNS, Glimpses, slope_of
from creatures.eyes.nearest import AttentiveEye
from creatures.policies.anatomy import Genomes, Stage
from creatures.policies.food_lessons import FoodLessons
from creatures.policies.food_memory import FoodMemory
from creatures.policies.hierarchy import ForagerAnatomy, Hierarchy, HierarchySettings, Seeing
from creatures.policies.teaching import FixedWiring, TeachingSettings, rehearsed, teaching
from creatures.policies.wiring import Wiring
from creatures.settings import Config
from creatures.settings.schema import BRAIN, Needs, setting
from creatures.shown import CAMERA, Overlay, Readout
from creatures.spaces import Spaces
from creatures.tasks.forage import ForageTask
from creatures.tasks.play import Policy
from worlds.jit import kernel

_LISTED = 6  # of the foods in its memory, B2 gets the nearest so many
_DOUBT = 2.5  # pixels by which a remembered food's column may be wrong
# Whatever the run's own meadow holds, the lessons' has all that must not be taken for food.
_LESSONS_MEADOW: dict[str, Any] = {"poison": 0.2, "rocks": 30, "rock_radius": 2.0}
_LESSONS_MEADOW |= {"rivals": 2, "rival_brains": ("nearest",)}


class TaughtForagerSettings(TeachingSettings, HierarchySettings):
    remember: bool = setting(
        True, BRAIN, description="A taught forager remembers food that has left its view"
    )

    @staticmethod
    def defaults(values: dict[str, Any]) -> dict[str, Any]:
        b2 = {"encoding": "attention", "hidden": 8, "speed_input": True, "look_every": 2}
        return b2 | {"teach": not values.get("keep_b2"), "validate_every": 10}

    def check(self: Any) -> None:
        if not hasattr(self.part("eye"), "locate"):
            raise ValueError("a taught forager needs the camera eye")
        if not getattr(self.part("encoding"), "over_items", False):
            raise ValueError(
                "a taught forager's B2 gets a list of foods: it needs encoding = attention or "
                "recurrent"
            )
        if not self.has_b1:
            raise ValueError("a taught forager needs a B1, so b2_output cannot be acceleration")

    def needs(self) -> Needs:
        yield ["image_filter"], False, "a forager that is not taught"


class TaughtForagerAnatomy(ForagerAnatomy):
    """The sight puts food into a memory. B2 chooses among that food, and B1 drives."""

    Settings: Any = TaughtForagerSettings
    roles: ClassVar = ForagerAnatomy.roles | {
        "sight": "the sight (the network that finds food in the camera's picture)",
        "b2": "B2 (the network that chooses among the food that it remembers)",
    }

    @classmethod
    def main_spaces(cls, config: Config) -> Spaces:
        return Spaces(AttentiveEye.describe_observation(_listing(config)), ForageTask.actions)

    @classmethod
    def wire(cls, config: Config, spaces: Spaces | None) -> dict[str, Any]:
        sight = FixedWiring(FoodSight(MIRROR_SIGNS))
        return super().wire(config, cls.main_spaces(config)) | {"sight": sight}

    @classmethod
    def stages(cls, config: Config) -> list[Stage]:
        lessons = teaching(config.model_copy(update=_LESSONS_MEADOW), FoodLessons)
        return [*lessons, *super().stages(config)]

    @classmethod
    def inherit(cls, brain: Brain, config: Config) -> tuple[Genomes, dict[str, Any]]:
        """Any forager gives its B1, and a taught one its sight too."""
        if "sight" not in brain.arrays:
            if config.keep_b2 or not config.teach:
                raise ValueError("it is not a taught forager")
            return super().inherit(brain, config)
        genomes, shape = super().inherit(brain, config)
        size = {"image_size": brain.settings["image_size"]}
        return {**genomes, "sight": brain.arrays["sight"]}, shape | size

    def policy(self, task: Any, genomes: Genomes, *, blind: bool = False) -> Policy:
        sight = Spotting(task, self.encodings["sight"], genomes["sight"], blind=blind)
        return self._forager(task, genomes, sight)

    def policy_in_search(self, task: Any, genomes: Genomes) -> Policy:
        if not rehearsed(task, self.config):
            return self.policy(task, genomes)
        return self._forager(task, genomes, Rehearsal(task, self.config.image_size))

    def _forager(self, task: ForageTask, genomes: Genomes, sight: Any) -> Policy:
        b1 = self.wirings["b1"].build(genomes["b1"], len(task.running))
        return TaughtForager(task, b1, Recalling(task, self.wirings["b2"], genomes["b2"], sight))


def _listing(config: Config) -> Config:
    """Of the attentive eye, through which B2 looks at the memory. That holds good food alone."""
    others = dict.fromkeys(["colour_input", *SENSES], False)
    return config.model_copy(update=others | {"limiter": _LISTED})


class Spotting:
    """The sight on the creatures' frames, of which `frames` has the last. Gives `places`, as
    `Glimpses` does."""

    def __init__(self, task: ForageTask, sight: Sight, genome: np.ndarray, *, blind: bool) -> None:
        self._task, self._sight, self._blind = task, sight, blind
        self._shared = genome.ndim == 1
        self._arrays = [*map(sight.decode, np.atleast_2d(genome).astype(np.float32))]

    def __call__(self) -> np.ndarray:
        self.frames = self._task.observe()
        if self._blind:
            self.frames[:] = 0
            return np.full((*self.frames.shape[:2], 2), np.nan)
        glimpses = Glimpses(self.frames)
        pictures = [glimpses.pictures]
        if not self._shared:
            pictures = [glimpses.pictures[glimpses.frame == k] for k in range(len(self.frames))]
        return glimpses.places(
            np.vstack([*map(self._sight.see, self._arrays, pictures, strict=True)])
        )


class Rehearsal:
    """A stand-in for the sight, which draws nothing: the true places of the good food in view."""

    def __init__(self, task: ForageTask, columns: int) -> None:
        self._task, self._view = task, -slope_of(MARGIN, columns)
        self._places = np.empty((len(task.running), columns, 2))

    def __call__(self) -> np.ndarray:
        motion, food = self._task.motion, self._task.food.seen
        _in_view(
            motion.position, motion.heading, food.count, food.position, food.poisonous,
            self._view, self._places,
        )  # fmt: skip
        return self._places


class Recalling(Seeing):
    """B2, which looks at the food in `memory` once the sight has brought that up to date."""

    def __init__(self, task: ForageTask, wiring: Wiring, genomes: np.ndarray, sight: Any) -> None:
        super().__init__(task, wiring, genomes)
        config, self._sight = wiring.config, sight
        self._eye = AttentiveEye(_listing(config), task.terrain)
        self.memory = FoodMemory(
            len(task.running),
            reach=config.food_reach,
            sight=config.sight,
            view=-slope_of(MARGIN + _DOUBT, config.image_size),
            lasting=config.remember,
        )

    def observe(self) -> np.ndarray:
        motion, memory = self.task.motion, self.memory
        memory.look(self._sight(), motion.heading)
        return self._eye.look(replace(motion, position=memory.place), memory.food)

    def readout(self) -> Readout:
        plan = self.memory.picture(0, self.task.motion.heading[0])
        return Readout({CAMERA: self._sight.frames[0], "Its memory": plan})


class TaughtForager(Hierarchy):
    b2: Recalling

    def act(self) -> np.ndarray:
        task, motion = self.b2.task, self._motion
        self.b2.memory.travel(motion.speed * task.step_seconds, motion.heading)
        return super().act()

    def overlay(self, row: int) -> Overlay:
        """A line to each food that it believes in, seen or remembered."""
        memory = self.b2.memory
        offsets = memory.food.position[row, : memory.food.count[row]] - memory.place[row]
        return super().overlay(row) | Overlay(seen=self._motion.position[row, :2] + offsets)


@kernel
def _in_view(
    position: np.ndarray,
    heading: np.ndarray,
    count: np.ndarray,
    food: np.ndarray,
    poisonous: np.ndarray,
    view: float,
    places: np.ndarray,
) -> None:
    """Each column gets the nearest good food whose middle it shows."""
    places[:] = np.nan
    for k in range(len(position)):
        cos, sin = math.cos(heading[k]), math.sin(heading[k])
        for item in range(count[k]):
            east, north = food[k, item, 0] - position[k, 0], food[k, item, 1] - position[k, 1]
            ahead, right = east * cos + north * sin, east * sin - north * cos
            if abs(right) < view * ahead and not poisonous[k, item]:
                column = int((right / ahead + 1) / 2 * places.shape[1])
                if not places[k, column, 0] < ahead:
                    places[k, column, 0], places[k, column, 1] = ahead, right
