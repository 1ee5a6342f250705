"""One creature, step by step, in the very episodes that `creatures.evaluate` scores."""

import numpy as np

from creatures.anatomy import Anatomy
from creatures.episodes import unseen_episodes
from creatures.library import Creature
from creatures.tasks import make_task
from creatures.tasks.drive import DriveTask


class Playback:
    """`task` holds the world, and `policy` what the brain last received and gave."""

    def __init__(self, creature: Creature, *, seed: int = 0, blind: bool = False) -> None:
        self.creature, self._seed, self._blind = creature, seed, blind
        self.task = make_task(creature.config)
        try:
            self._anatomy = Anatomy(creature.config, self.task)
            self._anatomy.check(creature.genomes)
            self.start()
        except BaseException:
            self.close()
            raise

    def start(self, episode: int = 0, *, mirror: bool = False) -> None:
        """Begin the episode whose score `evaluate` lists at this index, for the same seed."""
        if isinstance(self.task, DriveTask):
            self.task.mirror = mirror
        self.episode = episode
        self.overruled: np.ndarray | None = None  # a person's last actions
        self.task.reset(unseen_episodes(episode + 1, self._seed)[-1:])
        self.policy = self._anatomy.policy(self.creature.genomes, blind=self._blind)

    @property
    def done(self) -> bool:
        return not self.task.running[0]

    def step(self, actions: np.ndarray | None = None) -> None:
        """One control step. A person's actions (action_size,) overrule the brain's."""
        own = self.policy.act()
        self.overruled = None if actions is None else np.asarray(actions, np.float64)
        self.task.step(own if self.overruled is None else self.overruled[None])

    def close(self) -> None:
        self.task.close()
