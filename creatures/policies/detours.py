"""A forager's memory of food that has gone behind a rock, and its sense of the way round."""

import math

import numpy as np

from worlds.food import Sightings
from worlds.jit import kernel
from worlds.meadow.rocks import sift
from worlds.meadow.toy_cars import Motion

_BERTH = 0.8  # metres by which a way round clears a rock
_BEND = 10.0  # metres added for a way that sets off one radian aside, growing as the square
_TURN = 4.0  # metres; of the two ways round, each radian from the heading counts for this much
_WIDEST = 2.0  # radians aside, beyond which no way is sought


class Detours:
    """Remembers a food for as long as its place is in the range of sight, but behind a rock."""

    def __init__(self, creatures: int, sight: float) -> None:
        self._known, self._sight = Sightings.empty(creatures, 0), sight

    def fill(self, motion: Motion, seen: Sightings) -> Sightings:
        """What the creatures see, and each hidden food as if it lay along the way round to it."""
        if not (rocks := seen.rocks):
            return seen
        old = self._known
        sift(motion.position, rocks.count, rocks.position, rocks.radius, *_arrays(old), True)
        shape = len(old.count), int((old.count + seen.count).max(initial=1))
        self._known, sensed = Sightings.empty(*shape), Sightings.empty(*shape)
        _merge(motion.position, self._sight, _arrays(seen), _arrays(old), _arrays(self._known))
        _go_round(
            motion.position, motion.heading, self._sight, seen.count, _arrays(self._known),
            rocks.count, rocks.position, rocks.distance, rocks.radius, _arrays(sensed),
        )  # fmt: skip
        sensed.rocks, sensed.rivals = rocks, seen.rivals
        return sensed


type Foods = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _arrays(food: Sightings) -> Foods:
    return food.count, food.position, food.distance, food.poisonous


@kernel
def _merge(position: np.ndarray, sight: float, seen: Foods, hidden: Foods, known: Foods) -> None:
    """The food in view, then the hidden food that is still within `sight`."""
    total, places, distances, poisonous = known
    for count, food, _, bad in (seen, hidden):
        for k in range(len(position)):
            for item in range(count[k]):
                x, y, place = food[k, item, 0], food[k, item, 1], total[k]
                distance = math.sqrt((x - position[k, 0]) ** 2 + (y - position[k, 1]) ** 2)
                if distance <= sight:
                    places[k, place, 0], places[k, place, 1] = x, y
                    distances[k, place], poisonous[k, place] = distance, bad[k, item]
                    total[k] += 1


@kernel
def _wrapped(angle: float) -> float:
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@kernel
def _go_round(
    position: np.ndarray,
    heading: np.ndarray,
    sight: float,
    in_view: np.ndarray,
    known: Foods,
    rock_count: np.ndarray,
    rocks: np.ndarray,
    rock_distance: np.ndarray,
    radius: np.ndarray,
    sensed: Foods,
) -> None:
    """The way to a hidden food grazes the rocks before it, on one side or the other, and then goes
    straight to it. A way that is longer than the `sight` is left out."""
    count, food, distance, poisonous = known
    total, places, lengths, bad = sensed
    room = radius.shape[1]
    direction, half_width, tangent = np.empty(room), np.empty(room), np.empty(room)
    offsets, before = np.empty(room), np.empty(room, np.int64)
    for k in range(len(position)):
        x, y = position[k, 0], position[k, 1]
        direction[:] = np.nan  # until a rock is found to be in some way
        for item in range(count[k]):
            east, north, length = food[k, item, 0] - x, food[k, item, 1] - y, distance[k, item]
            if item >= in_view[k]:
                straight, towards, nearer = length, math.atan2(north, east), 0
                for rock in range(rock_count[k]):
                    dx, dy = rocks[k, rock, 0] - x, rocks[k, rock, 1] - y
                    if rock_distance[k, rock] > straight + _BERTH:
                        continue
                    if math.isnan(direction[rock]):
                        wide = radius[k, rock] + _BERTH
                        tangent[rock] = math.sqrt(max(dx * dx + dy * dy - wide * wide, 1e-3))
                        direction[rock] = math.atan2(dy, dx)
                        half_width[rock] = math.atan(wide / tangent[rock])
                    offsets[nearer], before[nearer] = _wrapped(direction[rock] - towards), rock
                    nearer += 1
                least, way = np.inf, towards
                for side in (-1.0, 1.0):
                    aside, first_leg, blocked = 0.0, 0.0, True
                    while blocked and aside < _WIDEST:
                        blocked = False
                        for place in range(nearer):
                            middle, half = side * offsets[place], half_width[before[place]]
                            if middle - half < aside < middle + half:
                                aside, first_leg = middle + half, tangent[before[place]]
                                blocked = True
                    rest = straight**2 + first_leg**2 - 2 * straight * first_leg * math.cos(aside)
                    whole = first_leg + math.sqrt(max(rest, 0.0)) + _BEND * aside**2
                    cost = whole + _TURN * abs(_wrapped(towards + side * aside - heading[k]))
                    if cost < least:
                        least, length, way = cost, whole, towards + side * aside
                east, north = length * math.cos(way), length * math.sin(way)
            if length <= sight:
                place = total[k]
                places[k, place, 0], places[k, place, 1] = x + east, y + north
                lengths[k, place], bad[k, place] = length, poisonous[k, item]
                total[k] += 1
