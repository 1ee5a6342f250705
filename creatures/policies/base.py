"""The policy interface, and the plainest policy: one network from senses to actions."""

from typing import Protocol

import numpy as np

from brains import Network
from creatures.tasks.base import Task, checked
from creatures.vision import edges


class Policy(Protocol):
    """Made for one task just after its reset, and good for that episode only."""

    def act(self) -> np.ndarray:
        """The running creatures' actions: (running, action_size)."""


class Reflex:
    """Feeds a network what the task observes, frames by way of their edges.

    `observation`, `inputs` and `outputs` are those of the last step, for the viewer.
    """

    def __init__(self, task: Task, network: Network, *, blind: bool = False) -> None:
        self.task, self.network, self.blind = task, network, blind

    def act(self) -> np.ndarray:
        task, (rows,) = self.task, self.task.running.nonzero()
        shape = len(rows), *task.observation_shape
        self.observation = checked(task.observe(), shape, "the running creatures' observations")
        if self.blind:
            self.observation[:] = 0
        self.inputs = self.prepare(self.observation)
        outputs = self.network(self.inputs, rows)
        self.outputs = checked(outputs, (len(rows), task.action_size), "the networks' outputs")
        return self.outputs

    def prepare(self, observation: np.ndarray) -> np.ndarray:
        return edges(observation) if observation.dtype == np.uint8 else observation
