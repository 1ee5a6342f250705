"""The Elman step in the frequency domain, which never builds a weight.

The inverse DCT is separable, so a coefficient's weights are a cosine pattern over the receiving
units times a cosine pattern over their inputs. A layer is therefore three small jobs: take the low
frequencies of its inputs, let each coefficient carry one of them to one frequency of the units,
and transform back. All is float32, and every sum has a fixed order.
"""

from typing import NamedTuple

import numpy as np

from brains.dct import cosines
from brains.jit import kernel

LANES = 16  # float32 numbers in the widest vector registers


class Transform(NamedTuple):
    """One direction of a band-limited 2D DCT: `left @ array @ right`."""

    left: np.ndarray
    right: np.ndarray

    @classmethod
    def analysis(cls, shape: tuple[int, ...], frequencies: np.ndarray) -> Transform:
        """From a grid of `shape` to a spectrum that holds all of `frequencies` (n, 2)."""
        down, across = frequencies.max(axis=0) + 1
        padded = -(-across // LANES) * LANES  # a full vector costs less than a few lone numbers
        return cls._of(cosines(down, shape[0]), cosines(padded, shape[1]).T)

    @classmethod
    def synthesis(cls, shape: tuple[int, ...], frequencies: np.ndarray) -> Transform:
        """From a spectrum that holds all of `frequencies` (n, 2) to a grid of `shape`."""
        down, across = frequencies.max(axis=0) + 1
        return cls._of(cosines(down, shape[0]).T, cosines(across, shape[1]))

    @classmethod
    def _of(cls, left: np.ndarray, right: np.ndarray) -> Transform:
        return cls(left.astype(np.float32, order="C"), right.astype(np.float32, order="C"))


@kernel
def _multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    """`product = left @ right`, with each sum in order. Four terms a pass save three stores."""
    terms, columns = right.shape
    fours = terms - terms % 4
    product[:] = 0
    for k in range(0, fours, 4):
        for row in range(len(product)):
            a, b, c, d = left[row, k], left[row, k + 1], left[row, k + 2], left[row, k + 3]
            for j in range(columns):
                two = product[row, j] + a * right[k, j] + b * right[k + 1, j]
                product[row, j] = two + c * right[k + 2, j] + d * right[k + 3, j]
    for k in range(fours, terms):
        for row in range(len(product)):
            a = left[row, k]
            for j in range(columns):
                product[row, j] += a * right[k, j]


@kernel
def _tanh(values: np.ndarray) -> None:
    """In place on a 1D array, within 3e-7. Unlike the C library's tanh, this loop is vectorised.

    Lambert's continued fraction, cut after seven terms, gives tanh(x / 2) = odd / even; the
    double-angle formula then gives tanh(x).
    """
    f = np.float32
    for index in range(len(values)):
        half = min(max(values[index] * f(0.5), f(-4.5)), f(4.5))
        square = half * half
        odd = half * (f(135135) + square * (f(17325) + square * (f(378) + square)))
        even = f(135135) + square * (f(62370) + square * (f(3150) + square * f(28)))
        values[index] = min(max(f(2) * odd * even / (odd * odd + even * even), f(-1)), f(1))


@kernel
def _carry(
    genome: np.ndarray,
    wiring: np.ndarray,
    first: int,
    last: int,
    source: np.ndarray,
    target: np.ndarray,
) -> None:
    """Each gene from `first` up to `last` weighs one entry of `source` into one of `target`."""
    for gene in range(np.uint64(first), np.uint64(last)):
        target[wiring[gene, 0]] += genome[gene] * source[wiring[gene, 1]]


@kernel
def step(
    genomes: np.ndarray,
    wiring: np.ndarray,
    ends: tuple[int, ...],
    transforms: tuple[np.ndarray, ...],
    images: np.ndarray,
    rows: np.ndarray,
    hidden: np.ndarray,
    memory: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Step the networks numbered `rows` (k,) on `images` (k, height, width), into `outputs`.

    `wiring` (size, 2) is each gene's target and source, as positions in flattened spectra, and
    `ends` is where each of the five chromosomes ends. `hidden` (creatures, rows, columns) and its
    spectrum `memory` are updated. `transforms` is the image's analysis, the grid's synthesis and
    the grid's analysis, each left then right, and last the outputs' cosines.
    """
    see_left, see_right, spread_left, spread_right, read_left, read_right, to_outputs = transforms
    input_end, recurrent_end, hidden_bias_end, output_end, output_bias_end = ends
    half_seen = np.empty((len(see_left), len(see_right)), np.float32)
    seen = np.empty((len(see_left), see_right.shape[1]), np.float32)
    drive = np.empty((spread_left.shape[1], len(spread_right)), np.float32)
    half_spread = np.empty((len(drive), spread_right.shape[1]), np.float32)
    half_read = np.empty((len(read_left), len(read_right)), np.float32)
    output_spectra = np.zeros((len(rows), len(to_outputs)), np.float32)
    one = np.ones(1, np.float32)
    flat_seen, flat_drive = seen.reshape(-1), drive.reshape(-1)
    flat_hidden, flat_memory = hidden.reshape(len(hidden), -1), memory.reshape(len(memory), -1)

    for index, row in enumerate(rows):
        if not 0 <= row < len(genomes):
            raise IndexError("rows must number the networks that were built")
        genome = genomes[row]
        _multiply(see_left, images[index], half_seen)
        _multiply(half_seen, see_right, seen)

        flat_drive[:] = 0
        _carry(genome, wiring, 0, input_end, flat_seen, flat_drive)
        _carry(genome, wiring, input_end, recurrent_end, flat_memory[row], flat_drive)
        _carry(genome, wiring, recurrent_end, hidden_bias_end, one, flat_drive)
        _multiply(drive, spread_right, half_spread)
        _multiply(spread_left, half_spread, hidden[row])
        _tanh(flat_hidden[row])

        _multiply(read_left, hidden[row], half_read)
        _multiply(half_read, read_right, memory[row])
        _carry(genome, wiring, hidden_bias_end, output_end, flat_memory[row], output_spectra[index])
        _carry(genome, wiring, output_end, output_bias_end, one, output_spectra[index])

    _multiply(output_spectra, to_outputs, outputs)
    _tanh(outputs.reshape(-1))
