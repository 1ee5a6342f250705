from contextlib import closing

import gymnasium
import numpy as np
import pytest

import creatures  # noqa: F401
from benchmarks.plain_forage import PlainForage


def test_the_peer_is_given_the_same_task():
    with closing(gymnasium.make("creatures/Forage-v0")) as ours, closing(PlainForage()) as plain:
        ours.reset(seed=1)
        plain.reset(seed=1)
        task = ours.unwrapped._batch.task
        layout, eaten = task.food.layout(0)
        plain.food, plain.heading = layout.positions[~eaten] @ (1, 1j), task.motion.heading[0]
        action, total = np.float32([1, 0.05]), 0
        for _ in range(400):
            (seen, reward, *_), (twin, twin_reward, *_) = ours.step(action), plain.step(action)
            assert twin == pytest.approx(seen, abs=1e-4)
            assert twin_reward == reward
            total += reward
        assert total > 0
