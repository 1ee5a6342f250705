"""Each world as the viewer sees it, and the car and the cameras that go with it."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np
from panda3d import core

from worlds.meadow.things import Things, appearance
from worlds.meadow.toy_cars import RADIUS
from worlds.render import meadow, road
from worlds.render.domes import draw_domes
from worlds.render.landscape import REACH, Landscape, haze, plain, widening
from worlds.render.sketch import Sketch
from worlds.render.sky import HAZE
from worlds.tracks.mesh import road_strip
from worlds.tracks.track import VERGE_WIDTH, Track

if TYPE_CHECKING:
    from worlds.terrain import Terrain
    from worlds.tracks.road import Road

FIELD_OF_VIEW = 72.0  # degrees, of the cameras outside the car
_MOST_THINGS = 3000  # in a frame, or four times that from afar; the nearest are drawn
_SMALLEST_THING = 0.25  # metres of radius, for each time that a car is larger than life
_SHADOWS_WITHIN = 50.0  # metres


@dataclass(frozen=True)
class Rig:
    """A kind of car and where its cameras sit, in metres."""

    scale: tuple[float, float, float]
    behind: float
    above: float
    eye: tuple[float, float]  # ahead and up
    eye_pitch: float  # radians
    eye_fov: float  # degrees
    overhead: float  # across the picture from above, when that follows the car
    whole: bool  # whether it shows the whole extent instead, at first


class Scene(Protocol):
    root: core.NodePath
    rig: Rig

    def on_ground(self, points: np.ndarray, lift: float = 0.0) -> np.ndarray:
        """Points (n, 2) as (n, 3), `lift` metres above the ground."""

    def extent(self, things: Things | None) -> np.ndarray | None:
        """(2, 2): the corners of the field or track, which an episode began with these things."""

    def follow(self, centre: np.ndarray, camera: np.ndarray, span: float) -> None:
        """Lay out the endless ground for a picture that is `span` metres across."""


class MeadowScene:
    rig = Rig(
        (1, 1, 1), 4.6, 1.9,
        (0, RADIUS + meadow.EYE_HEIGHT), 0, meadow.FIELD_OF_VIEW, overhead=145.0, whole=False,
    )  # fmt: skip

    def __init__(self, terrain: Terrain) -> None:
        self.root, self._terrain = core.NodePath("meadow"), terrain
        self._landscape = Landscape(self.root, terrain)

    def on_ground(self, points: np.ndarray, lift: float = 0.0) -> np.ndarray:
        heights, _ = self._terrain.surface(np.ascontiguousarray(points))
        return np.column_stack([points, heights + lift])

    def extent(self, things: Things | None) -> np.ndarray | None:
        if things is None:
            return None
        places = np.vstack([things.position[0, : things.count[0]], (0, 0)])  # and the start
        return np.array([places.min(axis=0) - 5, places.max(axis=0) + 5])

    def follow(self, centre: np.ndarray, camera: np.ndarray, span: float) -> None:
        self._landscape.follow(centre, widening(span))


class RoadScene:
    rig = Rig(
        (3.3, 4.5, 2.6), 12.5, 4.2,
        (road.EYE_AHEAD, road.EYE_HEIGHT), road.EYE_PITCH, road.FIELD_OF_VIEW,
        overhead=250.0, whole=True,
    )  # fmt: skip

    def __init__(self, track: Track | Road) -> None:
        """A `Road` is drawn flat on the grass, without its own world's hills and scenery."""
        self.root, self._track, self._plain = core.NodePath("race"), track, plain()
        self._plain.reparent_to(self.root)
        if isinstance(track, Track):
            self._margin = track.barrier_offset
            road.road_scene(track, math.radians(2)).reparent_to(self.root)
        else:
            self._margin = VERGE_WIDTH
            self.root.attach_new_node(road.strips_node([road_strip(track)], {}))

    def on_ground(self, points: np.ndarray, lift: float = 0.0) -> np.ndarray:
        return np.column_stack([points, np.full(len(points), lift)])

    def extent(self, things: Things | None) -> np.ndarray | None:
        axis = self._track.pose(np.linspace(0, self._track.length, 200))[0]
        return np.array([axis.min(axis=0) - self._margin, axis.max(axis=0) + self._margin])

    def follow(self, centre: np.ndarray, camera: np.ndarray, span: float) -> None:
        self._plain.set_pos(centre[0], centre[1], 0)
        self._plain.set_scale(max(span / 580, 1))


def draw_things(
    sketch: Sketch,
    scene: Scene,
    things: Things,
    centre: np.ndarray,
    span: float,
    reach: float,
    zoom: float,
) -> None:
    """The first creature's, in a picture `span` metres across, to `reach` metres from its centre.

    zoom: how much larger than life the cars are. Things that would be lost beside them grow too.
    """
    wide = widening(span)
    distances = np.hypot(*(things.position[0, : things.count[0]] - centre[:2]).T) / wide
    radii, colors = (each[things.kind[0, : len(distances)]] for each in appearance(things))
    near = np.flatnonzero(distances - radii / wide <= min(reach, REACH))
    near = near[np.argsort(distances[near])[: int(_MOST_THINGS * min(wide, 4))]]
    sunk = np.array([kind.dome for kind in things.kinds])[things.kind[0, near]]
    domes, near = near[sunk], near[~sunk]
    under, faded = scene.on_ground(things.position[0, domes]), haze(distances[domes, None])
    draw_domes(sketch, under, radii[domes, None], colors[domes], faded)

    radii, colors = radii[near], colors[near]
    radii, places = np.maximum(radii[:, None], _SMALLEST_THING * zoom), things.position[0, near]

    ground, close = scene.on_ground(places), distances[near] < _SHADOWS_WITHIN * (zoom == 1)
    east, north = (scene.on_ground(places + radii * way) - ground for way in np.eye(2))
    away = -0.5 * (east * meadow.SUN[0] + north * meadow.SUN[1])
    sketch.shadows((ground + away)[close], 1.1 * east[close], 1.1 * north[close])
    colors += haze(distances[near, None]) * (HAZE - colors)
    sketch.orbs(ground + radii * (0, 0, 1), radii, colors)
