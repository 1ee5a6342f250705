"""NumPy arrays to Panda3D geometry and textures."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from panda3d import core

_STATIC = core.Geom.UH_static


def mesh(
    vertices: ArrayLike,
    triangles: ArrayLike,
    *,
    colors: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
) -> core.NodePath:
    """A node of unlit triangles, each seen from the side where its corners run anticlockwise.

    vertices: (n, 3). triangles: (m, 3) rows of `vertices`. uvs: (n, 2).
    colors: RGB or RGBA in [0, 1], one for each vertex or one for all (which draws faster).
    """
    vertices = np.asarray(vertices, np.float32).reshape(-1, 3)
    indices = np.asarray(triangles).ravel()
    if indices.size and not 0 <= indices.min() <= indices.max() < len(vertices):
        raise ValueError(f"triangles must name vertices 0 to {len(vertices) - 1}")
    columns = {"vertex": vertices}
    attrib = core.ColorAttrib.make_default()
    if colors is not None:
        rgba = np.ones((*np.shape(colors)[:-1], 4), np.float32)
        rgba[..., : np.shape(colors)[-1]] = np.clip(colors, 0, 1)
        if rgba.ndim == 1:
            attrib = core.ColorAttrib.make_flat(tuple(rgba))
        else:
            columns["color"] = rgba.reshape(-1, 4)
            attrib = core.ColorAttrib.make_vertex()
    if uvs is not None:
        columns["texcoord"] = np.asarray(uvs, np.float32).reshape(-1, 2)

    data = core.GeomVertexData("mesh", _vertex_format(*columns), _STATIC)
    data.modify_array_handle(0).copy_data_from(np.hstack(list(columns.values())))
    geom = core.Geom(data)
    geom.add_primitive(primitive(indices))
    node = core.GeomNode("mesh")
    node.add_geom(geom, core.RenderState.make(attrib))
    return core.NodePath(node)


class LiveMesh:
    """Coloured triangles that are replaced every frame, and so are never culled."""

    COLUMNS = 7  # x, y, z, red, green, blue, alpha

    def __init__(self, parent: core.NodePath) -> None:
        self._data = core.GeomVertexData("live", _vertex_format("vertex", "color"), _STATIC)
        self._geom = core.Geom(self._data)
        self._geom.set_bounds(core.OmniBoundingVolume())
        self._triangles = primitive([])
        self._geom.add_primitive(self._triangles)
        node = core.GeomNode("live")
        node.add_geom(self._geom, core.RenderState.make(core.ColorAttrib.make_vertex()))
        node.set_final(True)
        self.node = parent.attach_new_node(node)

    def update(self, vertices: np.ndarray, triangles: core.GeomTriangles) -> None:
        """vertices: (n, 7) float32, contiguous. triangles: from `primitive`, best reused."""
        self._data.modify_array_handle(0).copy_data_from(vertices)
        if triangles is not self._triangles:
            self._triangles = triangles
            self._geom.set_primitive(0, triangles)


def primitive(triangles: ArrayLike) -> core.GeomTriangles:
    """Panda3D's form of (m, 3) vertex numbers."""
    result = core.GeomTriangles(_STATIC)
    result.set_index_type(core.Geom.NT_uint32)
    indices = np.ascontiguousarray(triangles, np.uint32).ravel()
    result.modify_vertices().modify_handle().copy_data_from(indices)
    return result


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """(m, 3) triangles over row-major vertices. They face up if columns run east and rows north.

    Each cell is cut along u + v = 1, as Bullet cuts a heightfield.
    """
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return (corner + np.array([0, 1, columns, 1, columns + 1, columns])).reshape(-1, 3)


def texture(image: np.ndarray) -> core.Texture:
    """A repeating texture of (height, width, 3 or 4) uint8, top row first, sides powers of two."""
    height, width, channels = image.shape
    result = core.Texture("image")
    layout = core.Texture.F_rgba if channels == 4 else core.Texture.F_rgb
    result.setup_2d_texture(width, height, core.Texture.T_unsigned_byte, layout)
    result.set_ram_image_as(image[::-1].tobytes(), "RGBA"[:channels])
    sampler = core.SamplerState
    result.set_minfilter(sampler.FT_nearest_mipmap_nearest)
    result.set_magfilter(sampler.FT_nearest)
    return result


@cache
def _vertex_format(*names: str) -> core.GeomVertexFormat:
    kinds = {
        "vertex": (3, core.Geom.C_point),
        "color": (4, core.Geom.C_color),
        "texcoord": (2, core.Geom.C_texcoord),
    }
    layout = core.GeomVertexArrayFormat()
    for name in names:
        width, contents = kinds[name]
        layout.add_column(name, width, core.Geom.NT_float32, contents, layout.get_total_bytes(), 4)
    return core.GeomVertexFormat.register_format(layout)
