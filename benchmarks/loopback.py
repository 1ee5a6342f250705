"""A real Dask scheduler and its worker processes, on loopback. The tests use it too."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PRIVATE = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_PATIENCE = 60  # seconds


@contextmanager
def dask(folder: Path, workers: int) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """The address, once every worker has joined, and the processes, with the scheduler first."""
    from distributed import Client

    folder.mkdir()
    record, processes = folder / "scheduler.json", []

    def launch(*arguments: object) -> None:
        command = [sys.executable, "-m", "dask", *map(str, arguments), *_PRIVATE]
        nowhere = subprocess.DEVNULL
        processes.append(
            subprocess.Popen(command, cwd=folder, stdout=nowhere, stderr=nowhere, process_group=0)
        )

    try:
        launch("scheduler", "--port", 0, "--scheduler-file", record)
        deadline = time.monotonic() + _PATIENCE
        while not (record.exists() and record.read_text().endswith("}")):
            if time.monotonic() > deadline:
                raise TimeoutError(f"the Dask scheduler did not start within {_PATIENCE} s")
            time.sleep(0.01)
        address = json.loads(record.read_text())["address"]
        for _ in range(workers):
            launch("worker", address, "--nthreads", 1, "--local-directory", folder)
        if workers:
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(workers, timeout=_PATIENCE)
        yield address, processes
    finally:
        for process in processes:
            kill(process)


def kill(process: subprocess.Popen[bytes]) -> None:
    """With its children: `dask worker` is only a nanny, which its worker briefly outlives."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
