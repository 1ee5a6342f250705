"""`python -m torcs_bridge export|race|evolve|bots|serve|explain|doctor`"""

import json
import shlex
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from creatures import cli
from creatures import explain as explaining
from torcs_bridge import WORLD

app = cli.new_app()
app.info.help = (
    "Race evolved brains in real TORCS. "
    "Try: python -m torcs_bridge race racer --track g-track-2 --laps 1"
)
app.info.no_args_is_help = True

_BRAIN_HELP = "A run folder, a brain file, or a shipped brain such as racer or road-driver."
Brain = Annotated[str, typer.Argument(metavar="BRAIN", help=_BRAIN_HELP)]
_TRACK_HELP = "A name that doctor lists, a track's file or folder, or random:SEED."
Tracks = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME|FILE", help=f"{_TRACK_HELP} road is all 21. Repeatable."),
]
Laps = Annotated[int | None, typer.Option(metavar="N", help="Race for these laps.")]
Car = Annotated[str | None, typer.Option(metavar="NAME", help="A car that doctor lists.")]
Opponents = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B,...", help="Bots or BRAINs, who start ahead. Repeatable."),
]
Seconds = Annotated[
    float | None, typer.Option(metavar="S", help="By default 25, or as the laps need.")
]


@app.command()
def race(
    brain: Brain,
    track: Tracks = None,
    seconds: Seconds = None,
    laps: Laps = None,
    car: Car = None,
    opponents: Opponents = None,
    offset: Annotated[
        float, typer.Option(metavar="M", help="Start this far to the left of the axis.")
    ] = 0.0,
    blind: cli.Blind = False,
    trace: cli.TraceFile = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Film it to an .mp4, .gif or .png.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Show it in a window.")] = False,
    manual: Annotated[
        bool, typer.Option("--manual", help="Drive against it there, with the arrow keys.")
    ] = False,
    scr: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Race on a patched TORCS, over UDP.")
    ] = None,
    as_json: cli.Json = False,
    assignments: cli.Set = None,
) -> None:
    """Race a brain or an exported driver, on tracks and their mirrors."""
    from torcs_bridge import race as racing
    from torcs_bridge.results import RaceResult
    from torcs_bridge.settings import split_names
    from torcs_bridge.tables import print_results

    report = racing.race(
        brain,
        track=track or None,
        seconds=seconds,
        laps=laps,
        car=car,
        opponents=split_names(",".join(opponents or [])),
        with_best_bot=True,
        offset=offset,
        blind=blind,
        trace=trace,
        record=record,
        watch=watch,
        manual=manual,
        scr=scr,
        changes=cli.gather_settings({}, assignments),
    )
    if as_json:
        print(json.dumps(report.to_json()))
        return
    print(f"{brain} is given {report.senses}{', but blanked' * blind}.")
    rows: list[tuple[str, RaceResult]] = []
    for each in report.races:
        rows += [(each.track, each), *((f"  {one.driver}", one.result) for one in each.opponents)]
    print_results("track", rows, places=len(rows) > len(report.races))
    for path in filter(None, (record, trace)):
        print(f"Wrote {path}")


@app.command()
def export(
    brain: Brain,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .npz file to write.")],
    assignments: cli.Set = None,
) -> None:
    """Write a brain as one self-contained file: a TORCS driver, if it can drive."""
    from torcs_bridge import export as exporting
    from torcs_bridge.drivers import can_drive, senses

    creature = exporting.export(brain, out, cli.gather_settings({}, assignments))
    if not can_drive(creature.config):
        print(f"Wrote {out}, a brain for {creature.config.task}.")
        return
    print(f"Wrote {out}. It is given {senses(creature.config)}.")
    print(f"Next, try: python -m torcs_bridge race {shlex.quote(str(out))}")


