"""The foragers' meadow: its colours and light, and the camera through which creatures see it.

A camera brain sees only edges of saturation, (max - min) / max. Sky and grass share one saturation
and differ in hue and brightness alone, so that only food, rocks and rivals make edges.
"""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from panda3d import core

from worlds.jit import kernel
from worlds.meadow.things import DOME_CENTRE, Things, appearance
from worlds.render.cameras import Cameras, orientations
from worlds.render.mesh import LiveMesh, grid_triangles, primitive

if TYPE_CHECKING:
    from worlds.terrain import Terrain

SATURATION = 0.55
SKY = (1 - SATURATION, 0.72, 1.0)
SUN = np.array([-0.48, -0.6, 0.64])  # unit vector towards it
FIELD_OF_VIEW = 90.0  # degrees
EYE_HEIGHT = 0.5  # metres above the body's centre

_DISC = 8  # corners of the polygon that draws one thing
_SMALLEST_RADIUS = 0.56  # pixels; a smaller polygon can round to no area at all
_RINGS = np.array([85.0, 58, 40, 27, 18, 11, 5.5, 0])  # metres, far to near
_SPOKES = np.radians([-180.0, -90, -50, -34, -20, -7, 7, 20, 34, 50, 90, 180])


def ground_table(terrain: Terrain) -> np.ndarray:
    """(n, n, 4): the height and the sunlit RGB of the ground at each point of `terrain.heights`."""
    heights = terrain.heights
    slopes = [np.roll(heights, 1, axis) - np.roll(heights, -1, axis) for axis in (0, 1)]
    normals = np.stack([*slopes, np.full_like(heights, 2 * terrain.cell)], axis=-1)
    sunlight = (normals * SUN).sum(axis=-1) / np.linalg.norm(normals, axis=-1)
    green = np.clip(0.7 + 0.75 * (sunlight - SUN[2]), 0.35, 0.95)
    # Hilltops are yellower. Red stays between blue and green, which keeps the saturation.
    red = 0.66 + 0.17 * np.tanh(heights / 4)
    return np.stack([heights, red * green, green, (1 - SATURATION) * green], axis=-1)


class MeadowCamera:
    """First-person views, 90° across. Each creature sees only its own remaining food.

    Each view is one small mesh, drawn far to near: a fan of ground around the eye, finest where
    it is nearest, then a disc for each thing that no hill hides. A dome takes two discs: its
    outline against the sky, and its foot.
    """

    field_of_view = FIELD_OF_VIEW

    def __init__(self, terrain: Terrain, image_size: int = 64, sight: float = 40.0) -> None:
        if not 0 < sight < math.inf:
            raise ValueError(f"sight must be a positive number of metres, not {sight}")
        self._table, self._cell, self._sight = ground_table(terrain), terrain.cell, sight
        rings, spokes = _RINGS * max(1.0, sight / 40), _SPOKES
        if terrain.is_flat:
            rings, spokes = rings[[0, -1]] * 4, np.radians([-80.0, 80.0])
            rings[0] /= math.cos(spokes[0])
        self._fan = (rings[:, None] * np.exp(1j * spokes)).ravel()
        self._ground = grid_triangles(len(rings), len(spokes))
        self._triangles_for = lru_cache(256)(self._make_triangles)

        self._cameras = Cameras(
            core.NodePath("meadow"),
            image_size,
            fov=FIELD_OF_VIEW,
            near=0.1,
            far=2 * rings[0],
            background=SKY,
        )
        self._meshes = [LiveMesh(root) for root in self._cameras.roots]
        for root in self._cameras.roots:
            root.set_depth_test(False)
            root.set_depth_write(False)
            root.set_two_sided(True)

    def capture(
        self, positions: np.ndarray, headings: np.ndarray, normals: np.ndarray, food: Things
    ) -> np.ndarray:
        """(creatures, size, size, 3) uint8 RGB, top row first.

        positions: (creatures, 3), the bodies' centres. headings: (creatures,), radians.
        normals: (creatures, 3), of the ground that each leans with.
        food: what each may see, such as `Food.seen`, or `everything()` of that.
        """
        rotations = orientations(headings, normals)
        if np.shape(positions) != (len(rotations), 3) or len(food.count) != len(rotations):
            raise ValueError("positions, headings, normals and food need one row for each creature")
        eyes = positions + EYE_HEIGHT * rotations[:, 2]
        if not np.isfinite(eyes).all():
            raise ValueError("a camera's pose is not finite")
        ground = len(self._fan)
        domes = np.array([kind.dome for kind in food.kinds])
        room = ground + _DISC * food.count.max(initial=0) * (1 + domes.any())
        vertices = np.empty((len(eyes), room, LiveMesh.COLUMNS), np.float32)
        _spread_ground(self._table, self._cell, eyes, rotations, self._fan, vertices)
        discs = _place_things(
            self._table, self._cell, eyes, rotations,
            food.count, food.position, food.distance, food.kind, *appearance(food),
            domes, DOME_CENTRE,
            self._sight, 2 * _SMALLEST_RADIUS / (self._cameras.width - 0.5), vertices[:, ground:],
        ).tolist()  # fmt: skip

        def prepare(view: int, tile: int) -> None:
            rows = ground + _DISC * discs[view]
            self._meshes[tile].update(vertices[view, :rows], self._triangles_for(discs[view]))

        # Vertices are relative to the eye, so float32 is as good far from the start as near it.
        return self._cameras.capture(np.zeros_like(eyes), rotations, prepare)

    def close(self) -> None:
        self._cameras.close()

    def _make_triangles(self, discs: int) -> core.GeomTriangles:
        disc = np.array([(0, corner, corner + 1) for corner in range(1, _DISC - 1)])
        things = len(self._fan) + _DISC * np.arange(discs)[:, None, None] + disc
        return primitive(np.vstack([self._ground, things.reshape(-1, 3)]))


