"""Panda3D's software renderer, opened without ShowBase, a GPU or a GL library."""

import ctypes
import sys

from panda3d import core

LARGEST_SIDE = 4096  # pixels

# Poses never repeat, so Panda3D's table of shared transforms would only cost time and memory.
# Without auto-flip a window shows each frame one frame late.
core.load_prc_file_data("worlds.render", "transform-cache false\nauto-flip true")


def open_output(width: int, height: int, *, title: str | None = None) -> core.GraphicsOutput:
    """An offscreen buffer, or a window if it has a title, each with an engine of its own."""
    pipe = _pipe(window=title is not None)
    pixels = core.FrameBufferProperties()
    pixels.set_rgba_bits(8, 8, 8, 8)
    pixels.set_depth_bits(16)
    properties = core.WindowProperties.size(width, height)
    flags = core.GraphicsPipe.BF_refuse_window
    if title is not None:
        properties.set_title(title)
        pixels.set_back_buffers(1)  # or nothing is ever flipped to the screen
        flags = core.GraphicsPipe.BF_require_window
    engine = core.GraphicsEngine(pipe)
    output = engine.make_output(pipe, "view", 0, pixels, properties, flags)
    if output is None:
        raise OSError(f"Panda3D could not open a {width} × {height} picture")
    _engines.add(engine)
    engine.open_windows()
    return output


def close_output(output: core.GraphicsOutput) -> None:
    """Free an output and its engine."""
    engine = output.get_engine()
    engine.remove_all_windows()
    _engines.discard(engine)


def check_size(width: int, height: int) -> None:
    if not (1 <= width <= LARGEST_SIDE and 1 <= height <= LARGEST_SIDE):
        raise ValueError(f"a picture's sides must be 1 to {LARGEST_SIDE}, not {width} × {height}")


_engines: set[core.GraphicsEngine] = set()  # an output does not keep its engine alive


def _pipe(*, window: bool) -> core.GraphicsPipe:
    kind = "TinyOffscreenGraphicsPipe"
    if sys.platform == "linux":
        try:
            ctypes.CDLL("libX11.so.6")
        except OSError:
            raise OSError(
                "Panda3D's renderer needs libX11, even with no display: apt install libx11-6"
            ) from None
    if window:
        kinds = {"win32": "TinyWinGraphicsPipe", "darwin": "TinyCocoaGraphicsPipe"}
        kind = kinds.get(sys.platform, "TinyXGraphicsPipe")
    pipe = core.GraphicsPipeSelection.get_global_ptr().make_pipe(kind, "p3tinydisplay")
    if pipe is None or not pipe.is_valid():
        raise OSError("no window can open on this display" if window else f"Panda3D lacks {kind}")
    return pipe
