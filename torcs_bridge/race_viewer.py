"""Those who follow a brain's races: a recording, a live window, and a person who joins in."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from creatures.shown import Readout, readout_of
from creatures.tasks.drive import DriveTask
from creatures.tasks.play import Policy
from torcs_bridge.courses import name_of
from torcs_bridge.engine.physics import TICK
from torcs_bridge.film import Film
from torcs_bridge.person import Person
from torcs_bridge.window import RaceWindow
from torcs_bridge.world import TorcsWorld
from worlds.video import Recorder

COUNTDOWN = 3  # seconds for a person to get ready, and to read the result
_TICKS_A_PICTURE = 2
_PULL_UP, _RUNNING = np.array([[0.0, -0.2]]), np.ones(1, bool)


class RaceViewer(ExitStack):
    """With `manual`, a person drives the world's last guest, and the camera follows that car."""

    def __init__(
        self,
        world: TorcsWorld,
        title: str,
        laps: int | None,
        *,
        record: Path | None = None,
        watch: bool = False,
        manual: bool = False,
    ) -> None:
        super().__init__()
        self._world, self._title, self._laps, self._manual = world, title, laps, manual
        with ExitStack() as opened:
            fps = 1 / (TICK * _TICKS_A_PICTURE)
            self._recorder = opened.enter_context(Recorder(record, fps)) if record else None
            self._window = opened.enter_context(closing(RaceWindow())) if watch or manual else None
            self.push(opened.pop_all())
        self._person: Person | None = None
        world.spectator = self._tick

    def begin(self, task: DriveTask, policy: Policy) -> None:
        """Just after the task's reset."""

        def readout() -> Readout:
            if not self._acted:
                return Readout()
            steer, pedal = task.controls[0]
            return readout_of(policy) | task.show_actions(np.array([steer, steer, pedal]))

        world, self._ticks, self._acted = self._world, 0, False
        seat, title = (world.guests[-1], "you") if self._manual else (world, self._title)
        self._film = Film(world, seat, title, name_of(task.track), self._laps, readout)
        if self._manual and self._window:
            screen = self._window.screen
            self._person = Person(seat, lambda key: screen.is_open and screen.is_held(key))
            self._window.hold(self._film, 0, "get ready")  # the first picture is slow
            for count in range(COUNTDOWN, 0, -1):
                self._window.hold(self._film, 1, f"drive with the arrow keys in {count}")

    def end(self) -> None:
        """Once the brain's race is over. A person may still have laps to finish."""
        if not (self._person and self._window):
            return
        while self._laps and self._window.screen.is_open and not self._film.seat.state.retired[0]:
            self._world.step(_PULL_UP, TICK, _RUNNING)
        self._window.hold(self._film, COUNTDOWN, "the race is over")

    def _tick(self) -> None:
        self._acted = True
        if self._recorder and self._ticks % _TICKS_A_PICTURE == 0:
            self._recorder.add(self._film.picture())
        if self._window:
            self._window.tick(self._film)
        if self._person:
            self._person.drive()
        self._ticks += 1
