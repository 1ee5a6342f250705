"""The foraging paper's creature: one rigid body that accelerates along and across its velocity."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from worlds.jit import kernel
from worlds.meadow.bodies import Bodies
from worlds.terrain import Terrain

RADIUS = 0.5  # metres
_AIRBORNE_GAP = 0.15  # metres; Bullet's own contacts flicker on and off over hills
_RUNAWAY_SPEED = 1000.0  # m/s, twice what any setting can reach
_REST_SPEED = 1e-3  # m/s, below which the velocity has no direction
_MOST_DRAG = 0.05  # drag × physics step; Bullet's top speed is too high by half of this share
_HILL_RATE = 60  # physics steps a second, below which a sphere snags on the edges of triangles


@dataclass
class Motion:
    """What a creature's eyes and brain may know of its body."""

    position: np.ndarray  # (creatures, 3), metres, the body's centre
    velocity: np.ndarray  # (creatures, 3), m/s
    speed: np.ndarray  # (creatures,), m/s
    heading: np.ndarray  # (creatures,), radians anticlockwise from +x; kept while at rest
    normal: np.ndarray  # (creatures, 3), of the ground below
    grounded: np.ndarray  # (creatures,), bool

    def select(self, rows: slice) -> Motion:
        """That of some creatures, which follows them as they move."""
        return Motion(**{name: values[rows] for name, values in vars(self).items()})


class ToyCars:
    """A batch of toy cars on one terrain. `motion` is updated in place."""

    motion: Motion

    def __init__(
        self, terrain: Terrain, *, seconds: float, acceleration: float, drag: float
    ) -> None:
        self.terrain = terrain
        self._seconds, self._acceleration = seconds, acceleration
        self.bodies = self._make_bodies(drag, top_speed=acceleration / drag)

    def reset(
        self, headings: np.ndarray, lift: float = 0.0, places: np.ndarray | None = None
    ) -> None:
        """One car for each heading, at rest `lift` metres above its place (cars, 2) or (0, 0)."""
        count = len(headings)
        position = np.zeros((count, 3))
        position[:, :2] = 0.0 if places is None else places
        ground, normal = self.terrain.surface(position)
        position[:, 2] = ground + RADIUS / normal[:, 2] + lift
        self._place(position)
        self._tile_origin = np.zeros((count, 3))
        self._falling = lift > _AIRBORNE_GAP  # on flat ground, a car that has landed stays down
        self.strides = np.zeros((count, 3))  # metres, how each moved in the latest step
        self.diverged = np.zeros(count, bool)  # given a NaN to act on, or thrown out of the world
        self.motion = Motion(
            position=position,
            velocity=np.zeros((count, 3)),
            speed=np.zeros(count),
            heading=np.array(headings, np.float64),
            normal=normal,
            grounded=np.full(count, lift <= _AIRBORNE_GAP),
        )

    def step(self, outputs: np.ndarray) -> None:
        """One control step under outputs: (creatures, 2) in [-1, 1], forwards and to the right."""
        motion = self.motion
        forces = traction(
            outputs,
            self._acceleration,
            motion.velocity,
            motion.heading,
            motion.normal,
            motion.grounded,
        )
        _disarm(forces, motion.speed, self.diverged)
        position = self._push(forces)
        if not self.terrain.is_flat:
            ground, motion.normal[:] = self.terrain.surface(position)
            gap = (position[:, 2] - ground) * motion.normal[:, 2] - RADIUS
            motion.grounded[:] = gap <= _AIRBORNE_GAP
        elif self._falling:
            motion.grounded[:] = position[:, 2] - RADIUS <= _AIRBORNE_GAP
            self._falling = not motion.grounded.all()
        _follow(
            position, self._seconds,
            self.strides, motion.position, motion.velocity, motion.speed, motion.heading,
        )  # fmt: skip

    def close(self) -> None:
        self.bodies.close()

    def _make_bodies(self, drag: float, top_speed: float) -> Bodies:
        return Bodies(
            partial(self.terrain.build, beyond=2 * top_speed * self._seconds),
            radius=RADIUS,
            seconds=self._seconds,
            substeps=substeps(self.terrain, self._seconds, drag, top_speed),
            drag=drag,
        )

    def _place(self, position: np.ndarray) -> None:
        self.bodies.place(position)

    def _push(self, forces: np.ndarray) -> np.ndarray:
        """Where the cars are after a step under these forces: (creatures, 3) each."""
        position = self.bodies.step(forces)
        return position if self.terrain.is_flat else self._keep_on_tile(position)

    def _keep_on_tile(self, on_tile: np.ndarray) -> np.ndarray:
        """PyBullet holds one tile of the hills: a car that leaves it comes in at the other side."""
        position = on_tile + self._tile_origin
        period = self.terrain.period
        if np.abs(on_tile[:, :2]).max() > period / 2:
            shifts = np.round(np.nan_to_num(on_tile) / period) * (period, period, 0.0)
            self._tile_origin += shifts
            for row in np.flatnonzero(shifts.any(axis=1)):
                self.bodies.teleport(int(row), on_tile[row] - shifts[row])
        return position


