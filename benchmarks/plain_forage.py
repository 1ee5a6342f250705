"""The standard forage task as one would first write it: one creature, PyBullet and NumPy."""

import cmath
import math

import gymnasium
import numpy as np

from worlds.bullet import pybullet


class PlainForage(gymnasium.Env):
    """Observes as `creatures/Forage-v0` does: five foods and their neighbours, and the speed."""

    observation_space = gymnasium.spaces.Box(-2, 2, (26,), np.float32)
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
        self.food = self.np_random.uniform(-200, 200, (400, 2)) @ (1, 1j)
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
        ways = self.food - complex(x, y)
        distances = np.abs(ways)
        if eaten := np.count_nonzero(distances <= 2):
            self.food = self.food[distances > 2]
        ways = ways[(distances > 2) & (distances <= 40)]
        observation = np.zeros(26, np.float32)
        observation[25] = speed / 10
        if len(ways):
            nearest = ways[np.abs(ways).argsort()[4::-1]]
            links = ways - nearest[:, None]
            gaps = np.where(links == 0, 40, np.abs(links))
            onward = links[np.arange(len(nearest)), gaps.argmin(axis=1)]
            rows = observation[25 - 5 * len(nearest) : 25].reshape(-1, 5)
            rows[:, 0] = 1
            rows[:, 1] = np.abs(nearest) / 40
            rows[:, 2] = np.angle(cmath.rect(1, self.heading) / nearest) / math.pi
            rows[:, 3] = gaps.min(axis=1) / 40
            rows[:, 4] = -np.angle(onward / nearest) / math.pi * (onward != 0)
        return observation, float(eaten)
