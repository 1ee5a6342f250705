"""A beam search for the quickest way through the next few foods."""

import math

import numpy as np

from worlds.jit import kernel

_CONSIDERED = 48  # of the nearest foods
_STOPS = 10
_BEAM = 40
_TURN_METRES = 3.0  # a turn of one radian takes about as long as this much straight driving


def plan_route(start: np.ndarray, heading: float, food: np.ndarray) -> int:
    """The index in food (n, 2) of the first stop of the best route found from `start`."""
    near = np.argsort(np.hypot(*(food - start).T), kind="stable")[:_CONSIDERED]
    xs, ys = np.append(food[near, 0], start[0]), np.append(food[near, 1], start[1])
    dx, dy = xs[:-1] - xs[:, None], ys[:-1] - ys[:, None]
    return near[_first_stop(np.sqrt(dx * dx + dy * dy), np.arctan2(dy, dx), heading)]


@kernel
def _first_stop(lengths: np.ndarray, directions: np.ndarray, heading: float) -> int:
    """Both arrays are (stops + 1, stops): from each stop, and last from the start, to each stop."""
    count = lengths.shape[1]
    beam = [(0.0, heading, count, -1, 0)]  # cost, facing, last and first stop, the visited as bits
    for stop in range(min(_STOPS, count)):
        kept = min(_BEAM, len(beam) * (count - stop))
        cheapest, best = np.full(kept, np.inf), np.zeros(kept, np.int64)
        for route, (cost, facing, last, _, visited) in enumerate(beam):
            for item in range(count):
                straight = cost + lengths[last, item]
                if straight < cheapest[-1] and not visited >> item & 1:
                    turn = abs(directions[last, item] - facing)
                    detour = _TURN_METRES * min(turn, 2 * math.pi - turn)
                    _insert(cheapest, best, straight + detour, route * count + item)
        longer = []
        for place in range(kept):
            route, item = divmod(best[place], count)
            _, _, last, first, visited = beam[route]
            first, facing = first if stop else item, directions[last, item]
            longer.append((cheapest[place], facing, item, first, visited | 1 << item))
        beam = longer
    return beam[0][3]


@kernel
def _insert(costs: np.ndarray, labels: np.ndarray, cost: float, label: int) -> None:
    """Into rising `costs`, whose last entry drops out, unless it is the cheaper."""
    place = len(costs) - 1
    if cost < costs[place]:
        while place and cost < costs[place - 1]:
            costs[place], labels[place] = costs[place - 1], labels[place - 1]
            place -= 1
        costs[place], labels[place] = cost, label
