"""The viewer's sky: a gradient, clouds and far ridges, which show which way the camera faces."""

import numpy as np
from panda3d import core

from worlds.render.meadow import SKY
from worlds.render.mesh import grid_triangles, mesh

HAZE = np.array([0.78, 0.88, 0.95])  # the colour of the horizon
_RADIUS = 100.0  # metres; any will do, as the sky moves with the camera and leaves no depth


def sky() -> core.NodePath:
    """A node to draw before everything else, and to keep at the camera's position."""
    root = core.NodePath("sky")
    root.set_depth_test(False)
    root.set_depth_write(False)
    root.set_two_sided(True)
    rng = np.random.default_rng(4)

    zenith = np.array(SKY) * (0.55, 0.7, 0.9)
    colors = np.array([HAZE, (HAZE + SKY) / 2, np.array(SKY) * 0.97, zenith, zenith])
    _band(np.linspace(0, 360, 25), np.array([[0], [7], [17], [45], [90]]), colors).reparent_to(root)

    for bearing in np.arange(0, 360, 26) + rng.uniform(-9, 9, 14):
        base = rng.uniform(8, 24)
        along = np.linspace(-1, 1, 41)
        centres = np.linspace(-0.72, 0.72, 5)[:, None]
        radii = (0.5 - 0.3 * np.abs(centres)) * rng.uniform(0.7, 1.1, (5, 1))
        puffs = np.sqrt(np.maximum(radii**2 - (along - centres) ** 2, 0)).max(axis=0)
        size = rng.uniform(0.25, 0.4) * base + 1.5
        outline = base + size * np.stack([-0.12 * np.sqrt(puffs), 0.75 * puffs])
        shades = np.array([(0.84, 0.91, 0.99), (1, 1, 1)])
        _band(bearing + size * along, outline, shades).reparent_to(root)

    bearings = np.linspace(0, 360, 181)
    for height, color in ((3.6, (0.62, 0.75, 0.9)), (2.0, (0.56, 0.72, 0.82))):
        waves = np.arange(3, 30)[:, None]
        phases = rng.uniform(0, 7, waves.shape)
        ridge = (np.sin(waves * np.radians(bearings) + phases) / waves).sum(axis=0)
        outline = np.stack([0 * ridge, height * (1 + 0.9 * ridge)])
        _band(bearings, outline, np.array([HAZE, color])).reparent_to(root)
    return root


def _band(bearings: np.ndarray, elevations: np.ndarray, colors: np.ndarray) -> core.NodePath:
    """A patch of sky. bearings: (columns,) and elevations: (rows, columns or 1), degrees."""
    around, above = np.broadcast_arrays(np.radians(bearings), np.radians(elevations))
    level = np.cos(above)
    points = np.stack([level * np.cos(around), level * np.sin(around), np.sin(above)], axis=-1)
    shades = np.broadcast_to(colors[:, None], points.shape)
    return mesh(_RADIUS * points, grid_triangles(*around.shape), colors=shades)
