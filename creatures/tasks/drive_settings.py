"""The drive task's settings: its tracks, its races and what its fitness charges for."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from creatures.settings.schema import BRAIN, SEARCH, Needs, setting
from creatures.tasks.timed import TimedSettings
from worlds.drive import has_road
from worlds.paths import user_path
from worlds.tracks.files import load_track, track_names

_SECONDS_A_LAP = 600.0  # allowed by default; TORCS's bots need 450 on its longest track


class DriveSettings(TimedSettings):
    world: str = Field(description="The simulator. `python -m torcs_bridge evolve` chooses TORCS")
    eye: str = setting(..., BRAIN, description="What the driver senses")
    track: tuple[str | dict[str, Any], ...] = Field(
        ("paper",),
        min_length=1,
        max_length=1000,
        description="A track's name or file, or a list of them, which the episodes take in turn",
    )
    seconds: float = Field(
        25.0,
        gt=0,
        le=3600,
        description="The longest that a race lasts. With `laps`, by default 600 for each lap",
    )
    laps: int | None = Field(
        None,
        ge=1,
        le=100,
        description="A race ends after so many laps. Each second left over adds 40 to the fitness",
    )
    control_step: float = setting(
        0.2,
        BRAIN,
        ge=0.02,
        le=1,
        description="Seconds from one action to the next, a multiple of 0.02",
    )
    start_jitter: float = Field(
        1.0,
        ge=0,
        le=2,
        description="Starts are shifted by up to so many metres, and turned by up to 0.02 radians "
        "for each metre",
    )
    start_anywhere: float = setting(
        0.0,
        stored=0.0,
        ge=0,
        le=1,
        description="The share of the search's races that start at a random place on the lap",
    )
    gantry: bool = setting(
        True,
        stored=False,
        description="False takes away the start gantry of a track that has one, as `paper` does",
    )
    cut_short: bool = Field(
        True,
        description="The search ends a race once its damage passes `damage_limit`, or after 1.6 s "
        "without progress",
    )
    damage_limit: float = setting(
        0.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="In TORCS's damage points. A hard landing gives a few",
    )
    crash_penalty: float = setting(
        0.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="Fitness lost for a race that is cut short. Slow cars lose less",
    )
    slide_penalty: float = setting(
        0.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="Fitness lost for each second of sliding sideways at 5 m/s, and four times as "
        "much at 10 m/s. Slow cars lose less",
    )
    edge_penalty: float = setting(
        160.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="Fitness lost for each second off the road, and a part of it within 2 m of "
        "the edge. Below a mean of 20 m/s it shrinks with the square of the speed",
    )
    off_road_penalty: float = setting(
        0.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="Fitness lost for each second off the road, with no margin and at any speed, "
        "so that a driver can use the whole road",
    )
    roughness_penalty: float = setting(
        200.0,
        SEARCH,
        ge=0,
        le=10_000,
        description="Fitness lost for each unit of the outputs' mean squared change. The vision "
        "paper's is 100",
    )
    enough_distance: float | None = setting(
        None,
        SEARCH,
        gt=0,
        description="Metres past which a race earns no more, which favours careful drivers",
    )
    speed_bonus_from: float = setting(
        300.0,
        SEARCH,
        ge=0,
        description="Metres that a race must cover to earn the bonus for top speed",
    )

    @staticmethod
    def defaults(values: dict[str, Any]) -> dict[str, Any]:
        count, laps = len(listed_tracks(values.get("track"))) or 1, values.get("laps")
        return {
            "seconds": min(laps * _SECONDS_A_LAP, 3600.0)
            if isinstance(laps, int) and laps > 0
            else 25.0,
            "population": 48,
            "generations": 80,
            "episodes": min(count, 4),
            "validation_episodes": max(count, 8),
            "step_size": 0.1 if values.get("start_from") else 0.5,
        }

    def needs(self) -> Needs:
        yield ["damage_limit", "crash_penalty"], self.cut_short, "cut_short"
        yield ["start_anywhere"], has_road(self.part("world")), "a world that describes its road"

    def check(self) -> None:
        if self.laps and not has_road(self.part("world")):
            raise ValueError("laps need a world that describes its road; this one does not")

    @field_validator("track", mode="before")
    @classmethod
    def _read_track_files(cls, tracks: Any) -> list[Any]:
        """A file is kept whole, so that the run needs it no more. Names are left to the world."""

        def resolve(track: Any) -> Any:
            if not isinstance(track, str | Path) or str(track).lower() in track_names():
                return track
            path = user_path(track)
            if path.suffix.lower() == ".xml" or (path.is_dir() and path.name != str(track)):
                return str(path.absolute())  # in a world's own format
            is_file = path.suffix.lower() in (".toml", ".csv") or path.is_file()
            return load_track(track).to_data() if is_file else track

        return [resolve(track) for track in listed_tracks(tracks)]

    @field_validator("control_step")
    @classmethod
    def _whole_ticks(cls, seconds: float) -> float:
        if abs(seconds / 0.02 - round(seconds / 0.02)) > 1e-9:
            raise ValueError("must be a multiple of 0.02 seconds")
        return seconds


def listed_tracks(tracks: Any) -> list[Any]:
    return list(tracks) if isinstance(tracks, list | tuple) else [tracks]
