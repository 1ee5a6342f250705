"""A driver's B1 that senses no speed: it works one out from its own controls."""

import numpy as np

from brains import pursuit

# The change of speed in m/s², for each of: the throttle, that times the pace, the brake (a negative
# pedal), the pace while coasting, the pace's square times the steering's size, and that square.
# The first weights are a least-squares fit to TORCS's car1-trb1.
_WEIGHTS = {"reckoning": ([10.3, 2.7, 36.3, 0.2, -13.5, -3.1], [0.7, 0.7, 4.0, 0.5, 2.0, 0.4])}
_CRUISE = 30.0  # m/s at a pace of 1
_TOP_SPEED = 100.0


class Reckoning(pursuit.Pursuit):
    """`Pursuit` with a third unit, which remembers a speed and ignores any that it is given.

    seconds: from one step to the next.
    """

    weights = pursuit.Pursuit.weights | _WEIGHTS

    def __init__(self, ahead: np.ndarray, speed_unit: float, seconds: float) -> None:
        super().__init__(ahead, speed_unit)
        self.seconds = seconds

    def build(self, genomes: np.ndarray) -> ReckoningNetworks:
        return ReckoningNetworks(self, genomes)


class ReckoningNetworks(pursuit.PursuitNetworks):
    def __init__(self, encoding: Reckoning, genomes: np.ndarray) -> None:
        super().__init__(encoding, genomes)
        self._changes = encoding.decode(genomes)["reckoning"] * encoding.seconds
        self._labels = len(encoding.ahead) + 2
        self.speed = np.zeros(len(genomes))  # m/s; races start from rest

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        speed = self.speed[rows]
        outputs = super().__call__(np.column_stack([inputs[:, : self._labels], speed]), rows)
        (steer, pedal), pace = outputs.T, speed / _CRUISE
        throttle = np.maximum(pedal, 0)
        pushes = throttle, throttle * pace, pedal - throttle
        drags = (1 - throttle) * pace, np.abs(steer) * pace**2, pace**2
        change = (self._changes[rows] * np.column_stack([*pushes, *drags])).sum(axis=1)
        self.speed[rows] = np.clip(speed + change, 0, _TOP_SPEED)
        return outputs
