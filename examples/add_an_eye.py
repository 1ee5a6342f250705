"""Evolve a forager with an eye of your own: `python examples/add_an_eye.py`.

Then watch the run that it names: `PYTHONPATH=examples python -m creatures.view runs/forage-1`.
"""

import sys

import numpy as np

from creatures.evolve import run
from creatures.settings import parse_assignments


class Nose:
    """Smells which way the food lies. Nearer food smells far stronger."""

    shape = (2,)

    def __init__(self, config, terrain):
        self.reach = config.food_reach

    def look(self, motion, food):
        ways = food.position - motion.position[:, None, :2]
        angles = motion.heading[:, None] - np.arctan2(ways[..., 1], ways[..., 0])
        in_sight = np.arange(food.distance.shape[1]) < food.count[:, None]
        strength = in_sight / np.maximum(food.distance, self.reach) ** 4
        # A running sum does not depend on how much spare room the arrays have; `sum` would.
        smell = np.cumsum(strength * np.exp(1j * angles), axis=1)[:, -1]
        return np.column_stack([np.angle(smell) / np.pi, food.count > 0])


if __name__ == "__main__":
    settings = {
        "task": "forage",
        "eye": "add_an_eye:Nose",
        "start_from": "pilot",
        "generations": 20,
    }
    result = run(settings | parse_assignments(sys.argv[1:]))
    print(f"{result.folder} eats {result.evaluation.brains[0].mean:.1f} food an episode")
