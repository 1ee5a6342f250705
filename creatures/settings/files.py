"""Settings as text: options, TOML files, presets, and the command that makes a run again."""

import json
import re
import shlex
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w

import assets
from creatures.settings.parts import KINDS, is_gym_id

MAX_FILE_BYTES = 20_000_000
_PRESETS = assets.ROOT / "presets"
_TABLES = "options", "keywords"  # whose entries have names of the user's own
_FOLLOWED = "followed"
_EXPLANATION = (
    "# Nobody chose these. With --config they follow the others again, unless edited above."
)
_HINTS = {
    "[“”\u2018\u2019„]": 'use straight quotes, as in "this"',
    r"(?m)^\s*\w+\s*=\s*(?!true|false|inf|nan)[A-Za-z]": 'put text in quotes: key = "text"',
    r'"[^"\n]*\\': "write a Windows path with / or in 'single quotes'",
}


def tidy(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Keys and parts' names in their one spelling, whatever the letter case. None means unset."""
    values: dict[str, Any] = {}
    for spelling, value in settings.items():
        key = spelling.strip().lower().replace("-", "_")
        if (table := key.partition(".")[0]) in _TABLES:
            key = table + spelling.strip()[len(table) :]
        if key in values:
            raise ValueError(f"the setting {key} is given twice")
        if key in (*KINDS, "preset") and isinstance(value, str) and ":" not in value:
            value = value.strip() if is_gym_id(value) else value.strip().lower()
        if value is not None:
            values[key] = value
    return values


def gather_tables(values: Mapping[str, Any]) -> dict[str, Any]:
    """Each `options.NAME` goes into the table `options`, and likewise for `keywords`."""
    gathered = dict(values)
    for key in values:
        table, dot, name = key.partition(".")
        if dot and table in _TABLES and isinstance(entries := gathered.get(table, {}), dict):
            gathered[table] = entries | {name: gathered.pop(key)}
    return gathered


def read_settings(path: Path, *, whole: bool = False) -> dict[str, Any]:
    """What a TOML file chooses or, if `whole`, all that it says. Its files lie beside it first."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        values = tidy(tomllib.loads(text))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        hints = "".join(f"; {hint}" for sign, hint in _HINTS.items() if re.search(sign, text))
        raise ValueError(f"{path} is not valid TOML: {error}{hints}") from None
    followed = values.pop(_FOLLOWED) if isinstance(values.get(_FOLLOWED), dict) else {}

    def beside(key: str, name: Any) -> Any:
        if isinstance(name, list):
            return [beside(key, item) for item in name]
        if isinstance(name, str) and re.search("[\a\b\f\n\r\t]", name):  # as in "data\new.csv"
            raise ValueError(f"{path}: in {key}, {[*_HINTS.values()][-1]}")
        is_file = key != "out" and isinstance(name, str) and re.search("[./]", name)
        return str(path.parent / name) if is_file and (path.parent / name).exists() else name

    return {k: beside(k, v) for k, v in values.items() if whole or v != followed.get(k)}


def write_settings(saved: Mapping[str, Any], chosen: Iterable[str]) -> str:
    """The TOML of a run, which tells what the user chose from what followed."""
    followed = {key: value for key, value in saved.items() if key not in set(chosen)}
    plain, bracket, tables = tomli_w.dumps(saved).partition("\n[")
    return f"{plain}\n{_EXPLANATION}\n{_FOLLOWED} = {inline(followed)}\n{bracket}{tables}"


def parse_value(text: str) -> Any:
    """A value typed in an option: TOML where it reads as such, or else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except ValueError, RecursionError:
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


def command_for(saved: Mapping[str, Any], chosen: Iterable[str]) -> str:
    """A command that makes a run again. A file that the settings hold whole goes by its name."""
    words = ["python", "-m", "creatures.evolve", saved["task"]]
    for key in filter((set(chosen) - {"task"}).__contains__, saved):
        value = saved[key] if key in _TABLES else _named(saved[key])
        plain = isinstance(value, str) and parse_value(value) == value
        words += ["--set", f"{key}={value if plain else inline(value)}"]
    return shlex.join(words)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def preset_settings(name: str, task: str | None) -> dict[str, Any]:
    """A preset file has one table for each task that it serves. `[gym]` serves any `gym:ID`."""
    if name not in preset_names():
        raise ValueError(f"unknown preset {name!r}: the presets are {', '.join(preset_names())}")
    tables = read_settings(_PRESETS / f"{name}.toml")
    if task is None and len(tables) == 1:
        (task,) = tables
    if (table := str(task).partition(":")[0]) not in tables:
        raise ValueError(f"the preset {name} needs the task {' or '.join(tables)}")
    return {"task": task} | tables[table]


def _named(value: Any) -> Any:
    if isinstance(value, dict):
        name = str(value.get("name"))  # of a food file, a rival or a track
        return name if Path(name).suffix or "genomes" in value else f"{name}.toml"
    return [_named(item) for item in value] if isinstance(value, list) else value


def inline(value: Any) -> str:
    """As TOML, on one line."""
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"\w+", key, re.ASCII) else json.dumps(key) for key in value)
        pairs = zip(keys, value.values(), strict=True)
        return "{" + ", ".join(f"{key} = {inline(each)}" for key, each in pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    return json.dumps(value)
