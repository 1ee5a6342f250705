"""A live window on a race in TORCS, which holds the race to real time."""

import time

from creatures.viewer.window import Window
from torcs_bridge.engine.physics import TICK
from torcs_bridge.film import Film
from worlds.render.engine import NoDisplayError

SIZE = (960, 540)
KEYS = {
    "Space": "pause",
    "-  +": "slower, faster",
    "P": "the brain's panel",
    "Arrows": "drive, with --manual",
    "H": "this help",
    "Q  Esc": "close; the race is finished unseen",
}
SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_LONGEST_FRAME = 0.25  # seconds; after a longer stall the race does not leap ahead


class RaceWindow:
    """Call `tick` before each of a race's ticks. Once it has been closed, that returns at once."""

    def __init__(self) -> None:
        try:
            self.screen = Window(SIZE, "TORCS")
        except NoDisplayError as error:
            raise NoDisplayError(f"{error}; record the race instead") from None
        self.speed, self.paused, self._helping, self._panel = 1.0, False, False, True
        self._due = self._shown = -_LONGEST_FRAME  # by the wall's clock

    def tick(self, film: Film) -> None:
        """A slow machine leaves out pictures, rather than slow the race down."""
        if not self.screen.is_open:
            return
        now = time.monotonic()
        self._due = max(self._due + TICK / self.speed, now - _LONGEST_FRAME)
        if now < self._due or now - self._shown > _LONGEST_FRAME:
            self._show(film)
        while self.paused and self.screen.is_open:
            self.hold(film, TICK)
        time.sleep(max(self._due - time.monotonic(), 0))

    def hold(self, film: Film, seconds: float, notice: str = "") -> None:
        """Show a race that stands still, at least once."""
        until = time.monotonic() + seconds
        while self.screen.is_open:
            self._show(film, notice)
            if time.monotonic() >= until:
                break
            time.sleep(min(seconds, 0.1))
        self._due = time.monotonic()

    def close(self) -> None:
        self.screen.close()

    def _show(self, film: Film, notice: str = "") -> None:
        state = "paused" if self.paused else f"speed x{self.speed:g}" * (self.speed != 1)
        keys, film.with_readout = KEYS if self._helping else None, self._panel
        self.screen.show(film.picture(self.screen.size, notice or state or "H for help", keys))
        self._shown = time.monotonic()
        for key in self.screen.pressed():
            self._press(key)

    def _press(self, key: str) -> None:
        match key:
            case "space":
                self.paused = not self.paused
            case "-" | "+" | "=":
                notch = SPEEDS.index(self.speed) + (-1 if key == "-" else 1)
                self.speed = SPEEDS[min(max(notch, 0), len(SPEEDS) - 1)]
            case "p":
                self._panel = not self._panel
            case "h" | "f1":
                self._helping = not self._helping
            case "q" | "escape":
                self.close()
