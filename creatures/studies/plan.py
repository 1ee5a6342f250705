"""What a study is: a list of jobs, each of which ends in a few measures."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_JOBS = 10_000

type Labels = Mapping[str, Any]
"""What sets a job apart from the others, besides its seed. Each is a column of the CSV."""


@dataclass(frozen=True)
class Reply:
    """What a worker sends back after its turn at a job."""

    measures: dict[str, Any] | None  # None if the turn ended before the job did
    files: dict[str, bytes] = field(default_factory=dict)  # to write in the job's folder


@dataclass(frozen=True, eq=False)
class Job(ABC):
    name: str  # of its files
    labels: Labels
    seed: int
    cost: float  # roughly in proportion to its time

    @abstractmethod
    def turn(self, folder: Path, seconds: float, remote: bool) -> Callable[[], Reply]:
        """The call for a worker, which may pause after `seconds`. A remote one has no `folder`."""

    def accepts(self, measures: Mapping[str, Any]) -> bool:
        """Whether what an earlier command measured will do."""
        return bool(measures)

    def share_done(self, folder: Path) -> float:
        """How far an unfinished job has come, from 0 to 1."""
        return 0.0


@dataclass(frozen=True)
class Study:
    name: str
    jobs: Sequence[Job]
    definition: dict[str, dict[str, Any]]  # each group's settings, which a resume must keep
    notes: Sequence[str] = ()  # for the user


def refuse_clashes(changes: Mapping[str, Any], fixed: set[str]) -> None:
    if clashes := changes.keys() & fixed:
        raise ValueError(f"this study sets {min(clashes)} itself: use sweep to choose your own")


def check_size(groups: int, seeds: int) -> None:
    if seeds < 1:
        raise ValueError(f"a study needs at least 1 seed, not {seeds}")
    if groups * seeds > MAX_JOBS:
        raise ValueError(
            f"{groups * seeds:,} runs pass the limit of {MAX_JOBS:,}: use fewer values or seeds"
        )


def file_names(groups: Sequence[Labels]) -> list[str]:
    """A different name for each, such as limiter-1_hidden-8, that any file system takes."""
    names = [
        "_".join(
            re.sub(r"[^a-z0-9_.]+", "-", f"{key} {value}".lower()).strip("-.")[:40]
            for key, value in labels.items()
        )[:160]
        for labels in groups
    ]
    if len(set(names)) == len(names):
        return names
    return [f"{number}_{name}" for number, name in enumerate(names, 1)]