@app.command()
def evolve(
    out: cli.Out = None,
    seed: cli.Seed = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
    resume: cli.Resume = False,
    config: cli.ConfigFile = None,
    preset: cli.Preset = None,
    start_from: cli.StartFrom = None,
    assignments: cli.Set = None,
    optimizer: cli.Optimizer = None,
    generations: cli.Generations = None,
    population: cli.Population = None,
    hidden: cli.Hidden = None,
    encoding: cli.Encoding = None,
    coefficients: cli.Coefficients = None,
    eye: Annotated[
        str | None, typer.Option(metavar="camera|rangefinders", help="What the driver senses.")
    ] = None,
    track: Tracks = None,
    laps: Laps = None,
    car: Car = None,
    opponents: Opponents = None,
    teach: cli.Teach = None,
) -> None:
    """Evolve a driver in TORCS, from scratch or from another driver."""
    options = dict(locals())
    for not_a_setting in ("resume", "config", "assignments"):
        del options[not_a_setting]
    from creatures.evolve import run_in_terminal
    from torcs_bridge.settings import expand_tracks

    options["opponents"] = ",".join(opponents) if opponents else None
    settings = cli.gather_settings(options, assignments, config)
    if settings.setdefault("task", "drive") != "drive":
        raise ValueError(f"only the drive task evolves in TORCS, not {settings['task']}")
    if (tracks := settings.get("track")) is not None:
        settings["track"] = expand_tracks(tracks if isinstance(tracks, list | tuple) else [tracks])
    result = run_in_terminal(settings | {"world": WORLD}, resume=resume)
    where = shlex.quote(str(result.folder))
    # Without --track, `race` would leave a driver of several tracks for the paper's.
    tracks = settings.get("track") or result.config.saved().get("track", ())
    names = [each for each in tracks if isinstance(each, str)]  # a run keeps a file's contents
    first = f" --track {shlex.quote(names[0])}" if names and len(tracks) > 1 else ""
    print("Next, try:")
    print(f"  python -m torcs_bridge race {where}{first} --laps 1")
    print(f"  python -m torcs_bridge race {where}{first} --record champion.mp4")


@app.command()
def bots(
    track: Tracks = None,
    seconds: Seconds = None,
    laps: Laps = None,
    car: Car = None,
    as_json: cli.Json = False,
) -> None:
    """Race each of TORCS's own drivers alone; by default as in the paper's Table 1."""
    from torcs_bridge.bots import race_bots
    from torcs_bridge.entries import CAR
    from torcs_bridge.settings import expand_tracks
    from torcs_bridge.tables import print_results

    tracks = expand_tracks(track or ["paper"])
    raced = {name: race_bots(name, seconds, laps=laps, car=car or CAR) for name in tracks}
    if as_json:
        print(json.dumps(raced if len(tracks) > 1 else raced[tracks[0]], default=asdict))
        return
    rows = [
        (f"{result.track}, {bot}" if len(tracks) > 1 else bot, result)
        for results in raced.values()
        for bot, result in results.items()
    ]
    print_results("bot", rows)


@app.command()
def serve(
    track: Annotated[str, typer.Option(metavar="NAME|FILE", help=_TRACK_HELP)] = "g-track-1",
    car: Annotated[str, typer.Option(metavar="NAME", help="The client's.")] = "car1-trb1",
    laps: Annotated[
        int | None, typer.Option(metavar="N", help="Stop after one race of these laps.")
    ] = None,
    opponents: Opponents = None,
    vision: Annotated[bool, typer.Option("--vision", help="Send gym_torcs's image too.")] = False,
    control_step: Annotated[
        float, typer.Option(metavar="S", help="Between states; gym_torcs's is 0.2.")
    ] = 0.02,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = 3001,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Anyone who can reach it can drive.")
    ] = "127.0.0.1",
) -> None:
    """Let any SCR client drive in stock TORCS, with no window and in lock-step."""
    from torcs_bridge.scr import serve as serving
    from torcs_bridge.settings import split_names
    from torcs_bridge.tables import print_results

    results = serving.serve(
        track,
        car=car,
        laps=laps,
        opponents=split_names(",".join(opponents or [])),
        host=host,
        port=port,
        vision=vision,
        control_step=control_step,
        tell=partial(print, flush=True),
    )
    print_results("driver", results.items(), places=len(results) > 1)


@app.command()
def explain(word: explaining.Word = "") -> None:
    """Say what settings mean, TORCS's own included."""
    from torcs_bridge.settings import TORCS_WORLD

    print(explaining.explain(word, [TORCS_WORLD]))


@app.command()
def doctor() -> None:
    """Check that TORCS's physics, frames and bots work here, and list the tracks."""
    from torcs_bridge.doctor import check_installation

    for part, finding in check_installation():
        print(f"{part}: {finding}", flush=True)
    print("TORCS is ready.")


if __name__ == "__main__":
    cli.run_command(app, "torcs_bridge")
