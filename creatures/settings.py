"""From what users type and save (options, TOML files, presets) to a checked configuration."""

import difflib
import importlib
import reprlib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

import assets
from creatures.config import CONFIGS, Config, names_class

MAX_FILE_BYTES = 20_000_000
_PRESETS = assets.ROOT / "presets"
_OPTION = "options."
_PATH_KEYS = ("layout", "track", "start_from")
_WORD_KEYS = ("task", "preset", "optimizer", "encoding", "terrain", "eye", "b2_output", "together")


def make_config(settings: Mapping[str, Any] | Config) -> Config:
    """Defaults, then the preset that `settings` names, then `settings` itself."""
    if isinstance(settings, Config):
        if not settings.preset:
            return settings
        settings = {"task": settings.task} | settings.model_dump(exclude_unset=True)
    values = tidy(settings)
    if "preset" in values:
        values = _preset(str(values["preset"]), values.get("task")) | values
    if "task" not in values:
        raise ValueError(f"name a task: {', '.join(CONFIGS)} or a module:Class")
    return validate(values)


def validate(values: Mapping[str, Any]) -> Config:
    """The configuration with exactly these values over the defaults, or one short message."""
    kind, values = CONFIGS.get(str(values.get("task")), Config), _gather_options(values)
    for key, value in values.items():
        if key not in kind.model_fields:
            if kind is Config and not names_class(values.get("task")):
                continue  # the task's name is at fault
            raise ValueError(_unknown_key(key, kind))
        if isinstance(value, bool) and kind.model_fields[key].annotation is not bool:
            raise ValueError(f"{key} cannot be {str(value).lower()}")
    try:
        return kind.model_validate(dict(values))
    except ValidationError as errors:
        error = errors.errors()[0]
        cause = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if error["type"] == "value_error" and not cause.startswith("must"):  # a whole message
            raise ValueError(cause) from None
        raise ValueError(f"{error['loc'][0]} = {reprlib.repr(error['input'])}: {cause}") from None


def tidy(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Keys and named choices in their one spelling, whatever the letter case. None means unset."""
    values: dict[str, Any] = {}
    for spelling, value in settings.items():
        key = spelling.strip().lower().replace("-", "_")
        if key.startswith(_OPTION):  # the rest is the user's own name
            key = _OPTION + spelling.strip()[len(_OPTION) :]
        if key in values:
            raise ValueError(f"the setting {key} is given twice")
        if key in _WORD_KEYS and isinstance(value, str) and ":" not in value:
            value = value.strip().lower()
        if value is not None:
            values[key] = value
    return values


def read_settings(path: Path) -> dict[str, Any]:
    """A TOML file of settings. Files that it names are looked for beside it first."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    try:
        values = tidy(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None

    def beside(name: Any) -> Any:
        if isinstance(name, list):
            return [beside(item) for item in name]
        is_file = isinstance(name, str) and Path(name).suffix and (path.parent / name).exists()
        return str(path.parent / name) if is_file else name

    return values | {key: beside(values[key]) for key in _PATH_KEYS if key in values}


def parse_value(text: str) -> Any:
    """A value typed in an option: TOML where it reads as such, or else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text.strip()


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Settings from `KEY=VALUE` texts. The last of a key wins."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise ValueError(f"a setting is KEY=VALUE, as in limiter=3, not {assignment!r}")
        values |= tidy({key: parse_value(text)})
    return values


def user_class(name: str) -> Any:
    """The class that the user named as `module:Class`."""
    module, _, attribute = name.partition(":")
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise ValueError(
            f"cannot load {name}: {error} (its module must be installed, in the working folder "
            "or on PYTHONPATH)"
        ) from None


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def _gather_options(values: Mapping[str, Any]) -> Mapping[str, Any]:
    """Each `options.NAME` goes into the table `options`."""
    own = {key.removeprefix(_OPTION): values[key] for key in values if key.startswith(_OPTION)}
    if not (own and isinstance(table := values.get("options", {}), dict)):
        return values
    others = {key: value for key, value in values.items() if not key.startswith(_OPTION)}
    return others | {"options": table | own}


def _preset(name: str, task: str | None) -> dict[str, Any]:
    """A preset file has one table for each task that it serves."""
    if name not in preset_names():
        raise ValueError(f"unknown preset {name!r}: the presets are {', '.join(preset_names())}")
    tables = read_settings(_PRESETS / f"{name}.toml")
    if task is None and len(tables) == 1:
        (task,) = tables
    if not isinstance(task, str) or task not in tables:
        raise ValueError(f"the preset {name} needs the task {' or '.join(tables)}")
    return {"task": task} | tables[task]


def _unknown_key(key: str, kind: type[Config]) -> str:
    if tasks := [task for task, other in CONFIGS.items() if key in other.model_fields]:
        return f"{key} is a setting of {' and '.join(tasks)} only"
    close = difflib.get_close_matches(key, kind.model_fields, n=1)
    hint = f"did you mean {close[0]}?" if close else "docs/configuration.md lists them all"
    return f"unknown setting {reprlib.repr(key)}: {hint}"
