"""A user's task that costs nothing, and that fails, dies or waits when its options say so."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from creatures.tasks import Task


class Echo(Task):
    """One step, in which the action should equal the observation."""

    observation_shape = (1,)
    action_size = 1

    def __init__(self, config):
        self.options = config.options

    def reset(self, episodes):
        self.wanted = np.array([np.random.default_rng(n).uniform(-1, 1, 1) for n in episodes])
        self.running = np.ones(len(episodes), bool)
        self.score = np.zeros(len(episodes))

    def observe(self):
        return self.wanted.copy()

    def step(self, actions):
        time.sleep(self.options.get("sleep", 0))
        if "raise_while" in self.options and Path(self.options["raise_while"]).exists():
            raise RuntimeError("the task\nbroke")
        if "die_while" in self.options and Path(self.options["die_while"]).exists():
            os.kill(os.getpid(), signal.SIGKILL)
        self.score[:] = -np.abs(actions - self.wanted)[:, 0]
        self.running[:] = False
