"""What the commands share: their options, and how they fail. Nothing heavy is imported here."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand


def _option(text: str, panel: str | None = None, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, rich_help_panel=panel, metavar=metavar, show_default=False
    )


PLAIN_ERRORS = (ValueError, OSError, FloatingPointError, MemoryError)  # whose message says it all
BRAIN_HELP = "A run folder, a brain file, or a shipped brain such as forager or driver."
Set = Annotated[list[str] | None, _option("Any setting. Repeatable.", None, "KEY=VALUE", "--set")]
Json = Annotated[bool, _option("Print one JSON object and nothing else.", None, None, "--json")]
Blind = Annotated[bool, _option("Blank the brain's senses.", None, None, "--blind")]
Generation = Annotated[int | None, _option("That generation's best, not the champion.", None, "N")]
TraceFile = Annotated[Path | None, _option("Write every step to this file.", None, "CSV")]

Layout = Annotated[
    str | None,
    _option(
        "uniform, patches, rows, trails, mixed, circles, grid, spiral or a food file.",
        "World",
        "NAME|CSV",
    ),
]
Terrain = Annotated[str | None, _option("The foragers' ground.", "World", "flat|hills")]
Tracks = Annotated[
    list[str] | None, _option("A track to race on. Repeatable.", "World", "NAME|FILE|random:SEED")
]

Out = Annotated[Path | None, _option("The folder to write. By default a new one.", "Run", "DIR")]
Seed = Annotated[int | None, _option("Decides the whole run. By default 1.", "Run", "N")]
WorkerCount = Annotated[int | None, _option("Processes. By default one a core.", "Run", "N")]
Cluster = Annotated[str | None, _option("Use this Dask scheduler's workers.", "Run", "ADDRESS")]
Resume = Annotated[bool, _option("Carry on with the run in --out.", "Run", None, "--resume")]
ConfigFile = Annotated[Path | None, _option("A TOML file of settings.", "Run", "FILE", "--config")]
Preset = Annotated[str | None, _option("paper, or a shipped brain's recipe.", "Run", "NAME")]
StartFrom = Annotated[
    str | None, _option("Take B1, or the network to improve, from this brain.", "Run", "BRAIN")
]
KeepB2 = Annotated[
    bool | None,
    _option("Take that forager's eye and B2 too, and tune it.", "Run", None, "--keep-b2"),
]
Optimizer = Annotated[str | None, _option("By default cmaes.", "Search", "cmaes|ga|cosyne")]
Generations = Annotated[int | None, _option("For each stage.", "Search", "N")]
Population = Annotated[int | None, _option("Genomes in a generation.", "Search", "N")]
Eye = Annotated[
    str | None,
    _option(
        "A forager's: attentive (the default), scouting, recurrent, segmented or camera. "
        "A driver's: camera (the default) or rangefinders. Or a module:Class.",
        "Brain",
        "EYE",
    ),
]
OwnEye = Annotated[str | None, _option("The brain's eye, if it is your own.", None, "module:Class")]
Segments = Annotated[int | None, _option("Sectors of the segmented eye.", "Brain", "N")]
Limiter = Annotated[
    int | None, _option("Foods that the eye reports; alone, the recurrent one.", "Brain", "N")
]
Hidden = Annotated[
    int | None, _option("Hidden units; for pixels, the side of their square.", "Brain", "N")
]
Encoding = Annotated[
    str | None, _option("For pixels; by default dct.", "Brain", "dct|linear|sparse|direct")
]
Teach = Annotated[
    bool | None,
    _option("First teach the creature to see its food, or the road.", "Brain", None, "--teach"),
]
Coefficients = Annotated[int | None, _option("Genes of the dct encoding.", "Brain", "N")]


def gather_settings(
    options: Mapping[str, Any], assignments: list[str] | None = None, file: Path | None = None
) -> dict[str, Any]:
    """A file's settings, then the options that were given, then `--set`."""
    from creatures.settings import parse_assignments, read_settings, tidy

    given = tidy({key: value for key, value in options.items() if value != []})
    return (read_settings(file) if file else {}) | given | parse_assignments(assignments or [])


def mention(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        print(f"Note: {note}.", file=sys.stderr)


class _Command(TyperCommand):
    """Points to `--set` when an unknown option, such as `--rocks`, is a setting of some tasks."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:  # its NoSuchOption is private
            options = {name for each in self.params for name in each.opts}
            option = getattr(error, "option_name", "--set")
            if "--set" not in options or option in options:
                raise
            from creatures.settings.parts import choices
            from creatures.settings.reference import entries

            key, tasks = option.lstrip("-").replace("-", "_"), len(choices("task"))
            if not any(each.key == key and len(each.tasks) < tasks for each in entries()):
                raise
            raise ValueError(f"{option} is a setting, so type --set {key}=VALUE") from None


def new_app() -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_command(command: Callable[..., None] | typer.Typer, name: str) -> None:
    """Run it as `python -m name`. Bad input and Ctrl-C end in one line, without a traceback."""
    app = command if isinstance(command, typer.Typer) else new_app()
    if app is not command:
        app.command(cls=_Command)(command)
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        if not interrupted:  # a second one would cut the clean-up short
            interrupted = True
            raise KeyboardInterrupt

    def interrupt_again(lost: Any) -> None:
        """Python drops what is raised in a callback, of which imports and numba have many."""
        nonlocal interrupted
        if lost.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(lost)
            return
        interrupted = False
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    sys.unraisablehook = interrupt_again
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    # The libraries' objects live to the end, and searching them for garbage is half a second lost.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name=f"python -m {name}")
    except (Exception, KeyboardInterrupt) as error:
        if interrupted:  # numba and other extensions pass an interrupt on as their own errors
            sys.exit(130)
        if not isinstance(error, PLAIN_ERRORS):
            raise
        sys.exit(f"Error: {describe(error)}")


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "out of memory" if isinstance(error, MemoryError) else str(error)
