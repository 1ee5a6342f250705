"""Hand-written policies that evolved brains are measured against."""

import math
from functools import cache

import numpy as np

import assets
import brains
from creatures.anatomy import b1_encoding
from creatures.config import Config, DriveConfig, ForageConfig, TargetConfig
from creatures.policies.base import Policy, Reflex
from creatures.policies.hierarchy import Steering
from creatures.policies.route import plan_route
from creatures.senses import TARGET_RANGE
from creatures.tasks import Task
from creatures.tasks.drive import DriveTask
from creatures.tasks.forage import ForageTask
from creatures.tasks.toy_car import ToyCarTask
from worlds.jit import kernel


def baseline_names(config: Config) -> tuple[str, ...]:
    if isinstance(config, ForageConfig):
        return ("random", "nearest", "planner")
    if isinstance(config, TargetConfig):
        return ("random", "pilot")
    return ("random",) if isinstance(config, DriveConfig) else ()


def make_baseline(name: str, task: Task) -> Policy:
    if isinstance(task, ForageTask) and name in ("nearest", "planner"):
        return Nearest(task) if name == "nearest" else Planner(task)
    if isinstance(task, ToyCarTask) and name == "pilot":
        return Reflex(task, pilot(len(task.running)))
    if isinstance(task, ToyCarTask | DriveTask) and name == "random":
        return RandomMotion(task)
    raise ValueError(f"this task has no baseline called {name}")


@cache
def _pilot_genome() -> np.ndarray:
    return brains.load(assets.ROOT / "brains" / "pilot.npz").arrays["b1"]


def pilot(creatures: int) -> brains.Network:
    """The frozen, shipped B1 that the baselines steer with."""
    genome = _pilot_genome()
    return b1_encoding(genome).build(np.tile(genome, (creatures, 1)))


class RandomMotion:
    """Any steering and any forward acceleration, drawn anew each second."""

    def __init__(self, task: ToyCarTask | DriveTask) -> None:
        self._task = task
        self._hold = round(1 / task.config.control_step)
        lowest = (-1, -1, 0) if isinstance(task, DriveTask) else (0, -1)
        shape = (task.config.steps // self._hold + 1, task.action_size)
        generators = [np.random.default_rng([episode, 1]) for episode in task.episodes]
        self._actions = np.stack([rng.uniform(lowest, 1, shape) for rng in generators], axis=1)

    def act(self) -> np.ndarray:
        return self._actions[self._task.steps_taken // self._hold][self._task.running]


class Nearest:
    """Puts the pilot's target on the nearest good food in sight, or else straight ahead."""

    def __init__(self, task: ForageTask) -> None:
        self._task = task
        self.b1 = Steering(task, pilot(len(task.running)))

    def act(self) -> np.ndarray:
        motion, seen = self._task.motion, self._task.food.seen
        _aim_at_nearest(
            motion.position, motion.heading, TARGET_RANGE,
            seen.count, seen.position, seen.distance, seen.poisonous, self.b1.target,
        )  # fmt: skip
        return self.b1.act()


class Planner:
    """Knows all the food, and puts the pilot's target on the first stop of the quickest route."""

    def __init__(self, task: ForageTask) -> None:
        self._task = task
        self.b1 = Steering(task, pilot(len(task.running)))
        self._planned_at = np.full(len(task.running), np.nan)  # the score at the last plan

    def act(self) -> np.ndarray:
        task = self._task
        for k in np.flatnonzero(task.score != self._planned_at).tolist():
            layout, eaten = task.food.layout(k)
            wanted = layout.positions[~eaten & ~layout.poisonous]
            if len(wanted):
                here, heading = task.motion.position[k, :2], task.motion.heading[k]
                self.b1.target[k] = wanted[plan_route(here, heading, wanted)]
            self._planned_at[k] = task.score[k]
        return self.b1.act()


@kernel
def _aim_at_nearest(
    position: np.ndarray,
    heading: np.ndarray,
    ahead: float,
    count: np.ndarray,
    food: np.ndarray,
    distance: np.ndarray,
    poisonous: np.ndarray,
    target: np.ndarray,
) -> None:
    for k in range(len(position)):
        target[k, 0] = position[k, 0] + ahead * math.cos(heading[k])
        target[k, 1] = position[k, 1] + ahead * math.sin(heading[k])
        nearest = np.inf
        for item in range(count[k]):
            if distance[k, item] < nearest and not poisonous[k, item]:
                nearest = distance[k, item]
                target[k, 0], target[k, 1] = food[k, item, 0], food[k, item, 1]
