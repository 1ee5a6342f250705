"""The meadow's ground in the viewer's detail: every triangle that PyBullet has, grass and haze."""

import math
from typing import TYPE_CHECKING

import numpy as np
from panda3d import core

from worlds.render.meadow import ground_table
from worlds.render.mesh import grid_triangles, mesh, texture
from worlds.render.sky import HAZE

if TYPE_CHECKING:
    from worlds.terrain import Terrain

REACH = 150.0  # metres, at which the haze is complete
_WIDEST = 90.0  # metres across a picture that the haze leaves clear
_GRASS = 0.92  # the texture's mean brightness
_PLAIN = np.array([0.36, 0.55, 0.27])
_REPEAT = 2  # cells


def widening(span: float) -> float:
    """How many times further than `REACH` a picture sees, if it is so many metres across."""
    return max(round(span / _WIDEST, 1), 1.0)


def haze(distances: np.ndarray) -> np.ndarray:
    """How far colours have faded into the horizon's: 0 to 1."""
    return np.clip((distances - 25) / (REACH - 25), 0, 1) ** 1.5


class Landscape:
    """The patch of endless ground around a point."""

    def __init__(self, parent: core.NodePath, terrain: Terrain) -> None:
        self._table, self._cell = ground_table(terrain), terrain.cell
        reach = int(REACH / terrain.cell) + 3
        steps = np.arange(-reach, reach + 1)
        self._offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        distances = np.hypot(*self._offsets.T) * terrain.cell
        triangles = grid_triangles(len(steps), len(steps))
        self._triangles = triangles[distances[triangles].min(axis=1) < REACH]
        self._distances = distances[:, None]
        self._laid: tuple[float, ...] = ()
        self._node = parent.attach_new_node("ground")
        self._node.set_texture(texture(_grass()))

    def follow(self, point: np.ndarray, wide: float = 1.0) -> None:
        """wide: as `widening` gives it. The haze draws back, and the ground is coarser."""
        stride = math.ceil(wide)
        centre = stride * np.round(point[:2] / self._cell / stride).astype(int)
        if self._laid == (*centre, wide):
            return
        self._laid = *centre, wide
        cells, fade = centre + stride * self._offsets, haze(self._distances * stride / wide)
        ground = self._table[tuple((cells % len(self._table)).T)]
        colors = ground[:, 1:] * (1 - fade) + HAZE * fade
        self._node.set_depth_write(stride == 1)  # things would sink into a coarser ground
        self._node.node().remove_all_children()
        mesh(
            np.column_stack([cells * self._cell, ground[:, 0]]),
            self._triangles,
            colors=colors / _GRASS,
            uvs=(stride * self._offsets + centre % _REPEAT) / _REPEAT,
        ).reparent_to(self._node)


def plain() -> core.NodePath:
    """Level grass out to the horizon, to draw first under a scene that lies at z = 0."""
    radii, fade = np.array([[2500.0], [900], [450], [0]]), np.array([[0.9], [0.45], [0], [0]])
    points = radii * np.exp(-1j * np.linspace(0, 2 * np.pi, 25))
    colors = (_PLAIN + fade * (HAZE - _PLAIN)).repeat(points.shape[1], axis=0)
    vertices = np.dstack([points.real, points.imag, np.zeros(points.shape)])
    node = mesh(vertices, grid_triangles(*points.shape), colors=colors)
    node.set_two_sided(True)
    node.set_depth_write(False)
    return node


def _grass(side: int = 256) -> np.ndarray:
    """Mown squares of one cell each, which show the slope and the speed."""
    halves = np.where(np.arange(side) < side // 2, 1, -1)
    brightness = _GRASS + 0.04 * np.outer(halves, halves)
    return np.repeat((255 * brightness).astype(np.uint8)[..., None], 3, axis=2)
