"""The drive world of PyBullet and Panda3D."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, Field

from worlds.drive import CarState, Opponents, full_starts
from worlds.jit import kernel
from worlds.racing.bodies import RADIUS, RacingBodies
from worlds.racing_car import CAR, Handling, lean, push_cars
from worlds.tracks.files import load_track
from worlds.tracks.road import Road, road_of
from worlds.tracks.scenery import varied
from worlds.tracks.track import KERB_WIDTH, Progress, Track

if TYPE_CHECKING:
    from worlds.render.driver_camera import DriverCamera

MAX_CARS = 4096
PHYSICS_STEP = 0.04  # seconds, at most
_HALF_LENGTH, _HALF_WIDTH = 2.26, 0.97  # metres
_MARGIN = 3.0  # metres: more than a car's half diagonal and what accelerating adds in a step
_TOP_SPEED = 80.0  # m/s
_SLACK = 0.15  # metres by which a curved barrier may part from its flat stand-in within a step


class BulletDriveWorld:
    """A `DriveWorld` whose car and view are fitted to TORCS's."""

    class Settings(BaseModel):
        variety: float = Field(
            0.0,
            ge=0,
            le=1,
            json_schema_extra={"stored": 0.0},
            description="How much the search's episodes vary the track's scenery, colours, width "
            "and grip",
        )

        @staticmethod
        def defaults(values: dict[str, Any]) -> dict[str, Any]:
            return {"generations": 200}  # it is quicker than other worlds

    capacity = 64  # a reset can start up to `MAX_CARS`, but a larger batch is no faster

    def __init__(
        self, image_size: int = 64, handling: Handling | None = None, variety: float = 0.0
    ) -> None:
        self.image_size, self.variety = image_size, variety
        self.handling = handling or Handling()
        self.state = CarState.zeros(0)
        self.opponents = Opponents.zeros(0)
        self.road_width = 0.0
        self._bodies = RacingBodies()
        self._camera: DriverCamera | None = None
        self._track: Track | None = None

    @property
    def road(self) -> Road:
        return road_of(self._racing_on())

    def races(self, track: str) -> list[Track | str]:
        loaded = load_track(track)
        return [loaded, loaded.mirrored()]

    def vary(self, track: Track, episode: int) -> Track:
        """The track with the episode's own scenery, colours, width and grip."""
        return varied(track, episode, self.variety) if self.variety else track

    def reset(self, track: Track | str, starts: np.ndarray) -> None:
        track = load_track(track) if isinstance(track, str) else track
        starts = full_starts(starts)
        if len(starts) > MAX_CARS:
            raise ValueError(f"starts must be for at most {MAX_CARS} cars")
        room = track.barrier_offset - RADIUS
        if (np.abs(starts[:, 0]) > room).any():
            raise ValueError(f"starts must be within {room:g} m of the track's axis")
        self.road_width = track.width
        self._track, self._handling = track, self.handling.record()
        for axle in ("front_grip", "rear_grip"):
            self._handling[axle] *= track.grip
        self._longest_step = _longest_step(track)
        self.state = state = CarState.zeros(len(starts))
        self.opponents = Opponents.zeros(len(starts))
        state.start += starts[:, 2]
        state.position[:], directions = track.pose(state.start, starts[:, 0])
        state.heading[:] = [math.remainder(each, math.tau) for each in directions] + starts[:, 1]
        self._cars = np.zeros(len(starts), CAR)
        self._cars["heading"] = state.heading
        state.sideways_speed, state.yaw_rate = self._cars["sideways"], self._cars["yaw_rate"]
        self._tilts = np.zeros((len(starts), 2))
        self._running = np.ones(len(starts), bool)
        self._progress = Progress(track, len(starts), state.start)
        self._progress.update(state.position, self._running)
        state.distance, state.offset = self._progress.distance, self._progress.offset
        self._bodies.start(state.position, state.heading)
        self._raise_barriers(track)

    def step(self, controls: np.ndarray, seconds: float, running: np.ndarray) -> None:
        track, state, bodies = self._racing_on(), self.state, self._bodies
        controls = np.ascontiguousarray(controls, float)
        if controls.shape != state.position.shape or np.shape(running) != state.speed.shape:
            raise ValueError("controls must be (cars, 2) and running (cars,)")
        if not 0 < seconds < math.inf:
            raise ValueError(f"a step must last a positive number of seconds, not {seconds}")
        self._running &= running
        if np.count_nonzero(self._running) != len(bodies.rows):
            bodies.keep(np.flatnonzero(self._running))
            self._raise_barriers(track)
        rows, cars, progress = bodies.rows, self._cars, self._progress
        if not np.isfinite(controls[rows]).all():
            raise ValueError("the controls must be finite numbers")

        steps = math.ceil(seconds / self._longest_step - 1e-9)
        seconds = round(seconds / steps, 12)
        paved = track.width / 2 + KERB_WIDTH
        for _ in range(steps):
            pushes = push_cars(
                cars,
                self._handling,
                rows,
                controls,
                state.offset,
                progress.direction,
                paved,
                seconds,
            )
            lean(self._tilts, rows, pushes, state.speed, seconds)
            poses = bodies.drive(pushes, seconds)
            _read_poses(cars, rows, poses, pushes, seconds, state.position)
            if len(fenced := self._fenced):
                _feel_barriers(cars, fenced, bodies.velocities(fenced), state.damage)
            progress.update(state.position, self._running)
            reach = _record(
                cars,
                rows,
                seconds,
                track.width / 2,
                state.offset,
                state.heading,
                state.speed,
                state.top_speed,
                state.off_road_seconds,
            )
            if len(fenced) or reach > track.barrier_offset:
                self._raise_barriers(track)

    def frames(self, running: np.ndarray) -> np.ndarray:
        track = self._racing_on()
        if np.shape(running) != self.state.speed.shape:
            raise ValueError("running must be (cars,)")
        if self._camera is None:
            from worlds.render.driver_camera import DriverCamera

            self._camera = DriverCamera(self.image_size)
        state, rows = self.state, np.flatnonzero(running)
        return self._camera.capture(
            track, state.position, state.heading, self._tilts, self._progress, rows
        )

    def close(self) -> None:
        self._bodies.close()
        self._track = None
        if self._camera is not None:
            self._camera.close()

    def _racing_on(self) -> Track:
        if self._track is None:
            raise ValueError("no race is on: reset an open world first")
        return self._track

    def _raise_barriers(self, track: Track) -> None:
        """Put up the nearest stretch of barrier for each car that could reach it in a step."""
        near = _nearest_barriers(
            self._cars,
            self._bodies.rows,
            self.state.position,
            self.state.offset,
            self._progress.direction,
            track.barrier_offset,
            RADIUS,
        )
        self._fenced = near[:, 0].astype(np.int64)
        self._bodies.fence(self._fenced, near[:, 1:].copy())


