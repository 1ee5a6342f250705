"""TORCS's pictures of a simulator's races. Its renderer holds one track, so each has a process."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from torcs_bridge import track_files
from torcs_bridge.courses import Course, folder_for
from torcs_bridge.process import TorcsProcess
from torcs_bridge.simulator import Simulator
from worlds.tracks.track import Track

VIEW = 150.0  # metres that a driver sees on a stock track; fog begins at half of that
MAX_IMAGE_SIZE = 2048
MAX_PROCESSES = 24  # enough for every road track


@dataclass
class _Renderer:
    """A process that draws one stock track, or any of ours, which share a sky."""

    process: TorcsProcess
    driver: str = ""  # OpenGL's
    scenery: dict[Course, int] = field(default_factory=dict)  # by course, its number there
    showing: Course | None = None


class Renderers:
    """Images are uint8 RGB, top row first. On stock tracks, drivers see `view` metres."""

    def __init__(self, simulator: Simulator, image_size: int, view: float) -> None:
        _check_size(image_size)
        if not 20 <= view <= 2000:
            raise ValueError(f"the view must be from 20 to 2000 metres, not {view}")
        self._simulator, self._size, self._view = simulator, image_size, view
        self._renderers: dict[Course | None, _Renderer] = {}  # the latest used is last
        self._physics: TorcsProcess | None = None

    def frames(self, seat: int, races: list[int]) -> np.ndarray:
        pixels = self.current().process.call("frames", races, seat) if races else b""
        return _images(pixels, self._size, self._size)

    def picture(self, seat: int, race: int, width: int, height: int) -> np.ndarray:
        _check_size(width)
        _check_size(height)
        pixels = self.current().process.call("picture", race, seat, width, height)
        return _images(pixels, width, height)[0]

    def current(self) -> _Renderer:
        """A live renderer that shows the simulator's track."""
        simulator = self._simulator
        if simulator.process is not self._physics:
            self.close()
            self._physics = simulator.process
        course = simulator.course
        key = None if isinstance(course, Track) else course
        renderer = self._renderers.pop(key, None)
        if renderer is None or not renderer.process.alive:
            renderer = _Renderer(TorcsProcess(simulator.installation, simulator.shared))
        if len(self._renderers) == MAX_PROCESSES:
            self._renderers.pop(next(iter(self._renderers))).process.close()
        self._renderers[key] = renderer
        if renderer.showing is not course:
            if course not in renderer.scenery:
                renderer.scenery[course] = self._load(renderer)
            if key is None:
                renderer.process.call("show", renderer.scenery[course])
            renderer.showing = course
        return renderer

    def close(self) -> None:
        for renderer in self._renderers.values():
            renderer.process.close()
        self._renderers = {}

    def _load(self, renderer: _Renderer) -> int:
        simulator, process = self._simulator, renderer.process
        course, track = simulator.course, simulator.track
        description, files = folder_for(simulator.installation, course, drawn=True)
        files |= track_files.settings()
        if ours := isinstance(course, Track):
            files[track_files.MODEL] = track_files.model_track(course, track.origin)
        with process.reading(files):
            if not renderer.driver:
                process.call("start_graphics", list(map(tuple, simulator.entries)), self._size)
            process.call("load_track", description, [piece[0] for piece in track.pieces])
            if not renderer.driver:
                renderer.driver = process.call("load_graphics", None if ours else self._view)
            return process.call("load_scenery", Path(track_files.MODEL).name) if ours else 0


def _check_size(pixels: int) -> None:
    if not 1 <= pixels <= MAX_IMAGE_SIZE:
        raise ValueError(f"a TORCS image is 1 to {MAX_IMAGE_SIZE} pixels across, not {pixels}")


def _images(pixels: bytes, width: int, height: int) -> np.ndarray:
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)[:, ::-1].copy()
