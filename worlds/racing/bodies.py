"""The pool of PyBullet bodies as racing cars: they turn, retire, and run into barriers.

The track is flat, so the cars move in a plane without gravity. Each car has one thick static box,
which stands in for whatever stretch of barrier it is about to reach. A whole lap of boxes would
cost more to step than the cars do, and would have to be rebuilt for every track.
"""

import math
from itertools import chain, repeat
from operator import itemgetter

import numpy as np

from worlds.bullet import add_static, pybullet
from worlds.jit import kernel
from worlds.meadow.bodies import Bodies

RADIUS = 1.0  # metres, half a car's width
_INERTIA = 0.4 * RADIUS**2  # of a solid sphere of 1 kg
_BOX = 10.0  # metres, half a barrier box's side
_ZERO = (0.0, 0.0, 0.0)
_BOTH_MASKS_MUST_MATCH = 0
_MASK_BITS = 8  # one low bit and one high bit pair each car with its own box alone


class RacingBodies(Bodies):
    """`rows` are the cars that are still racing; the others sleep."""

    per_world = _MASK_BITS**2  # more would slow the broad phase, where cars and boxes all overlap

    def __init__(self) -> None:
        super().__init__(lambda client: (), radius=RADIUS, seconds=1.0, substeps=0, drag=0.0)
        self._box_shapes: list[int] = []  # one for each world
        self._boxes: list[int] = []
        self._fenced: set[int] = set()
        self._racing: list[int] = []  # the ids of `rows`
        self._racing_clients: list[int] = []
        self.rows = np.zeros(0, np.int64)

    def start(self, positions: np.ndarray, headings: np.ndarray) -> None:
        """Put a car at rest at each of positions: (cars, 2)."""
        self.keep(np.zeros(0, np.int64))
        self._grow_to(len(positions))
        self.keep(np.arange(len(positions)))
        for row in range(len(positions)):
            self._change(row, activationState=pybullet.ACTIVATION_STATE_DISABLE_SLEEPING)
            pybullet.resetBaseVelocity(self._ids[row], _ZERO, _ZERO, self._clients[row])
        self.simulate()  # while parked, so that Bullet forgets their contacts
        for row, (x, y) in enumerate(positions.tolist()):
            self._move(self._ids, row, (x, y, 0.0), headings[row])

    def keep(self, rows: np.ndarray) -> None:
        """Retire the cars that are not among these rows."""
        kept = rows.tolist()
        for row in self._fenced.difference(kept):
            self._unfence(row)
        for row in set(self.rows.tolist()).difference(kept):
            self._retire(row)
        self.rows = rows
        self._racing = [self._ids[row] for row in kept]
        self._racing_clients = [self._clients[row] for row in kept]
        self._occupied = sorted(set(self._racing_clients))

    def drive(self, pushes: np.ndarray, seconds: float) -> np.ndarray:
        """One step. Returns (rows, 7): positions and quaternions.

        pushes: (rows, 3), the force ahead and to the left, and the yaw acceleration.
        """
        if seconds != self._seconds:
            self._seconds = seconds
            for client, *_ in self._worlds:
                pybullet.setTimeStep(seconds, client)
        forces, levers = _levered(pushes, _INERTIA).tolist()
        ids, clients, frame = self._racing, self._racing_clients, repeat(pybullet.LINK_FRAME)
        push = pybullet.applyExternalForce
        list(map(push, ids, repeat(-1), forces, levers, frame, clients, strict=False))
        self.simulate()
        poses = chain.from_iterable(
            map(pybullet.getBasePositionAndOrientation, ids, clients, strict=True)
        )
        return np.fromiter(chain.from_iterable(poses), np.float64, 7 * len(ids)).reshape(-1, 7)

    def fence(self, rows: np.ndarray, faces: np.ndarray) -> None:
        """Stand a barrier beside these rows alone. faces: (rows, 3), a point and the way in."""
        fenced = rows.tolist()
        for row in self._fenced.difference(fenced):
            self._unfence(row)
        middles, turns = _box_poses(faces, _BOX)
        boxes, clients = _of(self._boxes, fenced), _of(self._clients, fenced)
        move = pybullet.resetBasePositionAndOrientation
        list(map(move, boxes, middles.tolist(), turns.tolist(), clients, strict=True))
        for row in set(fenced) - self._fenced:  # swept collisions stop a fast car at the face
            self._change(row, ccdSweptSphereRadius=RADIUS)
        self._fenced = set(fenced)

    def velocities(self, rows: np.ndarray) -> np.ndarray:
        """(rows, 3), m/s."""
        ids, clients = _of(self._ids, rows.tolist()), _of(self._clients, rows.tolist())
        linear = map(itemgetter(0), map(pybullet.getBaseVelocity, ids, clients, strict=True))
        return np.fromiter(chain.from_iterable(linear), np.float64, 3 * len(rows)).reshape(-1, 3)

    def _add_world(self) -> None:
        super()._add_world()
        client, *_ = self._worlds[-1]
        pybullet.setGravity(*_ZERO, client)
        pybullet.setPhysicsEngineParameter(
            collisionFilterMode=_BOTH_MASKS_MUST_MATCH, physicsClientId=client
        )
        box = pybullet.createCollisionShape(
            pybullet.GEOM_BOX, halfExtents=[_BOX] * 3, physicsClientId=client
        )
        self._box_shapes.append(box)

    def _add_body(self) -> None:
        row = len(self._ids)
        super()._add_body()
        client = self._clients[row]
        self._boxes.append(add_static(client, self._box_shapes[-1], _parking(row, 2)))
        self._change(row, angularDamping=0.0)
        high, low = divmod(row % self.per_world, _MASK_BITS)
        low, high = 1 << low, 1 << (_MASK_BITS + high)
        pybullet.setCollisionFilterGroupMask(self._ids[row], -1, low, high, client)
        pybullet.setCollisionFilterGroupMask(self._boxes[row], -1, high, low, client)
        self._retire(row)

    def _unfence(self, row: int) -> None:
        self._move(self._boxes, row, _parking(row, 2))
        self._change(row, ccdSweptSphereRadius=0.0)
        self._fenced.remove(row)

    def _retire(self, row: int) -> None:
        self._move(self._ids, row, _parking(row, 1))
        asleep = pybullet.ACTIVATION_STATE_ENABLE_SLEEPING | pybullet.ACTIVATION_STATE_SLEEP
        self._change(row, activationState=asleep)

    def _move(
        self, bodies: list[int], row: int, position: tuple[float, ...], heading: float = 0.0
    ) -> None:
        turn = 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)
        pybullet.resetBasePositionAndOrientation(bodies[row], position, turn, self._clients[row])

    def _change(self, row: int, **dynamics: float) -> None:
        pybullet.changeDynamics(self._ids[row], -1, physicsClientId=self._clients[row], **dynamics)


def _parking(row: int, level: int) -> tuple[float, float, float]:
    return 4 * _BOX * row, 0.0, -10 * _BOX * level


def _of(items: list[int], rows: list[int]) -> list[int]:
    return [items[row] for row in rows]


@kernel
def _box_poses(faces: np.ndarray, half_side: float) -> tuple[np.ndarray, np.ndarray]:
    """The middles (n, 3) and quaternions (n, 4) of boxes that have these faces."""
    middles, turns = np.zeros((len(faces), 3)), np.zeros((len(faces), 4))
    for row in range(len(faces)):
        inwards = faces[row, 2]
        middles[row, 0] = faces[row, 0] + half_side * math.cos(inwards)
        middles[row, 1] = faces[row, 1] + half_side * math.sin(inwards)
        turns[row, 2], turns[row, 3] = math.sin(inwards / 2), math.cos(inwards / 2)
    return middles, turns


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
