"""Each meadow's food: what is left, who eats it and what each creature can see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from worlds.jit import kernel
from worlds.meadow.things import FOOD, POISON, Nearby, Things, together

ORBIT = 10.0  # metres, the radius of the circle on which moving food goes round
_MAX_CELLS = 256  # along each axis of the lookup grid
_NEVER = 2**31 - 1  # a step that no episode reaches


@dataclass(frozen=True, eq=False)
class Layout:
    """Where an episode's food lies."""

    positions: np.ndarray  # (food, 2), metres
    poisonous: np.ndarray  # (food,), bool
    headings: np.ndarray | None = None  # (food,), radians: which way moving food sets off


@dataclass
class Sightings:
    """The uneaten food that each creature sees: the first count[k] entries of row k.

    `rocks` and `rivals` are those that it sees, or None in a meadow that has none.
    """

    count: np.ndarray  # (creatures,)
    position: np.ndarray  # (creatures, room, 2), metres
    distance: np.ndarray  # (creatures, room), metres, measured level
    poisonous: np.ndarray  # (creatures, room), bool
    rocks: Nearby | None = None
    rivals: Nearby | None = None

    kinds: ClassVar = FOOD, POISON

    @property
    def kind(self) -> np.ndarray:
        return np.asarray(self.poisonous, bool).view(np.uint8)

    @classmethod
    def empty(cls, creatures: int, room: int) -> Sightings:
        shape = (creatures, room)
        count = np.zeros(creatures, np.int64)
        return cls(count, np.zeros((*shape, 2)), np.zeros(shape), np.zeros(shape, bool))

    def select(self, rows: np.ndarray | slice) -> Sightings:
        """Those of the given creatures: a copy, unless they are a slice."""
        return Sightings(
            self.count[rows], self.position[rows], self.distance[rows], self.poisonous[rows],
            self.rocks and self.rocks.select(rows), self.rivals and self.rivals.select(rows),
        )  # fmt: skip

    def everything(self) -> Things:
        """The food, the rocks and the rivals as one list."""
        return together(self, self.rocks, self.rivals)


