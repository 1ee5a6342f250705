"""What racing drivers see: the road scene from over the bonnet, fitted to TORCS's view."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
from panda3d import core

from worlds.jit import kernel
from worlds.render.cameras import Cameras
from worlds.render.road import EYE_AHEAD, EYE_HEIGHT, EYE_PITCH, FIELD_OF_VIEW, strips_node
from worlds.tracks.mesh import Strip, cross_sections, track_strips
from worlds.tracks.scenery import colours, things
from worlds.tracks.track import Progress, Track

CACHED_TRACKS = 64
ROW_SAMPLES = 3
_SKY_SHARE = 31 / 64  # of the frame's height
_SNAP = 0.55  # drawn rows by which the rasteriser's snapping shifts the picture

# A driver who faces along the track sees no farther than this: the barriers hide the rest.
_FACING = math.radians(30)
_SIGHT_TURN = math.radians(150)
_SIGHT = 300.0  # metres
_STRETCH = 15.0  # metres of track whose drivers share a view's geometry
_WHOLE_LAP = -1
_IN_VIEW = _FACING + math.radians(FIELD_OF_VIEW / 2 + 5)  # of things, from the track's direction


class _Sights(dict[int, tuple[core.GeomNode, bool]]):
    """The part of a track that can be seen from each stretch of it, built when first needed.

    With each comes whether any of it stands higher than the barriers.
    """

    def __init__(self, track: Track) -> None:
        self._track, self._strips, self._things = track, track_strips(track), things(track)
        self.colours = colours(track.look)
        sections = cross_sections(track)
        _, headings = track.pose(sections[:-1])
        self._sections = np.concatenate([sections[:-1], sections + track.length])  # two laps
        self._headings = np.concatenate([headings, headings + track.joints[-1, 2]])

    def __missing__(self, stretch: int) -> tuple[core.GeomNode, bool]:
        strips, standing = self._strips, self._things
        if stretch != _WHOLE_LAP:
            start, end = stretch * _STRETCH, (stretch + 1) * _STRETCH
            first, near, far = np.searchsorted(self._sections, [start, end, end + _SIGHT], "right")
            ahead = self._headings[near:far]
            turned = np.maximum.accumulate(ahead) - np.minimum.accumulate(ahead)
            last = near + np.searchsorted(turned, _SIGHT_TURN)
            strips = [strip.part(np.arange(last, first - 2, -1)) for strip in strips]
            standing = self._things_ahead(np.linspace(start, end, 3))
        sight = self[stretch] = strips_node(strips + standing, self.colours), bool(standing)
        return sight

    def _things_ahead(self, distances: np.ndarray) -> list[Strip]:
        """Those that a driver may see from these places, anywhere between the barriers."""
        if not self._things:
            return []
        positions, headings = self._track.pose(distances)
        # A view from so far behind takes in the views from both barriers.
        behind = self._track.barrier_offset / math.tan(_IN_VIEW) + _STRETCH / 4
        corners = np.vstack([thing.vertices for thing in self._things]) @ (1, 1j, 0)
        rays = (corners[:, None] - positions @ (1, 1j)) * np.exp(-1j * headings) + behind
        # A thing is out of view if all its corners lie beyond the same edge of it.
        firsts = np.cumsum([0] + [len(thing.vertices) for thing in self._things[:-1]])
        reach = rays.real * math.tan(_IN_VIEW)
        left, right = (np.logical_or.reduceat(way * rays.imag < reach, firsts) for way in (1, -1))
        return list(compress(self._things, np.ravel((left & right).any(axis=1))))


class _LowerRows:
    """Cameras that draw a frame from a row down, and leave the sky's colour above it."""

    def __init__(self, size: int, first_row: int) -> None:
        self._first_row, rows = first_row, size - first_row
        drawn = (size, rows * ROW_SAMPLES)
        self._cameras = Cameras(core.NodePath("none"), drawn, near=0.3, far=600.0)
        lens = self._cameras.lens  # its film is measured in pixels of the frame
        lens.set_film_size(size, rows)
        lens.set_focal_length(size / 2 / math.tan(math.radians(FIELD_OF_VIEW) / 2))
        # The rasteriser squeezes a picture by half a row, which would lift a lower horizon.
        squeeze = 0.5 * (math.floor(size * _SKY_SHARE) - first_row) / rows
        lens.set_film_offset(0, (_SNAP + squeeze) / ROW_SAMPLES - first_row / 2)
        self._holders = [root.attach_new_node("holder").node() for root in self._cameras.roots]
        for root in self._cameras.roots:
            root.node().set_bounds(core.OmniBoundingVolume())
            root.node().set_final(True)

    def draw(
        self,
        frames: np.ndarray,
        views: np.ndarray,
        nodes: Sequence[core.GeomNode],
        poses: tuple[np.ndarray, np.ndarray],
        sky: tuple[float, ...],
    ) -> None:
        """Fill in these `views` of the frames, each from its own node and pose."""
        holders, chosen = self._holders, [nodes[view] for view in views.tolist()]

        def dress(view: int, tile: int) -> None:
            holders[tile].remove_all_children()
            holders[tile].add_child(chosen[view])

        self._cameras.set_background(sky)
        drawn = self._cameras.capture(poses[0][views], poses[1][views], dress)
        row = np.full((frames.shape[2], 3), np.multiply(sky, 255).round(), np.uint8)
        frames[views, : self._first_row] = row
        frames[views, self._first_row :] = drawn[:, ROW_SAMPLES // 2 :: ROW_SAMPLES]

    def close(self) -> None:
        self._cameras.close()


class DriverCamera:
    """Frames of `image_size` pixels a side, on any track.

    All of the track ahead lies in the few rows under the horizon, and Panda3D's rasteriser snaps
    vertices to whole pixels. So the ground is drawn with finer rows, of which one in
    `ROW_SAMPLES` is kept. The eye is above the barriers, so where no scenery is in view, the
    rows above are sky and not drawn.
    """

    def __init__(self, image_size: int = 64) -> None:
        self._size = image_size
        self._sights_of = lru_cache(CACHED_TRACKS)(_Sights)
        self._ground = _LowerRows(image_size, math.floor(image_size * _SKY_SHARE))
        self._whole = _LowerRows(image_size, 0)

    def capture(
        self,
        track: Track,
        positions: np.ndarray,
        headings: np.ndarray,
        tilts: np.ndarray,
        progress: Progress,
        rows: np.ndarray,
    ) -> np.ndarray:
        """The views of the cars in `rows`: (rows, size, size, 3) uint8 RGB.

        positions: (cars, 2). headings: (cars,). tilts: (cars, 2), as in `racing_car.lean`.
        """
        sights = self._sights_of(track)
        stretches = _stretches(
            rows, headings, progress.direction, progress.distance, progress.start, track.length
        ).tolist()
        seen = [sights[stretch] for stretch in stretches]
        nodes, tall = [node for node, _ in seen], np.array([flag for _, flag in seen], bool)
        poses = _eye_poses(rows, positions, headings, tilts, EYE_AHEAD, EYE_HEIGHT, EYE_PITCH)
        frames = np.empty((len(rows), self._size, self._size, 3), np.uint8)
        for cameras, wanted in ((self._ground, ~tall), (self._whole, tall)):
            if wanted.any():
                cameras.draw(frames, np.flatnonzero(wanted), nodes, poses, sights.colours["sky"])
        return frames

    def close(self) -> None:
        self._ground.close()
        self._whole.close()
        self._sights_of.cache_clear()


@kernel
def _stretches(
    rows: np.ndarray,
    headings: np.ndarray,
    directions: np.ndarray,
    distances: np.ndarray,
    starts: np.ndarray,
    lap: float,
) -> np.ndarray:
    stretches = np.full(len(rows), _WHOLE_LAP)
    for view, car in enumerate(rows):
        if math.cos(headings[car] - directions[car]) > math.cos(_FACING):
            stretches[view] = int((starts[car] + distances[car]) % lap / _STRETCH)
    return stretches


@kernel
def _eye_poses(
    rows: np.ndarray,
    positions: np.ndarray,
    headings: np.ndarray,
    tilts: np.ndarray,
    ahead: float,
    height: float,
    resting_pitch: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and rotations for `Cameras.capture`. The tilts are small: sin x is taken as x."""
    eyes, rotations = np.empty((len(rows), 3)), np.empty((len(rows), 3, 3))
    for view, car in enumerate(rows):
        cos, sin = math.cos(headings[car]), math.sin(headings[car])
        pitch, roll = resting_pitch + tilts[car, 0], tilts[car, 1]
        eye = positions[car, 0] + ahead * cos, positions[car, 1] + ahead * sin, height
        right, forward = (sin, -cos, -roll), (cos, sin, pitch)
        up = roll * sin - pitch * cos, -roll * cos - pitch * sin, 1.0
        for axis in range(3):
            eyes[view, axis], rotations[view, 0, axis] = eye[axis], right[axis]
            rotations[view, 1, axis], rotations[view, 2, axis] = forward[axis], up[axis]
    return eyes, rotations
