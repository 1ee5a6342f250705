"""An automatic gearbox and clutch. TORCS itself has neither."""

import math
from collections.abc import Sequence

SHIFT_REVS = 0.97  # of the engine's red line
SHIFT_MARGIN = 3.0  # m/s, so that the gearbox does not hunt
LAUNCH_CLUTCH = 0.8  # slip at a standstill, which lets the engine reach its torque
LAUNCH_REVS = 1.03  # of the red line in first gear: the speed by which the slip has faded out
# With the clutch fully home, TORCS cuts the drive for 0.15 s at each change.
LEAST_CLUTCH = 0.02


class Gearbox:
    """For a car that reaches its red line at `top_speeds` m/s, in each gear from the first."""

    def __init__(self, top_speeds: Sequence[float]) -> None:
        self.up = [-math.inf, *(SHIFT_REVS * speed for speed in top_speeds[:-1]), math.inf]
        self.down = [-math.inf, *(speed - SHIFT_MARGIN for speed in self.up)]
        self._launch = LAUNCH_REVS * top_speeds[0]

    def shift(self, gear: int, speed: float) -> tuple[int, float]:
        """The gear and the clutch (0 is home, 1 is open) for a car in `gear` at `speed` m/s."""
        if gear < 1:
            gear = 1
        elif speed > self.up[gear]:
            gear += 1
        elif speed < self.down[gear]:
            gear -= 1
        clutch = LAUNCH_CLUTCH * (1 - abs(speed) / self._launch)
        return gear, clutch if clutch > LEAST_CLUTCH else LEAST_CLUTCH


# car1-trb1's, for a client of an SCR server, which cannot read the car's data.
shift = Gearbox((23.3, 36.7, 49.8, 63.4, 77.5, 88.0)).shift
