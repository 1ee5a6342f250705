"""What evolution, evaluation, the viewer and Gymnasium need of a task."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from creatures.settings import Config
from creatures.shown import Moment, Readout
from creatures.spaces import Actions, Observation, Spaces, checked

TYPICAL_STEPS = 125  # of each episode, in `typical_observations`
_MOST_BARS = 8

type Batch = tuple[np.ndarray, dict[str, Any]]
"""The indices of some episodes, and the keywords of `reset` that start them."""


class Cut(NamedTuple):
    """Where training episodes end early."""

    steps: int
    share: float  # of a whole episode; fitness is divided by it, so that generations compare


class Task(Protocol):
    """Creatures in an episode each, stepped together. Built as `Task(config)`.

    A creature's result depends on its episode and its actions alone, not on the others in the
    batch. A task of your own subclasses this, and so inherits the methods that have a body.
    """

    observation_shape: tuple[int, ...]  # of one creature; these two, or `describe_spaces`
    action_size: int
    capacity: int = 64  # the most creatures to play at once
    step_seconds: float = 0.05  # for which the viewer shows each step of a task of your own
    longest_seconds: float = math.inf  # of an episode, for a recording's progress bar
    key_seconds: float = 0.0  # in which a held arrow key turns the steering all the way
    running: np.ndarray  # (creatures,) bool; the episode is over once none is
    score: np.ndarray  # (creatures,), what is reported, so far

    score_unit: ClassVar[str] = "score"
    goal: ClassVar[str] = "score as much as it can"  # for the report: it evolves to...
    score_has_ceiling: ClassVar[bool] = False  # so the latest of equal brains is the champion
    baseline_names: ClassVar[tuple[str, ...]] = ()
    settings_for_tests: ClassVar[Mapping[str, Any]] = {}  # however the brain was evolved
    settings_for_gymnasium: ClassVar[Mapping[str, Any]] = {}
    search_keywords: ClassVar[Mapping[str, Any]] = {}  # which a search alone gives to `reset`
    another_world: ClassVar[str] = ""  # options of `evaluate` to suggest after a run

    @classmethod
    def describe_spaces(cls, config: Config) -> Spaces | None:
        """What it observes and does. Conditioning and symmetry need this."""
        return None

    @classmethod
    def in_usual_world(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """The settings of a brain that is opened without the world that it evolved in."""
        return stored

    @classmethod
    def usual_test_episodes(cls, config: Config) -> int:
        return 64

    @classmethod
    def training_cut(cls, config: Config, generation: int) -> Cut | None:
        """None if that generation, counted from 1, trains on whole episodes."""
        return None

    def reset(self, episodes: Sequence[int]) -> None:
        """Start one creature in each episode. The episode's number seeds all of its chance."""

    def seat_copies(self, make_policy: Callable[[Any, int], Any]) -> None:
        """After a reset, for a task in which creatures meet copies of themselves.

        `make_policy(task, n)` gives their brains to a task that holds n times these rows.
        """
        return

    def observe(self) -> np.ndarray:
        """What the running creatures sense: (running, *observation_shape), a new array."""

    def step(self, actions: np.ndarray) -> None:
        """Act on the running creatures' actions: (running, action_size), in [-1, 1]."""

    def fitness(self) -> np.ndarray:
        """What evolution maximises: (creatures,). NaN marks a creature whose physics diverged."""
        return self.score

    def details(self) -> dict[str, np.ndarray]:
        """Each creature's state, by name, for traces and Gymnasium's `info`: (creatures,) each."""
        return {"score": self.score}

    def picture(self) -> np.ndarray | None:
        """How the viewer shows your task's first creature: (height, width, 3) uint8 RGB.

        With None, it shows what the creature observes.
        """
        return None

    def moment(self, row: int) -> Moment | None:
        """A creature in a 3D world, which the viewer prefers to a `picture`."""
        return None

    def show_reading(self, reading: np.ndarray) -> Readout:
        """One creature's observation, unless it is an image, for the viewer's panel."""
        return Readout(strips={"inputs": reading.ravel()})

    def show_actions(self, actions: np.ndarray) -> Readout:
        """One creature's actions, for the panel."""
        if len(actions) > _MOST_BARS:
            return Readout(strips={"outputs": actions})
        return Readout.named("outputs", map(str, range(len(actions))), actions)

    def key_actions(self, right: float, up: float) -> np.ndarray:
        """What the arrow keys do, each pair from -1 to 1: (action_size,)."""
        return np.pad([right, up], (0, self.action_size))[: self.action_size]

    def map_features(self) -> dict[str, np.ndarray]:
        """Points (n, 2) by name, which the report draws with the first creature's x_m and y_m.

        A third column makes them discs of that radius.
        """
        return {}

    def plan_batches(self, episodes: Sequence[int]) -> Iterator[Batch]:
        """Which episodes to play together. One that comes up twice counts for its worse result."""
        return in_batches(np.arange(len(episodes)), self.capacity)

    def typical_observations(
        self, episodes: Sequence[int], actions: Actions
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For conditioning: batches of them, each with the same creatures' a moment later."""
        rng = np.random.default_rng(episodes[0])
        self.reset(episodes)
        for _ in range(TYPICAL_STEPS):
            before, now = self.running.copy(), self.observe()
            self.step(rng.uniform(-1, 1, (len(now), actions.size)))
            if not self.running.any():
                return
            yield now[self.running[before]], self.observe()

    def close(self) -> None:
        return None


def spaces_of(task: Task, config: Config) -> Spaces:
    """As the task describes them, or else as one look shows."""
    if described := task.describe_spaces(config):
        return described
    task.reset([0])
    shape = 1, *task.observation_shape
    (reading,) = checked(task.observe(), shape, "the running creatures' observations")
    return Spaces(Observation.like(np.asarray(reading)), Actions(task.action_size))


def in_batches(rows: np.ndarray, capacity: int, **keywords: Any) -> Iterator[Batch]:
    """As few as will do, of even size."""
    return ((each, keywords) for each in np.array_split(rows, -(-len(rows) // capacity)))
