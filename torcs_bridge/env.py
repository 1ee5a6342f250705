"""The Gymnasium environment `torcs_bridge/Torcs-v0`."""

from typing import Any, cast

import numpy as np

from creatures.envs import CreatureEnv
from creatures.tasks.drive import DriveTask
from torcs_bridge import WORLD
from torcs_bridge.world import PICTURE_SIZE, TorcsWorld


class TorcsEnv(CreatureEnv):
    """The drive task in real TORCS. Keyword arguments are `track`, `mirror` and its other settings.

    The action is [steering (1 is left), pedal] in [-1, 1], held for 0.2 s. The observation is the
    driver's view, (64, 64, 3) uint8 RGB, and the reward is metres of progress. A race is truncated
    after 25 s and never terminates. `render` gives TORCS's picture of the car from behind.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(self, render_mode: str | None = None, **settings: Any) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"TORCS has no window, so use rgb_array, not {render_mode!r}")
        super().__init__("drive", world=WORLD, **settings)
        self.render_mode = render_mode

    def render(self) -> np.ndarray | None:
        world = cast(TorcsWorld, cast(DriveTask, self._batch.task).world)
        return world.picture(*PICTURE_SIZE) if self.render_mode else None
