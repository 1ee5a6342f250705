"""The standard forage task as one would first write it: one creature, PyBullet and NumPy."""

import math

import gymnasium
import numpy as np

from worlds.bullet import pybullet


class PlainForage(gymnasium.Env):
    """Observes what `creatures/Forage-v0` does: the nearest visible food, and the speed."""

    observation_space = gymnasium.spaces.Box(-2, 2, (4,), np.float32)
    action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)

    def __init__(self):
        client = self.client = pybullet.connect(pybullet.DIRECT)
        pybullet.setGravity(0, 0, -9.81, client)
        pybullet.setTimeStep(0.05, client)
        plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, physicsClientId=client)
        ball = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, 0.5, physicsClientId=client)
        pybullet.createMultiBody(0, plane, useMaximalCoordinates=True, physicsClientId=client)
        self.body = pybullet.createMultiBody(
            1, ball, useMaximalCoordinates=True, physicsClientId=client
        )
        pybullet.changeDynamics(
            self.body, -1, lateralFriction=0, linearDamping=1 - math.exp(-1), physicsClientId=client
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        pybullet.resetBasePositionAndOrientation(self.body, (0, 0, 0.5), (0, 0, 0, 1), self.client)
        pybullet.resetBaseVelocity(self.body, (0, 0, 0), (0, 0, 0), self.client)
        self.heading = self.np_random.uniform(-math.pi, math.pi)
        self.food_x, self.food_y = self.np_random.uniform(-200, 200, (2, 400))
        self.steps = 0
        return self._look()[0], {}

    def step(self, action):
        forwards, right = 10 * float(action[0]), 10 * float(action[1])
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        force = (forwards * cos + right * sin, forwards * sin - right * cos, 0)
        pybullet.applyExternalForce(
            self.body, -1, force, (0, 0, 0), pybullet.WORLD_FRAME, self.client
        )
        pybullet.stepSimulation(self.client)
        self.steps += 1
        return *self._look(), False, self.steps >= 1200, {}

    def close(self):
        pybullet.disconnect(self.client)

    def _look(self):
        (x, y, _), _ = pybullet.getBasePositionAndOrientation(self.body, self.client)
        (vx, vy, _), _ = pybullet.getBaseVelocity(self.body, self.client)
        if (speed := math.hypot(vx, vy)) > 1e-3:
            self.heading = math.atan2(vy, vx)
        squared = (self.food_x - x) ** 2 + (self.food_y - y) ** 2
        eaten = 0.0
        while squared[nearest := squared.argmin()] <= 2**2:
            self.food_x[nearest] = squared[nearest] = np.inf
            eaten += 1
        seen = (0.0, 0.0, 0.0)
        if squared[nearest] <= 40**2:
            angle = self.heading - math.atan2(self.food_y[nearest] - y, self.food_x[nearest] - x)
            seen = (
                1.0,
                math.sqrt(squared[nearest]) / 40,
                math.remainder(angle, math.tau) / math.pi,
            )
        return np.array([*seen, speed / 10], np.float32), eaten
