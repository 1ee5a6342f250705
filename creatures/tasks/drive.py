"""The drive task: race on a track and on its mirror, in any drive world."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np

from creatures.settings import Config
from creatures.shown import Moment, Overlay, Readout, overlay_of
from creatures.spaces import Actions
from creatures.tasks.base import TYPICAL_STEPS, Batch, in_batches
from creatures.tasks.drive_settings import DriveSettings, listed_tracks
from creatures.tasks.tally import Tally
from creatures.tasks.timed import TimedTask
from worlds.drive import CarState, DriveWorld, has_road
from worlds.tracks.files import track_from_data, track_names
from worlds.tracks.track import Track

KMH = 3.6  # in one m/s
_HEADING_JITTER = 0.02  # radians for each metre of start_jitter
_GOOD_PACE = 20.0  # m/s at which the penalties for risks count in full
_LAP_PACE = 40.0  # metres that each second to spare is worth, once the laps are done
_ANYWHERE = 300_000.0  # metres: many laps, so that every place on any track is about as likely
_MOMENT = 0.04  # seconds in which a driver's view changes by little but its flicker
_USUAL_RACE = {"cut_short": False, "start_anywhere": 0.0, "variety": 0.0}


class DriveTask(TimedTask):
    """The observation is the eye's, and the score is metres along the track's axis.

    Actions are the paper's three outputs: steering is the mean of the first two, and the third is
    the pedal. Episodes take the tracks in turn, and all that are reset together must share one.
    """

    Settings = DriveSettings
    # The pedal's direction is doubled, so that a search reaches full throttle sooner.
    actions, forward_output = Actions(3, (-1, 1), ((1, 1, 0), (0, 0, 2))), 2
    score_unit, baseline_names, another_world = "metres", ("random",), "--track random:7"
    goal = "drive as far along the track as it can"
    key_seconds = 0.5  # at speed, a key that gave full lock at once would be useless
    settings_for_tests: ClassVar = _USUAL_RACE | {"start_jitter": 1.0}
    settings_for_gymnasium: ClassVar = _USUAL_RACE | {"start_jitter": 0.0}

    def __init__(self, config: Config, world: DriveWorld | None = None) -> None:
        self.config = config
        self.world: DriveWorld = world or config.part("world")(
            config.image_size, **config.own("world")
        )
        self.capacity = self.world.capacity
        self.varies = bool(getattr(self.world, "variety", 0))  # a world with some has `vary` too
        try:
            self.races = [self._races(track) for track in config.track]
            self.eye = config.part("eye")(config, self.world)
        except ValueError:
            self.close()
            raise

    @classmethod
    def in_usual_world(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """A driver for many tracks, some known only to its own world, gets the default one."""
        tracks = listed_tracks(stored.get("track"))
        names = {track.lower() for track in tracks if isinstance(track, str)} - {*track_names()}
        if len(tracks) > 1 and any(not name.startswith(("random:", "turning:")) for name in names):
            return {key: value for key, value in stored.items() if key != "track"}
        return stored

    @classmethod
    def usual_test_episodes(cls, config: Config) -> int:
        return max(16, len(config.track))

    def plan_batches(self, episodes: Sequence[int]) -> Iterator[Batch]:
        numbers = np.array(episodes) if self.varies else np.array(episodes) % len(self.races)
        for number in np.unique(numbers):
            for side in range(len(self.races[number % len(self.races)])):
                rows = np.flatnonzero(numbers == number)
                yield from in_batches(rows, self.capacity, mirror=bool(side))

    def reset(
        self,
        episodes: Sequence[int],
        starts: np.ndarray | None = None,
        *,
        track: str | dict[str, Any] | None = None,
        mirror: bool = False,
    ) -> None:
        """`starts`, as `DriveWorld.reset` takes them, and `track` replace the episodes' own."""
        sides = self.races[episodes[0] % len(self.races)] if track is None else self._races(track)
        if mirror and len(sides) == 1:
            raise ValueError(f"the track {sides[0]} has no mirror")
        if self.varies and len(set(episodes)) > 1:
            raise ValueError("with variety each episode has its own track: start one at a time")
        self.track, self.mirror = self._as_in(episodes[0], sides[mirror]), mirror
        self.world.reset(self.track, self._starts(episodes) if starts is None else starts)
        count, config = len(episodes), self.config
        self.episodes = episodes
        self.running = np.ones(count, bool)
        self.score = np.zeros(count)
        self.steps_taken = 0
        self.controls = np.zeros((count, 2))  # steering and pedal
        self.tally = Tally(
            self.world, config.laps, config.damage_limit if config.cut_short else None
        )
        self._step, self._last_step = config.control_step, config.steps

    def observe(self) -> np.ndarray:
        return self.eye.look(self.running)

    def observe_all(self) -> np.ndarray:
        return self.eye.look(np.ones(len(self.running), bool))

    def step(self, actions: np.ndarray) -> None:
        self.tally.read_actions(actions, self.running, self.controls)
        self.world.step(self.controls, self._step, self.running)
        self.steps_taken += 1
        self.tally.update(self._step, self.running, self.score)
        if self.steps_taken >= self._last_step:
            self.running[:] = False

    def fitness(self) -> np.ndarray:
        """Eq. 1, less the penalties for risks: nearing the road's edge, sliding and crashing.

        Near misses teach caution far sooner than crashes do. A slow car pays little, or stopping
        before the first bend would beat trying it.
        """
        config, state, cars = self.config, self.world.state, self.tally.cars
        fitness = race_fitness(
            state,
            cars["roughness"],
            cars["steps"],
            config.speed_bonus_from,
            config.roughness_penalty,
        )
        if config.enough_distance:
            fitness -= np.maximum(state.distance - config.enough_distance, 0)
        fitness += _LAP_PACE * self._seconds_to_spare()
        whole = self.tally.finish if config.laps else _GOOD_PACE * config.seconds
        pace = (state.distance / whole).clip(0, 1)
        fitness -= config.edge_penalty * pace**2 * cars["straying"]
        risks = config.slide_penalty * cars["sliding"] + config.crash_penalty * cars["crashed"]
        return fitness - pace**2 * risks - config.off_road_penalty * state.off_road_seconds

    def details(self) -> dict[str, np.ndarray]:
        state = self.world.state
        seconds = np.maximum(self.tally.cars["steps"], 1) * self.config.control_step
        return {
            "mirror": np.full(len(self.score), self.mirror),
            "x_m": state.position[:, 0],
            "y_m": state.position[:, 1],
            "heading_rad": state.heading,
            "speed_kmh": state.speed * KMH,
            "offset_m": state.offset,
            "steer": self.controls[:, 0],
            "pedal": self.controls[:, 1],
            "distance_m": self.score,
            "top_speed_kmh": state.top_speed * KMH,
            "damage": state.damage,
            "off_road_fraction": np.minimum(state.off_road_seconds / seconds, 1.0),
        }

    def moment(self, row: int) -> Moment:
        from worlds.render.scenes import RoadScene

        drawn = self.track if isinstance(self.track, Track) else getattr(self.world, "road", None)
        if drawn is None:
            raise ValueError(f"the viewer cannot draw {self.track}, which only its own world knows")
        state = self.world.state
        heading, speed = float(state.heading[row]), float(state.speed[row])
        return Moment(
            seconds=self.steps_taken * self.step_seconds,
            score=str(round(self.score[row])),
            unit=self.score_unit,
            speed=f"{round(speed * KMH)} km/h",
            episode=int(self.episodes[row]),
            world=drawn,
            scene=RoadScene,
            base=np.append(state.position[row], 0.0),
            velocity=speed * np.array([np.cos(heading), np.sin(heading), 0.0]),
            heading=heading,
            normal=np.array([0.0, 0.0, 1.0]),
            steering=float(self.controls[row, 0]),
        )

    def overlay(self, row: int) -> Overlay:
        return overlay_of(self.eye, row=row)

    def show_actions(self, actions: np.ndarray) -> Readout:
        return Readout.named(
            "Controls", ("steer right", "pedal"), (-actions[:2].mean(), actions[2])
        )

    def key_actions(self, right: float, up: float) -> np.ndarray:
        return np.array([-right, -right, up])

    def map_features(self) -> dict[str, np.ndarray]:
        road = getattr(self.world, "road", None)  # a user's world need not have one
        return {"road": np.vstack([road.left, road.right[::-1]])} if road else {}

    def typical_observations(
        self, episodes: Sequence[int], actions: Actions
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Slow drives that weave across the road, steered from the car's position."""
        world, running = self.world, np.ones(1, bool)
        for number, episode in enumerate(episodes):
            sides = self.races[episode % len(self.races)]
            world.reset(self._as_in(episode, sides[number % len(sides)]), np.zeros((1, 2)))
            last_offset = 0.0
            for step in range(TYPICAL_STEPS):
                offset, speed = float(world.state.offset[0]), float(world.state.speed[0])
                wanted = 3.0 * np.sin(step * (0.14 + 0.03 * number))
                steer = 0.15 * (wanted - offset) - 0.5 * (offset - last_offset)
                controls = np.clip([[steer, (12 - speed) / 4]], -1, 1)
                seen, last_offset = self.eye.look(running), offset
                world.step(controls, _MOMENT, running)
                yield seen, self.eye.look(running)
                world.step(controls, 4 * _MOMENT, running)

    def close(self) -> None:
        super().close()
        self.world.close()

    def _starts(self, episodes: Sequence[int]) -> np.ndarray:
        chance = np.array([np.random.default_rng(n).uniform(-1, 1, 4) for n in episodes])
        starts = chance[:, :2] * self.config.start_jitter * (1.0, _HEADING_JITTER)
        share = self.config.start_anywhere * has_road(type(self.world))
        further = (np.abs(chance[:, 2]) < share) * np.abs(chance[:, 3])
        return np.column_stack([starts, further * _ANYWHERE]) if further.any() else starts

    def _seconds_to_spare(self) -> np.ndarray:
        """After the last whole step, for each car that has finished its laps."""
        unused = self.config.steps - self.tally.cars["steps"]
        finished = (self.score >= self.tally.finish) | self.world.state.finished
        return finished * unused * self.config.control_step

    def _as_in(self, episode: int, track: Any) -> Any:
        if isinstance(track, Track) and track.gantry and not self.config.gantry:
            track = replace(track, gantry=False)
        return cast(Any, self.world).vary(track, episode) if self.varies else track

    def _races(self, track: str | dict[str, Any]) -> list[Track | str]:
        if isinstance(track, str):
            return self.world.races(track)
        own = track_from_data(track)
        return [own, own.mirrored()]


def race_fitness(
    state: CarState,
    roughness: np.ndarray,
    steps: np.ndarray,
    bonus_from: float = 0.0,
    roughness_penalty: float = 100.0,
) -> np.ndarray:
    """Eq. 1, with c of Eq. 2 from `roughness`, the summed squares of the outputs' changes.

    A race shorter than a positive `bonus_from` metres earns no top-speed bonus, which would reward
    full throttle into the first barrier.
    """
    c = roughness / (3 * np.maximum(steps, 1))
    bonus = state.top_speed * KMH / 5
    if bonus_from > 0:
        bonus = bonus * (state.distance >= bonus_from)
    return state.distance - 3 * state.damage / 1000 + bonus - roughness_penalty * c