class Food:
    """One layout for each meadow. Those given the same `Layout` object share its lookup grid.

    The `seats` creatures of a meadow share its food, and creature k is in meadow k % meadows.
    Eaten food is back after `regrow` steps, unless that is 0. With a `pace`, in metres a step, it
    goes round in circles, to the left and to the right by turns.
    """

    def __init__(
        self,
        layouts: Sequence[Layout],
        *,
        reach: float,
        sight: float,
        seats: int = 1,
        regrow: int = 0,
        pace: float = 0.0,
    ) -> None:
        number = {layout: n for n, layout in enumerate(dict.fromkeys(layouts))}
        self._layout_of = np.array([number[layout] for layout in layouts])
        self._reach, self._sight, self._pace = float(reach), float(sight), float(pace)
        self._regrow = regrow
        self._counts = [len(layout.positions) for layout in number]
        room = max(self._counts)
        self._centres = np.zeros((len(number), room, 2))
        self._arms = np.zeros((len(number), room if pace else 0, 2, 2))
        self._poisonous = np.zeros((len(number), room), bool)
        self._corner, self._cell = np.zeros((len(number), 2)), np.zeros(len(number))
        places = [self._lay_out(n, layout) for layout, n in number.items()]
        self._cells = max(int(cells.max(initial=0)) for cells in places) + 1
        bounds = np.arange(self._cells**2 + 1)
        self._first = np.stack([np.searchsorted(c @ (1, self._cells), bounds) for c in places])

        self._step = 0
        self._back_at = np.zeros((len(layouts), room), np.int32)  # the step, for eaten food
        self.score = np.zeros(seats * len(layouts))  # food eaten, less poisonous food eaten
        self.seen = Sightings.empty(len(self.score), 32)

    def layout(self, creature: int) -> tuple[Layout, np.ndarray]:
        """A creature's whole layout as it lies now, and which of it is eaten: (food,) bool."""
        meadow = creature % len(self._layout_of)
        number = self._layout_of[meadow]
        food = slice(self._counts[number])
        positions = self._centres[number, food]
        if self._pace:
            arms, angle = self._arms[number, food], self._step * self._pace / ORBIT
            positions = positions + math.cos(angle) * arms[:, 0] + math.sin(angle) * arms[:, 1]
        eaten = self._back_at[meadow, food] > self._step
        return Layout(positions, self._poisonous[number, food]), eaten

    def remaining(self, creature: int, position: np.ndarray) -> Sightings:
        """All of one creature's uneaten food, in sight of its position or not."""
        layout, eaten = self.layout(creature)
        left, poisonous = layout.positions[None, ~eaten], layout.poisonous[None, ~eaten]
        distances = np.linalg.norm(left - position[:2], axis=-1)
        return Sightings(np.array([left.shape[1]]), left, distances, poisonous)

    def visit(
        self, positions: np.ndarray, strides: np.ndarray | None = None, step: int = 0
    ) -> None:
        """Eat what is within reach of positions (creatures, 2 or 3), and refresh `seen`.

        strides: how each has just moved, shaped alike. One longer than half the reach could skip
        food, so it eats all along its way. A shorter one skips only the outer 3% of the reach.
        Food that several reach in one step goes to the nearest, and in a tie to the first seat.
        """
        self._step = step
        strides = np.zeros_like(positions) if strides is None else strides
        if len(positions) > len(self._layout_of):  # all eat before any looks
            self._eat_and_look(positions, strides, 0.0)
        most = self._eat_and_look(positions, strides, self._sight)
        if most > self.seen.distance.shape[1]:
            self.seen = Sightings.empty(len(positions), 2 * most)
            self._eat_and_look(positions, strides, self._sight)

    def _eat_and_look(self, positions: np.ndarray, strides: np.ndarray, sight: float) -> int:
        seen, step = self.seen, self._step
        return _visit(
            positions, strides, self._reach, sight,
            self._corner, self._cell, self._cells, self._first, self._layout_of,
            self._centres, self._arms, self._pace, self._poisonous,
            step, step + self._regrow if self._regrow else _NEVER, self._back_at, self.score,
            seen.count, seen.position, seen.distance, seen.poisonous,
        )  # fmt: skip

    def _lay_out(self, number: int, layout: Layout) -> np.ndarray:
        """Store it by grid cell, so that a row of cells is one slice. Returns the cells: (food, 2).

        Each has its own grid, or the order of its food would depend on the other layouts.
        """
        centres, count = layout.positions, len(layout.positions)
        if not count:
            self._cell[number] = self._sight
            return np.zeros((0, 2), int)
        if self._pace:
            arms = _arms(layout)
            centres = centres - arms[:, 0]
        self._corner[number] = centres.min(axis=0)
        spread = centres - self._corner[number]
        self._cell[number] = max(self._sight / 2, spread.max() / min(_MAX_CELLS, math.sqrt(count)))
        cells = (spread / self._cell[number]).astype(int)
        order = np.lexsort(cells.T)
        self._centres[number, :count] = centres[order]
        self._poisonous[number, :count] = layout.poisonous[order]
        if self._pace:
            self._arms[number, :count] = arms[order]
        return cells[order]


class FoodShare:
    """The food as some of the creatures have it, who are numbered from 0 again."""

    def __init__(self, food: Food, rows: slice) -> None:
        self._food, self._rows = food, rows
        self.score, self.layout, self.remaining = food.score[rows], food.layout, food.remaining

    @property
    def seen(self) -> Sightings:
        return self._food.seen.select(self._rows)


def _arms(layout: Layout) -> np.ndarray:
    """(food, 2, 2): from its circle's centre to each food, at first and a quarter turn later."""
    if layout.headings is None:
        raise ValueError("food that moves needs a layout with headings")
    ahead = ORBIT * np.column_stack([np.cos(layout.headings), np.sin(layout.headings)])
    sides = np.resize([1.0, -1.0], len(ahead))[:, None]
    return np.stack([sides * ahead[:, ::-1] * (1, -1), ahead], axis=1)


