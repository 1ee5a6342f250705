"""A brain's races in TORCS: on tracks and their mirrors, or on an SCR server's track."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from creatures.library import Creature
from creatures.settings import tidy
from creatures.storage.trace import tracing
from creatures.tasks.drive import DriveTask
from creatures.tasks.play import Policy, play
from torcs_bridge.bots import best_bots
from torcs_bridge.cockpit import Cockpit, race_config
from torcs_bridge.courses import Course
from torcs_bridge.drivers import follows_markers, open_driver, senses
from torcs_bridge.engine.physics import TICK
from torcs_bridge.entries import CAR, GUEST
from torcs_bridge.results import MAX_SECONDS, SECONDS, TIME_UP, RaceResult, check_length
from torcs_bridge.scr import ScrWorld
from torcs_bridge.settings import check_settings, expand_tracks
from torcs_bridge.world import TorcsWorld

PATIENCE = 10.0  # seconds in which a car racing for laps must gain PROGRESS metres
PROGRESS = 10.0
_OPTIONS = ("seconds", "laps", "car", "opponents")  # that a setting would only be confused with
_WORLD_SETTINGS = ("view", "full_tank")


@dataclass(frozen=True)
class Opponent:
    driver: str
    car: str
    result: RaceResult  # at the moment when the brain's race ended


@dataclass(frozen=True)
class Race(RaceResult):
    """The brain's result, and what it was up against."""

    opponents: list[Opponent] = field(default_factory=list)  # in the order of the grid
    best_bot: str | None = None  # over the same laps, alone and in the same car
    best_bot_s: float | None = None
    pace: float | None = None  # that time over the brain's, if it finished


@dataclass(frozen=True)
class RaceReport:
    senses: str  # what the brain was given
    races: list[Race]

    @property
    def distance_m(self) -> float:
        """Of the worst race."""
        return min(result.distance_m for result in self.races)

    def to_json(self) -> dict[str, Any]:
        return {"distance_m": self.distance_m, **asdict(self)}


def race(
    source: str | Path,
    *,
    track: str | Sequence[str] | None = None,
    seconds: float | None = None,
    laps: int | None = None,
    car: str | None = None,
    opponents: Sequence[str] = (),
    with_best_bot: bool = False,
    offset: float = 0.0,
    blind: bool = False,
    trace: Path | None = None,
    record: Path | None = None,
    watch: bool = False,
    manual: bool = False,
    scr: str | None = None,
    changes: Mapping[str, Any] | None = None,
) -> RaceReport:
    """Race from a standing start behind the `opponents`, `offset` metres to the left.

    A race lasts `seconds`, by default 25. With `laps` it ends once they are covered or the car
    stops making progress. By default the car is the one that the brain evolved in, and so is the
    track, if there was only one; otherwise that is the paper's.

    `watch` shows the race in a window. With `manual`, a person there drives the last opponent.
    """
    if scr is not None and (
        track or laps or car or opponents or offset or record or watch or manual
    ):
        raise ValueError(
            "an SCR server runs its own race: "
            "drop --track, --laps, --car, --opponents, --offset, --record, --watch, --manual"
        )
    changes = dict(tidy(changes or {}))
    for key in changes.keys() & _OPTIONS:
        raise ValueError(f"give the race's {key} as --{key}, not as a setting")
    if "track" in changes and (track is not None or scr):
        raise ValueError("give the tracks once: as --track, as a setting, or on the SCR server")
    options = check_settings({key: changes.pop(key) for key in changes.keys() & _WORLD_SETTINGS})
    creature = open_driver(source, changes)
    if seconds is None:
        seconds = MAX_SECONDS if laps else SECONDS
    config = race_config(creature, _tracks(creature, track, "track" in changes), seconds)
    check_length(seconds, laps)
    evolved = creature.brain.settings
    car = evolved.get("car", CAR) if car is None else car
    options = {"view": evolved["view"]} | options if "view" in evolved else options
    options |= {
        "car": car,
        "opponents": [*opponents, *[GUEST] * manual],
        "laps": laps,
        "seconds": seconds,
    }

    with ExitStack() as stack:
        traced = stack.enter_context(tracing(trace)).watcher() if trace else None
        viewer = None
        referee: _Referee
        if scr is not None:
            if follows_markers(creature.config):
                raise ValueError(f"{source} needs positions, which an SCR server does not send")
            server = ScrWorld(scr, config.image_size)
            cockpit = stack.enter_context(closing(Cockpit(creature, config, server, blind)))
            cockpit.warm_up()
            referee, cars = _ScrReferee(cockpit.task, server), []
        else:
            world = TorcsWorld(config.image_size, **options)
            cockpit = stack.enter_context(closing(Cockpit(creature, config, world, blind)))
            if record or watch or manual:
                from torcs_bridge.race_viewer import RaceViewer  # which loads the viewer

                title = Path(source).name
                viewer = RaceViewer(world, title, laps, record=record, watch=watch, manual=manual)
                stack.enter_context(viewer)
            referee = _TorcsReferee(cockpit.task, world, laps, viewer.end if viewer else None)
            cars = [entry.car for entry in world.entries]

        def start(rows: np.ndarray) -> Policy:
            policy = cockpit.policy()
            if viewer:
                viewer.begin(cockpit.task, policy)
            return policy

        def look(task: Any, rows: np.ndarray) -> None:
            referee.look()
            if traced:
                traced(task, rows)

        play(cockpit.task, start, range(len(config.track)), look, starts=np.array([[offset, 0.0]]))

    courses = referee.courses
    best = best_bots(courses, laps, car) if laps and with_best_bot else [None] * len(courses)
    races = [
        _report(ours, list(map(Opponent, [*opponents, "you"], cars, theirs, strict=False)), bot)
        for (*theirs, ours), bot in zip(referee.results, best, strict=True)
    ]
    return RaceReport(senses(creature.config), races)


