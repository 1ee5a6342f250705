"""A person at the arrow keys. Keys are all or nothing, so the car meets them half way."""

from collections.abc import Callable

import numpy as np

from torcs_bridge.engine.physics import TICK
from torcs_bridge.seat import Seat

_STEERING_SECONDS = 0.4  # in which a held key turns the wheel as far as it goes
_HALF_LOCK_SPEED = 12.0  # m/s at which that is half of full lock; more would only spin the car
# The throttle at these m/s. Once the clutch has bitten, the low gears would spin the wheels.
_SPEEDS, _THROTTLES = (5.0, 15.0, 40.0), (0.9, 0.5, 1.0)
_BRAKE, _REVERSE = 0.2, 0.5  # of the brake, and of the throttle
_STOPPED = 1.0  # m/s, below which the brake's key means reverse
_RUNNING = np.ones(1, bool)


class Person:
    def __init__(self, seat: Seat, is_held: Callable[[str], bool]) -> None:
        self._seat, self._is_held = seat, is_held
        self._wheel = 0.0  # 1 is as far left as it goes

    def drive(self) -> None:
        """Set the controls for the next tick."""
        left, up = self._axis("arrow_left", "arrow_right"), self._axis("arrow_up", "arrow_down")
        most, speed = TICK / _STEERING_SECONDS, float(self._seat.state.speed[0])
        turned = max(self._wheel * left, 0)  # it springs back as soon as its key is let go
        self._wheel = left * min(turned + most, 1)
        steer = self._wheel / (1 + (speed / _HALF_LOCK_SPEED) ** 2)
        if up < 0 and speed < _STOPPED:
            self._seat.command(steer, _REVERSE, 0.0, 0.0, -1)
            return
        throttle = float(np.interp(speed, _SPEEDS, _THROTTLES))
        pedal = -_BRAKE if up < 0 or speed < -_STOPPED else up * throttle
        self._seat.step(np.array([[steer, pedal]]), TICK, _RUNNING)

    def _axis(self, positive: str, negative: str) -> float:
        return float(self._is_held(positive) - self._is_held(negative))