@kernel
def _approach(east: float, north: float, east_by: float, north_by: float, reach: float) -> float:
    """The squared distance of a creature at (east, north) from a food, over a long stride the
    least on its way."""
    squared = east_by**2 + north_by**2
    if squared > (reach / 2) ** 2:
        back = min(max((east * east_by + north * north_by) / squared, 0.0), 1.0)
        east, north = east - back * east_by, north - back * north_by
    return east**2 + north**2


@kernel
def _visit(
    creatures: np.ndarray,
    strides: np.ndarray,
    reach: float,
    sight: float,
    corners: np.ndarray,
    cell_sides: np.ndarray,
    cells: int,
    first: np.ndarray,
    layout_of: np.ndarray,
    centres: np.ndarray,
    arms: np.ndarray,
    pace: float,
    poisonous: np.ndarray,
    step: int,
    regrown_at: int,
    back_at: np.ndarray,
    score: np.ndarray,
    seen_count: np.ndarray,
    seen_position: np.ndarray,
    seen_distance: np.ndarray,
    seen_poisonous: np.ndarray,
) -> int:
    """Returns the most food that any creature sees, which may be more than there was room for."""
    room, meadows = seen_distance.shape[1], len(layout_of)
    cos, sin = math.cos(step * pace / ORBIT), math.sin(step * pace / ORBIT)
    cos_by = cos - math.cos((step - 1) * pace / ORBIT)
    sin_by = sin - math.sin((step - 1) * pace / ORBIT)
    for k in range(len(creatures)):
        x, y, meadow = creatures[k, 0], creatures[k, 1], k % meadows
        seen_count[k] = count = 0
        if not math.isfinite(x + y):
            continue
        close = reach + math.sqrt(strides[k, 0] ** 2 + strides[k, 1] ** 2) + pace
        radius, layout = max(close, sight), layout_of[meadow]
        span = radius + ORBIT if pace else radius
        corner, cell = corners[layout], cell_sides[layout]
        west = int(min(max((x - span - corner[0]) / cell, 0), cells))
        east = int(min(max((x + span - corner[0]) / cell + 1, 0), cells))
        south = int(min(max((y - span - corner[1]) / cell, 0), cells))
        north = int(min(max((y + span - corner[1]) / cell + 1, 0), cells))
        for row in range(south, north):
            for food in range(first[layout, row * cells + west], first[layout, row * cells + east]):
                food_x, food_y = centres[layout, food, 0], centres[layout, food, 1]
                if pace:
                    food_x += cos * arms[layout, food, 0, 0] + sin * arms[layout, food, 1, 0]
                    food_y += cos * arms[layout, food, 0, 1] + sin * arms[layout, food, 1, 1]
                squared = (food_x - x) ** 2 + (food_y - y) ** 2
                if squared > radius * radius or back_at[meadow, food] > step:
                    continue
                if squared <= close * close:
                    x_by = y_by = 0.0
                    if pace:
                        x_by = cos_by * arms[layout, food, 0, 0] + sin_by * arms[layout, food, 1, 0]
                        y_by = cos_by * arms[layout, food, 0, 1] + sin_by * arms[layout, food, 1, 1]
                    eater, least = k, np.inf
                    for car in range(meadow, len(creatures), meadows):
                        gap = _approach(
                            creatures[car, 0] - food_x, creatures[car, 1] - food_y,
                            strides[car, 0] - x_by, strides[car, 1] - y_by, reach,
                        )  # fmt: skip
                        if gap < least:
                            eater, least = car, gap
                    if least <= reach * reach:
                        back_at[meadow, food] = regrown_at
                        score[eater] += -1 if poisonous[layout, food] else 1
                        continue
                if squared > sight * sight:
                    continue
                if count < room:
                    seen_position[k, count, 0], seen_position[k, count, 1] = food_x, food_y
                    seen_distance[k, count] = math.sqrt(squared)
                    seen_poisonous[k, count] = poisonous[layout, food]
                count += 1
        seen_count[k] = count
    most = 0
    for count in seen_count:  # an array's own `max` takes half a second to compile
        most = max(most, count)
    return most
