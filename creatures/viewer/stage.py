"""The viewer's 3D picture of a moment: the world, the car, its cameras and the overlays."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from panda3d import core

from creatures.viewer import overlays
from creatures.viewer.moment import Moment
from worlds.food import DIAMETER
from worlds.render import meadow, road
from worlds.render.cameras import Cameras, orientations
from worlds.render.car import Car
from worlds.render.landscape import REACH, Landscape, haze, plain
from worlds.render.sketch import Sketch
from worlds.render.sky import HAZE, sky
from worlds.terrain import Terrain
from worlds.toy_cars import RADIUS
from worlds.track import Track

CAMERAS = ("chase", "top", "first")
_MOST_FOOD = 3000  # orbs in a frame; the nearest are drawn
_TRAIL = 1500  # points


@dataclass(frozen=True)
class _Rig:
    """A kind of car and where its cameras sit, in metres and degrees."""

    scale: tuple[float, float, float]
    behind: float
    above: float
    overhead: float
    eye: tuple[float, float]  # ahead and up
    eye_pitch: float
    eye_fov: float


_TOY = _Rig((1, 1, 1), 4.6, 1.9, 95, (0, RADIUS + meadow.EYE_HEIGHT), 0, meadow.FIELD_OF_VIEW)
_RACER = _Rig(
    (3.3, 4.5, 2.6), 12.5, 4.2, 200, (road.EYE_AHEAD, road.EYE_HEIGHT),
    math.degrees(road.EYE_PITCH), road.FIELD_OF_VIEW,
)  # fmt: skip
_FOV = 72.0


class Stage:
    """Give it moments in order with `follow`, and `draw` the last of them at will."""

    def __init__(self) -> None:
        self._root = core.NodePath("stage")
        self._cameras: Cameras | None = None
        self._view: tuple[tuple[int, int], float] | None = None
        self._moment: Moment | None = None

    def follow(self, moment: Moment) -> None:
        """Lay the trail, and let the car's lean and the chase camera catch up."""
        last, self._moment = self._moment, moment
        if last is None or last.world is not moment.world:
            self._build(moment.world)
            last = None
        if last is None or last.episode != moment.episode or last.seconds > moment.seconds:
            self._trail = deque([moment.base], _TRAIL)
            self._normal, self._chase_heading, self._rolled = moment.normal, moment.heading, 0.0
            self._heading = moment.heading
            return
        seconds = moment.seconds - last.seconds
        self._normal = self._normal + _catch_up(seconds, 0.08) * (moment.normal - self._normal)
        self._heading += _catch_up(seconds, 0.05) * _turn(self._heading, moment.heading)
        self._chase_heading += _catch_up(seconds, 0.45) * _turn(self._chase_heading, moment.heading)
        self._rolled += float(np.linalg.norm(moment.base - last.base))
        if np.linalg.norm(moment.base - self._trail[-1]) > 0.25 * self._rig.scale[1]:
            self._trail.append(moment.base)

    def draw(self, size: tuple[int, int], camera: str, shown: Collection[str]) -> np.ndarray:
        """(height, width, 3) uint8 RGB. shown: which of `overlays.NAMES`."""
        moment, rig = self._moment, self._rig
        if moment is None:
            raise ValueError("there is no moment to draw yet")
        if camera not in CAMERAS:
            raise ValueError(f"the camera must be {', '.join(CAMERAS)}, not {camera!r}")
        body = orientations(np.array([self._heading]), self._normal[None])[0]
        eye, rotation = self._camera_pose(moment, camera, body)
        first = camera == "first"
        self._sky.set_pos(*eye)
        fov = rig.eye_fov if first else _FOV
        self._sketch.begin(eye, rotation, 2 * math.tan(math.radians(fov) / 2) / size[0])

        if first:
            self._car.node.hide()
        else:
            self._car.node.show()
            steering = moment.steering or 1.5 * _turn(self._chase_heading, moment.heading)
            self._car.place(moment.base, body, self._rolled, min(max(steering, -1), 1))
            below = overlays.on_ground(moment.world, moment.base[None, :2])
            below[:, :2] -= 0.1 * rig.scale[2] * meadow.SUN[:2]
            self._sketch.shadows(below, 0.5 * rig.scale[0] * body[0], 0.72 * rig.scale[1] * body[1])
        # From high above, things are drawn larger than life.
        zoom = 3.0 if camera == "top" else 1.0
        self._car.node.set_scale(zoom if isinstance(moment.world, Terrain) else 1 + zoom // 3)
        if isinstance(moment.world, Terrain):
            self._landscape.follow(moment.base)
            self._draw_food(moment, moment.world, moment.sight if first else REACH, zoom**0.4)
        else:
            self._plain.set_pos(*moment.base)
        trail = np.array([*self._trail, moment.base])
        overlays.draw(self._sketch, moment, trail, () if first else shown, rig.scale[1], zoom)

        if self._cameras is None or (size, fov) != self._view:
            self.close()
            self._cameras = Cameras(
                self._root, size, fov=fov, near=0.4, far=3000, background=tuple(HAZE)
            )
            self._view = size, fov
        return self._cameras.capture(eye[None], rotation[None])[0]

    def close(self) -> None:
        if self._cameras is not None:
            self._cameras.close()
            self._cameras = None

    def _build(self, world: Terrain | Track) -> None:
        self._root.node().remove_all_children()
        self._sky = sky()
        self._sky.reparent_to(self._root)
        if isinstance(world, Terrain):
            self._rig = _TOY
            self._landscape = Landscape(self._root, world)
        else:
            self._rig = _RACER
            self._plain = plain()
            self._plain.reparent_to(self._root)
            road.road_scene(world, math.radians(2)).reparent_to(self._root)
        self._sketch = Sketch(self._root)
        self._car = Car(self._root, self._rig.scale)

    def _camera_pose(
        self, moment: Moment, camera: str, body: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rig = self._rig
        if camera == "first":
            eye, heading, normal = moment.base + rig.eye @ body[1:], moment.heading, self._normal
            pitch = math.radians(rig.eye_pitch)
            return eye, orientations(np.array([heading]), normal[None], pitch)[0]
        if camera == "top":
            north_up = orientations(np.array([math.pi / 2]), pitch=-math.pi / 2)[0]
            return moment.base + np.array([0, 0, rig.overhead]), north_up
        # A little to one side, which shows the car's flank and keeps the trail off the lens.
        heading = self._chase_heading + 0.16
        eye = moment.base - rig.behind * np.array([math.cos(heading), math.sin(heading), 0])
        ground = overlays.on_ground(moment.world, eye[None, :2])[0, 2]
        eye[2] = max((eye[2] + ground) / 2 + rig.above, ground + rig.above / 2)
        pitch = math.atan2(moment.base[2] - eye[2], rig.behind) + math.radians(12)
        return eye, orientations(np.array([heading]), pitch=pitch)[0]

    def _draw_food(self, moment: Moment, terrain: Terrain, reach: float, zoom: float) -> None:
        distances = np.hypot(*(moment.food - moment.base[:2]).T)
        near = np.flatnonzero(distances <= min(reach, REACH))
        near = near[np.argsort(distances[near])[:_MOST_FOOD]]
        radius = zoom * DIAMETER / 2
        heights, normals = terrain.surface(moment.food[near])
        ground = np.column_stack([moment.food[near], heights])
        right, ahead, _ = orientations(np.zeros(len(near)), normals).swapaxes(0, 1) * radius
        close = distances[near] < 50
        away = 0.5 * (ahead * meadow.SUN[0] - right * meadow.SUN[1])
        self._sketch.shadows((ground - away)[close], 1.1 * right[close], 1.1 * ahead[close])
        colors = np.where(moment.poisonous[near, None], meadow.POISON, meadow.FOOD)
        colors += haze(distances[near, None]) * (HAZE - colors)
        self._sketch.orbs(ground + np.array([0, 0, radius]), radius, colors)


def next_camera(camera: str) -> str:
    return CAMERAS[(CAMERAS.index(camera) + 1) % len(CAMERAS)]


def _catch_up(seconds: float, lag: float) -> float:
    return 1 - math.exp(-seconds / lag)


def _turn(start: float, end: float) -> float:
    return math.remainder(end - start, math.tau)
