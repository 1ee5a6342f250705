"""The pool of PyBullet bodies as racing cars: they turn, retire, and run into barriers.

The track is flat, so the cars move in a plane without gravity. Each car has one thick static box,
which stands in for whatever stretch of barrier it is about to reach. A whole lap of boxes would
cost more to step than the cars do, and would have to be rebuilt for every track.
"""

from __future__ import annotations

import math
from itertools import chain, repeat

import numpy as np

from worlds.bodies import Bodies, add_static
from worlds.bullet import pybullet
from worlds.jit import kernel

RADIUS = 1.0  # metres, half a car's width
_INERTIA = 0.4 * RADIUS**2  # of a solid sphere of 1 kg
_BOX = 10.0  # metres, half a barrier box's side
_ZERO = (0.0, 0.0, 0.0)
_BOTH_MASKS_MUST_MATCH = 0


def _yawed(heading: float) -> tuple[float, float, float, float]:
    return 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)


class RacingBodies(Bodies):
    """Up to `BODIES_PER_WORLD` cars. `rows` are those still racing; the others sleep."""

    def __init__(self) -> None:
        super().__init__(lambda client: (), radius=RADIUS, seconds=1.0, substeps=0, drag=0.0)
        self._add_world()
        self._client = self._worlds[0][0]
        self._occupied = [self._client]
        pybullet.setGravity(*_ZERO, self._client)
        pybullet.setPhysicsEngineParameter(
            collisionFilterMode=_BOTH_MASKS_MUST_MATCH, physicsClientId=self._client
        )
        self._box_shape = pybullet.createCollisionShape(
            pybullet.GEOM_BOX, halfExtents=[_BOX] * 3, physicsClientId=self._client
        )
        self._boxes: list[int] = []
        self._fenced: set[int] = set()
        self._racing: list[int] = []  # the ids of `rows`
        self.rows = np.zeros(0, np.int64)

    def start(self, positions: np.ndarray, headings: np.ndarray) -> None:
        """Put a car at rest at each of positions: (cars, 2)."""
        self.keep(np.zeros(0, np.int64))
        while len(self._ids) < len(positions):
            self._add_car()
        self.rows = np.arange(len(positions))
        self._racing = self._ids[: len(positions)]
        for body in self._racing:
            self._change(body, activationState=pybullet.ACTIVATION_STATE_DISABLE_SLEEPING)
            pybullet.resetBaseVelocity(body, _ZERO, _ZERO, self._client)
        self.simulate()  # while parked, so that Bullet forgets their contacts
        for body, (x, y), heading in zip(self._racing, positions.tolist(), headings, strict=True):
            self._move(body, (x, y, 0.0), heading)

    def keep(self, rows: np.ndarray) -> None:
        """Retire the cars that are not among these rows."""
        for row in self._fenced.difference(rows.tolist()):
            self._unfence(row)
        for row in set(self.rows.tolist()).difference(rows.tolist()):
            self._retire(row)
        self.rows = rows
        self._racing = [self._ids[row] for row in rows]

    def drive(self, pushes: np.ndarray, seconds: float) -> np.ndarray:
        """One step. Returns (rows, 7): positions and quaternions.

        pushes: (rows, 3), the force ahead and to the left, and the yaw acceleration.
        """
        if seconds != self._seconds:
            self._seconds = seconds
            pybullet.setTimeStep(seconds, self._client)
        forces, levers = _levered(pushes, _INERTIA).tolist()
        ids, client, frame = self._racing, repeat(self._client), repeat(pybullet.LINK_FRAME)
        list(map(pybullet.applyExternalForce, ids, repeat(-1), forces, levers, frame, client))
        self.simulate()
        poses = chain.from_iterable(map(pybullet.getBasePositionAndOrientation, ids, client))
        return np.fromiter(chain.from_iterable(poses), np.float64, 7 * len(ids)).reshape(-1, 7)

    def fence(self, barriers: dict[int, tuple[float, float, float]]) -> None:
        """Stand a barrier beside these rows alone: a point on its face, and the way into it."""
        for row in self._fenced.difference(barriers):
            self._unfence(row)
        for row, (x, y, inwards) in barriers.items():
            middle = x + _BOX * math.cos(inwards), y + _BOX * math.sin(inwards), 0.0
            self._move(self._boxes[row], middle, inwards)
            if row not in self._fenced:  # swept collisions stop a fast car at the face
                self._change(self._ids[row], ccdSweptSphereRadius=RADIUS)
        self._fenced = set(barriers)

    def velocity(self, row: int) -> tuple[float, float]:
        return pybullet.getBaseVelocity(self._ids[row], self._client)[0][:2]

    def _add_car(self) -> None:
        row = len(self._ids)
        self._add_body()
        self._boxes.append(add_static(self._client, self._box_shape, _parking(row, 2)))
        self._change(self._ids[row], angularDamping=0.0)
        # One of eight low bits and one of eight high bits pair each car with its own box alone.
        low, high = 1 << row % 8, 256 << row // 8
        pybullet.setCollisionFilterGroupMask(self._ids[row], -1, low, high, self._client)
        pybullet.setCollisionFilterGroupMask(self._boxes[row], -1, high, low, self._client)
        self._retire(row)

    def _unfence(self, row: int) -> None:
        self._move(self._boxes[row], _parking(row, 2))
        self._change(self._ids[row], ccdSweptSphereRadius=0.0)
        self._fenced.remove(row)

    def _retire(self, row: int) -> None:
        self._move(self._ids[row], _parking(row, 1))
        asleep = pybullet.ACTIVATION_STATE_ENABLE_SLEEPING | pybullet.ACTIVATION_STATE_SLEEP
        self._change(self._ids[row], activationState=asleep)

    def _move(self, body: int, position: tuple[float, float, float], heading: float = 0.0) -> None:
        pybullet.resetBasePositionAndOrientation(body, position, _yawed(heading), self._client)

    def _change(self, body: int, **dynamics: float) -> None:
        pybullet.changeDynamics(body, -1, physicsClientId=self._client, **dynamics)


def _parking(row: int, level: int) -> tuple[float, float, float]:
    return 4 * _BOX * row, 0.0, -10 * _BOX * level


@kernel
def _levered(pushes: np.ndarray, inertia: float) -> np.ndarray:
    """(2, rows, 3): each force, and where it must act to give its torque, in one PyBullet call."""
    result = np.zeros((2, len(pushes), 3))
    for row in range(len(pushes)):
        x, y, yaw = pushes[row]
        arm = yaw * inertia / (x * x + y * y + 1e-30)
        result[0, row, 0], result[0, row, 1] = x, y
        result[1, row, 0], result[1, row, 1] = arm * y, -arm * x
    return result
