"""Watching creatures: in a window, in a recording, or through Gymnasium's `render`."""

from creatures.viewer.display import Display

__all__ = ["Display"]
