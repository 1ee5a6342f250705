"""Workers on a Dask cluster. Only genomes, settings and scores travel, so no disk is shared."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from evolution.workers import Result, Workers, gather

DEADLINE = 15  # seconds to wait for the scheduler, and again for its first worker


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
            self._client.wait_for_workers(1, timeout=DEADLINE)
        except TimeoutError:
            self.close()
            raise TimeoutError(f"the scheduler at {address} has no workers") from None
        self.count = len(self._client.nthreads())
        self.executor: Executor = self._client.get_executor(pure=False)

    def map(self, function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]]) -> list[Result]:
        with self._plain_errors():
            return gather(self.executor, function, jobs)

    def start(self, function: Callable[[], Result]) -> Future[Result]:
        return self.executor.submit(function)

    def result(self, future: Future[Result]) -> Result:
        with self._plain_errors():
            return future.result()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise ChildProcessError(
                "the same job killed several of the cluster's workers"
            ) from None
        except CancelledError:
            raise ConnectionError(f"the scheduler at {self._address} was lost") from None

    def close(self) -> None:
        self._client.close()
