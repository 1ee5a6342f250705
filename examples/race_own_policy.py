"""Race a policy of your own in real TORCS: this one steers towards the road that it sees."""

import gymnasium
import numpy as np

import torcs_bridge  # noqa: F401 (registers the environment)


def policy(frame: np.ndarray, speed_kmh: float) -> np.ndarray:
    """From a (64, 64, 3) RGB frame to [steering, pedal]. Steering 1 is full left."""
    red, green, _ = frame[34:40].astype(int).transpose(2, 0, 1)  # just below the horizon
    road = green - red < 15  # all but the grass
    steer = 6 * (road[:, :32].mean() - road[:, 32:].mean())
    return np.clip([steer, (50 - speed_kmh) / 20], -1, 1)


with gymnasium.make("torcs_bridge/Torcs-v0", track="paper") as env:
    frame, info = env.reset(seed=0)
    over = False
    while not over:
        frame, metres, _, over, info = env.step(policy(frame, info["speed_kmh"]))
print(f"{info['distance_m']:.0f} m, {info['off_road_fraction']:.0%} of the time off the road")
