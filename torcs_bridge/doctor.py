"""Checks of an installation, each of which uses TORCS as a race does."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from torcs_bridge.bots import PAPERS_BOTS, race_together
from torcs_bridge.entries import stock_bots
from torcs_bridge.installation import find_torcs
from torcs_bridge.world import TorcsWorld
from worlds.tracks.files import load_track, track_names


def check_installation() -> Iterator[tuple[str, str]]:
    """What works, one part at a time. The first part that does not raises its own error."""
    installation = find_torcs()
    yield "Libraries", str(installation.libraries)
    yield "Data", str(installation.data)
    running = np.ones(1, bool)
    with closing(TorcsWorld()) as world:
        world.reset(load_track("paper"), np.zeros((1, 2)))
        world.step(np.array([[0.0, 1.0]]), 2.0, running)
        if not 10 < (distance := world.state.distance[0]) < 30:
            raise OSError(
                f"the car went {distance:.0f} m in 2 s, not about 19; reinstall torcs-data"
            )
        yield "Physics", f"{distance:.0f} m in 2 s at full throttle"
        frame = world.frames(running)[0]
        if np.array_equal(frame[0], frame[-1]):
            raise OSError(f"{world.renderer} draws blank frames; reinstall libgl1-mesa-dri")
        yield "Frames", f"drawn by {world.renderer}"
    race_together(PAPERS_BOTS, [load_track("paper")], 0.1)
    yield "Bots", ", ".join(stock_bots(installation))
    yield "Cars", ", ".join(installation.cars())
    yield "Our tracks", ", ".join(track_names())
    yield "Stock tracks", ", ".join(installation.stock_tracks())
