"""What a brain file records of the run that made it."""

import json
import shlex
from pathlib import Path
from typing import Any

from creatures.config import Config
from creatures.settings import make_config

_OPTIONS = {
    "seed", "preset", "start_from", "optimizer", "population", "generations", "eye", "segments",
    "limiter", "hidden", "layout", "terrain", "track", "encoding", "coefficients",
}  # fmt: skip
# The settings that other settings' defaults depend on.
_SET_DEFAULTS = ("preset", "track", "start_from", "encoding", "poison", "world")


def brain_settings(config: Config) -> dict[str, Any]:
    """The run's settings, without the folders of the user's machine."""
    settings = config.saved()
    if config.start_from:
        settings["start_from"] = Path(config.start_from).name
    return settings


def command_for(config: Config) -> str:
    """A command that makes this run again."""
    settings = brain_settings(config)
    given = {"task": config.task, "seed": config.seed}
    if "eye" in settings:
        given["eye"] = settings["eye"]
    for key in _SET_DEFAULTS:
        if settings.get(key) != make_config(given).saved().get(key):
            given[key] = settings[key]
    defaults = make_config(given).saved()
    given |= {key: value for key, value in settings.items() if value != defaults.get(key)}

    words = ["python", "-m", "creatures.evolve", str(given.pop("task"))]
    for key, value in given.items():
        if key == "options":
            words += ["--set", f"options={_inline(value)}"]
        elif key in _OPTIONS:
            for item in value if isinstance(value, list) else [value]:
                words += [f"--{key.replace('_', '-')}", _name(key, item)]
        else:
            words += ["--set", f"{key}={value if isinstance(value, str) else _inline(value)}"]
    return shlex.join(words)


def _name(key: str, value: Any) -> str:
    """A file that the settings hold whole goes by its name."""
    if isinstance(value, dict):
        return f"{value.get('name')}{'.toml' if key == 'track' else ''}"
    return str(value)


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {_inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return json.dumps(value)
