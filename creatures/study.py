"""`python -m creatures.study NAME`: the papers' experiments, and the user's own sweeps."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from creatures import cli

if TYPE_CHECKING:
    from creatures.studies.folder import Record
    from creatures.studies.plan import Study

app = cli.new_app()
app.info.help = "Rerun a paper's experiment, or your own. The same command resumes a study."
app.info.no_args_is_help = True

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The study's folder. By default runs/NAME.")
]
Seeds = Annotated[int, typer.Option(metavar="N", help="Runs of each kind. Can be raised later.")]
Quick = Annotated[bool, typer.Option("--quick", help="A size of seconds, to try the command.")]
Source = Annotated[Path | None, typer.Option(metavar="DIR", help="Reuse that study's champions.")]


@app.command()
def sweep(
    task: Annotated[
        str | None, typer.Argument(metavar="TASK", help="By default the one that fits the keys.")
    ] = None,
    vary: Annotated[
        list[str] | None, typer.Option(metavar="KEY=A,B,C", help="Any setting. Repeatable.")
    ] = None,
    seeds: Seeds = 3,
    quick: Quick = False,
    assignments: cli.Set = None,
    preset: cli.Preset = None,
    config: cli.ConfigFile = None,
    start_from: cli.StartFrom = None,
    out: Out = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
) -> None:
    """Every combination of your values. Try: sweep --vary limiter=1,3,6 --seeds 5"""
    from creatures.studies import sweep as sweeps

    options = {"task": task, "preset": preset, "start_from": start_from}
    settings = cli.gather_settings(options, assignments, config)
    varied = sweeps.parse_variations(vary or [])
    study = sweeps.sweep(settings, varied, seeds, quick)
    _run(study, out or _folder("-".join(["sweep", *varied]), quick), workers, cluster)


def _add_foraging_study(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        seeds: Seeds = 3,
        quick: Quick = False,
        assignments: cli.Set = None,
        out: Out = None,
        workers: cli.WorkerCount = None,
        cluster: cli.Cluster = None,
    ) -> None:
        from creatures.studies import foraging

        study = getattr(foraging, name)(cli.gather_settings({}, assignments), seeds, quick)
        _run(study, out or _folder(name, quick), workers, cluster)


_add_foraging_study("segments", "Foraging Fig. 3: eyes of 3 to 12 segments, and the parity bound.")
_add_foraging_study("limiter", "Foraging Fig. 4: recurrent eyes that report 1 to 8 foods.")
_add_foraging_study("variants", "The foraging paper's future work, against its plain hierarchy.")


@app.command()
def layouts(
    segments_from: Source = None,
    limiter_from: Source = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs of each that is not reused.")] = 1,
    quick: Quick = False,
    assignments: cli.Set = None,
    out: Out = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
) -> None:
    """Foraging Fig. 6: three champions' paths on circles, a grid and a spiral."""
    from creatures.studies import foraging

    given = {"segments": segments_from, "limiter": limiter_from}
    sources = {name: path for name, path in given.items() if path}
    study = foraging.layouts(cli.gather_settings({}, assignments), seeds, quick, sources)
    _run(study, out or _folder("layouts", quick), workers, cluster)


@app.command()
def encoding(
    seeds: Seeds = 3,
    direct_seeds: Annotated[int, typer.Option(metavar="N", help="Runs of the slow one.")] = 1,
    quick: Quick = False,
    assignments: cli.Set = None,
    out: Out = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
) -> None:
    """TORCS Fig. 7: compressed against direct under CoSyNE, beside our default."""
    from creatures.studies.encoding import encoding

    study = encoding(cli.gather_settings({}, assignments), seeds, quick, direct_seeds)
    _run(study, out or _folder("encoding", quick), workers, cluster)


@app.command()
def tracks(
    brains: Annotated[
        list[str] | None, typer.Argument(metavar="BRAIN...", help="By default the shipped drivers.")
    ] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Starts on each track.")] = 3,
    quick: Quick = False,
    out: Out = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
) -> None:
    """Drivers on tracks that they never saw, in PyBullet and in TORCS."""
    from creatures.studies.tracks import tracks

    _run(tracks(brains or [], seeds, quick), out or _folder("tracks", quick), workers, cluster)


@app.command()
def redraw(out: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.")]) -> None:
    """Write the CSV and the figure from the runs that have finished, and run nothing."""
    from creatures.studies import results

    _show(out, results.redraw(out))


def _folder(name: str, quick: bool) -> Path:
    return Path("runs", name + "-quick" * quick)


def _run(study: Study, out: Path, workers: int | None, cluster: str | None) -> None:
    from creatures.console import Bars
    from creatures.studies.results import run_study

    for note in study.notes:
        print(note, file=sys.stderr)
    total, ended = len(study.jobs), False

    def show(share: float, finished: int, failed: int) -> None:
        nonlocal ended
        if not ended:
            ended = finished + failed == total
            note = f"{finished} of {total} runs" + f", {failed} failed" * bool(failed)
            bars.update(study.name, 100 if ended else min(int(100 * share), 99), 100, note)

    try:
        with Bars(memory=math.inf, count="{done}%") as bars:
            records = run_study(study, out, workers=workers, cluster=cluster, progress=show)
    except KeyboardInterrupt:
        print(f"Stopped. The same command carries on in {out}.", file=sys.stderr)
        raise
    _show(out, records)
    asked = {job.name for job in study.jobs}
    if failed := sum(record.status == "failed" for record in records if record.name in asked):
        raise ChildProcessError(
            f"{failed} of {total} runs failed: the same command tries them again"
        )


def _show(out: Path, records: Sequence[Record]) -> None:
    from creatures.studies.folder import StudyFolder
    from creatures.studies.results import print_results

    print_results(out, records)
    for record in records:
        if record.error:
            print(f"{record.name} failed: {record.error}")
    folder = StudyFolder(out)
    print("Wrote", " and ".join(str(p) for p in (folder.table, folder.figure) if p.exists()))


if __name__ == "__main__":
    cli.run_command(app, "creatures.study")
