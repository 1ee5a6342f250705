"""A driver's B1: two units with a short memory, which steer and set the pedal.

It starts as pure pursuit: it turns on the circle through a point of the road ahead, and holds a
little less than the safe speed. Evolution moves the weights from there. It treats left and right
alike.
"""

import math

import numpy as np

from brains.jit import kernel
from brains.named import NamedArrays

# Each array's first weights, and how far a search's step of 1 moves each.
_WEIGHTS: dict[str, tuple[list, list]] = {
    # Metres ahead of the near point at a standstill and for each 30 m/s; the far point's ratio.
    "look": ([8.0, 10.5, 2.0], [2.0, 3.0, 0.4]),
    # On the near and far bearings, the offset, the near bearing's change and the last steering:
    # a row at 30 m/s, and a row for each 30 m/s more.
    "steering": (
        [[1.4, 0, 0, 0, 0], [0, 0, 0, 0, 0]],
        [[0.4, 0.3, 0.03, 0.3, 0.2], [0.4, 0.3, 0.03, 0.3, 0.2]],
    ),
    # On 1, the safe speed, its remembered value, its own speed's logarithm, the sizes of the near,
    # far and last bearings, and the offset's square.
    "pedal": ([-0.2, 2.0, 2.0, -4.0, 0, 0, 0, 0], [0.4, 0.4, 0.4, 0.4, 1.0, 1.0, 0.8, 0.5]),
    # The most throttle and the most brake: on 1, the speed, and the steering's size.
    "limits": ([[1.0, 0, -1.0], [0.6, 0, 0]], [[0.3, 0.3, 0.5], [0.15, 0.15, 0.4]]),
}
_CRUISE = 30.0  # m/s
_CRAWL, _CRAWL_PEDAL = 5.0, 0.4  # below this speed it always drives on
_FORGETTING = 0.3  # of the remembered safe speed, at each step


class Pursuit(NamedArrays):
    """Its inputs are a bearing for each of the distances `ahead`, the offset, the logarithm of
    the safe speed over `speed_unit`, and the speed. Its outputs are steering and pedal."""

    weights = _WEIGHTS

    @classmethod
    def layout(cls) -> dict[str, tuple[int, ...]]:
        return {name: np.shape(first) for name, (first, _) in cls.weights.items()}

    def __init__(self, ahead: np.ndarray, speed_unit: float) -> None:
        super().__init__(self.layout())
        self.ahead, self.speed_unit = ahead, speed_unit
        self.first_genome, self.search_steps = (
            self.encode({name: np.array(pair[k], float) for name, pair in self.weights.items()})
            for k in range(2)
        )

    def build(self, genomes: np.ndarray) -> PursuitNetworks:
        return PursuitNetworks(self, genomes)


class PursuitNetworks:
    def __init__(self, encoding: Pursuit, genomes: np.ndarray) -> None:
        arrays = encoding.decode(genomes)
        weights = (np.array(arrays[name], float, order="C") for name in _WEIGHTS)
        self._network: tuple = encoding.ahead, encoding.speed_unit, *weights
        self.memory = np.zeros((len(genomes), 3))  # the near bearing, steering and safe speed

    def __call__(self, inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return _drive(inputs, rows, self.memory, *self._network)


@kernel
def _weigh(weights: np.ndarray, values: tuple[float, ...]) -> float:
    total = 0.0
    for k in range(len(values)):
        total += weights[k] * values[k]
    return total


@kernel
def _bearing_at(metres: float, ahead: np.ndarray, bearings: np.ndarray) -> float:
    """As `np.interp`, which takes numba seconds to compile."""
    k = 1
    while k < len(ahead) - 1 and ahead[k] < metres:
        k += 1
    share = min(max((metres - ahead[k - 1]) / (ahead[k] - ahead[k - 1]), 0.0), 1.0)
    return bearings[k - 1] + share * (bearings[k] - bearings[k - 1])


@kernel
def _drive(
    inputs: np.ndarray,
    rows: np.ndarray,
    memory: np.ndarray,
    ahead: np.ndarray,
    speed_unit: float,
    look: np.ndarray,
    steering: np.ndarray,
    pedal: np.ndarray,
    limits: np.ndarray,
) -> np.ndarray:
    outputs = np.empty((len(rows), 2))
    for k, row in enumerate(rows):
        last, offset, safe, speed = inputs[k, -4], inputs[k, -3], inputs[k, -2], inputs[k, -1]
        speed = max(speed, 0.0)
        pace = speed / _CRUISE
        metres = max(look[row, 0] + look[row, 1] * pace, ahead[0])
        near = _bearing_at(metres, ahead, inputs[k])
        far = _bearing_at(metres * look[row, 2], ahead, inputs[k])

        turns = near * 10 / metres, far * 10 / metres, offset, near - memory[row, 0], memory[row, 1]
        steer = _weigh(steering[row, 0], turns) + (pace - 1) * _weigh(steering[row, 1], turns)
        steer = min(max(steer, -1.0), 1.0)
        remembered = memory[row, 2] + _FORGETTING * (safe - memory[row, 2])
        memory[row, 0], memory[row, 1], memory[row, 2] = near, steer, remembered

        own = math.log((speed + 1) / speed_unit)
        cues = 1.0, safe, remembered, own, abs(near), abs(far), abs(last), offset**2
        strain = 1.0, pace - 1, abs(steer)
        push = min(_weigh(pedal[row], cues), _weigh(limits[row, 0], strain), 1.0)
        brake = min(max(_weigh(limits[row, 1], strain), 0.0), 1.0)
        least = _CRAWL_PEDAL if speed < _CRAWL else -brake
        outputs[k, 0], outputs[k, 1] = steer, max(push, least)
    return outputs
