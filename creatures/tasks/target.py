"""The target task, which evolves B1: drive to one target after another."""

import math
from collections.abc import Sequence

import numpy as np

from creatures.config import TargetConfig
from creatures.senses import B1_INPUTS, sense_target
from creatures.tasks.toy_car import ToyCarTask
from worlds.jit import kernel

_COURSE = 1024  # legs drawn for an episode; a creature that finishes them all starts them again


class TargetTask(ToyCarTask):
    """The observation is B1's input, and the score is M + p."""

    observation_shape = (B1_INPUTS,)

    def reset(self, episodes: Sequence[int]) -> None:
        courses = {n: _draw_course(rng, self.config) for n, rng in self.start(episodes).items()}
        self._legs = np.stack([courses[episode][0] for episode in episodes])
        self._drifts = np.stack([courses[episode][1] for episode in episodes])
        self.target = self._legs[:, 0].copy()  # (creatures, 2), metres
        self._leg_length = np.hypot(*self.target.T)
        self.reached = np.zeros(len(episodes), np.int64)
        self.score = np.zeros(len(episodes))

    def observe(self) -> np.ndarray:
        motion = self.motion
        return sense_target(self.target, motion.position, motion.heading, motion.speed)

    def step(self, actions: np.ndarray) -> None:
        super().step(actions)
        score_targets(
            self.motion.position, self.config.target_reach, self._legs, self._drifts,
            self.target, self._leg_length, self.reached, self.score,
        )  # fmt: skip


def _draw_course(rng: np.random.Generator, config: TargetConfig) -> tuple[np.ndarray, np.ndarray]:
    """From each target to the next, and how far each drifts in a step: (legs, 2) each, metres."""
    legs = rng.uniform(config.target_min, config.target_max, (_COURSE, 2))
    legs *= rng.choice([-1, 1], legs.shape)
    angles = rng.uniform(-np.pi, np.pi, _COURSE)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    return legs, directions * config.target_speed * config.control_step


@kernel
def score_targets(
    position: np.ndarray,
    reach: float,
    legs: np.ndarray,
    drifts: np.ndarray,
    target: np.ndarray,
    leg_length: np.ndarray,
    reached: np.ndarray,
    score: np.ndarray,
) -> None:
    """Eq. 10: M targets reached, plus the share p of the way to the next that has been closed.

    p is below zero for a creature that has gone the wrong way, and overshooting lowers it.
    """
    for k in range(len(position)):
        leg = reached[k] % legs.shape[1]
        target[k, 0] += drifts[k, leg, 0]
        target[k, 1] += drifts[k, leg, 1]
        left = math.sqrt(
            (target[k, 0] - position[k, 0]) ** 2 + (target[k, 1] - position[k, 1]) ** 2
        )
        if left <= reach:
            reached[k] += 1
            for axis in range(2):
                target[k, axis] += legs[k, reached[k] % legs.shape[1], axis]
            left = math.hypot(target[k, 0] - position[k, 0], target[k, 1] - position[k, 1])
            leg_length[k] = left
        score[k] = reached[k] + (1 - left / leg_length[k])