@kernel
def _sample(table: np.ndarray, x: float, y: float) -> tuple[float, float, float, float]:
    """The repeating table between its points, with x and y in cells."""
    cells = len(table)
    i, j = math.floor(x), math.floor(y)
    u, v = x - i, y - j
    i, j = i % cells, j % cells
    k, m = i + 1 if i + 1 < cells else 0, j + 1 if j + 1 < cells else 0
    a, b, c, d = (1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v
    return (
        a * table[i, j, 0] + b * table[k, j, 0] + c * table[i, m, 0] + d * table[k, m, 0],
        a * table[i, j, 1] + b * table[k, j, 1] + c * table[i, m, 1] + d * table[k, m, 1],
        a * table[i, j, 2] + b * table[k, j, 2] + c * table[i, m, 2] + d * table[k, m, 2],
        a * table[i, j, 3] + b * table[k, j, 3] + c * table[i, m, 3] + d * table[k, m, 3],
    )


@kernel
def _spread_ground(
    table: np.ndarray,
    cell: float,
    eyes: np.ndarray,
    rotations: np.ndarray,
    fan: np.ndarray,
    vertices: np.ndarray,
) -> None:
    """Lay the fan (complex, metres ahead + i metres to the left) on the ground around each eye."""
    for view in range(len(eyes)):
        ahead = complex(rotations[view, 1, 0], rotations[view, 1, 1])
        ahead /= abs(ahead)
        for point in range(len(fan)):
            offset = fan[point] * ahead
            x, y = eyes[view, 0] + offset.real, eyes[view, 1] + offset.imag
            height, red, green, blue = _sample(table, x / cell, y / cell)
            vertex = vertices[view, point]
            vertex[0], vertex[1], vertex[2] = offset.real, offset.imag, height - eyes[view, 2]
            vertex[3], vertex[4], vertex[5], vertex[6] = red, green, blue, 1.0


@kernel
def _hidden(table: np.ndarray, cell: float, eye: np.ndarray, x: float, y: float, z: float) -> bool:
    """Whether a hill stands between the eye and the point at (x, y, z) from it."""
    steps = int(2 * math.hypot(x, y) / cell) if len(table) > 1 else 0
    for step in range(1, steps):
        part = step / steps
        height = _sample(table, (eye[0] + part * x) / cell, (eye[1] + part * y) / cell)[0]
        if height > eye[2] + part * z:
            return True
    return False


@kernel
def _outline_dome(
    table: np.ndarray,
    cell: float,
    eye: np.ndarray,
    centre: complex,
    z: float,
    radius: float,
    color: np.ndarray,
    vertices: np.ndarray,
) -> None:
    """Two discs: the arch where lines of sight graze it, and the nearer part of its foot.

    Its centre is at (centre, z) from the eye. Both discs begin and end at the same two points.
    """
    away, share = centre / abs(centre), min(radius / abs(centre), 0.99)
    grazed = math.acos(share)  # radians around it, from its nearest point to either side
    for corner in range(2 * _DISC):
        part = corner % _DISC / (_DISC - 1)
        if 0 < corner < _DISC - 1:
            span = radius * math.sin(grazed)
            offset = centre - away * complex(radius * share, -span * math.cos(math.pi * part))
            height, light = z + span * math.sin(math.pi * part), 1.0
        else:
            around = grazed * (2 * part - 1)
            offset = centre - away * radius * complex(math.cos(around), math.sin(around))
            x, y = eye[0] + offset.real, eye[1] + offset.imag
            height, light = _sample(table, x / cell, y / cell)[0] - eye[2], 0.75
        vertex = vertices[corner]
        vertex[0], vertex[1], vertex[2], vertex[6] = offset.real, offset.imag, height, 1.0
        for axis in range(3):
            vertex[3 + axis] = light * color[axis]


@kernel
def _place_things(
    table: np.ndarray,
    cell: float,
    eyes: np.ndarray,
    rotations: np.ndarray,
    count: np.ndarray,
    position: np.ndarray,
    distance: np.ndarray,
    kind: np.ndarray,
    radii: np.ndarray,
    colors: np.ndarray,
    domes: np.ndarray,
    dome_centre: float,
    sight: float,
    smallest_angle: float,
    vertices: np.ndarray,
) -> np.ndarray:
    """Write a disc for each thing in view, the farthest first. Returns how many each view has."""
    discs = np.zeros(len(eyes), np.int64)
    corners = np.exp(2j * np.pi * (np.arange(_DISC) + 0.5) / _DISC)
    for view in range(len(eyes)):
        eye, right, ahead, up = (
            eyes[view],
            rotations[view, 0],
            rotations[view, 1],
            rotations[view, 2],
        )
        for thing in np.argsort(distance[view, : count[view]], kind="mergesort")[::-1]:
            which = kind[view, thing]
            radius = radii[which]
            east, north = position[view, thing, 0], position[view, thing, 1]
            x, y = east - eye[0], north - eye[1]
            z = _sample(table, east / cell, north / cell)[0] + radius - eye[2]
            depth = x * ahead[0] + y * ahead[1] + z * ahead[2]
            across = x * right[0] + y * right[1] + z * right[2]
            if domes[which]:
                z += dome_centre - radius
                in_view = abs(across) - depth < 2 * radius
                if in_view and not _hidden(table, cell, eye, x, y, z + radius):
                    dome = vertices[view, discs[view] * _DISC :]
                    _outline_dome(table, cell, eye, complex(x, y), z, radius, colors[which], dome)
                    discs[view] += 2
                continue
            if distance[view, thing] > sight or depth <= 0 or abs(across) > depth + radius:
                continue
            if _hidden(table, cell, eye, x, y, z + radius):
                continue
            size = max(radius, smallest_angle * depth)
            for corner in range(_DISC):
                vertex = vertices[view, discs[view] * _DISC + corner]
                sideways, upwards = size * corners[corner].real, size * corners[corner].imag
                light = 0.9 + 0.1 * corners[corner].imag
                for axis in range(3):
                    vertex[axis] = (x, y, z)[axis] + sideways * right[axis] + upwards * up[axis]
                    vertex[3 + axis] = light * colors[which, axis]
                vertex[6] = 1.0
            discs[view] += 1
    return discs
