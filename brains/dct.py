"""Weight arrays as DCT coefficients (Koutník, Cuccu, Schmidhuber and Gomez, 2013, section 2)."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import cycle, islice

import numpy as np

type Cell = tuple[int, ...]


def chromosome_lengths(coefficients: int, capacities: Sequence[int]) -> list[int]:
    """Share coefficients evenly among arrays, none past its capacity. The first get any extra."""
    if not len(capacities) <= coefficients <= sum(capacities):
        raise ValueError(
            f"coefficients must be from {len(capacities)} to {sum(capacities):,} "
            f"for this network, not {coefficients:,}"
        )
    lengths = [0] * len(capacities)
    turns = (array for array in cycle(range(len(lengths))) if lengths[array] < capacities[array])
    for array in islice(turns, coefficients):
        lengths[array] += 1
    return lengths


@lru_cache(maxsize=64)
def coefficient_cells(shape: tuple[int, ...], count: int) -> np.ndarray:
    """Algorithm 1: the (count, dimensions) cells that a chromosome fills, from low to high."""
    if not 0 <= count <= math.prod(shape):
        raise ValueError(f"an array of shape {shape} cannot hold {count} coefficients")
    ordered = (cell for simplex in _simplexes(shape) for cell in _from_the_corners(simplex, shape))
    cells = np.array(list(islice(ordered, count)), dtype=np.intp).reshape(count, len(shape))
    cells.flags.writeable = False
    return cells


def _simplexes(shape: tuple[int, ...]) -> Iterator[set[Cell]]:
    """The cells whose coordinates sum to 0, then to 1, and so on."""
    simplex = {(0,) * len(shape)}
    while simplex:
        yield simplex
        simplex = {
            (*cell[:axis], cell[axis] + 1, *cell[axis + 1 :])
            for cell in simplex
            for axis, length in enumerate(shape)
            if cell[axis] + 1 < length
        }


def _from_the_corners(simplex: set[Cell], shape: tuple[int, ...]) -> Iterator[Cell]:
    """The array's corners take turns, longest axis first, to pick their nearest remaining cell.

    Of two equal axes the earlier goes first; of two equally near cells, the first in row order.
    """
    cells = sorted(simplex)
    corners = np.diag(np.array(shape) - 1)[np.argsort(np.negative(shape), kind="stable")]
    distances = ((np.array(cells) - corners[:, None]) ** 2).sum(axis=2)
    queues = [iter(queue) for queue in np.argsort(distances, kind="stable").tolist()]
    taken: set[int] = set()
    for queue in islice(cycle(queues), len(cells)):
        nearest = next(index for index in queue if index not in taken)
        taken.add(nearest)
        yield cells[nearest]


def cosines(frequencies: int, length: int) -> np.ndarray:
    """The lowest rows of the orthonormal DCT-II matrix: (frequencies, length)."""
    angles = np.outer(np.arange(frequencies), np.arange(length) + 0.5) * (np.pi / length)
    basis = np.cos(angles) * math.sqrt(2 / length)
    basis[0] = math.sqrt(1 / length)
    return basis


def inverse_dct(
    chromosome: np.ndarray, shape: tuple[int, ...], cells: np.ndarray | None = None
) -> np.ndarray:
    """The weight array of `shape` that a chromosome stands for, transformed one axis at a time.

    Its genes lie in `cells`, by default those of Algorithm 1. Genes that share a cell add up.
    """
    cells = coefficient_cells(shape, len(chromosome)) if cells is None else cells
    weights = np.zeros(cells.max(axis=0) + 1)
    np.add.at(weights, tuple(cells.T), chromosome)
    for length in shape:
        weights = np.tensordot(weights, cosines(len(weights), length), axes=(0, 0))
    return weights