def _tracks(creature: Creature, track: str | Sequence[str] | None, chosen: bool) -> list[Any]:
    if track is not None:
        return expand_tracks([track] if isinstance(track, str | Path) else track)
    own = creature.config.saved().get("track", ())
    return expand_tracks(own) if chosen or len(own) == 1 else ["paper"]


def _report(ours: RaceResult, opponents: list[Opponent], best: tuple[str, float] | None) -> Race:
    bot, seconds = best or (None, None)
    pace = round(seconds / ours.seconds, 4) if seconds and ours.finished else None
    if ours.ended != TIME_UP:
        opponents = [
            replace(each, result=replace(each.result, ended="still racing", finished=False))
            if each.result.ended == TIME_UP
            else each
            for each in opponents
        ]
    return Race(**vars(ours), opponents=opponents, best_bot=bot, best_bot_s=seconds, pace=pace)


class _Referee:
    """Ends each race when its time is up or its car is out, and keeps every car's result."""

    def __init__(self, task: DriveTask) -> None:
        self._task = task
        self.courses: list[Course] = []
        self.results: list[list[RaceResult]] = []

    def look(self) -> None:
        """At the start, and after each step."""
        raise NotImplementedError

    def _keep(self, results: list[RaceResult]) -> None:
        self.courses.append(self._task.track)
        self.results.append(results)


class _ScrReferee(_Referee):
    def __init__(self, task: DriveTask, world: ScrWorld) -> None:
        super().__init__(task)
        self._world = world

    def look(self) -> None:
        task, world = self._task, self._world
        seconds = max(world.clock, TICK)
        task.running &= not world.over and seconds + TICK / 2 < task.config.seconds
        if not task.running[0]:
            self._keep([RaceResult.of(str(task.track), world.state, seconds)])


class _TorcsReferee(_Referee):
    def __init__(
        self,
        task: DriveTask,
        world: TorcsWorld,
        laps: int | None,
        before_results: Callable[[], None] | None,
    ) -> None:
        super().__init__(task)
        self._world, self._laps, self._before_results = world, laps, before_results

    def look(self) -> None:
        task, world = self._task, self._world
        distance = world.state.distance[0]
        if not task.steps_taken or distance >= self._milestone + PROGRESS:
            self._milestone: float = distance
            self._milestone_seconds = world.clock
        if self._laps and world.clock - self._milestone_seconds > PATIENCE:
            world.retire("stuck")
        task.running &= ~world.state.retired
        if not task.running[0]:
            if self._before_results:
                self._before_results()
            self._keep(world.results())
