"""Fit `worlds.racing_car.Handling` to traces of TORCS's car, and print the new defaults."""

from contextlib import closing
from dataclasses import asdict, replace

import numpy as np
from scipy.optimize import least_squares

from torcs_bridge.fidelity.manoeuvres import NAMED, Traces, record, replay, restless
from torcs_bridge.world import TorcsWorld
from worlds.racing import BulletDriveWorld
from worlds.racing_car import Handling

# The car's stated dimensions and the gearbox's rule need no fitting.
KNOWN = (
    *("steering_lock", "steering_rate", "front_arm", "rear_arm"),
    *("first_gear_speed", "gear_spacing", "shift_margin"),
)


def fit(traces: Traces, start: Handling, evaluations: int = 15) -> Handling:
    """Robust least squares on speed and yaw rate, since a spin is beyond following exactly."""
    free = {name: value for name, value in asdict(start).items() if name not in KNOWN}

    def scaled(logs: np.ndarray) -> Handling:
        values = np.exp(logs - 1) * list(free.values())
        return replace(start, **dict(zip(free, values.tolist(), strict=True)))

    def errors(logs: np.ndarray) -> np.ndarray:
        world.handling = scaled(logs)
        ours = replay(world, traces)
        speed, yaw_rate = (
            (ours.speed - traces.speed) / 0.7,
            (ours.yaw_rate - traces.yaw_rate) / 0.04,
        )
        return np.concatenate([speed.ravel(), yaw_rate.ravel(), 2 * (logs - 1)])

    with closing(BulletDriveWorld()) as world:
        result = least_squares(
            errors, np.ones(len(free)), loss="cauchy", diff_step=0.01, max_nfev=evaluations
        )
    return scaled(result.x)


def main() -> None:
    with closing(TorcsWorld()) as torcs:
        traces = record(torcs, NAMED | restless(48, seed=0))
    for name, value in asdict(fit(traces, Handling())).items():
        print(f"{name}: float = {value:.4g}")
