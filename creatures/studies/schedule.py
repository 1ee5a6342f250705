"""Spreads a study's unfinished jobs over the workers."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from brains.archive import replacing
from creatures.cli import PLAIN_ERRORS, describe
from creatures.studies.folder import StudyFolder
from creatures.studies.plan import Job, Reply, Study
from evolution import Workers

type Progress = Callable[[float, int, int], None]
"""Told, from another thread, the share of the work done and the jobs finished and failed."""

REMOTE_TURN = 60.0  # seconds, after which a cluster's worker sends its checkpoint home
_SHORTEST_TURN = 1.0  # seconds
_TURN_SHARE = 0.05  # of the time so far, which bounds how long a worker idles at the end


class Schedule:
    """Seed by seed and longest first, so that a study cut short has whole seeds."""

    def __init__(self, study: Study, folder: StudyFolder, workers: Workers, remote: bool) -> None:
        self._jobs, self._folder, self._workers, self._remote = study.jobs, folder, workers, remote
        earlier = {record.name: record.measures for record in folder.records()}
        self._finished = {job.name for job in study.jobs if job.accepts(earlier[job.name])}
        self._failed: set[str] = set()
        self._waiting = [job for job in study.jobs if job.name not in self._finished]
        self._running: dict[Future[Reply], Job] = {}
        self._shares = {job.name: self._share_done(job) for job in self._waiting}
        self._current: list[Job] = []
        self._began = time.monotonic()

    def finish(self, progress: Progress | None = None) -> None:
        with self._reporting(progress):
            while self._waiting or self._running:
                while self._waiting and len(self._running) < self._workers.count:
                    self._start_next()
                for future in self._workers.first_done(self._running):
                    self._collect(future)

    def _start_next(self) -> None:
        self._shares |= {job.name: self._share_done(job) for job in self._running.values()}
        job, sharing = self._choose()
        seconds = REMOTE_TURN if self._remote else math.inf
        if sharing:
            so_far = time.monotonic() - self._began
            seconds = min(seconds, max(_SHORTEST_TURN, _TURN_SHARE * so_far))
        self._waiting.remove(job)
        self._current = [*self._running.values(), job]
        call = job.turn(self._folder.run(job.name), seconds, self._remote)
        self._running[self._workers.start(call)] = job

    def _choose(self) -> tuple[Job, bool]:
        """The next job, and whether it is to take turns with the others."""

        def left(job: Job) -> float:
            return job.cost * (1 - self._shares[job.name])

        jobs = sorted([*self._waiting, *self._running.values()], key=left, reverse=True)
        count = self._workers.count
        # A job that will outlast the others needs a worker to itself from now on.
        while count > 1 and count * left(jobs[0]) >= math.fsum(map(left, jobs)):
            longest, count = jobs.pop(0), count - 1
            if longest in self._waiting:
                return longest, False
        # The last few take turns, so that they end together and no worker waits for another.
        # Without that, the nine equal runs of a plain sweep take 11% longer on two workers.
        if count > 1 and 2 * count * left(jobs[0]) >= math.fsum(map(left, jobs)):
            return max(self._waiting, key=left), True
        return min(self._waiting, key=lambda job: (job.seed, -job.cost)), False

    def _collect(self, future: Future[Reply]) -> None:
        job = self._running.pop(future)
        try:
            reply = self._workers.result(future)
        except Exception as error:
            if self._remote and isinstance(error, ConnectionError):
                raise  # no other job could run either
            plain = isinstance(error, PLAIN_ERRORS)
            cause = describe(error) if plain and str(error) else repr(error)
            self._folder.fail(job.name, " ".join(cause.split()))
            self._failed.add(job.name)
            return
        for name, content in reply.files.items():
            path = self._folder.run(job.name) / name
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(content)
        if reply.measures is None:
            self._shares[job.name] = self._share_done(job)
            self._waiting.insert(0, job)
        else:
            self._folder.finish(job.name, reply.measures)
            self._finished.add(job.name)

    def _share_done(self, job: Job) -> float:
        return job.share_done(self._folder.run(job.name))

    @contextmanager
    def _reporting(self, progress: Progress | None) -> Iterator[None]:
        if progress is None:
            yield
            return
        total, stop = math.fsum(job.cost for job in self._jobs), threading.Event()

        def report() -> None:
            shares = self._shares | {job.name: self._share_done(job) for job in self._current}
            shares |= dict.fromkeys(self._finished | self._failed, 1.0)
            done = math.fsum(job.cost * shares[job.name] for job in self._jobs)
            progress(done / total, len(self._finished), len(self._failed))

        def keep_reporting() -> None:
            while not stop.wait(1.0):
                report()

        report()
        thread = threading.Thread(target=keep_reporting, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
        report()
