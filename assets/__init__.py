"""Data only: models, textures, tracks, presets and shipped brains."""

from pathlib import Path

ROOT = Path(__file__).parent
