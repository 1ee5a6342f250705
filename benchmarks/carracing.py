"""Stable-Baselines3's PPO on `CarRacing-v3`, for as much CPU time as the `carracing` preset takes.

Its settings are those that RL Baselines3 Zoo tuned for this environment. As ours does, it learns in
EnvPool's faster copy, and is scored on unseen tracks of Gymnasium's own.
"""

import argparse
import time
from typing import Any

import envpool
import gymnasium
import numpy as np
import torch
from gymnasium import wrappers
from PIL import Image
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from creatures.tasks.episodes import unseen_episodes

NAME, SIDE, SKIP, STACK, COPIES = "CarRacing-v3", 64, 2, 2, 8


class Pooled(gymnasium.Env):
    """One of EnvPool's environments, as one of Gymnasium's."""

    def __init__(self, seed: int) -> None:
        self._pool = pool = envpool.make_gymnasium(NAME, seed=seed)
        self.observation_space, self.action_space = pool.observation_space, pool.action_space

    def reset(self, **_: Any) -> tuple[np.ndarray, dict[str, Any]]:
        return self._pool.reset()[0][0], {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        seen, reward, ended, cut, _ = self._pool.step(action[None])
        return seen[0], float(reward[0]), bool(ended[0]), bool(cut[0]), {}


def prepared(envs: list[gymnasium.Env]) -> VecFrameStack:
    """Every second frame, small and grey, with the one before it."""

    def shrink(frame: np.ndarray) -> np.ndarray:
        grey = Image.fromarray(frame).convert("L").resize((SIDE, SIDE), Image.Resampling.BOX)
        return np.asarray(grey)[..., None]

    space = gymnasium.spaces.Box(0, 255, (SIDE, SIDE, 1), np.uint8)
    small = [
        wrappers.TransformObservation(wrappers.RepeatAction(e, SKIP), shrink, space) for e in envs
    ]
    return VecFrameStack(DummyVecEnv([lambda env=env: env for env in small]), STACK)  # type: ignore[misc]


def learn(seconds: float, seed: int) -> PPO:
    def left() -> float:
        return max(1 - time.process_time() / seconds, 0)

    envs = prepared([Pooled(seed * COPIES + copy) for copy in range(COPIES)])
    network = {"log_std_init": -2, "ortho_init": False, "activation_fn": torch.nn.GELU}
    model = PPO(
        "CnnPolicy", VecNormalize(envs, norm_obs=False), learning_rate=lambda _: 1e-4 * left(),
        n_steps=512, batch_size=128, use_sde=True, sde_sample_freq=4, seed=seed,
        policy_kwargs=network | {"net_arch": {"pi": [256], "vf": [256]}},
    )  # fmt: skip
    return model.learn(10**9, callback=lambda *_: left() > 0)


def score(model: PPO, episode: int) -> float:
    env = prepared([gymnasium.make(NAME)])
    env.seed(episode)
    seen, total, done = env.reset(), 0.0, [False]
    while not done[0]:
        seen, reward, done, _ = env.step(model.predict(seen, deterministic=True)[0])
        total += float(reward[0])
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=36, help="of CPU time to learn for")
    parser.add_argument("--episodes", type=int, default=100, help="unseen tracks to score")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(1)
    model = learn(60 * options.minutes, options.seed)
    print(f"PPO learnt from {SKIP * model.num_timesteps:,} frames", flush=True)
    scores = [score(model, episode) for episode in unseen_episodes(options.episodes)]
    error = 1.96 * np.std(scores, ddof=1) / np.sqrt(len(scores))
    print(f"It averages {np.mean(scores):.0f} ± {error:.0f}; the median is {np.median(scores):.0f}")


if __name__ == "__main__":
    main()
