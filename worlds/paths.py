"""Paths as users type them."""

import os
from pathlib import Path


def user_path(text: str | Path) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, an unknown user's name is left as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
