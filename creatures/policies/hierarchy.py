"""The foraging paper's creature (Eq. 12): B2 moves a target, and B1 drives to it."""

import math

import numpy as np

from brains import Network
from creatures.policies.base import Reflex
from creatures.senses import SPEED_UNIT, TARGET_RANGE, sense_target
from creatures.tasks.forage import ForageTask
from worlds.jit import kernel

_CLOSEST = 0.5  # metres; the nearest that B2 can put the target


class Steering:
    """B1, driving to `target`: (creatures, 2), metres. `inputs` and `outputs` are its last."""

    def __init__(self, task: ForageTask, b1: Network) -> None:
        self._motion, self._b1 = task.motion, b1
        self._rows = np.arange(len(task.running))
        self.target = task.motion.position[:, :2].copy()

    def act(self) -> np.ndarray:
        motion = self._motion
        self.inputs = sense_target(self.target, motion.position, motion.heading, motion.speed)
        self.outputs = self._b1(self.inputs, self._rows)
        return self.outputs


class Seeing(Reflex):
    """B2. It looks once in `look_every` steps, and its outputs hold until the next look."""

    task: ForageTask

    def __init__(self, task: ForageTask, b2: Network, *, blind: bool = False) -> None:
        super().__init__(task, b2, blind=blind)
        self._look_every, self._speed_input = task.config.look_every, task.config.speed_input

    @property
    def due(self) -> bool:
        return self.task.steps_taken % self._look_every == 0

    def act(self) -> np.ndarray:
        return super().act() if self.due else self.outputs

    def prepare(self, observation: np.ndarray) -> np.ndarray:
        inputs = super().prepare(observation)
        if not self._speed_input:
            return inputs
        wider = np.empty((*inputs.shape[:-1], inputs.shape[-1] + 1))
        wider[..., :-1] = inputs
        wider.T[-1] = self.task.motion.speed / SPEED_UNIT
        return wider


class Hierarchy:
    """B2's outputs place the target, which keeps its compass bearing and range from the car."""

    def __init__(self, task: ForageTask, b1: Network, b2: Network, *, blind: bool = False) -> None:
        config, self._motion = task.config, task.motion
        self.b1, self.b2 = Steering(task, b1), Seeing(task, b2, blind=blind)
        between_looks = config.control_step * config.look_every
        self._turn = 0.0 if config.b2_output == "bearing" else config.turn_rate * between_looks
        self._stretch = SPEED_UNIT * between_looks if config.b2_output == "change" else 0.0
        self._bearing = task.motion.heading.copy()
        self._range = np.full(len(task.running), TARGET_RANGE / 2)

    def act(self) -> np.ndarray:
        if self.b2.due:
            outputs, heading = self.b2.act(), self._motion.heading
            limits = self._turn, self._stretch, TARGET_RANGE
            move_target(outputs, heading, *limits, self._bearing, self._range)
        _carry_target(self._motion.position, self._bearing, self._range, self.b1.target)
        return self.b1.act()


@kernel
def move_target(
    outputs: np.ndarray,
    heading: np.ndarray,
    turn: float,
    stretch: float,
    farthest: float,
    bearing: np.ndarray,
    distance: np.ndarray,
) -> None:
    """Δτ. The first output turns the target clockwise by up to `turn` radians, and the second
    moves it out by up to `stretch` metres. Where either is 0, its output sets the value outright.

    The bearing is kept in the world's frame: summed in the body's frame, turns are not learned.
    """
    for k in range(len(outputs)):
        if turn:
            bearing[k] -= turn * outputs[k, 0]
        else:
            bearing[k] = heading[k] - math.pi * outputs[k, 0]
        if stretch:
            distance[k] = min(max(distance[k] + stretch * outputs[k, 1], _CLOSEST), farthest)
        else:
            distance[k] = _CLOSEST + (farthest - _CLOSEST) * (outputs[k, 1] + 1) / 2


@kernel
def _carry_target(
    position: np.ndarray, bearing: np.ndarray, distance: np.ndarray, target: np.ndarray
) -> None:
    for k in range(len(position)):
        target[k, 0] = position[k, 0] + distance[k] * math.cos(bearing[k])
        target[k, 1] = position[k, 1] + distance[k] * math.sin(bearing[k])
