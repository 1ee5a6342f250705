"""Races of TORCS's own drivers: the paper's Table 1, and the lap times to beat."""

import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np

from torcs_bridge.courses import Course, races
from torcs_bridge.engine.physics import TICK
from torcs_bridge.entries import CAR, check_car, line_up, stock_bots
from torcs_bridge.installation import find_torcs
from torcs_bridge.results import MAX_SECONDS, SECONDS, RaceResult
from torcs_bridge.simulator import Simulator

PAPERS_BOTS = ("olethros", "bt", "berniw", "tita", "inferno")  # in the order of its Table 1
_TICKS_A_LOOK = 10


def race_bots(
    track: str = "paper", seconds: float | None = None, *, laps: int | None = None, car: str = CAR
) -> dict[str, RaceResult]:
    """Each bot that has a setup for `car`, alone, at 50 Hz, with its own gearbox and aids."""
    course = races(find_torcs(), track)[0]
    if not (names := bots_for(car)):
        raise ValueError(f"none of TORCS's bots has a setup for {car}")
    return {
        name: race_together([name], [course], seconds, laps=laps, car=car)[0][0] for name in names
    }


def best_bots(
    courses: Sequence[Course], laps: int, car: str = CAR
) -> list[tuple[str, float] | None]:
    """For each course, the bot that is quickest over these laps alone, and its seconds."""
    if not (names := bots_for(car)):
        return [None] * len(courses)
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # each waits on a TORCS of its own
        raced = pool.map(lambda name: race_together([name], courses, laps=laps, car=car), names)
        times = [
            [
                (each.seconds, name)
                for name, (each,) in zip(names, field, strict=True)
                if each.finished
            ]
            for field in zip(*raced, strict=True)
        ]
    return [min(finishers)[::-1] if finishers else None for finishers in times]


def bots_for(car: str) -> list[str]:
    installation = find_torcs()
    check_car(installation, car)
    bots = stock_bots(installation)
    names = dict.fromkeys([*PAPERS_BOTS, *bots])
    return [name for name in names if car in (each.car for each in bots.get(name, ()))]


def race_together(
    names: Sequence[str],
    courses: Sequence[Course],
    seconds: float | None = None,
    *,
    laps: int | None = None,
    car: str = CAR,
) -> list[list[RaceResult]]:
    """One race between these bots on each course, and their results in the order of the grid."""
    if seconds is None:
        seconds = MAX_SECONDS if laps else SECONDS
    installation, running, results = find_torcs(), np.ones(1, bool), []
    entries = line_up(installation, names, car)
    with closing(Simulator(installation, entries, seconds, laps)) as simulator:
        for course in courses:
            simulator.reset(course, np.zeros((1, 2)))
            for left in range(math.ceil(seconds / TICK - 1e-6), 0, -_TICKS_A_LOOK):
                simulator.advance(min(left, _TICKS_A_LOOK), running)
                if simulator.readings.retired.all():
                    break
            results.append(simulator.results(0))
    return results
