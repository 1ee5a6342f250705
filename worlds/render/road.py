"""A track as a Panda3D scene, and what its drivers see."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np
from panda3d import core

import assets
from worlds.render.cameras import Cameras, orientations
from worlds.render.mesh import mesh
from worlds.track import Track
from worlds.track_mesh import ARC_STEP, track_strips

SKY = (64 / 255, 106 / 255, 128 / 255)
EYE_AHEAD = 0.75  # metres from the car's centre
EYE_HEIGHT = 0.95
EYE_PITCH = 0.0  # radians upwards
FIELD_OF_VIEW = 67.5  # degrees
CACHED_TRACKS = 128


def road_scene(track: Track, arc_step: float = ARC_STEP) -> core.NodePath:
    """Road, kerbs, grass and barriers in the track's coordinates, z up.

    arc_step: radians of a turn that one flat piece covers. Large pictures want less.
    """
    scene = core.NodePath("road")
    for strip in track_strips(track, arc_step):
        node = mesh(strip.vertices, strip.triangles, uvs=strip.uvs)
        node.set_texture(_texture(strip.surface))
        node.reparent_to(scene)
    return scene


class DriverCamera:
    """The view over the bonnet, on any track."""

    def __init__(self, image_size: int = 64) -> None:
        self._stage = core.NodePath("stage")
        self._cameras = Cameras(
            self._stage, image_size, fov=FIELD_OF_VIEW, near=0.3, far=600.0, background=SKY
        )
        self._scene_of = lru_cache(CACHED_TRACKS)(road_scene)
        self._track: Track | None = None

    def capture(self, track: Track, positions: np.ndarray, headings: np.ndarray) -> np.ndarray:
        """(cars, size, size, 3) uint8 RGB. positions: (cars, 2). headings: (cars,)."""
        if track is not self._track:
            self._stage.node().remove_all_children()
            self._scene_of(track).reparent_to(self._stage)
            self._track = track
        eyes = np.full((len(positions), 3), EYE_HEIGHT)
        eyes[:, 0] = positions[:, 0] + EYE_AHEAD * np.cos(headings)
        eyes[:, 1] = positions[:, 1] + EYE_AHEAD * np.sin(headings)
        return self._cameras.capture(eyes, orientations(headings, pitch=EYE_PITCH))

    def close(self) -> None:
        self._cameras.close()
        self._scene_of.cache_clear()


@cache
def _texture(surface: str) -> core.Texture:
    texture = core.Texture(surface)
    texture.read(core.Filename.from_os_specific(str(assets.ROOT / "textures" / f"{surface}.png")))
    texture.set_minfilter(core.SamplerState.FT_nearest_mipmap_nearest)
    texture.set_magfilter(core.SamplerState.FT_nearest)
    return texture
