"""What a camera eye sees: colour saturation, then its edges (the vision paper, Fig. 5)."""

import numpy as np

from worlds.jit import kernel


def saturation(frames: np.ndarray) -> np.ndarray:
    """(max − min) / max of RGB frames (k, H, W, 3) uint8, zero for black: (k, H, W) float32."""
    colours, planes = _colours_and_planes(frames)
    _saturate(colours.reshape(-1), planes.reshape(-1))
    return planes


def edges(frames: np.ndarray) -> np.ndarray:
    """The Roberts cross of the saturation of (k, H, W, 3) uint8 frames: (k, H, W) float32.

    Each pixel is the gradient's magnitude over the 2 × 2 block that it starts, from 0 to √2. The
    last row and column start no block, and are zero.
    """
    colours, planes = _colours_and_planes(frames)
    if planes.size:
        _roberts_cross(colours.reshape(len(planes), -1), planes)
    return planes


def _colours_and_planes(frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    colours = np.ascontiguousarray(frames)
    if colours.dtype != np.uint8 or colours.shape[3:] != (3,):
        raise ValueError(
            f"frames must be uint8 of shape (k, height, width, 3), not {colours.dtype} "
            f"of shape {colours.shape}"
        )
    return colours, np.empty(colours.shape[:3], dtype=np.float32)


@kernel
def _saturate(colours: np.ndarray, plane: np.ndarray) -> None:
    """Both arrays are flat: one long loop is what the compiler vectorises."""
    for pixel in range(len(plane)):
        red, green, blue = colours[3 * pixel], colours[3 * pixel + 1], colours[3 * pixel + 2]
        brightest, darkest = np.float32(max(red, green, blue)), np.float32(min(red, green, blue))
        plane[pixel] = (brightest - darkest) / max(brightest, np.float32(1))


@kernel
def _roberts_cross(colours: np.ndarray, planes: np.ndarray) -> None:
    """From colours (k, H × W × 3), a frame at a time so that its saturation stays in the cache."""
    _, height, width = planes.shape
    here = np.empty(height * width, np.float32)
    right, below, diagonal = here[1:], here[width:], here[width + 1 :]
    for frame in range(len(planes)):
        _saturate(colours[frame], here)
        plane = planes[frame].reshape(-1)
        for pixel in range(len(diagonal)):
            falling, rising = here[pixel] - diagonal[pixel], right[pixel] - below[pixel]
            plane[pixel] = np.sqrt(falling * falling + rising * rising)
        planes[frame, -1, :] = 0
        planes[frame, :, -1] = 0
