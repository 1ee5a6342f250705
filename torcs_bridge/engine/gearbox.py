"""The automatic gearbox and clutch of `car1-trb1`. TORCS itself has neither."""

# m/s at which each gear from the first reaches 97% of the engine's red line.
SHIFT_SPEEDS = (22.6, 35.6, 48.3, 61.5, 75.2, float("inf"))
SHIFT_MARGIN = 3.0  # m/s, so that the gearbox does not hunt
LAUNCH_CLUTCH = 0.8  # slip at a standstill, which lets the engine reach its torque
LAUNCH_SPEED = 24.0  # m/s by which the slip has faded out
# With the clutch fully home, TORCS cuts the drive for 0.15 s at each change.
LEAST_CLUTCH = 0.02


def shift(gear: int, speed: float) -> tuple[int, float]:
    """The gear and the clutch (0 is home, 1 is open) for a car in `gear` at `speed` m/s."""
    if gear < 1:
        gear = 1
    elif speed > SHIFT_SPEEDS[gear - 1]:
        gear += 1
    elif gear > 1 and speed < SHIFT_SPEEDS[gear - 2] - SHIFT_MARGIN:
        gear -= 1
    return gear, max(LEAST_CLUTCH, LAUNCH_CLUTCH * (1 - abs(speed) / LAUNCH_SPEED))
