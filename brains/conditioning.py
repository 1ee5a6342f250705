"""Linear maps from a search's numbers, all of about the same size, to genomes that can learn.

They change only the search's coordinates: what comes out is a plain genome of its encoding.
"""

import math

import numpy as np

from brains.compressed import CompressedElman
from brains.dct import cosines
from brains.direct import DirectElman

MAX_CONDITIONED = 5_000  # coefficients: the matrix holds their number squared
PAPER_CHROMOSOME = 50  # the length for which the gains were chosen
FAINTEST = 1e-3  # a projection that varies less than this share of the liveliest is only noise


def gains(
    encoding: CompressedElman | DirectElman,
    *,
    input: float = 4.0,
    recurrent: float = 0.3,
    hidden_bias: float = 0.15,
    output: float = 0.5,
    output_bias: float = 0.3,
) -> np.ndarray:
    """A scale for each gene, (size,), so that `genomes = z * gains` has lively, unsaturated units.

    A coefficient's gain is for cosines of unit mean square, with a unit's inputs averaged. The
    input's is large since an edge image is mostly black. Chromosomes longer than the paper's share
    the same total variance. A direct weight's gain is divided by the root of its unit's inputs.
    """
    by_name = {
        "input": input,
        "recurrent": recurrent,
        "hidden_bias": hidden_bias,
        "output": output,
        "output_bias": output_bias,
    }
    direct = isinstance(encoding, DirectElman)
    scales: np.ndarray = np.empty(encoding.size, dtype=np.float32 if direct else np.float64)
    for name, genes in encoding.chromosomes.items():
        units, *inputs = encoding.matrix_shapes[name]
        scales[genes] = by_name[name] / math.sqrt(math.prod(inputs))
        if not direct:
            scales[genes] *= math.sqrt(
                units * min(1, PAPER_CHROMOSOME / (genes.stop - genes.start))
            )
    return scales


def conditioning(
    encoding: CompressedElman,
    frames: np.ndarray,
    *,
    spread: float = 0.25,
    whiten: bool = False,
    ridge: float = 0.05,
    **other_gains: float,
) -> np.ndarray:
    """The (size, size) matrix M of `coefficients = z @ M`, fitted to inputs (F, height, width).

    Each input number of z then weighs a projection of the image that has mean zero and standard
    deviation `spread` over the frames; the mean is taken off through the hidden biases. With
    `whiten`, the projections that feed one pattern of units are decorrelated too, with `ridge`
    added to their correlations' diagonal. `other_gains` are those of `gains`, but for `input`.
    """
    if encoding.size > MAX_CONDITIONED:
        raise ValueError(
            f"conditioning takes up to {MAX_CONDITIONED:,} coefficients, not {encoding.size:,}"
        )
    if not ridge > 0:
        raise ValueError(f"ridge must be positive, not {ridge}")
    projections = _projections(encoding, np.asarray(frames))
    means, deviations = projections.mean(axis=0), projections.std(axis=0)
    if not deviations.max() > 1e-9 * np.abs(means).max():
        raise ValueError("the frames are blank or all alike: record them while the view changes")
    deviations = np.maximum(deviations, FAINTEST * deviations.max())

    # The root of the pixel count turns a gain on averaged pixels into one on projections.
    input_gain = spread * math.sqrt(math.prod(encoding.image))
    matrix = np.diag(gains(encoding, input=input_gain, **other_gains))
    unit_patterns = encoding.cells["input"][:, :2]
    for pattern in np.unique(unit_patterns, axis=0):
        genes = np.flatnonzero((unit_patterns == pattern).all(axis=1))
        standard = (projections[:, genes] - means[genes]) / deviations[genes]
        mixing = _whitening(standard, ridge) if whiten else np.eye(len(genes))
        block = matrix[genes[0], genes[0]] * mixing / deviations[genes]
        matrix[np.ix_(genes, genes)] = block
        # Odd shapes can leave a pattern of units without a bias coefficient, and so uncentred.
        for bias in np.flatnonzero((encoding.cells["hidden_bias"] == pattern).all(axis=1)):
            matrix[genes, encoding.chromosomes["hidden_bias"].start + bias] = -block @ means[genes]
    return matrix


def _projections(encoding: CompressedElman, frames: np.ndarray) -> np.ndarray:
    """Each frame's projection on each input coefficient's image pattern: (F, input genes)."""
    if frames.shape[1:] != encoding.image or len(frames) < 2:
        raise ValueError(
            f"conditioning needs 2 or more frames of shape {encoding.image}, not {frames.shape}"
        )
    if not np.isfinite(frames).all():
        raise ValueError("the frames must hold finite numbers only")
    down, across = encoding.cells["input"][:, 2:].T
    height, width = encoding.image
    # Unlike BLAS, einsum rounds the same way with any number of threads.
    half = np.einsum("fyx,vx->fyv", frames, cosines(across.max() + 1, width))
    return np.einsum("uy,fyv->fuv", cosines(down.max() + 1, height), half)[:, down, across]


def _whitening(standard: np.ndarray, ridge: float) -> np.ndarray:
    """Rows that mix standardised columns (F, n) into nearly uncorrelated ones of unit variance."""
    correlations = np.einsum("fi,fj->ij", standard, standard) / len(standard)
    variances, axes = np.linalg.eigh(correlations)
    mixing = np.einsum("ik,jk->ij", axes / np.sqrt(np.maximum(variances, 0) + ridge), axes)
    deviations = np.einsum("fj,ij->fi", standard, mixing).std(axis=0)
    return mixing / np.maximum(deviations, math.sqrt(ridge))[:, None]
