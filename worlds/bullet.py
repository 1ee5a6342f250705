"""PyBullet, imported without the build date that it prints on standard error."""

import os

_stderr = os.dup(2)
with open(os.devnull, "w") as _sink:  # noqa: PTH123
    os.dup2(_sink.fileno(), 2)
    try:
        import pybullet
    finally:
        os.dup2(_stderr, 2)
        os.close(_stderr)

__all__ = ["pybullet"]
