"""A track as a Panda3D scene, and where its drivers look from."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from panda3d import core

import assets
from worlds.render.mesh import mesh, texture
from worlds.tracks.mesh import ARC_STEP, Strip, track_strips
from worlds.tracks.scenery import colours, things
from worlds.tracks.track import Track

EYE_AHEAD = 0.785  # metres from the car's centre
EYE_HEIGHT = 1.018
EYE_PITCH = -0.00565  # radians upwards
FIELD_OF_VIEW = 67.5  # degrees
_GROUND = ("road", "kerb", "grass", "barrier")  # whose textures are files
_THINGS = ("paint", "post", "banner")


def road_scene(track: Track, arc_step: float = ARC_STEP) -> core.NodePath:
    """Road, kerbs, grass, barriers and scenery in the track's coordinates, z up.

    arc_step: radians of a turn that one flat piece covers. Large pictures want less.
    """
    strips = track_strips(track, arc_step) + things(track)
    return core.NodePath(strips_node(strips, colours(track.look)))


def strips_node(strips: list[Strip], tints: Mapping[str, tuple[float, ...]]) -> core.GeomNode:
    """One piece of geometry for each surface."""
    node = core.GeomNode("road")
    for surface in _GROUND + _THINGS:
        if not (parts := [strip for strip in strips if strip.surface == surface]):
            continue
        firsts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
        triangles = [part.triangles + first for part, first in zip(parts, firsts, strict=True)]
        merged = mesh(
            np.vstack([part.vertices for part in parts]),
            # The ground's strips take turns, so that the whole track is drawn in one direction.
            (np.hstack if surface in _GROUND else np.vstack)(triangles),
            uvs=np.vstack([part.uvs for part in parts]),
        )
        state = _textured(surface)
        if surface in tints:
            state = state.add_attrib(core.ColorAttrib.make_flat((*tints[surface], 1)))
        node.add_geom(merged.node().modify_geom(0), state)
    return node


@cache
def _textured(surface: str) -> core.RenderState:
    if surface in _THINGS:
        both_sides = core.CullFaceAttrib.make(core.CullFaceAttrib.M_cull_none)
        return core.RenderState.make(
            core.TextureAttrib.make(texture(_pattern(surface))), both_sides
        )
    drawn = core.Texture(surface)
    levels = core.Filename.from_os_specific(str(assets.ROOT / "textures" / surface / "#.png"))
    if not drawn.read(levels, 0, 0, read_pages=False, read_mipmaps=True):
        raise FileNotFoundError(f"the textures {levels} are missing; install the package again")
    drawn.set_minfilter(core.SamplerState.FT_nearest_mipmap_nearest)
    drawn.set_magfilter(core.SamplerState.FT_nearest)
    return core.RenderState.make(core.TextureAttrib.make(drawn))


def _pattern(surface: str) -> np.ndarray:
    """A patchwork for painted things, or the gantry's pale blocks on blue and red."""
    if surface == "paint":
        rng = np.random.default_rng(0)
        colors, greys = rng.uniform(20, 230, (16, 16, 3)), rng.uniform(40, 230, (16, 16, 1))
        return (greys + rng.random((16, 16, 1)) * (colors - greys)).astype(np.uint8)
    face = np.full((8, 64, 3), (8, 8, 100), np.uint8)
    face[5:7] = face[:5, np.arange(64) % 16 < 3] = 120, 10, 15
    face[1:4, np.isin(np.arange(64) % 11, range(3, 10))] = 115, 105, 125
    faces = np.tile(face, (4, 1, 1))
    blurred = np.mean([np.roll(faces, by, (0, 1)) for by in ((0, 0), (1, 1), (0, 2), (1, -1))], 0)
    return blurred.astype(np.uint8)
