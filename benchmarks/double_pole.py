"""Balancing two poles on a cart without seeing velocities (Wieland, 1991), a test for optimisers.

The controller is a fully recurrent layer of five tanh units, of which the first pushes the cart.
"""

import math

import numpy as np

from worlds.jit import kernel

UNITS = 5
SIZE = UNITS * (3 + UNITS)
GOAL = 100_000  # control steps of 0.02 s

GRAVITY = -9.8
CART_MASS = 1.0
POLE_MASSES = (0.1, 0.01)
HALF_LENGTHS = (0.5, 0.05)
CART_FRICTION = 5e-4
HINGE_FRICTION = 2e-6
MAX_FORCE = 10.0
TRACK_END = 2.4
FALLEN = math.radians(36)
FIRST_TILT = math.radians(4)  # of the long pole


@kernel
def _rates(state: np.ndarray, force: float, rates: np.ndarray) -> None:
    """The derivative of (cart, long pole, short pole), each as a position then a velocity."""
    push, mass = force - CART_FRICTION * np.sign(state[1]), CART_MASS
    for pole in range(2):
        angle, spin = state[2 + 2 * pole], state[3 + 2 * pole]
        moment = POLE_MASSES[pole] * HALF_LENGTHS[pole]
        sine, cosine = math.sin(angle), math.cos(angle)
        torque = HINGE_FRICTION * spin / moment + GRAVITY * sine
        push += moment * spin**2 * sine + 0.75 * POLE_MASSES[pole] * cosine * torque
        mass += POLE_MASSES[pole] * (1 - 0.75 * cosine**2)
    rates[0], rates[1] = state[1], push / mass
    for pole in range(2):
        angle, spin = state[2 + 2 * pole], state[3 + 2 * pole]
        moment = POLE_MASSES[pole] * HALF_LENGTHS[pole]
        torque = HINGE_FRICTION * spin / moment + GRAVITY * math.sin(angle)
        rates[2 + 2 * pole] = spin
        rates[3 + 2 * pole] = -0.75 * (rates[1] * math.cos(angle) + torque) / HALF_LENGTHS[pole]


@kernel
def advance(state: np.ndarray, force: float, scratch: np.ndarray) -> None:
    """One control step, as two Runge–Kutta steps of 0.01 s. `scratch` is (3, 6)."""
    origin, trial, rates = scratch[0], scratch[1], scratch[2]
    for _ in range(2):
        for axis in range(6):
            origin[axis] = trial[axis] = state[axis]
        for weight, ahead in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
            _rates(trial, force, rates)
            for axis in range(6):
                state[axis] += 0.01 * weight * rates[axis]
                trial[axis] = origin[axis] + 0.01 * ahead * rates[axis]


@kernel
def steps_balanced(genomes: np.ndarray) -> np.ndarray:
    """For how many steps each of (n, SIZE) controllers keeps both poles up, at most GOAL.

    Those after the first to reach GOAL are not run, and score zero.
    """
    steps = np.zeros(len(genomes))
    scratch = np.empty((3, 6))
    for index in range(len(genomes)):
        weights = genomes[index].reshape(UNITS, -1)
        state, inputs, units = np.zeros(6), np.zeros(3 + UNITS), np.zeros(UNITS)
        state[2] = FIRST_TILT
        while abs(state[0]) < TRACK_END and max(abs(state[2]), abs(state[4])) < FALLEN:
            if steps[index] == GOAL:
                return steps
            inputs[0], inputs[1], inputs[2] = state[0] / 4.8, state[2] / 0.52, state[4] / 0.52
            for unit in range(UNITS):
                drive = 0.0
                for source in range(len(inputs)):
                    drive += weights[unit, source] * inputs[source]
                units[unit] = math.tanh(drive)
            for unit in range(UNITS):
                inputs[3 + unit] = units[unit]
            advance(state, MAX_FORCE * units[0], scratch)
            steps[index] += 1
    return steps
