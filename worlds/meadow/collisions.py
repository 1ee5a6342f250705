"""Toy cars that run into rocks and into each other.

Many meadows share one PyBullet world, and a collision group for each keeps them apart. A rock is a
static sphere, which is in that world only while a car is about to touch it. So a step costs the
same among ten rocks as among ten thousand. The tiles of endless hills come and go in the same way.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from worlds.bullet import no_look, pybullet
from worlds.meadow.bodies import BODIES_PER_WORLD, GRAVITY, Bodies
from worlds.meadow.rocks import Rocks
from worlds.meadow.things import DOME_CENTRE
from worlds.meadow.toy_cars import RADIUS, ToyCars, substeps
from worlds.terrain import Terrain

_GROUPS = 32  # the bits of Bullet's collision filter
_EVERY_GROUP = -1
_SOLVER_ROUNDS = 10  # enough for balls without friction; PyBullet's 50 make a step a fifth slower
_UPRIGHT = (0.0, 0.0, 0.0, 1.0)

type Shape = Callable[[int], tuple[int, float]]
"""Makes a collision shape in a physics client: its id, and its centre's height above its place."""


class Piece(NamedTuple):
    """Something that stands still in one meadow."""

    meadow: int
    shape: int  # its place among the shapes
    place: tuple[float, float, float]  # metres


