"""Lap times, and how each car's race ended."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from torcs_bridge.engine import structs
from torcs_bridge.records import LOST, Readings
from torcs_bridge.results import FINISHED, TIME_UP, RaceResult

LAPPED = "lapped"
_ENDINGS = {
    LOST: "physics failed",
    structs.WRECKED: "wrecked",
    structs.ELIMINATED: "too slow",  # TORCS's rule for bots: 84.5 s and 1 s for each 10 m of a lap
    structs.OUT_OF_FUEL: "out of fuel",
    structs.FINISHED: LAPPED,  # flagged behind the winner, with laps still to go
}
_ENDED = sum(_ENDINGS)


class Timekeeper:
    """Follows the races of one reset. It must be updated at least once a lap."""

    def __init__(self, track: str, laps: int | None, cars: np.ndarray, clocks: np.ndarray) -> None:
        self._track, self._laps, self._cars, self._clocks = track, laps, cars, clocks
        self._lap_times: defaultdict[tuple[int, int], list[float]] = defaultdict(list)
        self._ended: dict[tuple[int, int], RaceResult] = {}

    def update(self, readings: Readings) -> None:
        news = ((readings.laps > 1) | (readings.status & _ENDED > 0)) & ~readings.retired
        for seat, race in np.argwhere(news).tolist():
            times, status = self._lap_times[seat, race], readings.status[seat, race]
            if readings.laps[seat, race] > len(times) + 1:
                times.append(round(float(self._cars[race, seat]["last_lap_time"]), 3))
            if status & _ENDED and len(times) == self._laps:
                self._finish(readings, seat, race)
            elif status & _ENDED:
                why = next(why for bit, why in _ENDINGS.items() if status & bit)
                self.retire(readings, seat, race, why)

    def retire(self, readings: Readings, seat: int, race: int, why: str) -> None:
        readings.retired[seat, race] = True
        result = self._so_far(readings, seat, race)
        self._ended.setdefault((seat, race), replace(result, finished=False, ended=why))

    def results(self, readings: Readings, race: int) -> list[RaceResult]:
        """In the order of the grid, and as if time were up now for cars that are still racing."""
        seats = range(self._cars.shape[1])
        results = [
            self._ended.get((seat, race)) or self._so_far(readings, seat, race) for seat in seats
        ]
        # Finishers come first and retired cars last, and TORCS's own ranking decides within each.
        classes = {FINISHED: 0, LAPPED: 1, TIME_UP: 1}
        order = sorted(
            seats, key=lambda seat: (classes.get(results[seat].ended, 2), results[seat].position)
        )
        return [replace(results[seat], position=order.index(seat) + 1) for seat in seats]

    def _so_far(self, readings: Readings, seat: int, race: int) -> RaceResult:
        times = self._lap_times[seat, race]
        return replace(
            RaceResult.of(self._track, readings.states[seat], float(self._clocks[race]), race),
            laps=len(times),
            lap_times_s=list(times),
            finished=self._laps is None,
            penalty_s=round(float(self._cars[race, seat]["penalty"]), 3),
            position=int(self._cars[race, seat]["rank"]),
        )

    def _finish(self, readings: Readings, seat: int, race: int) -> None:
        readings.retired[seat, race] = readings.finished[seat, race] = True
        result = self._so_far(readings, seat, race)
        self._ended[seat, race] = replace(
            result,
            distance_m=result.distance_m - float(self._cars[race, seat]["from_line"]),
            seconds=round(sum(result.lap_times_s), 3),
            finished=True,
            ended=FINISHED,
        )
