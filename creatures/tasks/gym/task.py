"""The task, and the settings that say how to play an environment."""

import importlib.util
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import Any, ClassVar, NamedTuple

import gymnasium
import numpy as np
from pydantic import NonNegativeInt

from creatures.settings import Config, Settings
from creatures.settings.parts import names_class
from creatures.settings.schema import BRAIN, SEARCH, Needs, setting
from creatures.spaces import Actions, Spaces, checked
from creatures.tasks.base import TYPICAL_STEPS, Task
from creatures.tasks.gym.copies import Copies, GymnasiumCopies, PoolCopies, blaming, make
from creatures.tasks.gym.spaces import (
    action_maker,
    describe_actions,
    describe_observation,
    uncropped,
)

_LONGEST = 10_000  # steps, for an environment that sets no limit
_TYPICAL_EPISODES = 32
_HOLD = 8  # control steps for which a random action lasts, on average
_FOR_IMAGES = {"encoding": "dct", "image_filter": "brightness", "hidden": 3, "coefficients": 300}
_FOR_VECTORS = {"hidden": 8}
# Timid first brains find no more than how to spin a pendulum.
_FOR_BOXES = {"episodes": 4, "generations": 150, "step_size": 1.0, "validation_episodes": 64}
# With a large bias, a new brain always makes the same choice.
_FOR_CHOICES = {"population": 64, "episodes": 2, "validate_every": 1, "bias_scale": 0.2}


class Environment(NamedTuple):
    """What one look at an environment shows."""

    observations: gymnasium.Space
    actions: gymnasium.Space
    spec: Any
    metadata: dict[str, Any]


def environment(task: str, keywords: Mapping[str, Any]) -> Environment:
    return _look(task.removeprefix("gym:"), json.dumps(keywords, default=str, ensure_ascii=False))


@cache
def _look(name: str, text: str) -> Environment:
    if any(map(names_class, text.split('"'))):  # or a brain file could have them imported
        raise ValueError("keywords cannot name a class: register an environment that uses it")
    if own := json.loads(text).keys() & {"render_mode", "max_episode_steps"}:
        raise ValueError(f"keywords cannot hold {min(own)}: use max_steps, or creatures.view")
    with closing(make(name, json.loads(text))) as env:
        return Environment(env.observation_space, env.action_space, env.spec, env.metadata)


@cache
def _in_envpool(name: str) -> bool:
    if not importlib.util.find_spec("envpool"):
        return False
    import envpool

    return name in envpool.list_all_envs()


