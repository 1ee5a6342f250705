"""`python -m creatures.study NAME`: the papers' experiments, and the user's own sweeps."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from creatures import cli
from creatures.studies.added import added_studies
from creatures.studies.command import (
    Out,
    Quick,
    Seeds,
    run,
    show_results,
    usual_folder,
)

app = cli.new_app()
app.info.help = "Rerun a paper's experiment, or your own. The same command resumes a study."
app.info.no_args_is_help = True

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
    run(study, out or usual_folder("-".join(["sweep", *varied]), quick), workers, cluster)


def _add_study(module: str, name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        seeds: Seeds = 3,
        quick: Quick = False,
        assignments: cli.Set = None,
        out: Out = None,
        workers: cli.WorkerCount = None,
        cluster: cli.Cluster = None,
    ) -> None:
        plan = getattr(import_module(f"creatures.studies.{module}"), name)
        study = plan(cli.gather_settings({}, assignments), seeds, quick)
        run(study, out or usual_folder(name, quick), workers, cluster)


_add_study(
    "foraging", "segments", "Foraging Fig. 3: eyes of 3 to 12 segments, and the parity bound."
)
_add_study("foraging", "limiter", "Foraging Fig. 4: recurrent eyes that report 1 to 8 foods.")
_add_study("foraging", "variants", "The foraging paper's future work, against its plain hierarchy.")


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
    run(study, out or usual_folder("layouts", quick), workers, cluster)


@app.command()
def encoding(
    seeds: Seeds = 3,
    direct_seeds: Annotated[
        int | None, typer.Option(metavar="N", help="Runs of the slow one, if not --seeds.")
    ] = None,
    quick: Quick = False,
    assignments: cli.Set = None,
    out: Out = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
) -> None:
    """TORCS Fig. 7: compressed against direct under CoSyNE, beside our default."""
    from creatures.studies.encoding import encoding

    study = encoding(cli.gather_settings({}, assignments), seeds, quick, direct_seeds)
    run(study, out or usual_folder("encoding", quick), workers, cluster)


_add_study("compression", "generalisation", "Whether compressed drivers lose less on new tracks.")
_add_study("compression", "frequencies", "Fixed frequencies against those that a search chooses.")

for _name, _module in added_studies().items():
    app.command(_name)(_module.command)


@app.command()
def redraw(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.")],
    format: Annotated[str, typer.Option(metavar="png|pdf|svg", help="Of the figure.")] = "png",
) -> None:
    """Write the CSV and the figure from the runs that have finished, and run nothing."""
    from creatures.studies import results

    show_results(out, results.redraw(out, format))


if __name__ == "__main__":
    cli.run_command(app, "creatures.study")
