"""The files of a study folder."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brains.archive import replacing
from creatures.settings.resolve import schema_for
from creatures.settings.schema import marked
from creatures.storage.checkpoint import Checkpoint, LogRow
from creatures.storage.folder import RunFolder, refuse_unless_empty
from creatures.studies.plan import Labels, Study
from worlds.paths import user_path


@dataclass(frozen=True)
class Record:
    """Where one job stands."""

    name: str
    labels: Labels
    seed: int
    folder: Path
    measures: Mapping[str, Any]  # empty until it has finished
    error: str | None
    log: Sequence[LogRow] = ()  # of a finished run's last stage

    @property
    def status(self) -> str:
        return "finished" if self.measures else "failed" if self.error else "unfinished"


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = user_path(path)
        self.table = self.path / "results.csv"
        self.differences = self.path / "differences.csv"
        self.figure = self.path / "figure.png"
        self._manifest = self.path / "study.json"

    def run(self, job: str) -> Path:
        return self.path / "runs" / job

    def manifest(self) -> dict[str, Any]:
        """The study's `name`, its `definition`, and each job's `labels` and `seed` in `jobs`."""
        if not self._manifest.is_file():
            raise FileNotFoundError(f"{self.path} holds no study")
        return _read(self._manifest, name=str, definition=dict, jobs=dict)

    def refuse_unless_for(self, study: Study) -> None:
        if not self._manifest.is_file():
            refuse_unless_empty(self.path)
        elif difference := _difference(self.manifest(), study):
            raise FileExistsError(
                f"{self.path} holds a different study ({difference}): choose another --out"
            )

    def adopt(self, study: Study) -> None:
        """Jobs of other seeds that the folder already has stay in it."""
        self.refuse_unless_for(study)
        jobs = self.manifest()["jobs"] if self._manifest.exists() else {}
        jobs |= {job.name: {"labels": job.labels, "seed": job.seed} for job in study.jobs}
        _write(self._manifest, {"name": study.name, "definition": study.definition, "jobs": jobs})

    def finish(self, job: str, measures: Mapping[str, Any]) -> None:
        _write(self._outcome(job), {"measures": measures, "error": ""})

    def fail(self, job: str, error: str) -> None:
        _write(self._outcome(job), {"measures": {}, "error": error})

    def records(self) -> list[Record]:
        return [self._record(name, job) for name, job in self.manifest()["jobs"].items()]

    def _record(self, name: str, job: Mapping[str, Any]) -> Record:
        """A run that was extended, deleted or replaced since it was scored is unfinished again."""
        path, log = self._outcome(name), []
        outcome = _read(path, measures=dict, error=str) if path.exists() else {}
        measures, error = outcome.get("measures", {}), outcome.get("error") or None
        if "run_seconds" in measures:
            with suppress(FileNotFoundError, ValueError):
                rows = Checkpoint.load(RunFolder(self.run(name)).checkpoint).log
                log = [row for row in rows if row.stage == rows[-1].stage]
            champion = RunFolder(self.run(name)).champion
            if not (log and log[-1].seconds == measures["run_seconds"] and champion.exists()):
                measures, log = {}, []
        return Record(name, job["labels"], job["seed"], self.run(name), measures, error, log)

    def _outcome(self, job: str) -> Path:
        return self.path / "outcomes" / f"{job}.json"


def _difference(manifest: dict[str, Any], study: Study) -> str | None:
    if manifest["name"] != study.name:
        return manifest["name"]
    if manifest["definition"].keys() - study.definition.keys():
        return "it compares other things"
    definition = json.loads(json.dumps(study.definition))
    for group, settings in manifest["definition"].items():
        wanted = definition[group]
        changed = [key for key in settings if wanted.get(key) != settings[key]]
        if not changed and "task" in settings:  # a newer setting has the value of stored runs
            stored = marked(schema_for(settings), "stored")
            changed = [key for key in stored if key not in settings and wanted[key] != stored[key]]
        if changed:
            return f"its `{changed[0]}` differs"
    return None


def _read(path: Path, **kinds: type) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        if all(isinstance(content[key], kind) for key, kind in kinds.items()):
            return content
    except ValueError, KeyError, TypeError:
        pass
    raise ValueError(f"{path} is damaged, or no study wrote it")


def _write(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        file.write(json.dumps(content, indent=1).encode())
