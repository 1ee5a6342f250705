"""Workers on a Dask cluster. Only genomes, settings and scores travel, so no disk is shared."""

import ctypes
import logging
import platform
import threading
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from functools import cache
from typing import Any

import loky

from evolution.workers import Jobs, LocalPool, Workers

DEADLINE = 15  # seconds to wait for the scheduler, and again whenever it has no worker
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # of glibc's mallopt


class Cluster(Workers):
    """Dask runs a dead worker's jobs again on the others."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ValueError('--cluster needs Dask: pip install ".[cluster]"') from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._address = address
        connected: Future[distributed.Client] = Future()

        def connect() -> None:
            try:
                client = distributed.Client(address, timeout=DEADLINE, set_as_default=False)
                connected.set_result(client)
            except Exception as error:
                connected.set_exception(error)

        # Dask's own timeout misses a port that accepts the connection and then says nothing.
        threading.Thread(target=connect, daemon=True).start()
        try:
            self._client = connected.result(DEADLINE)
        except Exception:
            raise ConnectionError(
                f"no Dask scheduler answered at {address} within {DEADLINE} s"
            ) from None
        try:
            self._wait_for_a_worker()
        except OSError:
            self.close()
            raise
        self.count = len(self._client.nthreads())
        self.executor: Executor = self._client.get_executor(pure=False)

    def submit[Result](
        self, function: Callable[..., Result], jobs: Jobs
    ) -> Callable[[], list[Result]]:
        futures = [self.executor.submit(_work, function, *job) for job in jobs]
        return lambda: [self.result(future) for future in futures]

    def ask_remote[Result](self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return list(self._client.run(function, *arguments).values())

    def start[Result](self, function: Callable[[], Result]) -> Future[Result]:
        return self.executor.submit(_work, function)

    def first_done[Result](self, futures: Collection[Future[Result]]) -> set[Future[Result]]:
        while not (done := wait(futures, DEADLINE, FIRST_COMPLETED).done):
            self._wait_for_a_worker()
        return done

    def result[Result](self, future: Future[Result]) -> Result:
        from distributed import KilledWorker

        try:
            self.first_done([future])
            return future.result()
        except KilledWorker:
            raise ChildProcessError(
                "the same job killed several of the cluster's workers"
            ) from None
        except CancelledError:
            raise ConnectionError(f"the scheduler at {self._address} was lost") from None

    def close(self) -> None:
        self._client.close()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=DEADLINE)
        except TimeoutError:
            raise TimeoutError(f"the scheduler at {self._address} has no workers") from None
        except Exception:
            raise ConnectionError(f"the scheduler at {self._address} was lost") from None


def open_workers(count: int | None = None, cluster: str | None = None) -> Workers:
    """`count` local workers (by default one a core), or those of the Dask scheduler `cluster`."""
    if cluster:
        return Cluster(cluster)
    count = count or loky.cpu_count()
    return Workers() if count == 1 else LocalPool(count)


def _work[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    _reuse_freed_memory()
    return function(*arguments)


@cache
def _reuse_freed_memory() -> None:
    """Dask has glibc return every freed block to the system, so each batch of frames would start
    with page faults. These are the thresholds that glibc grows to when it is left alone."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 64 << 20)
