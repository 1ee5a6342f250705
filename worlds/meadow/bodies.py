"""A pool of PyBullet spheres that touch the scenery and never each other.

A creature collides as a frictionless sphere and is drawn as a car: pushed boxes sink, tunnel or
flip. A body's path is the same, bit for bit, alone or among others.
"""

import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, NoReturn

import numpy as np

from worlds.bullet import connect, connecting_many, no_look, pybullet

GRAVITY = 9.81
# Bullet's broad phase is quadratic in bodies that overlap, as ours do at every start.
BODIES_PER_WORLD = 64
_SCENERY, _BODY = 1, 2  # collision groups
_UPRIGHT = (0.0, 0.0, 0.0, 1.0)
_ZERO = (0.0, 0.0, 0.0)
_ALOFT = np.array([0.0, 0.0, 1000.0])

type Scenery = Callable[[int], Iterable[int]]
"""Builds the static bodies in the given physics client and returns their ids."""


def _disconnect(worlds: list[tuple[int, int, int]]) -> None:
    while worlds:
        pybullet.disconnect(worlds.pop()[0])


class Bodies:
    """Spheres of 1 kg, so that a force is an acceleration. `drag` is in 1/s."""

    per_world = BODIES_PER_WORLD
    scenery_groups = _SCENERY, _BODY

    def __init__(
        self, scenery: Scenery, *, radius: float, seconds: float, substeps: int, drag: float
    ) -> None:
        self._scenery = scenery
        self._radius = radius
        self._seconds = seconds
        self._substeps = substeps
        self._drag = drag
        self._worlds: list[tuple[int, int, int]] = []  # client, sphere shape, visual shape
        self._ids: list[int] = []
        self._clients: list[int] = []
        self._occupied: list[int] = []
        weakref.finalize(self, _disconnect, self._worlds)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a world cannot be copied or pickled: its bodies live inside PyBullet")

    def place(self, positions: np.ndarray) -> None:
        """Make the pool one body at rest at each of positions: (bodies, 3), metres."""
        while len(self._ids) > len(positions):
            pybullet.removeBody(self._ids.pop(), self._clients.pop())
        self._grow_to(len(positions))
        self._occupied = sorted(set(self._clients))
        # A step in mid-air clears what Bullet remembers of a body: its contacts and its inertia.
        self._rest_at(positions + _ALOFT)
        self.simulate()
        self._rest_at(positions)

    def _rest_at(self, positions: np.ndarray) -> None:
        for body, client, position in zip(
            self._ids, self._clients, positions.tolist(), strict=True
        ):
            pybullet.resetBasePositionAndOrientation(body, position, _UPRIGHT, client)
            pybullet.resetBaseVelocity(body, _ZERO, _ZERO, client)

    def step(self, forces: np.ndarray) -> np.ndarray:
        """Push with forces (bodies, 3) for one step, and return the positions (bodies, 3)."""
        # One world at a time, while it is in the processor's cache.
        firsts = range(0, len(forces), self.per_world)
        poses = chain.from_iterable(map(self._step_world, firsts, repeat(forces)))
        coordinates = chain.from_iterable(map(itemgetter(0), poses))
        return np.fromiter(coordinates, np.float64, forces.size).reshape(-1, 3)

    def _step_world(self, first: int, forces: np.ndarray) -> Iterator[tuple[Any, Any]]:
        """The poses of the world whose bodies start at row `first`."""
        rows, client = slice(first, first + self.per_world), self._clients[first]
        ids, pushes, clients = self._ids[rows], forces[rows].tolist(), repeat(client)
        # `map` with positional arguments: the calls themselves cost as much as the physics.
        link, centre, frame = repeat(-1), repeat(_ZERO), repeat(pybullet.WORLD_FRAME)
        push = pybullet.applyExternalForce
        list(map(push, ids, link, pushes, centre, frame, clients, strict=False))
        pybullet.stepSimulation(client)
        return map(pybullet.getBasePositionAndOrientation, ids, clients, strict=False)

    def simulate(self) -> None:
        """Step every world, under the forces that have been applied."""
        for client in self._occupied:
            pybullet.stepSimulation(client)

    def teleport(self, row: int, position: np.ndarray) -> None:
        """Move one body and keep its velocity."""
        body, client = self._ids[row], self._clients[row]
        velocity, _ = pybullet.getBaseVelocity(body, client)
        pybullet.resetBasePositionAndOrientation(body, position.tolist(), _UPRIGHT, client)
        pybullet.resetBaseVelocity(body, velocity, _ZERO, client)

    def close(self) -> None:
        self._ids, self._clients, self._occupied = [], [], []
        _disconnect(self._worlds)

    def _groups(self, row: int) -> tuple[int, int]:
        """As bits, the collision groups that a body is in, and those that it touches."""
        return _BODY, _SCENERY

    def _grow_to(self, count: int) -> None:
        several_worlds = count > (len(self._worlds) + 1) * self.per_world
        with connecting_many() if several_worlds else nullcontext():
            while len(self._ids) < count:
                self._add_body()

    def _add_body(self) -> None:
        world = len(self._ids) // self.per_world
        if world == len(self._worlds):
            self._add_world()
        client, sphere, look = self._worlds[world]
        body = pybullet.createMultiBody(
            1.0, sphere, look, useMaximalCoordinates=True, physicsClientId=client
        )
        pybullet.setCollisionFilterGroupMask(body, -1, *self._groups(len(self._ids)), client)
        pybullet.changeDynamics(
            body,
            -1,
            lateralFriction=0.0,
            linearDamping=1 - math.exp(-self._drag),
            contactProcessingThreshold=0.0,  # or spheres snag on the edges of triangles
            physicsClientId=client,
        )
        self._ids.append(body)
        self._clients.append(client)

    def _add_world(self) -> None:
        client = connect()
        pybullet.setGravity(0.0, 0.0, -GRAVITY, client)
        pybullet.setPhysicsEngineParameter(
            fixedTimeStep=self._seconds,
            numSubSteps=self._substeps,
            # These two make a body's path independent of the other bodies.
            solverResidualThreshold=0.0,
            deterministicOverlappingPairs=1,
            physicsClientId=client,
        )
        for body in self._scenery(client):
            pybullet.setCollisionFilterGroupMask(body, -1, *self.scenery_groups, client)
        sphere = pybullet.createCollisionShape(
            pybullet.GEOM_SPHERE, radius=self._radius, physicsClientId=client
        )
        self._worlds.append((client, sphere, no_look(client)))
