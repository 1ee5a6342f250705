"""Tracks by name, from TOML files, from centre lines and by seed."""

import math
import re
import reprlib
import tomllib
from pathlib import Path
from typing import Any

import assets
from worlds.paths import user_path
from worlds.tracks.checks import (
    DEFAULT_WIDTH,
    MAX_LENGTH,
    MAX_SEGMENTS,
    RANGES,
    closed,
    crossing,
    least_radius,
)
from worlds.tracks.generated import random_track, turning_track
from worlds.tracks.track import BARRIER_WIDTH, VERGE_WIDTH, Segment, Track

MAX_FILE_BYTES = 200_000
_SEEDED = {"random": random_track, "turning": turning_track}
_FOLDER = assets.ROOT / "tracks"


def track_names() -> list[str]:
    """The names of the shipped tracks."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_track(spec: str | Path) -> Track:
    """A shipped track's name, the path of a track file, `random:SEED` or `turning:SEED`."""
    name = str(spec).lower()
    if name in track_names():
        return read_track(_FOLDER / f"{name}.toml")
    family, colon, seed = name.partition(":")
    if colon and family in _SEEDED:
        if not re.fullmatch(r"[0-9]{1,19}", seed):
            raise ValueError(f"track {spec!r}: the seed must be a whole number, as in {family}:7")
        return _SEEDED[family](int(seed))
    path = user_path(spec)
    if name.endswith(".xml") or (name and path.is_dir()):
        raise ValueError(
            f"{spec} is no TOML or CSV track file; a track in TORCS's own format needs "
            "python -m torcs_bridge"
        )
    if path.is_file():
        return read_track(path)
    if name.endswith((".toml", ".csv")):
        raise ValueError(f"there is no track file {spec}; check the path")
    raise ValueError(
        f"unknown track {str(spec)!r}; give a TOML or CSV file, random:SEED or one of "
        + ", ".join(track_names())
        + ". TORCS's stock tracks need python -m torcs_bridge"
    )


def read_track(path: Path) -> Track:
    """The track in a TOML file or a centre line's CSV, named after the file."""
    try:
        if path.suffix.lower() == ".csv":
            from worlds.tracks.centre_line import read_centre_line  # SciPy is slow to import

            return read_centre_line(path)
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"a track file may hold at most {MAX_FILE_BYTES:,} bytes")
        return build_track(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = ". A centre line's name must end in .csv" * (path.suffix.lower() != ".toml")
        raise ValueError(f"{path}: not valid TOML (see docs/driving.md): {error}{hint}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def build_track(name: str, description: dict[str, Any]) -> Track:
    """A checked track from the contents of a track file."""
    table = _table(description, ("width", "verge", "gantry", "segments"))
    entries = table.get("segments")
    if not isinstance(entries, list) or not 1 <= len(entries) <= MAX_SEGMENTS:
        raise ValueError(
            f"segments must list 1 to {MAX_SEGMENTS:,} straights and turns, as in "
            "segments = [{straight = 50}, {left = 180, radius = 25}]"
        )
    width = _number(table, "width") if "width" in table else DEFAULT_WIDTH
    verge = _number(table, "verge") if "verge" in table else None
    beside_verge = least_radius(width, 0.0)
    segments = []
    for number, entry in enumerate(entries, start=1):
        try:
            segments.append(_segment(entry, beside_verge + (verge or RANGES["verge"][0])))
        except ValueError as error:
            raise ValueError(f"segment {number}: {error}") from None
    if verge is None:
        radii = [1 / abs(segment.curvature) for segment in segments if segment.curvature]
        verge = round(min([VERGE_WIDTH, *(radius - beside_verge for radius in radii)]), 6)

    return _checked(Track(name, width, tuple(segments), verge, _gantry(table)))


def track_from_data(data: dict[str, Any]) -> Track:
    """The track that `Track.to_data` wrote, checked again because it may come from any file."""
    try:
        table = _table(data, ("name", "width", "verge", "gantry", "segments"))
        segments = tuple(Segment(float(length), float(bend)) for length, bend in table["segments"])
        width, verge = _number(table, "width"), _number(table, "verge")
        track = Track(str(table["name"]), width, segments, verge, _gantry(table))
        sharpest = 1 / (track.barrier_offset + BARRIER_WIDTH)
        if not 1 <= len(segments) <= MAX_SEGMENTS or not all(
            0 < each.length <= MAX_LENGTH and abs(each.curvature) < sharpest for each in segments
        ):
            raise ValueError("its segments are out of range")
        return _checked(track)
    except (KeyError, TypeError, OverflowError, ValueError) as error:
        cause = (
            error if isinstance(error, ValueError) else "it needs name, width, verge and segments"
        )
        raise ValueError(f"a stored track is damaged: {cause}; name a track file instead") from None


def _checked(track: Track) -> Track:
    if track.length > MAX_LENGTH:
        raise ValueError(f"the lap is {track.length:,.0f} m long; the limit is {MAX_LENGTH:,.0f} m")
    track = closed(track)
    if place := crossing(track):
        raise ValueError(place)
    return track


def _segment(entry: Any, least: float) -> Segment:
    table = _table(entry, ("straight", "left", "right", "radius"))
    if table.keys() == {"straight"}:
        return Segment(_number(table, "straight"))
    for way, sign in (("left", 1), ("right", -1)):
        if table.keys() == {way, "radius"}:
            radius = _number(table, "radius")
            if radius < least - 1e-9:
                raise ValueError(
                    f"a radius of {radius:g} m leaves no room for the inside of the turn; make it "
                    f"at least {least:g}, or narrow the width or the verge"
                )
            return Segment(math.radians(_number(table, way)) * radius, sign / radius)
    raise ValueError(
        f"has {', '.join(table) or 'no keys'}; give straight alone, or left or right with radius"
    )


def _table(value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    """A TOML table with its keys in lower case."""
    if not isinstance(value, dict):
        raise ValueError(f"expected a table such as {{straight = 50}}, not {reprlib.repr(value)}")
    table: dict[str, Any] = {}
    for key, item in value.items():
        if key.lower() not in keys:
            raise ValueError(f"unknown key {reprlib.repr(key)}; the keys are {', '.join(keys)}")
        if key.lower() in table:
            raise ValueError(f"{key.lower()} is given twice; keep one")
        table[key.lower()] = item
    return table


def _gantry(table: dict[str, Any]) -> bool:
    if not isinstance(value := table.get("gantry", False), bool):
        raise ValueError(f"gantry must be true or false, not {reprlib.repr(value)}")
    return value


def _number(table: dict[str, Any], key: str) -> float:
    value, (low, high, unit) = table[key], RANGES[key]
    if type(value) not in (int, float) or not low <= value <= high:
        raise ValueError(
            f"{key} must be a number of {unit} from {low:g} to {high:g}, not {reprlib.repr(value)}"
        )
    return float(value)
