"""TORCS's renderer, `ssggraph`, drawing the races of another process offscreen."""

import ctypes
import mmap
import os
from ctypes import addressof, byref, c_bool, c_char_p, c_void_p
from typing import Any, cast

from . import cars, native, structs
from .canvas import Canvas
from .strips import join_strips
from .tracks import BuiltTrack

_ERROR_CALLBACK = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
_SCENERY_BRANCH_BYTES = 512  # room for an ssgBranch
_CAMERA_IN_SCREEN = 192  # where a cGrScreen keeps its current camera
_SWINGS = 100
_FULL_VIEW = 600.0  # metres that TORCS's cameras see, unless the track scales them


class Graphics:
    """Draws copies of the cars, so that nothing here can change a race.

    The working directory must hold TORCS's data, the track and the settings while it loads.
    """

    def __init__(
        self, libraries: str, shared: int, entries: list[tuple[Any, ...]], size: int
    ) -> None:
        native.start(libraries)
        self._canvas, self._size = Canvas(size, size), size
        module = native.library(f"{libraries}/modules/graphic/ssggraph.so", os.RTLD_GLOBAL)
        self._joiner = join_strips(module)
        # GLUT and PLIB end the process on errors that are harmless without a window.
        self._ignore = _ERROR_CALLBACK(lambda *_: None)
        native.function("_Z18ulSetErrorCallbackPFv10ulSeverityPcE")(self._ignore)
        native.function("glutInitErrorFunc")(self._ignore)
        native.function("_Z7ssgInitv")()
        native.function("_Z15checkGLFeaturesv")()
        native.variable("_ZN11cGrTrackMap12isinitalizedE", c_bool).value = True  # no mini-map
        self._refresh = native.function("_Z7refreshP9Situation")
        self._follow = native.function("_ZN9cGrScreen13setCurrentCarEP6CarElt")
        self._swing = native.function("_ZN15cGrCarCamBehind6updateEP6CarEltP9Situation")

        self._shared = mmap.mmap(shared, 0)
        self._entries = [cars.Entry(*entry) for entry in entries]
        self._race = race = structs.Race()
        self._cars = race.cars[: len(entries)]
        race.ranking[: len(entries)] = list(map(addressof, self._cars))
        race.situation.car_count, race.situation.cars = len(entries), addressof(race.ranking)
        self._segments: dict[int, int] = {}  # our address for each of the physics's
        self._scenery: list[c_void_p] = []

    def load_track(self, path: str, segments: list[int]) -> None:
        self._track = BuiltTrack(path)
        self._segments.update(zip(segments, map(addressof, self._track.segments), strict=True))

    def load_graphics(self, view: float | None) -> str:
        """Start on the track just loaded, and name the OpenGL driver. Drivers see `view` metres."""
        track, situation, size = self._track.struct, byref(self._race.situation), self._size
        native.function("_Z9initTrackP6tTrack")(byref(track))
        self._loader = c_void_p(native.variable("_ssgCurrentOptions", c_void_p).value)
        self._key_bindings = ctypes.create_string_buffer(1024)
        native.function("_Z8initViewiiiiiPv")(0, 0, size, size, 0, self._key_bindings)
        self._copy_cars(0)
        for index, (car, entry) in enumerate(zip(self._cars, self._entries, strict=True)):
            cars.describe(car, index, entry)
            car.driver_type, car.pit = structs.ROBOT, None  # or each would get a split screen
        native.function("_Z8initCarsP9Situation")(situation)
        self._land = native.variable("LandAnchor", c_void_p)
        self._driver, self._chase = map(c_void_p, native.variable("grScreens", c_void_p * 2))
        if view is not None:
            scale = native.read_number(track.parameters, "Graphic", "fov factor", 1.0)
            settings = native.variable("grHandle", c_void_p).value
            native.write_number(settings, "Graphic", "fov factor", view / _FULL_VIEW / scale)
            native.function("_ZN9cGrScreen8initCamsEP9Situation")(self._driver, situation)
            self._switch(self._chase, self._driver, size, size)
        self._draw(self._driver, 0, 0)  # the first is drawn with OpenGL's state half set
        return self._canvas.renderer

    def load_scenery(self, model: str) -> int:
        """Another track's model, to `show` under the same sky and light. It is never freed."""
        load = native.function("_Z13grssgLoadAC3DPKcPK16ssgLoaderOptions", c_void_p)
        scenery = c_void_p(load(model.encode(), self._loader))
        # PLIB deletes a node that has no parent, so it gets one that is never drawn.
        keeper = c_void_p(native.function("calloc", c_void_p)(1, _SCENERY_BRANCH_BYTES))
        native.function("_ZN9ssgBranchC1Ev")(keeper)
        native.function("_ZN9ssgBranch6addKidEP9ssgEntity")(keeper, scenery)
        self._scenery.append(scenery)
        return len(self._scenery) - 1

    def show(self, scenery: int) -> None:
        native.function("_ZN9ssgBranch13removeAllKidsEv")(self._land)
        native.function("_ZN9ssgBranch6addKidEP9ssgEntity")(self._land, self._scenery[scenery])

    def frames(self, slots: list[int], car: int) -> bytes:
        """A driver's view in each of these races: RGB, bottom row first."""
        return b"".join([self._draw(self._driver, slot, car) for slot in slots])

    def picture(self, slot: int, car: int, width: int, height: int) -> bytes:
        """A car from behind, on the second of TORCS's split screens."""
        self._switch(self._driver, self._chase, width, height)
        # The camera swings round a little at each update, so let it come to rest.
        self._copy_cars(slot)
        camera = c_void_p.from_address(cast(int, self._chase.value) + _CAMERA_IN_SCREEN)
        for _ in range(_SWINGS):
            self._swing(camera, byref(self._cars[car]), None)
        pixels = self._draw(self._chase, slot, car)
        self._switch(self._chase, self._driver, self._size, self._size)
        # Drawing a car leaves OpenGL in a state that would tint the next frame.
        self._draw(self._driver, slot, car)
        return pixels

    def _draw(self, screen: c_void_p, slot: int, car: int) -> bytes:
        self._copy_cars(slot)
        self._follow(screen, byref(self._cars[car]))
        self._refresh(byref(self._race.situation))
        return self._canvas.read()

    def _copy_cars(self, slot: int) -> None:
        race = structs.Race.from_buffer(self._shared, slot * structs.RACE_BYTES)
        ctypes.memmove(self._race.cars, race.cars, len(self._cars) * structs.CAR_BYTES)
        for car in self._cars:
            car.dents = 0  # they are slow to draw, and would stay for later races
            car.place.segment = segment = self._segments[car.place.segment]
            for wheel in car.wheels:
                wheel.segment = segment

    def _switch(self, off: c_void_p, on: c_void_p, width: int, height: int) -> None:
        self._canvas.resize(width, height)
        native.function("_ZN9cGrScreen11desactivateEv")(off)
        native.function("_ZN9cGrScreen8activateEiiii")(on, 0, 0, width, height)
