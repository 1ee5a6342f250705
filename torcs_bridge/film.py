"""TORCS's picture of a race, under the viewer's cards: the score, and what the brain senses."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from creatures.shown import Readout, Standing
from creatures.viewer.panel import Panel
from torcs_bridge.results import KMH
from torcs_bridge.seat import Seat
from torcs_bridge.world import PICTURE_SIZE, TorcsWorld


@dataclass
class Film:
    """Of one race. Taking a picture changes nothing in it."""

    world: TorcsWorld
    seat: Seat  # that the camera follows
    title: str
    track: str
    laps: int | None = None
    readout: Callable[[], Readout] = Readout
    with_readout: bool = True

    def picture(
        self,
        size: tuple[int, int] = PICTURE_SIZE,
        notice: str = "",
        keys: Mapping[str, str] | None = None,
    ) -> np.ndarray:
        """(height, width, 3) uint8 RGB. TORCS is slow to draw, so a large one is scaled up."""
        scale = min(math.sqrt(math.prod(PICTURE_SIZE) / math.prod(size)), 1)
        drawn = self.seat.picture(*(round(side * scale) for side in size))
        picture = Image.fromarray(drawn).resize(size, Image.Resampling.BILINEAR)
        panel, state = Panel(picture), self.seat.state
        standing = Standing(
            seconds=self.world.clock,
            score=str(round(state.distance[0])),
            unit="metres",
            speed=f"{round(state.speed[0] * KMH)} km/h",
        )
        panel.score(standing, self.title)
        if self.with_readout:
            panel.brain(self.readout())
        panel.status("   |   ".join(filter(None, [*self._news(), notice])))
        if keys:
            panel.help(keys)
        return np.asarray(picture)

    def _news(self) -> list[str]:
        results = self.world.results()
        own = results[self.seat.seat]
        lap = len(own.lap_times_s) + 1
        return [
            self.track[:40],
            f"lap {min(lap, self.laps)} of {self.laps}" if self.laps else "",
            f"place {own.position} of {len(results)}" * (len(results) > 1),
            f"last lap {own.lap_times_s[-1]:.2f} s" if own.lap_times_s else "",
            own.ended * bool(self.seat.state.retired[0]),
        ]
