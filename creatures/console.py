"""What the commands show in a terminal."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import TYPE_CHECKING, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from creatures.digits import mean_and_margin

if TYPE_CHECKING:
    from creatures.scoring import Evaluation

_QUIET_SECONDS = 10  # between lines, where the output is not a terminal


class Bars:
    """Live progress bars with the time left. A log file gets a plain line now and then instead."""

    def __init__(self, memory: float = 30, count: str = "{done}/{total}") -> None:
        """The time left comes from the speed over the last `memory` seconds."""
        self._count = count
        self._console = Console(stderr=True, markup=False, highlight=False)
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=16),
            TextColumn("{task.fields[note]}", markup=False),
            TimeRemainingColumn(compact=True, elapsed_when_finished=True),
            console=self._console,
            disable=not self._console.is_terminal,
            refresh_per_second=2,
            speed_estimate_period=memory,
        )
        self._bars: dict[str, TaskID] = {}
        self._printed_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._bars:
            self._progress.stop()

    def update(self, name: str, done: int, total: int, note: str) -> None:
        note = f"{self._count.format(done=done, total=total)}: {note}"
        if name not in self._bars:
            self._progress.start()
            self._bars[name] = self._progress.add_task(name, total=total, completed=done, note=note)
        self._progress.update(self._bars[name], completed=done, note=note)
        due = done == total or time.monotonic() - self._printed_at > _QUIET_SECONDS
        if due and not self._console.is_terminal:
            left = next(
                bar for bar in self._progress.tasks if bar.description == name
            ).time_remaining
            ending = f", {left:.0f} s left" if left else ""
            self._console.print(f"{name} {note}{ending}", soft_wrap=True)
            self._printed_at = time.monotonic()


@contextmanager
def recording_bar(seconds: float) -> Iterator[Callable[[float], None]]:
    """Gives a function to tell how many of them have been recorded. They may be infinite."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        job = bar.add_task("Recording", total=seconds if seconds < math.inf else None)
        yield lambda reached: bar.update(job, completed=reached)


def print_evaluation(evaluation: Evaluation) -> None:
    count = len(evaluation.brains[0].scores)
    racing = evaluation.brains[0].off_road_fraction is not None
    table = Table(box=None)
    world = f" in {evaluation.world.rpartition(':')[2]}" if evaluation.world else ""
    length = f" of {evaluation.seconds:g} s" if evaluation.seconds else ""
    table.add_column(f"{count} unseen episode{'s' * (count != 1)}{length}{world}", overflow="fold")
    rivalry = ["its rivals", "95% interval"] if evaluation.brains[0].rivals else []
    for heading in (evaluation.unit, "95% interval", *["off road"] * racing, *rivalry):
        table.add_column(heading, justify="right")
    for group, suffix, style in (
        (evaluation.brains, "", "bold"),
        (evaluation.baselines, " (baseline)", ""),
    ):
        for row in group:
            table.add_row(
                Text(row.name + suffix + (f" ({row.failed} diverged)" if row.failed else "")),
                *mean_and_margin(row.mean, row.margin),
                *[f"{row.off_road_fraction or 0:.1%}"] * racing,
                *(mean_and_margin(row.rivals.mean, row.rivals.margin) if row.rivals else ()),
                style=style,
            )
    Console().print(table)
