"""`python -m creatures.view BRAIN...`"""

import math
import re
import shlex
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from creatures import cli

if TYPE_CHECKING:
    from creatures.viewer.film import Film
    from creatures.viewer.viewpoint import Viewpoint
    from creatures.viewer.window import Window


class Camera(StrEnum):
    chase = "chase"
    top = "top"
    first = "first"


def _option(panel: str, text: str, metavar: str | None = None, *names: str, **limits: Any) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False, **limits
    )


def _flag(panel: str, name: str, text: str) -> Any:
    return _option(panel, text, None, name)


def main(
    brains: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[BRAIN]...",
            help=f"{cli.BRAIN_HELP} Or a baseline: nearest, planner or random. Several play the "
            "same episode as ghosts. By default forager.",
            show_default=False,
        ),
    ] = None,
    generation: Annotated[
        str | None, _option("Who", "The best of these generations, not the champion.", "N,N,...")
    ] = None,
    population: Annotated[
        bool, _flag("Who", "--population", "Whole generations, not only their best.")
    ] = False,
    rivals: Annotated[
        bool, _flag("Who", "--rivals", "Not ghosts: they collide, and eat the same food.")
    ] = False,
    live: Annotated[bool, _flag("Who", "--live", "Follow a run while it evolves.")] = False,
    manual: Annotated[bool, _flag("Who", "--manual", "Drive the first with the arrows.")] = False,
    camera: Annotated[
        Camera | None,
        _option("Picture", "By default chase, or top for several.", case_sensitive=False),
    ] = None,
    whole_field: Annotated[
        bool, _flag("Picture", "--whole-field", "All of the field, from above.")
    ] = False,
    zoom: Annotated[float, _option("Picture", "So many times closer.", "X")] = 1.0,
    orbit: Annotated[
        str, _option("Picture", "Move the camera by these degrees.", "AROUND,UP")
    ] = "0,0",
    side_by_side: Annotated[
        bool, _flag("Picture", "--side-by-side", "A view for each brain or generation.")
    ] = False,
    no_panel: Annotated[bool, _flag("Picture", "--no-panel", "No scores or readouts.")] = False,
    overlays: Annotated[
        str,
        _option("Picture", "all, none, or some of sight,seen,target,velocity,trail.", "NAME,..."),
    ] = "all",
    size: Annotated[
        str | None, _option("Picture", "By default 1280x720, or 640x360 for a GIF.", "WxH")
    ] = None,
    record: Annotated[
        Path | None, _option("Time", "Write an .mp4, .gif or .png; no window.", "FILE")
    ] = None,
    seconds: Annotated[
        float | None, _option("Time", "Stop after so many seconds of play.", "S")
    ] = None,
    start: Annotated[float, _option("Time", "Skip the episode's first seconds.", "S")] = 0.0,
    speed: Annotated[float | None, _option("Time", "Times real time, 0.125 to 16.", "X")] = None,
    fps: Annotated[
        float | None, _option("Time", "By default 30, or 20 for a GIF.", "N", min=1, max=100)
    ] = None,
    seed: Annotated[int, _option("World", "Chooses episodes, as in evaluate.", "N")] = 0,
    episode: Annotated[int, _option("World", "Which of evaluate's episodes, from 0.", "N")] = 0,
    mirror: Annotated[bool, _flag("World", "--mirror", "Race on the mirror image.")] = False,
    blind: cli.Blind = False,
    assignments: cli.Set = None,
    layout: cli.Layout = None,
    terrain: cli.Terrain = None,
    track: cli.Tracks = None,
    eye: cli.OwnEye = None,
) -> None:
    """Watch brains in a window, or record them. In the window, H lists the keys."""
    from creatures.console import recording_bar
    from creatures.entrants import as_rivals, open_entrants
    from creatures.storage.folder import RunFolder
    from creatures.tasks.episodes import MAX_EPISODES
    from creatures.viewer.film import Film
    from creatures.viewer.live import SPEED, Live
    from creatures.viewer.player import SPEEDS, Player
    from creatures.viewer.window import WINDOW_SIZE
    from worlds.paths import user_path
    from worlds.video import Recorder

    brains = brains or ["forager"]
    gif = record is not None and record.suffix.lower() == ".gif"
    recorder = Recorder(record, fps or (20 if gif else 30)) if record else None
    pixels = _parse_size(size) if size else (640, 360) if gif else WINDOW_SIZE
    speed = speed if speed is not None else SPEED if live else 1.0
    shown = _parse_overlays(overlays)
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise ValueError(f"--speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g}, not {speed:g}")
    if not (0 <= start < math.inf and 0 <= (seconds or 0) < math.inf):
        raise ValueError("--start and --seconds must be 0 or more seconds")
    if not 0 <= episode < MAX_EPISODES:
        raise ValueError(f"--episode must be from 0 to {MAX_EPISODES - 1:,}, not {episode}")
    if recorder and (manual or live):
        option = "--manual" if manual else "--live"
        raise ValueError(f"{option} needs the window, so it cannot go with --record")
    if whole_field and camera not in (None, Camera.top):
        raise ValueError(f"--whole-field looks from above, so it cannot go with --camera {camera}")
    if rivals and (counts := [b for b in brains if b.isdecimal() and not Path(b).exists()]):
        raise ValueError(f"--rivals takes no number: for so many, type --set rivals={counts[0]}")
    world = {"layout": layout, "terrain": terrain, "track": track, "eye": eye}
    changes = cli.gather_settings(world, assignments)

    follower = None
    if live:
        if len(brains) > 1 or generation or changes or not user_path(brains[0]).is_dir():
            raise ValueError("--live takes one run folder, and shows it in its own world")
        follower = Live(RunFolder(user_path(brains[0])))
        entrants = [follower.latest()]
    else:
        numbers = _parse_generations(generation)
        entrants = open_entrants(brains, changes, numbers, population=population)
    cli.mention(note for entrant in entrants for note in entrant.creature.notes)
    entrants = [as_rivals(entrants)] if rivals else entrants

    with closing(Film(entrants, seed=seed, blind=blind)) as film:
        several = len(film.entries) > 1 or population or live
        usual = Camera.top if whole_field or (several and not manual) else Camera.chase
        film.painter.view = _viewpoint(camera or usual, whole_field, zoom, orbit)
        film.painter.panel, film.painter.side_by_side = not no_panel, side_by_side
        film.painter.overlays = shown
        film.start(episode, mirror=mirror)
        if mirror and not film.playback.has_mirror:
            raise ValueError(
                f"--mirror is for drivers, on a track that has one, unlike {brains[0]}"
            )
        film.advance(start)
        if start and film.ended:
            raise ValueError(f"--start must be before the episode's end, at {film.seconds:g} s")
        end = None if seconds is None else start + seconds
        if recorder:
            with recording_bar(min(film.length, end or math.inf)) as reached:
                film.record(recorder, pixels, end, reached, speed=speed)
        else:
            with closing(_open_window(pixels, f"Seeing creatures: {', '.join(brains)}")) as window:
                Player(film, window, manual=manual, speed=speed, live=follower).run(end)
        print(_summary(film, f", saved as {record}" if record else ""))


