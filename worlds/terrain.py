"""The ground under foragers: an endless plane, or hills that repeat without end."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worlds.bullet import add_static, pybullet
from worlds.jit import kernel

_MARGIN = 8  # cells of the next tile that PyBullet gets on each side, at least


@dataclass(frozen=True, eq=False)
class Terrain:
    """heights[i, j] is the ground at x = i * cell, y = j * cell, repeating along both axes.

    A cell is two triangles, split from its corner (1, 0) to its corner (0, 1) as PyBullet does.
    """

    heights: np.ndarray  # (n, n), metres
    cell: float = 4.0

    @classmethod
    def flat(cls) -> Terrain:
        return cls(np.zeros((1, 1)))

    @classmethod
    def hills(cls, seed: int, steepest: float = 25.0) -> Terrain:
        """Rolling hills, 35 to 130 m from top to top, whose steepest slope is given in degrees."""
        cells = 64
        frequency = np.fft.fftfreq(cells, cls.cell)
        wavenumber = np.hypot(*np.meshgrid(frequency, frequency))
        band = (wavenumber > 1 / 130) * np.exp(-((wavenumber * 55) ** 2))
        noise = np.random.default_rng(seed).normal(size=(cells, cells))
        heights = np.fft.ifft2(np.fft.fft2(noise) * band).real
        rise = np.hypot(np.roll(heights, -1, 0) - heights, np.roll(heights, -1, 1) - heights)
        heights *= math.tan(math.radians(steepest)) * cls.cell / rise.max()
        return cls(heights.astype(np.float32).astype(np.float64))  # PyBullet keeps float32

    @cached_property
    def is_flat(self) -> bool:
        return self.heights.size == 1

    @property
    def period(self) -> float:
        """Metres after which the ground repeats."""
        return len(self.heights) * self.cell

    def surface(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The height (k,) and unit normal (k, 3) of the ground at points (k, 2 or 3)."""
        return _surface(self.heights, self.cell, points)

    def build(self, client: int, beyond: float = 0.0) -> list[int]:
        """Put the ground into a PyBullet world.

        Of hills, that is the tile around (0, 0), and at least `beyond` metres past its edges.
        """
        if self.is_flat:
            plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
            return [add_static(client, plane)]
        tile, height = self.tile_shape(client, beyond)
        return [add_static(client, tile, (0.0, 0.0, height))]

    def tile_shape(self, client: int, beyond: float) -> tuple[int, float]:
        """That tile of the hills as a collision shape, and how high its centre belongs."""
        reach = len(self.heights) // 2 + max(_MARGIN, math.ceil(beyond / self.cell))
        vertices = np.arange(-reach, reach + 1) % len(self.heights)
        heights = self.heights[np.ix_(vertices, vertices)]
        field = pybullet.createCollisionShape(
            pybullet.GEOM_HEIGHTFIELD,
            meshScale=(self.cell, self.cell, 1.0),
            heightfieldData=heights.T.ravel().tolist(),
            numHeightfieldRows=len(vertices),
            numHeightfieldColumns=len(vertices),
            physicsClientId=client,
        )
        # Bullet centres a heightfield between its lowest and highest points.
        return field, (heights.min() + heights.max()) / 2


@kernel
def _surface(heights: np.ndarray, cell: float, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cells = len(heights)
    ground = np.empty(len(points))
    normals = np.empty((len(points), 3))
    for k in range(len(points)):
        x, y = points[k, 0] / cell, points[k, 1] / cell
        i, j = math.floor(x), math.floor(y)
        u, v = x - i, y - j
        i, j = i % cells, j % cells
        next_i = i + 1 if i + 1 < cells else 0
        next_j = j + 1 if j + 1 < cells else 0
        east, north = heights[next_i, j], heights[i, next_j]
        if u + v <= 1:
            corner = heights[i, j]
            rise_x, rise_y = east - corner, north - corner
            ground[k] = corner + u * rise_x + v * rise_y
        else:
            corner = heights[next_i, next_j]
            rise_x, rise_y = corner - north, corner - east
            ground[k] = corner + (u - 1) * rise_x + (v - 1) * rise_y
        length = math.sqrt(rise_x**2 + rise_y**2 + cell**2)
        normals[k, 0] = -rise_x / length
        normals[k, 1] = -rise_y / length
        normals[k, 2] = cell / length
    return ground, normals
