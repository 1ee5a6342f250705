"""The figures of the vision paper's studies, which each compare a few methods."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from creatures.studies.figures import draw_bars, name_rows
from creatures.studies.folder import Record
from creatures.studies.tables import grouped, measured

type Methods = Mapping[str, Sequence[Record]]
_METRES = "metres, the worse of track and mirror"


def encoding(records: Sequence[Record]) -> Figure:
    """The paper's Fig. 7. The objectives differ, so metres go beside the fitness."""
    figure, (by_generation, by_evaluations, scores), methods = _panels(records)
    _draw_runs(by_generation, methods, "generation")
    by_generation.set_ylabel("fitness (Eq. 1; our default adds its own terms)")
    by_generation.legend(fontsize="small")
    _draw_runs(by_evaluations, methods, "evaluations")
    _draw_methods(scores, methods, "score", "Champions on unseen starts", _METRES)
    return figure


def generalisation(records: Sequence[Record]) -> Figure:
    figure, (own, unseen, gap), methods = _panels(records)
    unseen.sharex(own)
    _draw_methods(own, methods, "score", "Their own track, from unseen starts", _METRES)
    _draw_methods(unseen, methods, "unseen_tracks", "Unseen tracks", _METRES)
    _draw_methods(gap, methods, "gap", "The gap", "metres lost on unseen tracks")
    return figure


def frequencies(records: Sequence[Record]) -> Figure:
    figure, (curves, validation, unseen), methods = _panels(records)
    _draw_runs(curves, methods, "evaluations")
    curves.legend(fontsize="small")
    _draw_methods(validation, methods, "validation", "Champions on validation episodes", "fitness")
    _draw_methods(unseen, methods, "unseen_tracks", "Champions on unseen tracks", _METRES)
    return figure


def _panels(records: Sequence[Record]) -> tuple[Figure, Sequence[Axes], Methods]:
    figure = Figure((14, 4.2), layout="constrained")
    methods = {name: group for (name,), group in grouped(records, "method").items()}
    return figure, figure.subplots(1, 3), methods


def _draw_runs(axes: Axes, methods: Methods, column: str) -> None:
    """A line for each run, since a mean would blur the generation in which each one escapes."""
    for number, (name, group) in enumerate(methods.items()):
        for index, log in enumerate(record.log for record in group if record.log):
            xs, best = [getattr(row, column) for row in log], [row.best for row in log]
            axes.plot(xs, best, color=f"C{number}", lw=1, alpha=0.8, label="_" * index + name)
    axes.set(title="Best of each generation, in each run", xlabel=column, ylabel="fitness")
    axes.grid(alpha=0.25)


def _draw_methods(axes: Axes, methods: Methods, measure: str, title: str, unit: str) -> None:
    for row, group in enumerate(methods.values()):
        draw_bars(axes, {row: measured(group, measure)}, color=f"C{row}")
    name_rows(axes, list(methods))
    axes.set(title=title, xlabel=unit)