def _summary(film: Film, ending: str) -> str:
    entries, time = film.entries, f"{film.seconds:.1f} s{ending}"
    results = [
        f"{entry.standing.score} {entry.standing.unit}"
        + f" (mean of {len(entry.scores)})" * (len(entry.scores) > 1)
        for entry in entries
    ]
    if len(entries) == 1:
        return f"Episode {film.playback.episode}: {results[0]} in {time}"
    lines = (f"\n  {entry.name}: {result}" for entry, result in zip(entries, results, strict=True))
    return f"Episode {film.playback.episode}, after {time}" + "".join(lines)


def _viewpoint(camera: Camera, whole: bool, zoom: float, orbit: str) -> Viewpoint:
    from creatures.viewer.viewpoint import ZOOMS, Viewpoint

    if not ZOOMS[0] <= zoom <= ZOOMS[1]:
        raise ValueError(f"--zoom must be from {ZOOMS[0]:g} to {ZOOMS[1]:g}, not {zoom:g}")
    degrees = r"\s*([-+]?\d{1,3}(?:\.\d*)?)\s*"
    if not (angles := re.fullmatch(f"{degrees},{degrees}", orbit)):
        raise ValueError(f"--orbit must be degrees around and up, such as 30,-20, not {orbit!r}")
    view = Viewpoint(camera.value, whole=whole or None, zoom=zoom)
    view.orbit(*(math.radians(float(angle)) for angle in angles.groups()))
    return view


def _parse_overlays(text: str) -> set[str]:
    from creatures.viewer.overlays import NAMES

    words = set(text.lower().replace(",", " ").split())
    if words == {"all"}:
        return set(NAMES)
    if words != {"none"} and not words <= set(NAMES):
        raise ValueError(
            f"--overlays must be all, none, or some of {','.join(NAMES)}, not {text!r}"
        )
    return words - {"none"}


def _parse_generations(text: str | None) -> list[int]:
    if text is not None and not re.fullmatch(r"[\s,]*(\d{1,9}([\s,]+|$))+", text):
        raise ValueError(f"--generation must be numbers, such as 1,10,90, not {text!r}")
    return [*dict.fromkeys(map(int, re.findall(r"\d+", text or "")))]


def _open_window(size: tuple[int, int], title: str) -> Window:
    from creatures.viewer.window import Window
    from worlds.render.engine import NoDisplayError

    try:
        return Window(size, title)
    except NoDisplayError as error:
        words = [word for word in sys.argv[1:] if word not in ("--manual", "--live")]
        command = shlex.join(["python", "-m", "creatures.view", *words, "--record", "out.mp4"])
        raise OSError(f"{error}. To get a video instead, type: {command}") from None


def _parse_size(text: str) -> tuple[int, int]:
    from creatures.viewer.window import SMALLEST
    from worlds.render.engine import LARGEST_SIDE

    sides = re.fullmatch(r"(\d{1,4})[x×](\d{1,4})", text.strip().lower())
    width, height = map(int, sides.groups()) if sides else (0, 0)
    if width < SMALLEST[0] or height < SMALLEST[1] or max(width, height) > LARGEST_SIDE:
        raise ValueError(
            f"--size must be WIDTHxHEIGHT, from {SMALLEST[0]}x{SMALLEST[1]} to "
            f"{LARGEST_SIDE}x{LARGEST_SIDE}, not {text!r}"
        )
    return width, height


if __name__ == "__main__":
    cli.run_command(main, "creatures.view")
