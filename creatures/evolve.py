"""`python -m creatures.evolve target|forage|drive`, and `run`, which does the same from Python."""

import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from creatures import cli

if TYPE_CHECKING:
    from brains import Brain
    from creatures.runs.loop import Progress
    from creatures.scoring import Evaluation
    from creatures.settings import Config
    from creatures.storage.checkpoint import LogRow
    from creatures.viewer.live import Spectator


@dataclass(frozen=True)
class Result:
    folder: Path
    config: Config
    champion: Brain
    log: list[LogRow]
    evaluation: Evaluation  # of the champion and the baselines, on unseen episodes


def run(
    config: Config | Mapping[str, Any],
    *,
    resume: bool = False,
    progress: Progress | None = None,
    checked: Callable[[Config], None] | None = None,
) -> Result:
    """Evolve, score the champion and write the report. `config` may be a plain dict of settings.

    With `resume`, only `out` is needed, and a larger `generations` extends the last stage.
    `checked` is told the whole configuration before the first generation.
    """
    from creatures.library import open_creature
    from creatures.runs.loop import Run
    from creatures.runs.report import write_report
    from creatures.runs.start import open_run
    from creatures.scoring import evaluate

    with open_run(config, resume=resume) as (config, checkpoint, folder, workers):
        if checked:
            checked(config)
        champion = Run(config, checkpoint, folder, workers).finish(progress)
        creature = open_creature(folder.path)
        evaluation = evaluate([creature], workers=workers)
        write_report(folder, config, creature, checkpoint.log, evaluation)
    return Result(folder.path, config, champion, checkpoint.log, evaluation)


def run_in_terminal(
    settings: dict[str, Any], *, resume: bool = False, progress: Progress | None = None
) -> Result:
    """`run`, with progress bars and the champion's score."""
    from creatures.console import Bars, print_evaluation

    folder = None

    def mention_idle(config: Config) -> None:
        cli.mention([] if resume else config.notes(settings))

    def show(path: Path, row: LogRow, generations: int) -> None:
        nonlocal folder
        folder = path
        bars.update(row.stage, row.generation, generations, row.summary())
        if progress:
            progress(path, row, generations)

    try:
        with Bars() as bars:
            result = run(settings, resume=resume, progress=show, checked=mention_idle)
    except BaseException:
        if folder:
            where = shlex.quote(str(folder))
            print(
                f"To carry on: python -m creatures.evolve --resume --out {where}", file=sys.stderr
            )
        raise
    if failed := sum(row.failed for row in result.log):
        print(f"{failed} genomes had diverged physics or a NaN fitness, and were ranked last.")
    last = result.log[-1]
    print(
        f"Evolved in {last.seconds:.0f} s: {last.evaluations:,} episodes, {last.steps:,} steps.\n"
    )
    print_evaluation(result.evaluation)
    print(f"\nThe report is {result.folder / 'report.html'}")
    return result


def main(
    task: Annotated[
        str | None,
        typer.Argument(metavar="TASK", help="target, forage, drive, gym:ID or module:Class."),
    ] = None,
    out: cli.Out = None,
    seed: cli.Seed = None,
    workers: cli.WorkerCount = None,
    cluster: cli.Cluster = None,
    resume: cli.Resume = False,
    config: cli.ConfigFile = None,
    preset: cli.Preset = None,
    start_from: cli.StartFrom = None,
    keep_b2: cli.KeepB2 = None,
    assignments: cli.Set = None,
    optimizer: cli.Optimizer = None,
    generations: cli.Generations = None,
    population: cli.Population = None,
    eye: cli.Eye = None,
    segments: cli.Segments = None,
    limiter: cli.Limiter = None,
    hidden: cli.Hidden = None,
    encoding: cli.Encoding = None,
    coefficients: cli.Coefficients = None,
    layout: cli.Layout = None,
    terrain: cli.Terrain = None,
    track: cli.Tracks = None,
    teach: cli.Teach = None,
    watch: Annotated[
        bool,
        typer.Option("--watch", help="Show each generation in a window.", rich_help_panel="Run"),
    ] = False,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="At the end, film three generations to an .mp4, .gif or .png.",
            rich_help_panel="Run",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Evolve a creature. Try: python -m creatures.evolve forage"""
    options = dict(locals())
    for not_a_setting in ("resume", "config", "assignments", "watch", "record"):
        del options[not_a_setting]
    if resume and task and not out and Path(task).is_dir():
        options |= {"task": None, "out": task}
    settings = cli.gather_settings(options, assignments, config)
    film = _film_to(record) if record else None
    with _window() if watch else nullcontext() as spectator:

        def show(folder: Path, row: LogRow, _: int) -> None:
            if spectator and row.evaluations:  # a lesson plays no episodes
                spectator.open(folder)

        result = run_in_terminal(settings, resume=resume, progress=show)
        show(result.folder, result.log[-1], 0)  # a finished run, resumed, has had no generation
        if film:
            film(result)
        _suggest(result)


@contextmanager
def _window() -> Iterator[Spectator]:
    """Refuses now where none could open. It outlasts a run that ends well."""
    from creatures.viewer.live import Spectator
    from worlds.render.engine import NoDisplayError, check_display

    try:
        check_display()
    except NoDisplayError as error:
        raise OSError(f"{error}. For a video instead of --watch, add --record out.mp4") from None
    with closing(Spectator()) as spectator:
        yield spectator
        if spectator.is_open:
            print("\nThe window shows the last generation until you close it.", flush=True)
            spectator.wait()


def _film_to(path: Path) -> Callable[[Result], None]:
    """Refuses a bad name now, and not after the run."""
    from creatures.console import recording_bar
    from creatures.storage.folder import RunFolder
    from creatures.viewer import progress
    from worlds.video import Recorder

    recorder = Recorder(path, progress.FPS)

    def film(result: Result) -> None:
        with recording_bar(progress.SECONDS) as reached:
            progress.record_progress(RunFolder(result.folder), result.log, recorder, reached)
        print(f"The film is {path}")

    return film


def _suggest(result: Result) -> None:
    from worlds.render.screen import has_display

    where = shlex.quote(str(result.folder))
    view = f"  python -m creatures.view {where}"
    compare = f"{view} --generation 1,{result.log[-1].generation} --side-by-side"
    print("Next, try:")
    print(f"{view}\n{compare}" if has_display() else f"{compare} --speed 4 --record learning.mp4")
    print(f"{view} --record champion.mp4")
    if world := result.config.part("task").another_world:
        print(f"  python -m creatures.evaluate {where} {world}")
    longer = 2 * result.config.generations
    print(f"  python -m creatures.evolve --resume --out {where} --generations {longer}")


if __name__ == "__main__":
    cli.run_command(main, "creatures.evolve")
