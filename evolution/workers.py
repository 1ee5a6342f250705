"""Where jobs run: this process, a pool of local processes, or a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from typing import Any, Self

import loky
import psutil
from loky.backend import resource_tracker

type Jobs = Sequence[tuple[Any, ...]]

_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
# loky would take a worker's libraries and worlds for a leak, and restart it.
_ENVIRONMENT = _ONE_THREAD | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_ATTEMPTS = 3


class Workers:
    """Runs jobs in the calling process. The subclasses spread them out."""

    count = 1

    def submit[Result](
        self, function: Callable[..., Result], jobs: Jobs
    ) -> Callable[[], list[Result]]:
        """Queue `function(*job)` for each job. Call what this returns for the results, in order."""
        return lambda: [function(*job) for job in jobs]

    def map[Result](self, function: Callable[..., Result], jobs: Jobs) -> list[Result]:
        return self.submit(function, jobs)()

    def ask_remote[Result](self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        """The answer of each worker that this process did not start."""
        return []

    def start[Result](self, function: Callable[[], Result]) -> Future[Result]:
        """Begin a long job, whose failure touches no other. Keep to `count` at a time."""
        future: Future[Result] = Future()
        try:
            future.set_result(function())
        except Exception as error:
            if _from_interrupt(error):
                raise KeyboardInterrupt from None
            future.set_exception(error)
        return future

    def first_done[Result](self, futures: Collection[Future[Result]]) -> set[Future[Result]]:
        """Wait until at least one of them has ended."""
        return wait(futures, return_when=FIRST_COMPLETED).done

    def result[Result](self, future: Future[Result]) -> Result:
        """Of a job from `start`. A worker's death is a ChildProcessError."""
        return future.result()

    def close(self) -> None:
        """Stop whatever still runs."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalPool(Workers):
    """Processes of one thread each, which end with this one. One that dies is replaced."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._executor: loky.ProcessPoolExecutor | None = None
        # A death fails every job of its pool, so each long job has a pool of one to itself.
        self._idle: list[LocalPool] = []
        self._busy: dict[Future[Any], LocalPool] = {}

    @property
    def executor(self) -> Executor:
        if self._executor is None:
            resource_tracker.ensure_running()
            with _ctrl_c_blocked():
                self._executor = loky.ProcessPoolExecutor(
                    self.count, initializer=_follow, initargs=(os.getpid(),), env=_ENVIRONMENT
                )
                self._executor.submit(int)
        return self._executor

    def submit[Result](
        self, function: Callable[..., Result], jobs: Jobs, attempt: int = 1
    ) -> Callable[[], list[Result]]:
        futures = [self._queue(function, *job) for job in jobs]

        def results() -> list[Result]:
            try:
                return [future.result() for future in futures]
            except BrokenExecutor:
                if attempt < _ATTEMPTS:
                    return self.submit(function, jobs, attempt + 1)()
            raise ChildProcessError(
                f"a worker died {_ATTEMPTS} times on the same job: it crashed or ran out of memory"
            )

        return results

    def start[Result](self, function: Callable[[], Result]) -> Future[Result]:
        pool = self._idle.pop() if self._idle else LocalPool(1)
        future = pool._queue(function)
        self._busy[future] = pool
        return future

    def result[Result](self, future: Future[Result]) -> Result:
        pool = self._busy.pop(future)
        self._idle.append(pool)
        try:
            return future.result()
        except BrokenExecutor:
            pool.close()
            raise ChildProcessError("its worker died: it crashed or ran out of memory") from None

    def close(self) -> None:
        for pool in (*self._idle, *self._busy.values()):
            pool.close()
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _queue[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        try:
            return self.executor.submit(function, *arguments)
        except BrokenExecutor:  # a worker has died since the last job was queued
            self.close()
            return self.executor.submit(function, *arguments)


def _from_interrupt(error: BaseException | None) -> bool:
    """numba and other extensions pass Ctrl-C on as an error of their own."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


@contextmanager
def _ctrl_c_blocked() -> Iterator[None]:
    """New processes inherit the block, and so start undisturbed. Windows has no such thing."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):  # on Windows, getppid still names a dead parent
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
