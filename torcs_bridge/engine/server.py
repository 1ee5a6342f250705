"""The main loop of TORCS's process: one reply to each request."""

from __future__ import annotations

import os
import resource
import shutil
import socket
import threading
import time
from ctypes import c_void_p

from . import messages, structs
from .bots import race_bot
from .graphics import Graphics
from .physics import Physics

State = tuple[float, ...]


class Engine:
    """The requests. Those that read files come after `enter`, which names the folder."""

    physics: Physics
    graphics: Graphics

    def __init__(self, libraries: str) -> None:
        self.folder: str | None = None
        self._libraries = libraries
        self._tracks: list[structs.Track] = []
        self._scenery: dict[int, c_void_p] = {}
        self._current = 0

    def enter(self, folder: str) -> None:
        self.folder = folder
        os.chdir(folder)

    def load_track(self, path: str) -> tuple[int, float, float, tuple[float, float]]:
        """The track's number, length, width and origin."""
        if not self._tracks:
            self.physics = Physics(self._libraries)
        track = self.physics.load_track(path)
        self._tracks.append(track)
        return len(self._tracks) - 1, track.length, track.width, self.physics.origin(track)

    def load_graphics(self, size: int) -> str:
        """Start the renderer on the current track, and name the OpenGL driver."""
        self.graphics = Graphics(self._libraries, self.physics, self._tracks[self._current], size)
        return self.graphics.canvas.renderer

    def load_scenery(self, model: str) -> None:
        self._scenery[self._current] = self.graphics.load_scenery(model)
        self.graphics.show(self._scenery[self._current])

    def reset(self, track: int, start: float, offset: float, angle: float) -> State:
        if track != self._current and track in self._scenery:
            self.graphics.show(self._scenery[track])
        self._current = track
        self.physics.reset(self._tracks[track], start, offset, angle)
        return self.physics.state()

    def step(
        self, steer: float, pedal: float, ticks: int, draw: bool
    ) -> tuple[State, bytes | None]:
        self.physics.hold(steer, pedal, ticks)
        return self.physics.state(), self.graphics.frame() if draw else None

    def frame(self) -> bytes:
        return self.graphics.frame()

    def picture(self, width: int, height: int) -> bytes:
        return self.graphics.picture(width, height)

    def axis(self, distances: list[float]) -> list[tuple[float, float]]:
        return self.physics.axis(self._tracks[self._current], distances)

    def race_bot(self, track: int, start: float, name: str, slot: int, ticks: int) -> State:
        race_bot(self._libraries, self.physics, self._tracks[track], start, name, slot, ticks)
        return self.physics.state()


def serve(descriptor: str, parent: str, libraries: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    link, engine = socket.socket(fileno=int(descriptor)), Engine(libraries)
    threading.Thread(target=_watch, args=(int(parent), engine), daemon=True).start()
    try:
        while True:
            name, arguments = messages.receive(link)
            reply: tuple[str | None, object]  # a failure or a result
            try:
                reply = None, getattr(engine, name)(*arguments)
            except OSError as error:
                reply = str(error), None
            messages.send(link, reply)
    except (EOFError, ConnectionError):
        _leave(engine)


def _watch(parent: int, engine: Engine) -> None:
    """End with the parent, even if TORCS is stuck. PR_SET_PDEATHSIG would follow a thread."""
    while os.getppid() == parent:
        time.sleep(0.2)
    _leave(engine)


def _leave(engine: Engine) -> None:
    if engine.folder:
        shutil.rmtree(engine.folder, ignore_errors=True)
    os._exit(0)  # TORCS's destructors expect a window
