"""A forager at the wheel: it follows targets or food laid along the track's axis.

The adapter only converts units. The toy car's world is scaled in length and time until its top
speed and acceleration are ones that the racing car can match in a bend. The brain sees the racing
car's position in those units, and the accelerations that it asks for become steering and pedals.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from creatures.policies.arena import Arena
from creatures.settings import Config
from creatures.shown import Readout
from torcs_bridge.engine.physics import TICK
from torcs_bridge.seat import Seat

TOP_SPEED = 16.0  # m/s that stand for the toy car's top speed
ACCELERATION = 14.0  # m/s² that stand for its full acceleration
SPACING = 8.0  # the toy car's metres between one marker and the next
_MAP, _MAP_METRES = 128, 45.0  # pixels across, and the toy car's metres from the car to the top

# car1-trb1, below 20 m/s
WHEELBASE = 2.64  # metres
STEERING_LOCK = math.radians(21)
FULL_THROTTLE, FULL_BRAKE = 12.0, 60.0  # m/s² for a whole pedal, were grip no limit


@dataclass(frozen=True)
class Scale:
    metres: float  # in TORCS, for one of the toy car's
    seconds: float
    control_step: float  # seconds in TORCS

    @classmethod
    def of(cls, config: Config) -> Scale:
        wanted = config.control_step * config.drag * TOP_SPEED / ACCELERATION
        control_step = min(max(round(wanted / TICK), 1), 10) * TICK
        seconds = control_step / config.control_step
        return cls(TOP_SPEED * seconds * config.drag / config.acceleration, seconds, control_step)


def to_controls(forward: float, leftward: float, speed: float) -> tuple[float, float]:
    """The steering and pedal that give the racing car these accelerations, in m/s²."""
    steer = math.atan2(WHEELBASE * leftward, speed * speed) / STEERING_LOCK
    return steer, forward / (FULL_THROTTLE if forward > 0 else FULL_BRAKE)


class ForagerDriver:
    """A policy for the drive task, made just after its reset.

    `toy` is the brain's own task. It is never stepped: its car is moved to where the racing car is.
    """

    def __init__(
        self,
        world: Seat,
        arena: Arena,
        genomes: Mapping[str, np.ndarray],
        *,
        blind: bool = False,
    ) -> None:
        toy: Any = arena.task
        self.toy, self._world, self._scale = toy, world, Scale.of(arena.config)
        self._reach, sight = toy.markers_seen()
        self._ahead = np.arange(int(sight / SPACING) + 1)
        count = max(3, round(world.track.length / (SPACING * self._scale.metres)))
        self._gap = world.track.length / count  # metres in TORCS
        self._markers = world.axis(np.arange(count) * self._gap) / self._scale.metres
        self._next = 1
        toy.reset([0])
        self._move_toy_car()
        self._policy = arena.anatomy.policy(toy, genomes, blind=blind)

    def act(self) -> np.ndarray:
        toy, scale = self.toy, self._scale
        self._move_toy_car()
        self._lay_markers()
        forward, rightward = np.clip(self._policy.act()[0], -1, 1) * toy.config.acceleration
        toy.steps_taken += 1
        forward -= toy.config.drag * toy.motion.speed[0]
        unit, speed = scale.metres / scale.seconds**2, self._world.state.speed[0]
        steer, pedal = to_controls(forward * unit, -rightward * unit, speed)
        return np.clip([[steer, steer, pedal]], -1, 1)

    def readout(self) -> Readout:
        """The markers that the forager is shown, from above, with its car pointing up."""
        image = Image.new("RGB", (_MAP, _MAP))
        pen, motion = ImageDraw.Draw(image), self.toy.motion
        x, y = _MAP / 2, _MAP * 0.85
        pen.polygon([(x, y - 6), (x - 4, y + 5), (x + 4, y + 5)], "white")
        cos, sin = np.cos(motion.heading[0]), np.sin(motion.heading[0])
        for east, north in (self.markers - motion.position[0, :2]) * y / _MAP_METRES:
            right, ahead = east * sin - north * cos, east * cos + north * sin
            pen.ellipse((x + right - 3, y - ahead - 3, x + right + 3, y - ahead + 3), "gold")
        return Readout({"positions, not pixels": np.asarray(image)})

    def _move_toy_car(self) -> None:
        motion, state, scale = self.toy.motion, self._world.state, self._scale
        motion.position[:, :2] = state.position / scale.metres
        motion.heading[:] = state.heading
        motion.speed[:] = np.abs(state.speed) * scale.seconds / scale.metres

    def _lay_markers(self) -> None:
        """A marker goes once it is reached or passed: the racing car cannot turn back for it."""
        here, markers = self.toy.motion.position[0, :2], self._markers
        reached = math.dist(markers[self._next % len(markers)], here) <= self._reach
        passed = math.floor(self._world.state.distance[0] / self._gap)
        self._next = max(self._next + reached, passed + 1)
        self.markers = self.toy.lay_markers(markers[(self._next + self._ahead) % len(markers)])
