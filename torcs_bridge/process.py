"""TORCS in a child process, which may crash or hang without harming ours."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torcs_bridge.engine import messages, native
from torcs_bridge.installation import Installation

DEADLINE = 60.0  # seconds for one request; the largest stock track loads in a few
# `engine` is imported on its own, because our package's root imports Gymnasium.
_START = (
    "import sys; sys.path.append(sys.argv[1]); import engine.server as s; s.serve(*sys.argv[2:])"
)
_NOT_LINKED = 127  # the exit status when a library is missing or lacks a function
_DATA = ("cars", "categories", "data", "wheels", "drivers")
# Software rendering gives every machine the same frames, and one thread is fastest at this size.
MESA = {"LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": "0", "MESA_NO_ERROR": "1"}
# Mesa cycles through aligned 1 MB buffers, which would pile up on glibc's heap.
# And glibc would hand the top of its heap back to the system after each frame.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(2**20), "MALLOC_TRIM_THRESHOLD_": str(2**26)}


class TorcsProcess:
    """Makes the requests of `engine.server`. After any failure the process is gone."""

    def __init__(self, installation: Installation, shared: int) -> None:
        """shared: the file descriptor of the memory that holds the races."""
        self._installation = installation
        self._link, theirs = socket.socketpair()
        here, libraries = Path(__file__).parent, installation.libraries
        arguments = (here, theirs.fileno(), os.getpid(), libraries, shared)
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), shared],
                env=os.environ | MESA | _MALLOC | linking(installation),
                process_group=0,  # out of reach of the terminal's Ctrl-C
            )
        self._link.settimeout(DEADLINE)
        self.close = weakref.finalize(self, _stop, self._child, self._link, os.getpid())

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return self.close.alive

    def call(self, request: str, *arguments: Any) -> Any:
        if not self.alive:
            raise ChildProcessError("TORCS has stopped; reset to start it again")
        try:
            messages.send(self._link, (request, arguments))
            failure, result = messages.receive(self._link)
        except BaseException as error:  # even after Ctrl-C, a late reply must never be read
            self.close()
            doing = request.replace("_", " ")
            advice = "check it with `python -m torcs_bridge doctor`"
            if isinstance(error, TimeoutError):
                message = f"TORCS hung for {DEADLINE:g} s at '{doing}' and was stopped; {advice}"
                raise TimeoutError(message) from None
            if self._child.returncode == _NOT_LINKED:
                raise OSError(f"TORCS's libraries did not load; {native.NEEDS}") from None
            if isinstance(error, EOFError | ConnectionError):
                message = f"TORCS crashed at '{doing}' ({self._ending()}); {advice}"
                raise ChildProcessError(message) from None
            raise
        if failure is not None:
            self.close()
            raise OSError(failure)
        return result

    @contextmanager
    def reading(self, files: dict[str, str | Path]) -> Iterator[None]:
        """Give TORCS a private folder with its data and these files, only while it loads them."""
        with tempfile.TemporaryDirectory(prefix="torcs-bridge-") as folder:
            self.call("enter", folder)
            fill_folder(Path(folder), self._installation, files)
            yield

    def _ending(self) -> str:
        code = self._child.returncode
        return signal.strsignal(-code) or f"signal {-code}" if code < 0 else f"exit status {code}"


def linking(installation: Installation) -> dict[str, str]:
    """The environment in which a process starts with TORCS's libraries."""
    search = [str(installation.libraries / "lib"), os.environ.get("LD_LIBRARY_PATH")]
    return {
        "LD_LIBRARY_PATH": ":".join(filter(None, search)),
        "LD_PRELOAD": ":".join(native.PRELOADED),
    }


def fill_folder(folder: Path, installation: Installation, files: dict[str, str | Path]) -> None:
    """Link to TORCS's data, then write each text and link to each path."""
    for name, content in ({name: installation.data / name for name in _DATA} | files).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_text(content, encoding="utf-8")


def _stop(child: subprocess.Popen[bytes], link: socket.socket, owner: int) -> None:
    link.close()
    if os.getpid() == owner:  # a forked copy of the user's process must leave the child alone
        child.kill()
        child.wait()
