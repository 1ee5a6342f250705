"""A batch of independent TORCS races between the same entries, in one child process."""

import ctypes
import math
import mmap
import os
import weakref
from collections.abc import Callable
from typing import cast

import numpy as np

from torcs_bridge import records
from torcs_bridge.courses import Course, folder_for, name_of
from torcs_bridge.engine import structs
from torcs_bridge.engine.cars import Entry
from torcs_bridge.engine.physics import TICK
from torcs_bridge.geometry import LoadedTrack
from torcs_bridge.installation import Installation
from torcs_bridge.process import TorcsProcess
from torcs_bridge.results import RaceResult, check_length
from torcs_bridge.timing import Timekeeper
from worlds.drive import full_starts
from worlds.tracks.track import START_DISTANCE, Track

CAPACITY, CAPACITY_WITH_BOTS = 64, 16  # a bot's plans take megabytes in each race
# TORCS cannot unload a track without leaking, so memory is bounded by ending its process.
MAX_TRACKS = 64
MAX_GAP = 2.0  # metres between the ends of a track
FASTEST = 100.0  # m/s: a timed race is declared as the laps that this speed would cover
_CLOSE_ON_EXEC = 1  # Linux's MFD_CLOEXEC


class Simulator:
    """A race is `laps` long, or else `seconds`. That decides its fuel: see `engine.cars`."""

    course: Course  # this and the rest are of the latest reset
    track: LoadedTrack
    cars: np.ndarray  # (races, cars on the grid) records of `structs.Car`, live
    numbers: np.ndarray  # the same, as the kernels take them
    clocks: np.ndarray  # (races,) seconds since the start, live
    readings: records.Readings

    def __init__(
        self, installation: Installation, entries: list[Entry], seconds: float, laps: int | None
    ) -> None:
        check_length(seconds, laps)
        self.installation, self.entries = installation, entries
        self.capacity = CAPACITY_WITH_BOTS if any(entry.bot for entry in entries) else CAPACITY
        self._seconds, self._laps = seconds, laps
        self._process: TorcsProcess | None = None
        self._started = False

    @property
    def process(self) -> TorcsProcess:
        self.check_started()
        return cast(TorcsProcess, self._process)

    def check_started(self) -> None:
        if not self._started:
            raise ValueError("no race has started; call reset first")

    def reset(self, course: Course, starts: np.ndarray, countdown: float = 0.0) -> None:
        """One race for each of `DriveWorld.reset`'s starts, which move the last car of the grid.

        The third column moves the whole grid. With a `countdown`, the clocks begin below zero.
        """
        starts, self._started = full_starts(starts), False
        process, track = self._load(course)
        grids = self._grids(course, track, starts)
        from_line = grids[:, :, 0].copy()
        # Laps are counted from the line, so the last car starts within the lap before it.
        grids[:, :, 0] -= np.ceil(from_line[:, -1:] / track.length) * track.length
        plain = [tuple(map(tuple, grid)) for grid in grids.tolist()]
        if self.capacity == CAPACITY_WITH_BOTS:  # or together they could miss the deadline
            for grid in dict.fromkeys(plain):
                process.call("plan_start", track.number, grid, countdown)
        process.call("reset", track.number, plain, countdown)

        self.course, self.track = course, track
        strides = structs.RACE_BYTES, records.CAR.itemsize
        self.cars, self.numbers = (
            np.ndarray(from_line.shape, record, self.memory, 0, strides)
            for record in (records.CAR, records.NUMBERS)
        )
        time = structs.Race.situation.offset + structs.Situation.time.offset
        self.clocks = np.ndarray(len(starts), float, self.memory, time, strides[:1])
        self.readings = records.Readings(self.numbers, from_line, np.array(track.origin), TICK)
        self.readings.update()
        self._timekeeper = Timekeeper(name_of(course), self._laps, self.cars, self.clocks)
        if (lost := (self.readings.status & records.LOST).any(axis=0)).any():
            raise ValueError(
                f"on {name_of(course)}, a car {starts[lost][0, 0]:g} m from its place on the grid "
                "would start inside a wall; start it nearer to the middle"
            )
        self._started = True

    def advance(
        self, ticks: int, running: np.ndarray, spectator: Callable[[], None] | None = None
    ) -> None:
        """Run the races that are `running` for so many fiftieths of a second.

        A `spectator` is called before each. Results are taken at the same moments without one.
        """
        news = False
        for stretch in [1] * ticks if spectator else [ticks]:
            if spectator:
                spectator()
            self.process.call("step", stretch, np.asarray(running, bool).tobytes())
            news |= self.readings.update()
        if news:
            self._timekeeper.update(self.readings)

    def retire(self, seat: int, race: int, why: str) -> None:
        self._timekeeper.retire(self.readings, seat, race, why)

    def results(self, race: int) -> list[RaceResult]:
        """So far, for each car in the order of the grid."""
        return self._timekeeper.results(self.readings, race)

    def close(self) -> None:
        self._started = False
        if self._process:
            self._process.close()
            self._release()

    def _grids(self, course: Course, track: LoadedTrack, starts: np.ndarray) -> np.ndarray:
        """(races, cars, 3): metres past the line, metres to the left, radians to the left."""
        grids = np.zeros((len(starts), len(self.entries), 3))
        grids[:, :, :2] = track.grid if len(self.entries) > 1 else (START_DISTANCE, 0.0)
        grids[:, :, 0] += starts[:, 2:]
        grids[:, -1, 1:] += starts[:, :2]
        room = course.barrier_offset if isinstance(course, Track) else track.width / 2
        if (widest := np.abs(grids[:, :, 1]).max()) > room:
            raise ValueError(f"a start must be within {room:g} m of the axis, not {widest:g} m")
        return grids

    def _load(self, course: Course) -> tuple[TorcsProcess, LoadedTrack]:
        """A live process with the track loaded."""
        process = self._process
        if not (process and process.alive) or (
            course not in self._tracks and len(self._tracks) == MAX_TRACKS
        ):
            process = self._start()
        if course not in self._tracks:
            description, files = folder_for(self.installation, course)
            with process.reading(files):
                track = LoadedTrack(*process.call("load_track", description))
                if not track.gap <= MAX_GAP:
                    ends = f"its ends are {track.gap:.1f} m apart"
                    raise ValueError(f"the track {name_of(course)} does not close: {ends}")
                laps = self._laps or math.ceil(self._seconds * FASTEST / track.length)
                process.call("prepare", laps)
            self._tracks[course] = track
        return process, self._tracks[course]

    def _start(self) -> TorcsProcess:
        self.close()
        self.shared = _memory_file()
        self._release = weakref.finalize(self, os.close, self.shared)
        os.ftruncate(self.shared, self.capacity * structs.RACE_BYTES)
        self.memory = mmap.mmap(self.shared, 0)
        self._tracks: dict[Course, LoadedTrack] = {}
        self._process = TorcsProcess(self.installation, self.shared)
        self._process.call("start_physics", list(map(tuple, self.entries)))
        return self._process


def _memory_file() -> int:
    """As `os.memfd_create`, which a Python that was built for old C libraries lacks."""
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"torcs-races", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
