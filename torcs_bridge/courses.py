"""What a track's name stands for in TORCS, and which files TORCS needs for it."""

import difflib
from functools import cache
from pathlib import Path

from torcs_bridge import track_files
from torcs_bridge.installation import Installation
from torcs_bridge.track_folder import TrackFolder, read_folder, title_of
from worlds.paths import user_path
from worlds.tracks.files import load_track, track_names
from worlds.tracks.track import Track

type Course = Track | TrackFolder | str  # one of ours, a user's in TORCS's format, or a stock track


def races(installation: Installation, name: str) -> list[Course]:
    """One of our tracks and its mirror, or a track in TORCS's format alone."""
    path = user_path(name)
    if name.lower() not in track_names():
        if name.lower() in installation.stock_tracks():
            return [name.lower()]
        if (name and path.is_dir()) or path.suffix.lower() == ".xml":
            return [read_folder(path, installation.data)]
        if not (path.suffix or ":" in name or path.is_file()):
            return [_by_title(name, installation)]
    ours = load_track(name)
    return [ours, ours.mirrored()]


def name_of(course: Course) -> str:
    return course.name if isinstance(course, Track) else str(course)


def folder_for(
    installation: Installation, course: Course, *, drawn: bool = False
) -> tuple[str, dict[str, str | Path]]:
    """The path of a track's description, and what TORCS's folder needs to hold for it."""
    if isinstance(course, Track):
        return track_files.DESCRIPTION, {
            track_files.DESCRIPTION: track_files.describe_track(course)
        }
    if isinstance(course, TrackFolder):
        if drawn:
            course.check_scenery()
        return course.description, course.files()
    stock = installation.stock_tracks()
    if course not in stock:
        raise _unknown_track(course, installation)
    return str(stock[course]), {"tracks": installation.data / "tracks"}


def _by_title(name: str, installation: Installation) -> str:
    """The stock track that TORCS's menu calls so: "CG Speedway number 1" is g-track-1."""
    if stock := _titles(installation).get(name.lower()):
        return stock
    raise _unknown_track(name, installation)


@cache
def _titles(installation: Installation) -> dict[str, str]:
    data = installation.data
    return {
        title.lower(): name
        for name, path in installation.stock_tracks().items()
        if (title := title_of(data / path, data))
    }


def _unknown_track(name: str, installation: Installation) -> ValueError:
    if name.lower() == "road":
        return ValueError("road stands for all the road tracks, but here one is needed: try forza")
    known = {each: each for each in (*track_names(), *installation.stock_tracks())}
    known |= _titles(installation)
    close = difflib.get_close_matches(name.lower(), known, n=1)
    guess = f" (did you mean {known[close[0]]}?)" if close else ""
    return ValueError(
        f"there is no track named {name!r}{guess}; give a .toml or .csv file, a TORCS track's "
        "folder, random:SEED, or a name that `python -m torcs_bridge doctor` lists"
    )