def _longest_step(track: Track) -> float:
    """Seconds. A car meets only its nearer barrier, and meets it as a flat wall.

    So in one step it must get neither far round a bend, nor from the axis to the other barrier.
    """
    outer_radius = 1 / np.abs(track.pieces["curvature"]).max() + track.barrier_offset
    stride = min(math.sqrt(2 * _SLACK * outer_radius), track.barrier_offset - _HALF_LENGTH)
    return min(stride / _TOP_SPEED, PHYSICS_STEP)


@kernel
def _reach(car: Any, offset: float) -> float:
    """The farthest from the axis that any of a car can be after the next step, with a margin."""
    return abs(offset) + (abs(car.ahead) + abs(car.sideways)) * PHYSICS_STEP + _MARGIN


@kernel
def _read_poses(
    cars: np.ndarray,
    rows: np.ndarray,
    poses: np.ndarray,
    pushes: np.ndarray,
    seconds: float,
    positions: np.ndarray,
) -> None:
    """Take PyBullet's poses, and the velocities that the pushes have led to if nothing was hit."""
    for index, row in enumerate(rows):
        car, pose = cars[row], poses[index]
        positions[row, 0], positions[row, 1] = pose[0], pose[1]
        turn = (2 * math.atan2(pose[5], pose[6]) - car.heading + math.pi) % math.tau - math.pi
        ahead = car.ahead + pushes[index, 0] * seconds
        sideways = car.sideways + pushes[index, 1] * seconds
        car.ahead, car.sideways = _turned(ahead, sideways, turn)
        car.heading += turn
        car.yaw_rate = turn / seconds


