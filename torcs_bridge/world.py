"""Stock TORCS as a drive world: its own physics and pixels, headless and in lock-step."""

from collections.abc import Callable, Sequence

import numpy as np

from torcs_bridge.courses import Course
from torcs_bridge.engine.physics import TICK
from torcs_bridge.entries import CAR, GUEST, line_up, stock_bots
from torcs_bridge.installation import find_torcs
from torcs_bridge.process import TorcsProcess
from torcs_bridge.renderers import VIEW, Renderers
from torcs_bridge.results import MAX_SECONDS, RaceResult
from torcs_bridge.rivals import Rival, open_rival
from torcs_bridge.seat import Seat
from torcs_bridge.settings import RaceSettings
from torcs_bridge.simulator import Simulator

PICTURE_SIZE = (640, 360)  # for people to watch


class TorcsWorld(Seat):
    """A batch of independent races, with an automatic gearbox and no other aid.

    In each, our `car` starts behind the `opponents`: TORCS's bots, BRAINs, and a `GUEST` for each
    of `guests`, which the caller drives. A race is `laps` long, or else `seconds`, and every car is
    fuelled for that, unless ours asks for a `full_tank`.

    TORCS starts at the first reset, and its renderer at the first frame. If TORCS crashes or hangs,
    the call raises `ChildProcessError` or `TimeoutError`, and the next reset starts it afresh.
    """

    Settings = RaceSettings
    spectator: Callable[[], None] | None = None  # called before each tick, which changes no race

    def __init__(
        self,
        image_size: int = 64,
        *,
        car: str = CAR,
        opponents: Sequence[str] = (),
        laps: int | None = None,
        seconds: float = MAX_SECONDS,
        view: float = VIEW,
        full_tank: bool = False,
    ) -> None:
        installation = find_torcs()
        bots = stock_bots(installation)
        brains = {
            seat: open_rival(name, bots)
            for seat, name in enumerate(opponents)
            if name != GUEST and name not in bots
        }
        drivers = [name if name in bots else GUEST for name in opponents]
        self.entries = line_up(installation, [*drivers, GUEST], car)
        self.entries[-1] = self.entries[-1]._replace(full_tank=full_tank)
        simulator = Simulator(installation, self.entries, seconds, laps)
        renderers = Renderers(simulator, image_size, view)
        super().__init__(simulator, renderers, len(opponents))
        self.image_size = image_size
        self.guests = [
            Seat(simulator, renderers, seat) for seat, name in enumerate(opponents) if name == GUEST
        ]
        self._brains = [Rival(creature, simulator, seat) for seat, creature in brains.items()]
        self.capacity = min([simulator.capacity, *(brain.capacity for brain in self._brains)])

    def reset(self, track: Course, starts: np.ndarray, countdown: float = 0.0) -> None:
        """With a `countdown`, the cars are held for so many seconds, up to 2, but can rev."""
        if not 1 <= len(starts) <= self.capacity:
            raise ValueError(f"TORCS runs 1 to {self.capacity} races at once, not {len(starts)}")
        self._simulator.reset(track, starts, countdown)
        super().reset(track, starts)
        for seat in self.guests:
            seat.reset(track, starts)
        for brain in self._brains:
            brain.start(len(starts), round(countdown / TICK))
        self._all = np.ones(len(starts), bool)

    def step(self, controls: np.ndarray, seconds: float, running: np.ndarray) -> None:
        super().step(controls, seconds, running)
        self.advance(round(seconds / TICK), running)

    def advance(self, ticks: int, running: np.ndarray | None = None) -> None:
        """Run the races for so many fiftieths of a second, with the controls as they were set."""
        running = self._all if running is None else running
        while ticks > 0:
            stretch = min([ticks, *(brain.drive(running) for brain in self._brains)])
            self._simulator.advance(stretch, running, self.spectator)
            for brain in self._brains:
                brain.wait -= stretch
            ticks -= stretch

    def retire(self, why: str, race: int = 0) -> None:
        """End our car's race, for a reason of the caller's."""
        self._simulator.retire(self.seat, race, why)

    def results(self, race: int = 0) -> list[RaceResult]:
        """So far, for each car in the order of the grid. Ours is the last."""
        return self._simulator.results(race)

    @property
    def cars(self) -> np.ndarray:
        """(races, cars on the grid): live records of `engine.structs.Car`, in TORCS's frame."""
        return self._simulator.cars

    @property
    def clock(self) -> float:
        """Seconds since the first race's start."""
        return float(self._simulator.clocks[0])

    @property
    def process(self) -> TorcsProcess:
        """The physics's."""
        return self._simulator.process

    @property
    def renderer(self) -> str:
        """The OpenGL driver's name."""
        return self._renderers.current().driver

    def close(self) -> None:
        super().close()
        for brain in self._brains:
            brain.close()
        self._simulator.close()