def substeps(
    terrain: Terrain, seconds: float, drag: float, top_speed: float, closing_speed: float = 0.0
) -> int:
    """Physics steps in a control step. `closing_speed` is the fastest that a car meets a thing."""
    rate = max(drag / _MOST_DRAG, closing_speed / RADIUS)
    if not terrain.is_flat:  # a body that moves more than its radius can pass through a slope
        rate = max(rate, _HILL_RATE, top_speed / RADIUS)
    return math.ceil(round(seconds * rate, 6))


@kernel
def traction(
    outputs: np.ndarray,
    acceleration: float,
    velocity: np.ndarray,
    heading: np.ndarray,
    normal: np.ndarray,
    grounded: np.ndarray,
) -> np.ndarray:
    """Eq. 3: acceleration × (O1 v̂ + O2 v̂ × N) on the ground and nothing in the air: (n, 3)."""
    forces = np.zeros((len(outputs), 3))
    for k in range(len(outputs)):
        if not grounded[k]:
            continue
        nx, ny, nz = normal[k, 0], normal[k, 1], normal[k, 2]
        vx, vy, vz = velocity[k, 0], velocity[k, 1], velocity[k, 2]
        if vx * vx + vy * vy < _REST_SPEED**2:
            vx, vy = math.cos(heading[k]), math.sin(heading[k])
            vz = -(nx * vx + ny * vy) / nz
        scale = acceleration / math.sqrt(vx * vx + vy * vy + vz * vz)
        forwards = scale * min(max(outputs[k, 0], -1.0), 1.0)
        sideways = scale * min(max(outputs[k, 1], -1.0), 1.0)
        forces[k, 0] = forwards * vx + sideways * (vy * nz - vz * ny)
        forces[k, 1] = forwards * vy + sideways * (vz * nx - vx * nz)
        forces[k, 2] = forwards * vz + sideways * (vx * ny - vy * nx)
    return forces


@kernel
def _disarm(forces: np.ndarray, speed: np.ndarray, diverged: np.ndarray) -> None:
    """Keep NaN away from Bullet, which would switch the body off for good."""
    for k in range(len(forces)):
        if math.isnan(forces[k, 0] + forces[k, 1] + forces[k, 2]) or not speed[k] < _RUNAWAY_SPEED:
            diverged[k] = True
            forces[k] = 0.0


@kernel
def _follow(
    new_position: np.ndarray,
    seconds: float,
    strides: np.ndarray,
    position: np.ndarray,
    velocity: np.ndarray,
    speed: np.ndarray,
    heading: np.ndarray,
) -> None:
    """Velocity from successive positions, which saves a PyBullet call for each body."""
    for k in range(len(position)):
        for axis in range(3):
            strides[k, axis] = new_position[k, axis] - position[k, axis]
            velocity[k, axis] = strides[k, axis] / seconds
            position[k, axis] = new_position[k, axis]
        level = velocity[k, 0] ** 2 + velocity[k, 1] ** 2
        speed[k] = math.sqrt(level + velocity[k, 2] ** 2)
        if level >= _REST_SPEED**2:
            heading[k] = math.atan2(velocity[k, 1], velocity[k, 0])
