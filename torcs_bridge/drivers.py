"""Which brains can drive in TORCS, and what each kind is given."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from creatures.library import Creature, open_creature
from creatures.settings import Config


def open_driver(source: str | Path, changes: Mapping[str, Any] | None = None) -> Creature:
    """Any BRAIN, or an exported file. One that cannot drive raises `ValueError` with the reason."""
    creature = open_creature(source, changes)
    config = creature.config
    if not can_drive(config):
        raise ValueError(
            f"{source} cannot drive: it was evolved for {config.task}, and only brains of the "
            "drive, target and forage tasks have senses that TORCS can feed"
        )
    if follows_markers(config) and _sees_pixels(config):
        raise ValueError(
            f"{source} cannot drive: its camera looks for food in a meadow, and TORCS draws none; "
            "use a forager with a geometric eye, or a driver"
        )
    return creature


def can_drive(config: Config) -> bool:
    """Whether its task has senses that TORCS can feed."""
    return "world" in config.roles or follows_markers(config)


def follows_markers(config: Config) -> bool:
    """Whether its task is not a race, but can be given points to drive to."""
    return hasattr(config.part("task"), "lay_markers")


def senses(config: Config) -> str:
    if follows_markers(config):
        markers = config.part("task").score_unit
        return f"positions, not pixels: it follows {markers} laid along the track's axis"
    seen = "pixels" if _sees_pixels(config) else config.eye
    return seen + config.part("policy").also_senses(config)


def _sees_pixels(config: Config) -> bool:
    spaces = config.part("task").describe_spaces(config)
    return bool(spaces and spaces.observation.image)
