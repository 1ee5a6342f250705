"""A playback as pictures at any time, between its steps too, and as a recording."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from creatures.config import DriveConfig, TargetConfig
from creatures.playback import Playback
from creatures.viewer import overlays
from creatures.viewer.moment import Moment, moment_of
from creatures.viewer.panel import Panel
from creatures.viewer.readout import read_brain
from creatures.viewer.stage import Stage
from creatures.viewer.tracker import Tracker
from worlds.jit import kernel
from worlds.render.engine import LARGEST_SIDE
from worlds.video import Recorder

_STRIDE = 0.05  # seconds; the tracker sees the car at least this often


class Film:
    """Steps a playback as its own clock advances. Watching changes nothing in the episode.

    `camera`, `overlays` and `panel` may be changed at any time. `driver`, if set, gives a person's
    actions for each step.
    """

    seconds: float  # the clock
    moment: Moment  # at that time
    _tracker: Tracker

    def __init__(self, playback: Playback, *, camera: str = "chase") -> None:
        self.playback, self.camera = playback, camera
        self.overlays = set(overlays.NAMES)
        self.panel = True
        self.driver: Callable[[], np.ndarray] | None = None
        self._stage = Stage()
        self._rewind()
        config = cast(TargetConfig | DriveConfig, playback.creature.config)
        self._step_seconds = config.control_step
        self.length = config.steps * config.control_step  # seconds, unless a race is cut short

    @property
    def ended(self) -> bool:
        return self.playback.done and self.seconds >= self._latest.seconds

    def start(self, episode: int, *, mirror: bool = False) -> None:
        self.playback.start(episode, mirror=mirror)
        self._rewind()

    def advance(self, seconds: float) -> None:
        """Move the clock on, but not past the episode's end."""
        until = self.seconds + seconds
        while self.seconds < until - 1e-9 and not self.ended:
            if self.seconds >= self._latest.seconds:
                self._step()
            self.seconds = min(until, self.seconds + _STRIDE)
            if self.seconds > self._latest.seconds - 1e-9:
                self.seconds = self._latest.seconds
            self.moment = self._earlier.towards(self._latest, self.seconds)
            self._tracker.follow(self.moment)

    def single_step(self) -> None:
        """Move on to the next end of a control step."""
        self.advance(self._latest.seconds - self.seconds or self._step_seconds)

    def picture(
        self,
        size: tuple[int, int],
        *,
        smooth: bool = False,
        status: str = "",
        keys: Mapping[str, str] | None = None,
    ) -> np.ndarray:
        """(height, width, 3) uint8 RGB. `smooth` averages four samples a pixel."""
        samples = 2 if smooth and 2 * max(size) <= LARGEST_SIDE else 1
        larger = samples * size[0], samples * size[1]
        scene = self._stage.draw(self._tracker, larger, self.camera, self.overlays)
        picture = Image.fromarray(_halved(scene) if samples > 1 else scene)
        panel, playback = Panel(picture), self.playback
        if self.panel:
            panel.score(self.moment, "you" if self.driver else Path(playback.creature.name).name)
            panel.brain(read_brain(playback.task, playback.policy))
        if status:
            panel.status(status)
        if keys:
            panel.help(keys)
        return np.array(picture)

    def record(
        self,
        recorder: Recorder,
        size: tuple[int, int],
        until: float | None = None,
        on_frame: Callable[[], None] = lambda: None,
    ) -> None:
        """From now until that second or the episode's end. A .png shows the last moment."""
        end = self.length if until is None else until
        with recorder:
            while not self.ended and self.seconds < end - 1e-9:
                self.advance(min(1 / recorder.fps, end - self.seconds))
                if recorder.format != ".png":
                    recorder.add(self.picture(size, smooth=True))
                on_frame()
            if not recorder.frames:
                recorder.add(self.picture(size, smooth=True))

    def close(self) -> None:
        self._stage.close()

    def _rewind(self) -> None:
        self._latest = moment_of(self.playback.task, 0, self.playback.policy)
        self.moment = self._earlier = self._latest
        self.seconds = self.moment.seconds
        self._tracker = Tracker(self.moment)

    def _step(self) -> None:
        self.playback.step(self.driver() if self.driver else None)
        self._earlier = self._latest
        self._latest = moment_of(self.playback.task, 0, self.playback.policy)


@kernel
def _halved(image: np.ndarray) -> np.ndarray:
    """The mean of each 2 × 2 block of an RGB image. Pillow would copy the large image first."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    small = np.empty((height, width, 3), np.uint8)
    sources, targets = image.reshape(2 * height, 6 * width), small.reshape(height, 3 * width)
    for row in range(height):
        upper, lower, target = sources[2 * row], sources[2 * row + 1], targets[row]
        for column in range(width):
            for channel in range(3):
                left = 6 * column + channel
                total = upper[left] + upper[left + 3] + lower[left] + lower[left + 3]
                target[3 * column + channel] = (total + 2) // 4
    return small
