"""An OpenGL context with no display: EGL's surfaceless platform, drawn by Mesa."""

import ctypes
from ctypes import byref, c_int, c_void_p

from . import native

ADVICE = "TORCS's frames need EGL and Mesa (sudo apt install libegl1 libgl1-mesa-dri)"
_SURFACELESS, _OPENGL_API, _END = 0x31DD, 0x30A2, 0x3038
_WIDTH, _HEIGHT = 0x3057, 0x3056
_SURFACE_TYPE, _PBUFFER, _RENDERABLE_TYPE, _OPENGL = 0x3033, 0x1, 0x3040, 0x8
_RED_BITS, _GREEN_BITS, _BLUE_BITS, _DEPTH_BITS = 0x3024, 0x3023, 0x3022, 0x3025
_GL_PACK_ALIGNMENT, _GL_RGB, _GL_UNSIGNED_BYTE, _GL_RENDERER = 0x0D05, 0x1907, 0x1401, 0x1F01


class Canvas:
    """One context, with an offscreen surface for each size of picture."""

    def __init__(self, width: int, height: int) -> None:
        native.load("libEGL.so.1", "libGL.so.1", advice=ADVICE)
        self._display = _egl("eglGetPlatformDisplay", _SURFACELESS, None, None)
        _egl("eglInitialize", self._display, None, None)
        _egl("eglBindAPI", _OPENGL_API)
        wanted = {_SURFACE_TYPE: _PBUFFER, _RENDERABLE_TYPE: _OPENGL, _DEPTH_BITS: 24}
        wanted |= dict.fromkeys((_RED_BITS, _GREEN_BITS, _BLUE_BITS), 8)
        self._config = c_void_p()
        found = byref(self._config), 1, byref(c_int())
        _egl("eglChooseConfig", self._display, _attributes(wanted), *found)
        self._context = _egl("eglCreateContext", self._display, self._config, None, None)
        self._surfaces: dict[tuple[int, int], c_void_p] = {}
        self._read_pixels = native.function("glReadPixels")
        self.resize(width, height)
        native.function("glPixelStorei")(_GL_PACK_ALIGNMENT, 1)
        self.renderer = native.function("glGetString", ctypes.c_char_p)(_GL_RENDERER).decode()

    def resize(self, width: int, height: int) -> None:
        self._size = width, height
        if self._size not in self._surfaces:
            size = _attributes({_WIDTH: width, _HEIGHT: height})
            created = _egl("eglCreatePbufferSurface", self._display, self._config, size)
            self._surfaces[self._size] = created
        surface = self._surfaces[self._size]
        _egl("eglMakeCurrent", self._display, surface, surface, self._context)
        self._pixels = ctypes.create_string_buffer(width * height * 3)

    def read(self) -> bytes:
        """RGB, bottom row first."""
        self._read_pixels(0, 0, *self._size, _GL_RGB, _GL_UNSIGNED_BYTE, self._pixels)
        return self._pixels.raw


def _egl(name: str, *arguments: object) -> c_void_p:
    """Call an EGL function that gives a handle or a boolean, and zero on failure."""
    gives_handle = name.startswith(("eglGet", "eglCreate"))
    result = native.function(name, c_void_p if gives_handle else c_int)(*arguments)
    if not result:
        raise OSError(f"{name} failed; {ADVICE}")
    return c_void_p(result)


def _attributes(values: dict[int, int]) -> ctypes.Array[c_int]:
    flat = [number for pair in values.items() for number in pair]
    return (c_int * (len(flat) + 1))(*flat, _END)
