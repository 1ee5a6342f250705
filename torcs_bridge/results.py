"""What is reported of a race."""

from dataclasses import dataclass, field

from worlds.drive import CarState

SECONDS = 25.0  # of the paper's race
MAX_SECONDS = 3600.0
MAX_LAPS = 100
KMH = 3.6  # in one m/s
FINISHED, TIME_UP = "finished", "time up"  # the two ways to last a race


@dataclass(frozen=True)
class RaceResult:
    track: str
    distance_m: float  # along the track's axis
    top_speed_kmh: float
    damage: float
    off_road_fraction: float  # of the time
    seconds: float  # from the start
    laps: int | None = None  # completed; an SCR server does not tell
    lap_times_s: list[float] = field(default_factory=list)  # the first is from the grid
    finished: bool = True  # whether it completed its laps, or lasted a timed race
    ended: str = TIME_UP  # why
    position: int = 1
    penalty_s: float = 0.0  # what TORCS would add to `seconds` for cutting corners

    @classmethod
    def of(cls, track: str, state: CarState, seconds: float, row: int = 0) -> RaceResult:
        off_road = float(state.off_road_seconds[row])
        return cls(
            track=track,
            distance_m=float(state.distance[row]),
            top_speed_kmh=float(state.top_speed[row]) * KMH,
            damage=float(state.damage[row]),
            off_road_fraction=off_road and off_road / max(seconds, off_road),
            seconds=round(seconds, 3),
        )


def check_length(seconds: float, laps: int | None) -> None:
    if laps is not None and not 1 <= laps <= MAX_LAPS:
        raise ValueError(f"laps must be from 1 to {MAX_LAPS}, not {laps}")
    if not 0 < seconds <= MAX_SECONDS:
        raise ValueError(f"a race lasts more than 0 and at most {MAX_SECONDS:g} s, not {seconds}")
