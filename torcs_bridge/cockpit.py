"""A brain at the wheel of a drive world that it need not have evolved in."""

from typing import Any

from creatures.library import Creature
from creatures.policies.arena import Arena
from creatures.settings import Config, validate
from creatures.tasks.drive import DriveTask
from creatures.tasks.play import Policy
from torcs_bridge.drivers import follows_markers
from torcs_bridge.foragers import ForagerDriver, Scale


def race_config(creature: Creature, tracks: list[Any], seconds: float) -> Config:
    """The brain's own settings, for a race that is never cut short."""
    own = creature.config
    settings: dict[str, Any] = own.saved()
    if follows_markers(own):
        settings = {"task": "drive", "control_step": Scale.of(own).control_step}
    return validate(
        settings | {"track": tracks, "seconds": seconds, "laps": None, "cut_short": False}
    )


class Cockpit:
    """The drive task over `world`, which it closes, and what makes a policy for each race."""

    def __init__(self, creature: Creature, config: Config, world: Any, blind: bool = False) -> None:
        self._genomes, self._blind = creature.genomes, blind
        self._markers = follows_markers(creature.config)
        self.task = DriveTask(config, world)
        self._arena = Arena(creature.config, None if self._markers else self.task)
        self._arena.anatomy.check(self._genomes)
        self.capacity = 1 if self._markers else self.task.capacity

    def policy(self) -> Policy:
        """To be made just after the task's reset."""
        arena, world = self._arena, self.task.world
        if self._markers:
            return ForagerDriver(world, arena, self._genomes, blind=self._blind)  # type: ignore[arg-type]
        return arena.anatomy.policy(self.task, self._genomes, blind=self._blind)

    def warm_up(self) -> None:
        """Kernels load on first use, and an SCR server would not wait for that."""
        for part, wiring in self._arena.anatomy.wirings.items():
            wiring.warm_up(self._genomes[part])

    def close(self) -> None:
        self.task.close()
        if self._markers:
            self._arena.close()
