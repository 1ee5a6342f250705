"""A beam search for the quickest way through the next few foods."""

import math

import numpy as np

from worlds.jit import kernel

_CONSIDERED = 48  # of the nearest foods
_STOPS = 10
_BEAM = 40
_TURN_METRES = 3.0  # a turn of one radian takes about as long as this much straight driving


@kernel
def plan_route(start: np.ndarray, heading: float, food: np.ndarray) -> int:
    """The index in food (n, 2) of the first stop of the best route found from `start`."""
    near = np.argsort(np.hypot(food[:, 0] - start[0], food[:, 1] - start[1]))[:_CONSIDERED]
    count = len(near)
    xs, ys = np.append(food[near, 0], start[0]), np.append(food[near, 1], start[1])
    dx, dy = xs[None, :count] - xs[:, None], ys[None, :count] - ys[:, None]
    lengths, directions = np.hypot(dx, dy), np.arctan2(dy, dx)

    # One entry for each route in the beam; `visited` is a set of stops as bits.
    cost, facing = np.zeros(1), np.full(1, heading)
    last, first, visited = np.full(1, count), np.full(1, -1), np.zeros(1, np.int64)
    for stop in range(min(_STOPS, count)):
        kept = min(_BEAM, len(cost) * (count - stop))
        cheapest, best = np.full(kept, np.inf), np.zeros(kept, np.int64)
        for route in range(len(cost)):
            for item in range(count):
                straight = cost[route] + lengths[last[route], item]
                if straight < cheapest[-1] and not visited[route] >> item & 1:
                    turn = abs(directions[last[route], item] - facing[route])
                    detour = _TURN_METRES * min(turn, 2 * math.pi - turn)
                    _insert(cheapest, best, straight + detour, route * count + item)
        cost, routes, items = cheapest, best // count, best % count
        facing = directions.ravel()[last[routes] * count + items]
        first = items if stop == 0 else first[routes]
        last, visited = items, visited[routes] | (1 << items)
    return near[first[0]]


@kernel
def _insert(costs: np.ndarray, labels: np.ndarray, cost: float, label: int) -> None:
    """Into rising `costs`, whose last entry drops out, unless it is the cheaper."""
    place = len(costs) - 1
    if cost < costs[place]:
        while place and cost < costs[place - 1]:
            costs[place], labels[place] = costs[place - 1], labels[place - 1]
            place -= 1
        costs[place], labels[place] = cost, label
