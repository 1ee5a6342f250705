"""The compressed and direct encodings against a plain float64 network."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.fft import idctn

from brains.compressed import CompressedElman
from brains.conditioning import gains
from brains.direct import DirectElman


def grids(longest):
    return st.tuples(st.integers(1, longest), st.integers(1, longest))


@pytest.fixture(params=[CompressedElman, DirectElman])
def encoding(request):
    return request.param((21, 83), (5, 17), 3)


def lively_genomes(encoding, creatures):
    return np.random.default_rng(0).normal(0, 0.4, (creatures, encoding.size)) * gains(encoding)


def dim_images(*shape):
    return np.random.default_rng(1).random(shape, dtype=np.float32) ** 8


def scipy_weights(encoding, genome):
    weights = {}
    for name, shape in encoding.array_shapes.items():
        spectrum = np.zeros(shape)
        spectrum[tuple(encoding.cells[name].T)] = genome[encoding.chromosomes[name]]
        weights[name] = idctn(spectrum, norm="ortho").reshape(encoding.matrix_shapes[name])
    return weights


def assert_runs_as(networks, weights, images):
    hidden = np.zeros(len(weights["hidden_bias"]))
    for image in images:
        drive = weights["input"] @ image.ravel() + weights["recurrent"] @ hidden
        hidden = np.tanh(drive + weights["hidden_bias"])
        expected = np.tanh(weights["output"] @ hidden + weights["output_bias"])
        np.testing.assert_allclose(networks(image[None], [0])[0], expected, atol=2e-5)
        np.testing.assert_allclose(networks.hidden[0], hidden, atol=2e-5)


def test_the_papers_network_has_a_million_weights_from_200_coefficients():
    paper = CompressedElman()
    assert (paper.size, paper.weight_count, DirectElman().size) == (200, 1_115_139, 1_115_139)
    assert [len(cells) for cells in paper.cells.values()] == [50, 49, 49, 49, 3]
    assert {name: matrix.shape for name, matrix in paper.decode(np.ones(200)).items()} == {
        "input": (256, 4096),
        "recurrent": (256, 256),
        "hidden_bias": (256,),
        "output": (3, 256),
        "output_bias": (3,),
    }


@given(grids(90), grids(18), st.integers(1, 20), st.integers(5, 600))
@example((64, 64), (16, 16), 3, 200)
@example((640, 640), (2, 2), 2, 2000)
@example((1, 1), (1, 1), 1, 5)
@example((2, 40), (1, 70), 66, 3000)
def test_the_fast_pass_equals_a_dense_network_decoded_by_scipy(image, hidden, outputs, wanted):
    coefficients = min(wanted, DirectElman(image, hidden, outputs).size)
    encoding = CompressedElman(image, hidden, outputs, coefficients)
    genomes = lively_genomes(encoding, 1)
    weights = scipy_weights(encoding, genomes[0])
    for name, matrix in encoding.decode(genomes[0]).items():
        assert np.abs(matrix - weights[name]).max() < 1e-12
    assert_runs_as(encoding.build(genomes), weights, dim_images(4, *image))


def test_a_direct_genome_is_the_weights_in_order_and_is_not_copied():
    compressed, direct = CompressedElman((6, 9), (3, 4), 2, 60), DirectElman((6, 9), (3, 4), 2)
    weights = scipy_weights(compressed, lively_genomes(compressed, 1)[0])
    genomes = np.concatenate([matrix.ravel() for matrix in weights.values()], dtype=np.float32)[
        None
    ]
    networks = direct.build(genomes)
    assert_runs_as(networks, weights, dim_images(4, 6, 9))
    genomes[:] = 0
    assert not networks(dim_images(1, 6, 9), [0]).any()


def test_units_follow_tanh_into_saturation():
    drives = np.concatenate([np.linspace(-12, 12, 20_001), [-1e30, 1e30]]).astype(np.float32)
    genomes = np.zeros((len(drives), 5))
    genomes[:, -1] = drives
    networks = CompressedElman((1, 1), (1, 1), 1, 5).build(genomes)
    outputs = networks(np.zeros((len(drives), 1, 1)), np.arange(len(drives)))[:, 0]
    np.testing.assert_allclose(outputs, np.tanh(drives.astype(float)), atol=3e-7, rtol=0)
    assert np.abs(outputs).max() <= 1


def test_the_batch_changes_no_bit_and_skipped_rows_keep_their_memory(encoding):
    genomes = lively_genomes(encoding, 23).astype(np.float32)
    together = encoding.build(genomes)
    alone = [encoding.build(genome[None].copy()) for genome in genomes]
    rng = np.random.default_rng(2)
    for count in (23, 5, 0, 18, 23):
        rows = rng.permutation(23)[:count]
        images = dim_images(count, *encoding.image)
        for row, image, output in zip(rows, images, together(images, rows), strict=True):
            np.testing.assert_array_equal(alone[row](image[None].copy(), [0])[0], output)
    np.testing.assert_array_equal(together.hidden, [one.hidden[0] for one in alone])


def test_outputs_are_new_arrays_and_inputs_may_be_strided(encoding):
    genomes, images = lively_genomes(encoding, 2), dim_images(2, *encoding.image)[:, :, ::-1]
    networks = encoding.build(genomes)
    first = networks(images, [0, 1])
    assert not np.array_equal(networks(images, [0, 1]), first)
    np.testing.assert_array_equal(first, encoding.build(genomes)(images.copy(), [0, 1]))


def test_refuses_arrays_that_do_not_fit(encoding):
    with pytest.raises(ValueError, match="genomes of"):
        encoding.build(np.zeros((2, encoding.size + 1)))
    with pytest.raises(ValueError, match="genomes of"):
        encoding.decode(np.zeros(7))
    networks = encoding.build(np.zeros((2, encoding.size)))
    with pytest.raises(ValueError, match="inputs must have shape"):
        networks(np.zeros((2, 8, 8)), [0, 1])
    with pytest.raises(IndexError):
        networks(np.zeros((1, *encoding.image)), [2])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: CompressedElman(image=(0, 64)), "image"),
        (lambda: CompressedElman(hidden=(16,)), "hidden"),
        (lambda: CompressedElman(hidden=(10**4, 10**4)), "hidden"),
        (lambda: CompressedElman(outputs=0), "outputs"),
        (lambda: CompressedElman(coefficients=4), "from 5"),
        (lambda: CompressedElman(coefficients=10**6), "at most"),
        (lambda: CompressedElman(image=(4096, 4096)).decode(np.zeros(200)), "too many"),
        (lambda: DirectElman(image=(4096, 4096)), "use the dct encoding"),
    ],
)
def test_refuses_impossible_networks(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
