"""All that a run needs to carry on, in one file."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from brains.archive import read_archive, write_archive
from creatures.digits import decimals
from evolution.search import with_prefix

MAX_BYTES = 1_000_000_000
_GROUPS = ("inherited", "bases", "search")


class LogRow(NamedTuple):
    """One generation. `evaluations`, `steps` and `seconds` are totals over the run so far."""

    stage: str
    generation: int
    evaluations: int
    steps: int
    best: float
    mean: float
    seconds: float
    champion: float  # its fitness on the validation episodes
    failed: int  # genomes with diverged physics or a NaN fitness

    def summary(self) -> str:
        form = f".{decimals(self.best, self.mean, self.champion)}f"
        return f"best {self.best:{form}}, mean {self.mean:{form}}, champion {self.champion:{form}}"


class LessonRow(LogRow):
    """One lesson. Its three scores are how well it was learnt, and its steps are examples."""

    def summary(self) -> str:
        return f"{self.steps:,} examples, {self.champion:.1%} learnt"


@dataclass
class Checkpoint:
    settings: dict[str, Any]
    ancestry: list[str]  # the commands that made the brain that the run started from
    inherited: dict[str, np.ndarray]  # genomes from that brain and from finished stages
    stage: int = 0
    log: list[LogRow] = field(default_factory=list)
    bases: dict[str, np.ndarray] = field(default_factory=dict)  # of the parts being evolved
    search: dict[str, np.ndarray] = field(default_factory=dict)  # empty before a stage begins
    chosen: list[str] | None = None  # the settings that the user gave; None stands for all
    ancestors: list[dict[str, Any]] = field(default_factory=list)  # as `Brain.ancestors`

    def save(self, path: Path) -> None:
        metadata = {key: value for key, value in vars(self).items() if key not in _GROUPS}
        arrays = {
            f"{group}.{name}": array
            for group in _GROUPS
            for name, array in getattr(self, group).items()
        }
        write_archive(path, "checkpoint", metadata, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        metadata, arrays = read_archive(path, "checkpoint", MAX_BYTES)
        try:
            return cls(
                settings=dict(metadata["settings"]),
                ancestry=list(metadata["ancestry"]),
                ancestors=[*map(dict, metadata.get("ancestors", []))],
                stage=int(metadata["stage"]),
                chosen=None if metadata.get("chosen") is None else [*map(str, metadata["chosen"])],
                log=[LogRow(*row) for row in metadata["log"]],
                **{group: with_prefix(arrays, f"{group}.") for group in _GROUPS},
            )
        except KeyError, TypeError, ValueError:
            raise ValueError(f"{path} is damaged: its record of the run is incomplete") from None
