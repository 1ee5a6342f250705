"""The main loop of a TORCS process: one reply to each request."""

import os
import resource
import shutil
import socket
import threading
import time
from typing import Any

from . import messages
from .graphics import Graphics
from .physics import Physics


class Engine:
    """The first requests. The rest are the methods of the part that the process then becomes.

    Requests that read files come after `enter`, which names the folder.
    """

    def __init__(self, libraries: str, shared: int) -> None:
        self.folder: str | None = None
        self.part: Physics | Graphics | None = None
        self._arguments = libraries, shared

    def enter(self, folder: str) -> None:
        self.folder = folder
        os.chdir(folder)

    def start_physics(self, *arguments: Any) -> None:
        self.part = Physics(*self._arguments, *arguments)

    def start_graphics(self, *arguments: Any) -> None:
        self.part = Graphics(*self._arguments, *arguments)


def serve(descriptor: str, parent: str, libraries: str, shared: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    link, engine = socket.socket(fileno=int(descriptor)), Engine(libraries, int(shared))
    threading.Thread(target=_watch, args=(int(parent), engine), daemon=True).start()
    try:
        while True:
            name, arguments = messages.receive(link)
            request = getattr(engine.part, name, None) or getattr(engine, name)
            reply: tuple[str | None, object]  # a failure or a result
            try:
                reply = None, request(*arguments)
            except OSError as error:
                reply = str(error), None
            messages.send(link, reply)
    except EOFError, ConnectionError:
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
