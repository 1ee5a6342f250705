import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import idctn

from brains.dct import chromosome_lengths, coefficient_cells, inverse_dct

shapes = st.lists(st.integers(1, 5), min_size=1, max_size=5).map(tuple)


def algorithm_1(shape):
    """The paper's pseudocode, line by line, over the whole array."""
    corners = sorted(np.diag(shape) - np.eye(len(shape)), key=max, reverse=True)
    cells = list(itertools.product(*map(range, shape)))
    order = []
    for total in range(sum(shape)):
        simplex = [cell for cell in cells if sum(cell) == total]
        for turn in range(len(simplex)):
            distances = np.linalg.norm(simplex - corners[turn % len(shape)], axis=1)
            order.append(simplex.pop(distances.argmin()))
    return order


@given(shapes, st.floats(0, 1))
def test_cells_follow_the_papers_pseudocode(shape, share):
    count = round(share * math.prod(shape))
    assert list(map(tuple, coefficient_cells(shape, count))) == algorithm_1(shape)[:count]


def test_a_matrix_is_filled_by_diagonals_from_alternate_ends():
    places = np.zeros((3, 4), dtype=int)
    places[tuple(coefficient_cells((3, 4), 12).T)] = np.arange(12)
    assert places.tolist() == [[0, 1, 3, 6], [2, 5, 8, 9], [4, 7, 10, 11]]


def test_only_the_lowest_simplexes_are_visited():
    assert coefficient_cells((10**6,) * 4, 15).sum(axis=1).tolist() == [0] + [1] * 4 + [2] * 10


@given(shapes, st.floats(0, 1))
def test_inverse_dct_equals_scipys(shape, share):
    chromosome = np.random.default_rng(0).normal(size=max(1, round(share * math.prod(shape))))
    spectrum = np.zeros(shape)
    spectrum[tuple(coefficient_cells(shape, len(chromosome)).T)] = chromosome
    expected = idctn(spectrum, norm="ortho")
    np.testing.assert_allclose(inverse_dct(chromosome, shape), expected, atol=1e-12)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=6), st.data())
def test_coefficients_are_shared_as_evenly_as_the_arrays_allow(capacities, data):
    coefficients = data.draw(st.integers(len(capacities), sum(capacities)))
    lengths = chromosome_lengths(coefficients, capacities)
    assert sum(lengths) == coefficients
    for length, capacity in zip(lengths, capacities, strict=True):
        assert min(capacity, max(lengths) - 1) <= length <= capacity


def test_refuses_more_coefficients_than_cells():
    with pytest.raises(ValueError, match="cannot hold"):
        coefficient_cells((2, 2), 5)
    with pytest.raises(ValueError, match="from 2 to 7"):
        chromosome_lengths(8, [3, 4])
