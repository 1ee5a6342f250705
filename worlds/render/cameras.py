"""Many views of one scene, drawn as tiles of one offscreen buffer."""

import math
import weakref
from collections.abc import Callable

import numpy as np
from panda3d import core

from worlds.jit import kernel
from worlds.render.engine import borrow_buffer, check_size, render, return_buffer

# The rasteriser adds a tile's first row to float32 coordinates. Between two powers of two every
# such sum rounds alike, so only tiles that all lie in rows 1024 to 2047 are bit-identical.
FIRST_ROW = 1024


class Cameras:
    """Poses in, pictures out. A picture depends on its pose alone, bit for bit.

    scene: drawn in the order of its graph; it may change between captures.
    size: pixels, one side or (width, height). fov: degrees across; pixels are square.
    near, far: metres. background: RGB in [0, 1].
    """

    def __init__(
        self,
        scene: core.NodePath,
        size: int | tuple[int, int] = 64,
        *,
        fov: float = 90.0,
        near: float = 0.25,
        far: float = 1000.0,
        background: tuple[float, float, float] = (0.0, 0.0, 0.0),
    ) -> None:
        self.width, self.height = size if isinstance(size, tuple) else (size, size)
        check_size(self.width, self.height)
        if not 0 < fov < 180:
            raise ValueError(f"the field of view must be between 0 and 180 degrees, not {fov}")
        self.lens = lens(self.width, self.height, fov, near, far)

        # A spare row above each tile takes what rounding spills over its edge.
        self._pitch = self.height + 1
        tiles = min(FIRST_ROW // self._pitch, 16) if self.height <= 256 else 1
        self._first = FIRST_ROW if tiles > 1 else 0
        self._buffer = borrow_buffer(self.width, self._first + tiles * self._pitch)
        self._close = weakref.finalize(self, return_buffer, self._buffer)
        self.set_background(background)
        self._pixels = core.Texture("tiles")
        self._buffer.add_render_texture(self._pixels, core.GraphicsOutput.RTM_copy_ram)

        self.roots: list[core.NodePath] = []  # what is attached to one shows in that tile alone
        self._cameras, self._regions = [], []
        for tile in range(tiles):
            root = core.NodePath("tile")
            root.set_bin("unsorted", 0)  # sorting by state follows memory addresses
            scene.instance_to(root)
            camera = root.attach_new_node(core.Camera("eye", self.lens))
            top = self._first + tile * self._pitch + 1
            region = self._buffer.make_display_region(*self._band(top, self.height))
            region.set_camera(camera)
            self.roots.append(root)
            self._cameras.append(camera)
            self._regions.append(region)
        self._active = 0

    def capture(
        self,
        positions: np.ndarray,
        rotations: np.ndarray,
        prepare: Callable[[int, int], None] | None = None,
    ) -> np.ndarray:
        """(views, height, width, 3) uint8 RGB, top row first.

        positions: (views, 3), metres. rotations: (views, 3, 3), as `orientations` returns them.
        prepare: called as `prepare(view, tile)` before a view is drawn, to dress `roots[tile]`.
        """
        if not self._close.alive:
            raise ValueError("these cameras are closed")
        poses = pose_matrices(positions, rotations).tolist()
        frames = np.empty((len(poses), self.height, self.width, 3), np.uint8)
        for start in range(0, len(poses), len(self.roots)):
            batch = poses[start : start + len(self.roots)]
            self._activate(len(batch))
            for tile, pose in enumerate(batch):
                self._cameras[tile].set_mat(core.LMatrix4f(*pose))
                if prepare is not None:
                    prepare(start + tile, tile)
            render(self._buffer)
            pixels = np.frombuffer(self._pixels.get_ram_image(), np.uint8)
            _cut_tiles(pixels.reshape(-1, self.width * 4), frames[start : start + len(batch)])
        return frames

    def set_background(self, color: tuple[float, ...]) -> None:
        self._buffer.set_clear_color((*color, 1))

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Cameras:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _activate(self, tiles: int) -> None:
        """Clear, draw and read back only the first tiles."""
        if tiles != self._active:
            for tile, region in enumerate(self._regions):
                region.set_active(tile < tiles)
            used = self._band(self._first, tiles * self._pitch)
            self._buffer.get_overlay_display_region().set_dimensions(*used)
            self._active = tiles

    def _band(self, top: int, rows: int) -> tuple[float, float, float, float]:
        width, height = self._buffer.get_size()
        return 0, self.width / width, 1 - (top + rows) / height, 1 - top / height


def lens(width: int, height: int, fov: float, near: float, far: float) -> core.PerspectiveLens:
    """A lens with square pixels that sees `fov` degrees across."""
    result = core.PerspectiveLens()
    upright = 2 * math.atan(math.tan(math.radians(fov) / 2) * height / width)
    result.set_fov(fov, math.degrees(upright))
    result.set_near_far(near, far)
    return result


def orientations(
    headings: np.ndarray, normals: np.ndarray | None = None, pitch: float = 0.0
) -> np.ndarray:
    """(views, 3, 3) whose rows are each view's right, forward and up.

    headings: (views,), radians anticlockwise from +x, as seen from above.
    normals: (views, 3), the ground to lean with; level if left out. pitch: radians upwards.
    """
    headings = np.asarray(headings, float)
    if normals is None:
        normals = np.tile([0.0, 0.0, 1.0], (headings.size, 1))
    if headings.ndim != 1 or np.shape(normals) != (len(headings), 3):
        raise ValueError("headings must be (views,) and normals (views, 3)")
    return _orientations(headings, np.asarray(normals, float), float(pitch))


def pose_matrices(positions: np.ndarray, rotations: np.ndarray) -> np.ndarray:
    """(views, 16): Panda3D's row-major transforms."""
    views = len(positions)
    if np.shape(positions) != (views, 3) or np.shape(rotations) != (views, 3, 3):
        raise ValueError("positions must be (views, 3) and rotations (views, 3, 3)")
    matrices = np.zeros((views, 4, 4), np.float32)
    matrices[:, :3, :3] = rotations
    matrices[:, 3, :3] = positions
    matrices[:, 3, 3] = 1
    if not np.isfinite(matrices).all():
        raise ValueError("a camera's pose is not finite")
    return matrices.reshape(views, 16)


@kernel
def _orientations(headings: np.ndarray, normals: np.ndarray, pitch: float) -> np.ndarray:
    rotations = np.empty((len(headings), 3, 3))
    for view in range(len(headings)):
        up = normals[view] / math.sqrt((normals[view] ** 2).sum())
        x, y = math.cos(headings[view]), math.sin(headings[view])
        ahead = np.array([x * up[2], y * up[2], -(x * up[0] + y * up[1])])
        ahead /= math.sqrt((ahead**2).sum())
        for axis in range(3):
            second, third = (axis + 1) % 3, (axis + 2) % 3
            rotations[view, 0, axis] = ahead[second] * up[third] - ahead[third] * up[second]
            rotations[view, 1, axis] = math.cos(pitch) * ahead[axis] + math.sin(pitch) * up[axis]
            rotations[view, 2, axis] = math.cos(pitch) * up[axis] - math.sin(pitch) * ahead[axis]
    return rotations


@kernel
def _cut_tiles(pixels: np.ndarray, frames: np.ndarray) -> None:
    """Panda3D's rows, BGRA from the bottom up, to RGB frames from the top down."""
    views, height, width, _ = frames.shape
    rows = frames.reshape(views, height, width * 3)
    for view in range(views):
        for row in range(height):
            source = pixels[len(pixels) - 2 - view * (height + 1) - row]
            target = rows[view, row]
            for column in range(width):
                target[3 * column] = source[4 * column + 2]
                target[3 * column + 1] = source[4 * column + 1]
                target[3 * column + 2] = source[4 * column]
