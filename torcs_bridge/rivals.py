"""Brains as opponents: each drives a guest's seat, at its own rate and with its own senses."""

from collections.abc import Iterable

import numpy as np

from creatures.library import Creature, read_brain, shipped_names
from creatures.settings.parts import KINDS, names_class
from torcs_bridge import WORLD
from torcs_bridge.cockpit import Cockpit, race_config
from torcs_bridge.drivers import open_driver
from torcs_bridge.engine.physics import TICK
from torcs_bridge.entries import choices
from torcs_bridge.renderers import VIEW, Renderers
from torcs_bridge.results import MAX_SECONDS
from torcs_bridge.seat import Seat
from torcs_bridge.simulator import Simulator
from worlds.paths import user_path


def open_rival(name: str, bots: Iterable[str]) -> Creature:
    if not user_path(name).exists() and name.lower() not in shipped_names():
        known = choices(name, [*bots, *shipped_names()])
        raise ValueError(f"there is no bot or brain named {name!r}{known}, or give a brain's path")
    # A run's stored settings can name its opponents, so opening one must never import code.
    settings = read_brain(name).settings
    for own in (settings.get(kind) for kind in KINDS):
        if names_class(own) and own != WORLD:
            raise ValueError(f"{name} needs the class {own}, and an opponent cannot have its own")
    return open_driver(name)


class Rival:
    wait: int  # ticks until it next acts

    def __init__(self, creature: Creature, simulator: Simulator, seat: int) -> None:
        config = race_config(creature, ["paper"], MAX_SECONDS)  # a seat goes where its world does
        view = creature.brain.settings.get("view", VIEW)
        renderers = Renderers(simulator, config.image_size, view)
        self._cockpit = Cockpit(creature, config, Seat(simulator, renderers, seat))
        self.capacity, self._ticks = self._cockpit.capacity, round(config.control_step / TICK)

    def start(self, races: int, wait: int) -> None:
        self._cockpit.task.reset([0] * races, np.zeros((races, 2)))
        self._policy, self.wait = self._cockpit.policy(), wait

    def drive(self, running: np.ndarray) -> int:
        """Act if it is time to, and give `wait`. Like a bot, it drives on after the flag."""
        if not self.wait:
            task, self.wait = self._cockpit.task, self._ticks
            task.running[:] = running
            if running.any():
                task.step(self._policy.act())
        return self.wait

    def close(self) -> None:
        self._cockpit.close()
