"""Scripted drives on an open pad, for comparing the cars of two drive worlds."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from worlds.drive import DriveWorld
from worlds.tracks.track import Segment, Track

STEP = 0.2  # seconds
STEPS = 45
_HALF_LAP = (Segment(1000.0), Segment(1500 * math.pi, 1 / 1500), Segment(500.0))
PAD = Track("pad", 600.0, _HALF_LAP * 2, verge=800.0)
_GRASS_OFFSET = 700.0  # metres from the pad's axis
_ONE = np.ones(1, bool)

type Script = Callable[[float, float], tuple[float, float]]
"""Steering and pedal, from the time in seconds and the speed in m/s."""


@dataclass(frozen=True)
class Traces:
    """What cars did. Every array is (drives, steps) unless stated."""

    starts: np.ndarray  # (drives, 2)
    controls: np.ndarray  # (drives, steps, 2)
    speed: np.ndarray  # m/s
    yaw_rate: np.ndarray  # rad/s


def _cruise(speed: float, target: float) -> float:
    return min(max(0.1 + 0.3 * (target - speed), -0.3), 0.8)


def _turn(target: float, steer: float, pedal: float | None = None) -> Script:
    """Settle at a speed and turn. With a pedal, press it two seconds into the turn."""
    return lambda t, v: (steer * (t > 5), _cruise(v, target) if pedal is None or t < 7 else pedal)


def _slalom(target: float, steer: float, seconds: float = 0.6) -> Script:
    return lambda t, v: (steer * (t > 5) * (-1) ** int(t / seconds), _cruise(v, target))


NAMED: dict[str, Script] = {
    "full throttle": lambda t, v: (0, 1),
    "half throttle": lambda t, v: (0, 0.5),
    "light throttle": lambda t, v: (0, 0.2),
    "full braking": lambda t, v: (0, 1 if t < 6 else -1),
    "light braking": lambda t, v: (0, 1 if t < 6 else -0.25),
    "coasting": lambda t, v: (0, 1 if t < 5 else 0),
    **{
        f"steering {steer} at {speed} m/s": _turn(speed, steer)
        for speed in (10, 20, 30)
        for steer in (0.1, 0.3, 0.6, 1.0)
    },
    "slalom at 18 m/s": _slalom(18, 0.4),
    "slalom at 28 m/s": _slalom(28, 0.2),
    "shaking the wheel": _slalom(20, 0.8, STEP),
    "hard slalom": _slalom(24, 0.8, 2 * STEP),
    "throttle in a slow corner": _turn(13, 0.4, 1.0),
    "throttle in a corner": _turn(20, 0.35, 1.0),
    "throttle in a fast corner": _turn(26, 0.3, 1.0),
    "braking in a corner": _turn(26, 0.3, -0.3),
    "locked wheels in a corner": _turn(26, 0.3, -0.9),
    "grass: full throttle": lambda t, v: (0, 1),
    "grass: light throttle, braking": lambda t, v: (0, 0.25 if t < 6 else -0.5),
    "grass: cornering": lambda t, v: (0.3 * (t > 5), 0.25 if t < 5 else 0.05),
}


def restless(count: int, seed: int) -> dict[str, Script]:
    """Drives that run up to a speed, then jerk the controls at 5 Hz as an evolved brain does."""
    rng = np.random.default_rng(seed)

    def script() -> Script:
        target = rng.uniform(12, 34)
        held = np.repeat(rng.normal([0, 0.4], [0.3, 0.3], (STEPS // 5, 2)), 5, axis=0)
        jerks = np.clip(held + rng.normal(0, [rng.uniform(0.1, 0.7), 0.2], (STEPS, 2)), -1, 1)
        return lambda t, v: (0, _cruise(v, target)) if t < 5 else tuple(jerks[int(t / STEP)])

    return {f"restless {seed}.{number}": script() for number in range(count)}


def record(world: DriveWorld, scripts: dict[str, Script]) -> Traces:
    """Drive the scripts. Those whose name starts with "grass" are driven on grass."""
    starts = np.array([[_GRASS_OFFSET * name.startswith("grass"), 0.0] for name in scripts])
    controls = np.zeros((len(scripts), STEPS, 2))
    speed, heading = np.zeros((2, len(scripts), STEPS + 1))
    for drive, script in enumerate(scripts.values()):
        world.reset(PAD, starts[[drive]])
        for step in range(STEPS):
            controls[drive, step] = script((step + 0.5) * STEP, speed[drive, step])
            world.step(controls[[drive], step], STEP, _ONE)
            speed[drive, step + 1] = world.state.speed[0]
            heading[drive, step + 1] = world.state.heading[0]
    return Traces(starts, controls, speed[:, 1:], np.diff(np.unwrap(heading)) / STEP)


def replay(world: DriveWorld, traces: Traces) -> Traces:
    """What another world's car does under the very same controls."""
    speed, heading = np.zeros((2, len(traces.starts), STEPS + 1))
    for first in range(0, len(traces.starts), world.capacity):
        drives = slice(first, first + world.capacity)
        world.reset(PAD, traces.starts[drives])
        running = np.ones(len(world.state.speed), bool)
        for step in range(STEPS):
            world.step(traces.controls[drives, step], STEP, running)
            speed[drives, step + 1] = world.state.speed
            heading[drives, step + 1] = world.state.heading
    return Traces(traces.starts, traces.controls, speed[:, 1:], np.diff(heading) / STEP)