@kernel
def _turned(x: float, y: float, angle: float) -> tuple[float, float]:
    """A vector as seen from a frame that is turned left by an angle."""
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos + y * sin, y * cos - x * sin


@kernel
def _feel_barriers(
    cars: np.ndarray, rows: np.ndarray, velocities: np.ndarray, damage: np.ndarray
) -> None:
    """Take PyBullet's velocities for the cars beside a barrier, and add the damage of impacts."""
    for index, row in enumerate(rows):
        car = cars[row]
        ahead, sideways = _turned(velocities[index, 0], velocities[index, 1], car.heading)
        lost_x, lost_y = car.ahead - ahead, car.sideways - sideways
        lost = math.hypot(lost_x, lost_y)
        if lost > 1e-6:  # Bullet may spread an impact over two steps, so count what each one takes
            x, y = lost_x / lost, lost_y / lost
            harm = _severity(car.ahead, car.sideways, x, y) - _severity(ahead, sideways, x, y)
            damage[row] += math.floor(max(harm, 0.0))
        car.ahead, car.sideways = ahead, sideways


@kernel
def _severity(ahead: float, sideways: float, wall_x: float, wall_y: float) -> float:
    """TORCS's damage points for a velocity, given the unit vector towards the wall."""
    approach = max(ahead * wall_x + sideways * wall_y, 0.0)
    # TORCS gives 4 for the first touch, and about a quarter more while the car comes to rest.
    return 5 * approach**4 / max(ahead * ahead + sideways * sideways, 1.0)


@kernel
def _record(
    cars: np.ndarray,
    rows: np.ndarray,
    seconds: float,
    road_edge: float,
    offset: np.ndarray,
    heading: np.ndarray,
    speed: np.ndarray,
    top_speed: np.ndarray,
    off_road_seconds: np.ndarray,
) -> float:
    """Bring the race's state up to date, and return the greatest `_reach`."""
    reach = 0.0
    for row in rows:
        car = cars[row]
        heading[row], speed[row] = car.heading, car.ahead
        top_speed[row] = max(top_speed[row], car.ahead)
        off_road_seconds[row] += seconds * (abs(offset[row]) > road_edge)
        reach = max(reach, _reach(car, offset[row]))
    return reach


@kernel
def _nearest_barriers(
    cars: np.ndarray,
    rows: np.ndarray,
    position: np.ndarray,
    offset: np.ndarray,
    direction: np.ndarray,
    barrier_offset: float,
    radius: float,
) -> np.ndarray:
    """(cars in reach of one, 4): the row, the barrier's nearest x and y, and the way into it."""
    near, count = np.empty((len(rows), 4)), 0
    for row in rows:
        if _reach(cars[row], offset[row]) > barrier_offset:
            inwards = direction[row] + math.copysign(math.pi / 2, offset[row])
            # A car's corners stick out of its sphere, so the barrier comes that much closer.
            angle = cars[row].heading - inwards
            corner = _HALF_LENGTH * abs(math.cos(angle)) + _HALF_WIDTH * abs(math.sin(angle))
            gap = barrier_offset - abs(offset[row]) - (corner - radius)
            x = position[row, 0] + gap * math.cos(inwards)
            y = position[row, 1] + gap * math.sin(inwards)
            near[count, 0], near[count, 1], near[count, 2], near[count, 3] = row, x, y, inwards
            count += 1
    return near[:count]