class CollidingBodies(Bodies):
    """Each `seats` bodies in a row are in one meadow, and touch each other and its pieces.

    Bullet solves contacts in the order in which their bodies last changed groups. Within a meadow
    that order follows from its own events, so its paths do not depend on the other meadows.
    """

    scenery_groups = _EVERY_GROUP, _EVERY_GROUP

    def __init__(self, *scenery: Any, seats: int, shapes: Sequence[Shape], **physics: Any) -> None:
        super().__init__(*scenery, **physics)
        self.per_world = seats * min(max(BODIES_PER_WORLD // seats, 1), _GROUPS)
        self._seats, self._makers = seats, shapes
        self._shapes: dict[tuple[int, int], tuple[int, int, float]] = {}  # by client and shape
        self._spare: dict[tuple[int, int], list[int]] = defaultdict(list)  # bodies, likewise
        self._standing: dict[Piece, tuple[int, int]] = {}  # each one's client and body

    def place(self, positions: np.ndarray) -> None:
        self.furnish(set())
        super().place(positions)

    def furnish(self, pieces: set[Piece]) -> None:
        """Have these pieces stand, and no others."""
        for piece in self._standing.keys() - pieces:
            client, body = self._standing.pop(piece)
            pybullet.setCollisionFilterGroupMask(body, -1, 0, 0, client)
            self._spare[client, piece.shape].append(body)
        for piece in sorted(pieces - self._standing.keys()):
            row, (x, y, z) = piece.meadow * self._seats, piece.place
            client = self._clients[row]
            body, height = self._take_spare(client, piece.shape)
            pybullet.resetBasePositionAndOrientation(body, (x, y, z + height), _UPRIGHT, client)
            pybullet.setCollisionFilterGroupMask(body, -1, *self._groups(row), client)
            self._standing[piece] = client, body

    def close(self) -> None:
        for known in (self._shapes, self._spare, self._standing):
            known.clear()
        super().close()

    def _add_world(self) -> None:
        super()._add_world()
        client, *_ = self._worlds[-1]
        pybullet.setPhysicsEngineParameter(
            numSolverIterations=_SOLVER_ROUNDS, physicsClientId=client
        )

    def _groups(self, row: int) -> tuple[int, int]:
        bit = 1 << (row % self.per_world // self._seats)
        group = bit if bit < 2 ** (_GROUPS - 1) else -bit  # as a signed integer
        return group, group

    def _take_spare(self, client: int, shape: int) -> tuple[int, float]:
        key = client, shape
        if key not in self._shapes:
            self._shapes[key] = no_look(client), *self._makers[shape](client)
        look, solid, height = self._shapes[key]
        if self._spare[key]:
            return self._spare[key].pop(), height
        body = pybullet.createMultiBody(
            0.0, solid, look, useMaximalCoordinates=True, physicsClientId=client
        )
        return body, height


class CollidingCars(ToyCars):
    """`seats` cars in each meadow. The rows hold every meadow's first seat, then every second."""

    bodies: CollidingBodies

    def __init__(
        self, terrain: Terrain, *, seats: int, rocks: Rocks | None = None, **physics: float
    ) -> None:
        self._seats, self.rocks = seats, rocks
        self._rock_kinds = rocks.kinds if rocks else ()
        super().__init__(terrain, **physics)

    def reset(
        self, headings: np.ndarray, lift: float = 0.0, places: np.ndarray | None = None
    ) -> None:
        self._meadows = len(headings) // self._seats
        self._row_of_body = np.arange(len(headings)).reshape(self._seats, -1).T.ravel()
        self._body_of_row = np.argsort(self._row_of_body)
        self._tiles: set[Piece] = set()
        self._tiles_known = self._rocks_known = b""
        super().reset(headings, lift, places)

    def _make_bodies(self, drag: float, top_speed: float) -> Bodies:
        terrain, seconds = self.terrain, self._seconds
        self._stride = (top_speed + GRAVITY / drag) * seconds  # the longest, even downhill
        closing_speed = top_speed * min(self._seats, 2)
        spheres = [partial(_sphere, kind.radius) for kind in self._rock_kinds]
        return CollidingBodies(
            terrain.build if terrain.is_flat else lambda client: (),
            seats=self._seats,
            shapes=[*spheres, partial(terrain.tile_shape, beyond=self._stride)],
            radius=RADIUS,
            seconds=seconds,
            substeps=substeps(terrain, seconds, drag, top_speed, closing_speed),
            drag=drag,
        )

    def _place(self, position: np.ndarray) -> None:
        self.bodies.place(position[self._row_of_body])

    def _push(self, forces: np.ndarray) -> np.ndarray:
        self._furnish(self.motion.position)
        return self.bodies.step(forces.take(self._row_of_body, 0)).take(self._body_of_row, 0)

    def _furnish(self, position: np.ndarray) -> None:
        """Stand up the ground and the rocks that any car could touch in the next step."""
        moved = not self.terrain.is_flat and self._find_tiles(position)
        near = self.rocks.within(position, RADIUS + self._stride) if self.rocks else np.empty(0)
        if moved or near.tobytes() != self._rocks_known:
            self._rocks_known = near.tobytes()
            self.bodies.furnish(self._tiles | self._as_pieces(near))

    def _as_pieces(self, near: np.ndarray) -> set[Piece]:
        if not self.rocks:
            return set()
        meadows, rocks = near[:, 0] % self._meadows, near[:, 1]
        kinds, places = self.rocks.kind[meadows, rocks], self.rocks.places[meadows, rocks]
        return set(
            map(Piece, meadows.tolist(), kinds.tolist(), map(tuple, places.tolist()), strict=True)
        )

    def _find_tiles(self, position: np.ndarray) -> bool:
        """Whether a car has crossed on to another."""
        centres = np.round(position[:, :2] / self.terrain.period) * self.terrain.period + 0.0
        if centres.tobytes() == self._tiles_known:
            return False
        self._tiles_known, tile = centres.tobytes(), len(self._rock_kinds)
        self._tiles = {
            Piece(row % self._meadows, tile, (x, y, 0.0))
            for row, (x, y) in enumerate(np.nan_to_num(centres).tolist())
        }
        return True


def _sphere(radius: float, client: int) -> tuple[int, float]:
    shape = pybullet.createCollisionShape(
        pybullet.GEOM_SPHERE, radius=radius, physicsClientId=client
    )
    return shape, DOME_CENTRE
