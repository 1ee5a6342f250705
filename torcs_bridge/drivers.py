"""Which brains can drive in TORCS, and what each kind is given."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from creatures.config import Config, DriveConfig, ForageConfig, TargetConfig
from creatures.library import Creature, open_creature


def open_driver(source: str | Path, changes: Mapping[str, Any] | None = None) -> Creature:
    """Any BRAIN, or an exported file. One that cannot drive raises `ValueError` with the reason."""
    creature = open_creature(source, changes)
    config = creature.config
    if not isinstance(config, DriveConfig | TargetConfig):
        raise ValueError(
            f"{source} cannot drive: it was evolved for {config.task}, and only brains of the "
            "drive, target and forage tasks have senses that TORCS can feed"
        )
    if isinstance(config, ForageConfig) and config.eye == "camera":
        raise ValueError(
            f"{source} cannot drive: its camera looks for food in a meadow, and TORCS draws none; "
            "use a forager with a geometric eye, or a driver"
        )
    return creature


def senses(config: Config) -> str:
    if isinstance(config, DriveConfig):
        return "pixels"
    markers = "food" if isinstance(config, ForageConfig) else "targets"
    return f"positions, not pixels: it follows {markers} laid along the track's axis"
