"""What the studies' commands share. Nothing heavy is imported here."""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from creatures.studies.folder import Record
    from creatures.studies.plan import Study

Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The study's folder. By default runs/NAME.")
]
Seeds = Annotated[int, typer.Option(metavar="N", help="Runs of each kind. Can be raised later.")]
Quick = Annotated[bool, typer.Option("--quick", help="A size of seconds, to try the command.")]


def usual_folder(name: str, quick: bool) -> Path:
    return Path("runs", name + "-quick" * quick)


def run(study: Study, out: Path, workers: int | None, cluster: str | None) -> None:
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
    show_results(out, records)
    asked = {job.name for job in study.jobs}
    if failed := sum(record.status == "failed" for record in records if record.name in asked):
        raise ChildProcessError(
            f"{failed} of {total} runs failed: the same command tries them again"
        )


def show_results(out: Path, records: Sequence[Record]) -> None:
    from creatures.studies.folder import StudyFolder
    from creatures.studies.results import print_results

    print_results(out, records)
    for record in records:
        if record.error:
            print(f"{record.name} failed: {record.error}")
    folder = StudyFolder(out)
    paths = folder.table, folder.differences, *sorted(folder.path.glob("figure.*"))
    print("Wrote", ", ".join(str(path) for path in paths if path.exists()))