class GymSettings(Settings):
    keywords: dict[str, Any] = setting(
        {},
        description="Keywords for `gymnasium.make`, as in `{gravity=-5.0}`. `keywords.NAME` sets "
        "one. None may name a `module:Class`",
    )
    max_steps: int = setting(
        _LONGEST,
        ge=1,
        le=10_000_000,
        usually="the environment's limit, or 10,000",
        description="Steps in an episode",
    )
    frame_skip: int = setting(
        1, BRAIN, ge=1, le=1000, description="Steps for which each action is held"
    )
    crop: tuple[NonNegativeInt, ...] = setting(
        (0, 0, 0, 0),
        BRAIN,
        min_length=4,
        max_length=4,
        description="Pixels to drop from an image's top, bottom, left and right",
    )
    mirror_actions: tuple[int, ...] = setting(
        (),
        SEARCH,
        description="What flipping the image left to right does to the actions, which halves the "
        "search. For a box, a sign for each number: `[-1, 1, 1]` negates the first. "
        "For discrete actions, the twin of each: `[0, 2, 1]` swaps 1 and 2",
    )
    patience: int | None = setting(
        None,
        SEARCH,
        ge=1,
        description="The search gives an episode up after so many steps without a positive "
        "reward. Scores are always for whole episodes",
    )
    give_up_penalty: float = setting(
        0.0, SEARCH, ge=0, le=1e9, description="What an episode loses in a search if it is given up"
    )
    envpool: bool = setting(
        False,
        SEARCH,
        usually="true where it can be",
        description="Search in EnvPool's faster copy of the environment. EnvPool must be "
        "installed and have it, and there may be no `keywords`",
    )

    @staticmethod
    def defaults(values: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(keywords := values.get("keywords", {}), dict):
            raise ValueError("keywords must be a table, as in keywords={gravity=-5.0}")
        env = environment(values["task"], keywords)
        image = describe_observation(env.observations).image
        defaults = {"validation_episodes": 16, "validate_every": 5}
        defaults["max_steps"] = env.spec.max_episode_steps or _LONGEST
        if "envpool" not in values:
            defaults["envpool"] = _can_pool(values["task"], keywords)
        if image:
            return defaults | _FOR_IMAGES
        choosing = isinstance(env.actions, gymnasium.spaces.Discrete)
        return defaults | _FOR_VECTORS | (_FOR_CHOICES if choosing else _FOR_BOXES)

    def check(self: Any) -> None:
        GymTask.describe_spaces(self)

    def needs(self: Any) -> Needs:
        image = GymTask.describe_spaces(self).observation.image
        yield ["give_up_penalty"], self.patience is not None, "patience"
        yield ["crop"], image, "images to observe"
        yield ["mirror_actions"], image and self.symmetric, "images, and symmetric = true"


def _can_pool(task: str, keywords: Mapping[str, Any]) -> bool:
    """EnvPool imitates Gymnasium's own environments, with few of their keywords."""
    spec = environment(task, keywords).spec
    return not keywords and str(spec.entry_point).startswith("gymnasium.") and _in_envpool(spec.id)


def _all_finite(array: np.ndarray) -> bool:
    """Counting is a third of the cost of `all`, which tells beside a step of CartPole."""
    return np.count_nonzero(np.isfinite(array)) == array.size


class GymTask(Task):
    """The score is the episode's total reward, in Gymnasium's own environment and to its end.

    Only a search uses EnvPool, and gives up after `patience` steps without a positive reward.
    """

    Settings = GymSettings
    score_unit = "reward"
    score_has_ceiling = True
    search_keywords: ClassVar = {"searching": True}

    def __init__(self, config: Config) -> None:
        self.config, self._name = config, config.task.removeprefix("gym:")
        self._env = env = environment(config.task, config.keywords)
        self._seen, actions = self.describe_spaces(config)
        self.observation_shape, self.action_size = self._seen.shape, actions.size
        self.capacity = 64 if self._seen.image else 128
        self.step_seconds = config.frame_skip / (env.metadata.get("render_fps") or 20)
        self.make_actions = action_maker(env.actions)
        limit = {"max_episode_steps": config.max_steps}
        self._own = GymnasiumCopies(self._name, config.keywords | limit)
        self._pool = PoolCopies(env.spec.id, limit)

    @classmethod
    def describe_spaces(cls, config: Config) -> Spaces:
        env, mirror = environment(config.task, config.keywords), config.mirror_actions
        try:
            seen = describe_observation(env.observations, bool(mirror), config.crop)
            return Spaces(seen, describe_actions(env.actions, mirror))
        except ValueError as error:
            raise ValueError(f"{config.task}: {error}") from None

    @classmethod
    def usual_test_episodes(cls, config: Config) -> int:
        return 16 if cls.describe_spaces(config).observation.image else 100

    def reset(self, episodes: Sequence[int], *, searching: bool = False) -> None:
        config, count = self.config, len(episodes)
        pooled = searching and config.envpool
        if pooled and not _can_pool(config.task, config.keywords):
            raise ValueError(
                f"envpool = true needs EnvPool (pip install envpool), to have {self._name}, and "
                "no keywords"
            )
        self._copies: Copies = self._pool if pooled else self._own
        self._patience = config.patience if searching else None
        self._given_up = np.zeros(count, bool)
        self.running, self.score = np.ones(count, bool), np.zeros(count)
        self._steps, self._rewarded, self._failed = 0, np.zeros(count), np.zeros(count, bool)
        self._observations = self.readings(self._copies.reset(episodes), count)

    def observe(self) -> np.ndarray:
        return self._observations.copy()

    def step(self, actions: np.ndarray) -> None:
        (rows,) = self.running.nonzero()
        if np.count_nonzero(broken := np.isnan(actions)):  # the brain's fault
            self._failed[rows] |= broken.any(axis=1)
            actions = np.nan_to_num(actions)
        actions = self.make_actions(actions)
        for _ in range(self.config.frame_skip):
            seen, rewards, ended = self._copies.step(actions, rows)
            self._observations = self.readings(seen, len(rows))
            self.score[rows] += rewards
            self._steps += 1
            if self._patience:
                self._rewarded[rows[rewards > 0]] = self._steps
                self._given_up[rows] = ~ended & (
                    self._steps - self._rewarded[rows] >= self._patience
                )
                ended |= self._given_up[rows]
            if np.count_nonzero(ended):
                self.running[rows[ended]] = False
                rows, actions = rows[~ended], actions[~ended]
                self._observations = self._observations[~ended]
                if not len(rows):
                    break
        if not _all_finite(self.score):
            raise ValueError(f"{self._name} returned a reward that is NaN or infinite")

    def fitness(self) -> np.ndarray:
        fitness = self.score - self.config.give_up_penalty * self._given_up
        return np.where(self._failed, np.nan, fitness)

    def picture(self) -> np.ndarray | None:
        drawn = "rgb_array" in self._env.metadata.get("render_modes", ())
        return self._own.picture() if drawn else None

    def typical_observations(
        self, episodes: Sequence[int], actions: Actions
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Actions that are mostly gentle and last a while go further than a new one each step."""
        rng, count = np.random.default_rng(episodes[0]), _TYPICAL_EPISODES
        self.reset(range(episodes[0], episodes[0] + count), searching=True)
        held = np.zeros((count, actions.size))
        for step in range(TYPICAL_STEPS):
            new = (rng.random(count) < 1 / _HOLD) | (step == 0)
            held[new] = rng.uniform(-1, 1, held[new].shape) ** 3
            before, now = self.running.copy(), self.observe()
            self.step(held[before])
            if not self.running.any():
                yield now, now  # an episode may be a single step
                return
            yield now[self.running[before]], self.observe()

    def close(self) -> None:
        self._own.close()
        self._pool.close()

    def readings(self, seen: Any, count: int) -> np.ndarray:
        """So many of the environment's observations, checked, and cropped or flattened."""
        space = self._env.observations
        with blaming(self._name, "give an observation in its space"):
            if isinstance(space, gymnasium.spaces.Box):
                batch = checked(np.asarray(seen, self._seen.dtype), (count, *space.shape), "they")
            else:
                batch = np.array([gymnasium.spaces.flatten(space, each) for each in seen], float)
        if batch.dtype != np.uint8 and not _all_finite(batch):
            raise ValueError(f"{self._name} returned an observation that is NaN or infinite")
        return uncropped(batch, self.config.crop) if self._seen.image else batch.reshape(count, -1)
