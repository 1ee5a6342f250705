import numpy as np
import pytest

from benchmarks import double_pole


def energy(state):
    """Of the cart and two uniform rods, in joules."""
    total = double_pole.CART_MASS * state[1] ** 2 / 2
    for mass, half, (angle, spin) in zip(
        double_pole.POLE_MASSES, double_pole.HALF_LENGTHS, state[2:].reshape(2, 2), strict=True
    ):
        centre = np.hypot(state[1] + half * spin * np.cos(angle), half * spin * np.sin(angle))
        total += mass * (centre**2 / 2 + (half * spin) ** 2 / 6 + 9.8 * half * np.cos(angle))
    return total


def test_the_energy_gained_is_the_work_of_the_push():
    state = np.array([0, 0, 0.3, 0, -0.1, 0])
    before = energy(state)
    for _ in range(15):
        double_pole.advance(state, 4.0, np.empty((3, 6)))
    assert energy(state) - before == pytest.approx(4.0 * state[0], rel=1e-3)


def test_poles_fall_within_a_second_with_no_push():
    assert 10 < double_pole.steps_balanced(np.zeros((1, double_pole.SIZE)))[0] < 50
