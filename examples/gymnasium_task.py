"""Evolve a compressed brain for Gymnasium's cart-pole: `python examples/gymnasium_task.py`.

Then watch it: `PYTHONPATH=examples python -m creatures.view runs/CartPole-1`.
"""

import sys

import gymnasium
import numpy as np

from creatures.evolve import run
from creatures.settings import parse_assignments
from creatures.tasks import Task


class CartPole(Task):
    observation_shape = (4,)
    action_size = 1
    step_seconds = 0.02

    def __init__(self, config):
        self.envs = [gymnasium.make("CartPole-v1") for _ in range(self.capacity)]

    def reset(self, episodes):
        pairs = zip(self.envs, episodes, strict=False)
        self.observations = np.array([env.reset(seed=episode)[0] for env, episode in pairs])
        self.running = np.ones(len(episodes), bool)
        self.score = np.zeros(len(episodes))

    def observe(self):
        return self.observations[self.running]

    def step(self, actions):
        for k, (push,) in zip(np.flatnonzero(self.running), actions, strict=True):
            self.observations[k], reward, fell, timed_out, _ = self.envs[k].step(int(push > 0))
            self.score[k] += reward
            self.running[k] = not (fell or timed_out)


if __name__ == "__main__":
    # 16 × 16 neurons, so 67,073 weights, from 24 coefficients.
    settings = {"task": "gymnasium_task:CartPole", "encoding": "dct", "coefficients": 24}
    result = run(settings | {"generations": 20} | parse_assignments(sys.argv[1:]))
    print(f"{result.folder} balances for {result.evaluation.brains[0].mean:.0f} of 500 steps")
