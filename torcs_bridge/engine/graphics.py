"""TORCS's renderer, `ssggraph`, drawing offscreen."""

from __future__ import annotations

import ctypes
from ctypes import byref, c_bool, c_char_p, c_void_p

from . import native, structs
from .canvas import Canvas
from .physics import Physics

_ERROR_CALLBACK = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
# GLUT and PLIB end the process on errors that are harmless without a window.
_IGNORE = _ERROR_CALLBACK(lambda *_: None)
_SCENERY_BRANCH_BYTES = 512  # room for an ssgBranch


class Graphics:
    """The driver's view of a car that has been reset on `track`.

    The working directory must hold TORCS's data, the track and the settings while it loads.
    """

    def __init__(self, libraries: str, physics: Physics, track: structs.Track, size: int) -> None:
        self.canvas = Canvas(size, size)
        self._size, self._car, self._situation = size, physics.car, byref(physics.situation)
        native.load("libGLU.so.1", _glut(), "libpng16.so.16", "libX11.so.6", "libXrandr.so.2")
        native.load("libplibssg.so.1", f"{libraries}/lib/libmusicplayer.so")
        native.load(f"{libraries}/lib/libtgfclient.so", f"{libraries}/modules/graphic/ssggraph.so")
        native.function("_Z18ulSetErrorCallbackPFv10ulSeverityPcE")(_IGNORE)
        native.function("glutInitErrorFunc")(_IGNORE)
        native.function("_Z7ssgInitv")()
        native.function("_Z15checkGLFeaturesv")()
        native.variable("_ZN11cGrTrackMap12isinitalizedE", c_bool).value = True  # no mini-map

        native.function("_Z9initTrackP6tTrack")(byref(track))
        self._loader = c_void_p(native.variable("_ssgCurrentOptions", c_void_p).value)
        self._key_bindings = ctypes.create_string_buffer(1024)
        native.function("_Z8initViewiiiiiPv")(0, 0, size, size, 0, self._key_bindings)
        self._car.driver_parameters = physics.parameters
        native.function("_Z8initCarsP9Situation")(self._situation)
        self._refresh = native.function("_Z7refreshP9Situation")
        self._land = native.variable("LandAnchor", c_void_p)
        self._driver, self._chase = map(c_void_p, native.variable("grScreens", c_void_p * 2))
        self.frame()  # the first is drawn with OpenGL's state half set

    def load_scenery(self, model: str) -> c_void_p:
        """Another track's model, to `show` under the same sky and light. It is never freed."""
        load = native.function("_Z13grssgLoadAC3DPKcPK16ssgLoaderOptions", c_void_p)
        scenery = c_void_p(load(model.encode(), self._loader))
        # PLIB deletes a node that has no parent, so it gets one that is never drawn.
        keeper = c_void_p(native.function("calloc", c_void_p)(1, _SCENERY_BRANCH_BYTES))
        native.function("_ZN9ssgBranchC1Ev")(keeper)
        native.function("_ZN9ssgBranch6addKidEP9ssgEntity")(keeper, scenery)
        return scenery

    def show(self, scenery: c_void_p) -> None:
        native.function("_ZN9ssgBranch13removeAllKidsEv")(self._land)
        native.function("_ZN9ssgBranch6addKidEP9ssgEntity")(self._land, scenery)

    def frame(self) -> bytes:
        """RGB, bottom row first."""
        self._car.dents = 0  # they are slow to draw, and would stay for later races
        self._refresh(self._situation)
        return self.canvas.read()

    def picture(self, width: int, height: int) -> bytes:
        """The car from behind, on the second of TORCS's split screens."""
        self._switch(self._driver, self._chase, width, height)
        pixels = self.frame()
        self._switch(self._chase, self._driver, self._size, self._size)
        self.frame()  # drawing the car leaves OpenGL in a state that would tint the next frame
        return pixels

    def _switch(self, off: c_void_p, on: c_void_p, width: int, height: int) -> None:
        self.canvas.resize(width, height)
        native.function("_ZN9cGrScreen11desactivateEv")(off)
        native.function("_ZN9cGrScreen8activateEiiii")(on, 0, 0, width, height)


def _glut() -> str:
    """freeglut's file name changed between Ubuntu 22.04 and Debian 12."""
    try:
        ctypes.CDLL("libglut.so.3.12")
    except OSError:
        return "libglut.so.3"
    return "libglut.so.3.12"
