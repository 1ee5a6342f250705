"""Results of races, for the terminal."""

from collections.abc import Callable, Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from torcs_bridge.results import RaceResult

_WIDEST = 1000  # characters: a long row wraps in the terminal rather than losing digits

_COLUMNS: dict[str, Callable[[Any], str]] = {
    "metres": lambda race: f"{round(race.distance_m)}",
    "top km/h": lambda race: f"{race.top_speed_kmh:.0f}",
    "damage": lambda race: f"{race.damage:.0f}",
    "off road": lambda race: f"{race.off_road_fraction:.1%}",
    "laps": lambda race: "" if race.laps is None else str(race.laps),
    "best lap": lambda race: f"{min(race.lap_times_s):.2f}" if len(race.lap_times_s) > 1 else "",
    "seconds": lambda race: f"{race.seconds:.2f}",
    "best bot, alone": lambda race: (
        f"{race.best_bot} {race.best_bot_s:.2f}" if getattr(race, "best_bot", None) else ""
    ),
    "pace": lambda race: f"{race.pace:.3f}" if getattr(race, "pace", None) else "",
}


def print_results(
    heading: str, rows: Iterable[tuple[str, RaceResult]], *, places: bool = False
) -> None:
    """One row for each name and result. A column with nothing in it is left out."""
    names, results = zip(*rows, strict=True)
    columns = {name: list(map(cell, results)) for name, cell in _COLUMNS.items()}
    columns["place"] = [str(result.position) * places for result in results]
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    table = Table(heading, box=None, pad_edge=False)
    for name in columns:
        table.add_column(name, justify="right")
    table.add_column("ended")
    for name, result, *cells in zip(names, results, *columns.values(), strict=True):
        table.add_row(Text(name), *cells, result.ended)
    Console(width=_WIDEST).print(table)
