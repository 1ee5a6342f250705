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
        longer = np.full(len(cost) * count, np.inf)
        for route in range(len(cost)):
            for item in range(count):
                if not visited[route] >> item & 1:
                    turn = abs(directions[last[route], item] - facing[route])
                    detour = _TURN_METRES * min(turn, 2 * math.pi - turn)
                    longer[route * count + item] = cost[route] + lengths[last[route], item] + detour
        kept = min(_BEAM, len(cost) * (count - stop))
        best = np.argpartition(longer, kept - 1)[:kept]
        routes, items = best // count, best % count
        cost = longer[best]
        facing = directions.ravel()[last[routes] * count + items]
        first = items if stop == 0 else first[routes]
        last, visited = items, visited[routes] | (1 << items)
    return near[first[np.argmin(cost)]]
