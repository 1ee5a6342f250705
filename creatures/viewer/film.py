"""Playbacks as pictures at any time, between their steps too, and as a recording."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing

import numpy as np

from creatures.entrants import Entrant
from creatures.playback import Playback
from creatures.shown import Standing
from creatures.viewer.lineup import Entry, line_up
from creatures.viewer.own_scene import OwnScene
from creatures.viewer.painter import Painter
from creatures.viewer.panel import Panel
from creatures.viewer.scene import Scene
from worlds.video import Recorder

MAX_CARS = 256
_STRIDE = 0.05  # seconds; the tracker sees the followed car at least this often
_CROWD_STRIDE = 0.1  # seconds for which a population is played between two looks at it


class Film:
    """Steps the entrants as its own clock advances, each in its own copy of one episode.

    Watching changes nothing in that. `painter` says how it looks, and `driver`, if set, gives a
    person's actions for each step of the first entrant.
    """

    seconds: float  # the clock

    def __init__(self, entrants: Sequence[Entrant], *, seed: int = 0, blind: bool = False) -> None:
        self.painter, self._seed, self._blind = Painter(), seed, blind
        self.driver: Callable[[], np.ndarray] | None = None
        self._open = ExitStack()
        self.recast(entrants)

    def recast(self, entrants: Sequence[Entrant]) -> None:
        """Show these instead, from the start of the first episode."""
        with ExitStack() as stack:
            playbacks: list[Playback] = []
            for entrant in entrants:
                playback = Playback(*entrant, seed=self._seed, blind=self._blind)
                playbacks.append(stack.enter_context(closing(playback)))
                if sum(each.members for each in playbacks) > MAX_CARS:
                    raise ValueError(f"these populations pass the limit of {MAX_CARS} cars in all")
            self._scenes = [Scene(p) if p.task.moment(0) else OwnScene(p) for p in playbacks]
            self._open.close()
            self.playbacks, self._open = playbacks, stack.pop_all()
        self.length = max(playback.task.longest_seconds for playback in playbacks)
        self.painter.followed = 0, 0
        self._rewind()

    @property
    def playback(self) -> Playback:
        """Of the creature that the camera follows."""
        return self.playbacks[self.painter.followed[0]]

    @property
    def moment(self) -> Standing:
        """Of that creature, at the clock's time."""
        return self._scenes[self.painter.followed[0]].moment

    @property
    def entries(self) -> list[Entry]:
        """Everyone in view, at the clock's time."""
        return line_up(self._scenes, self.painter.followed[0])

    @property
    def ended(self) -> bool:
        return all(each.done and self.seconds >= each.seconds for each in self.playbacks)

    def start(self, episode: int, *, mirror: bool = False) -> None:
        for playback in self.playbacks:
            playback.start(episode, mirror=mirror)
        self._rewind()

    def follow_next(self) -> None:
        seats = sorted(entry.seat for entry in self.entries)
        self.painter.followed = seats[(seats.index(self.painter.followed) + 1) % len(seats)]

    def advance(self, seconds: float) -> None:
        """Move the clock on, but not past the episode's end."""
        until = self.seconds + seconds
        while self.seconds < until - 1e-9 and not self.ended:
            played = self._play_ahead()
            self.seconds = min(until, self.seconds + _STRIDE)
            if self.seconds > played - 1e-9:
                self.seconds = played
            for scene in self._scenes:
                scene.seek(min(self.seconds, scene.playback.seconds))

    def single_step(self) -> None:
        """Move on to the next end of a control step."""
        if not self.ended:
            self.advance(self._play_ahead() - self.seconds)

    def picture(
        self,
        size: tuple[int, int],
        *,
        smooth: bool = False,
        status: str = "",
        keys: Mapping[str, str] | None = None,
    ) -> np.ndarray:
        """(height, width, 3) uint8 RGB. `smooth` takes longer, and softens jagged edges."""
        picture = self.painter.paint(self._scenes, size, smooth=smooth, by_hand=bool(self.driver))
        if status:
            Panel(picture).status(status)
        if keys:
            Panel(picture).help(keys)
        return np.array(picture)

    def record(
        self,
        recorder: Recorder,
        size: tuple[int, int],
        until: float | None = None,
        on_frame: Callable[[float], None] = lambda seconds: None,
        *,
        speed: float = 1.0,
        linger: float = 0.0,
        cover: np.ndarray | None = None,
    ) -> None:
        """From now until that second or the episode's end. A .png shows the last moment.

        linger: the seconds for which that moment then stays. cover: a first frame.
        """
        end = self.length if until is None else until
        with recorder:
            if cover is not None:
                recorder.add(cover)
            while not self.ended and self.seconds < end - 1e-9:
                self.advance(min(speed / recorder.fps, end - self.seconds))
                if recorder.format != ".png":
                    recorder.add(self.picture(size, smooth=True))
                on_frame(self.seconds)
            if more := max(round(linger * recorder.fps), not recorder.frames):
                for frame in [self.picture(size, smooth=True)] * more:
                    recorder.add(frame)

    def close(self) -> None:
        self.painter.close()
        self._open.close()

    def _play_ahead(self) -> float:
        """Step whoever the clock has caught up with. Gives the time when it next will."""
        for number, scene in enumerate(self._scenes):
            playback, driver = scene.playback, None if number else self.driver
            if playback.done or playback.seconds > self.seconds + 1e-9:
                continue
            steps = int(_CROWD_STRIDE / playback.task.step_seconds) if playback.members > 1 else 1
            for _ in range(max(steps, 1)):
                if not playback.done:
                    playback.step(driver() if driver else None)
            scene.stepped()
        return min(each.seconds for each in self.playbacks if each.seconds > self.seconds)

    def _rewind(self) -> None:
        self.seconds = 0.0
        for scene in self._scenes:
            scene.begin()
