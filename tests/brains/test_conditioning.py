import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from brains.compressed import CompressedElman
from brains.conditioning import conditioning, gains
from brains.direct import DirectElman

ENCODING = CompressedElman((12, 20), (8, 9), 3)
INPUT_GENES = range(ENCODING.chromosomes["input"].stop)


@pytest.fixture(scope="module")
def frames():
    """Faint, smooth changes on a bright picture, with a shared flicker that correlates them."""
    rng = np.random.default_rng(0)
    changes = gaussian_filter(rng.normal(size=(300, 12, 20)), (0, 1, 1))
    return rng.random((12, 20)) * rng.normal(1, 0.1, (300, 1, 1)) + 0.02 * changes


def drives(genome, frames):
    """What the frames and biases feed each hidden unit of the plain network: (frames, units)."""
    weights = ENCODING.decode(genome)
    return frames.reshape(len(frames), -1) @ weights["input"].T + weights["hidden_bias"]


@pytest.mark.parametrize("whiten", [False, True])
def test_each_input_number_gives_a_centred_drive_of_the_asked_spread(frames, whiten):
    matrix = conditioning(ENCODING, frames, spread=0.2, whiten=whiten, ridge=1e-6)
    for gene in INPUT_GENES:
        drive = drives(matrix[gene], frames)
        assert np.abs(drive.mean(axis=0)).max() < 1e-9
        assert np.sqrt(np.mean(drive**2)) == pytest.approx(0.2)
    assert np.linalg.matrix_rank(matrix) == ENCODING.size


def test_whitening_makes_the_input_numbers_act_independently(frames):
    def worst_correlation(**options):
        matrix = conditioning(ENCODING, frames, **options)
        effects = [drives(matrix[gene], frames).ravel() for gene in INPUT_GENES]
        return np.abs(np.corrcoef(effects) - np.eye(len(effects))).max()

    assert worst_correlation() > 0.5
    assert worst_correlation(whiten=True, ridge=1e-6) < 0.01


def test_the_other_numbers_are_only_scaled(frames):
    others = slice(len(INPUT_GENES), None)
    matrix = conditioning(ENCODING, frames, recurrent=0.7)
    np.testing.assert_array_equal(matrix[others], np.diag(gains(ENCODING, recurrent=0.7))[others])


@pytest.mark.parametrize("whiten", [False, True])
def test_patterns_that_never_vary_get_bounded_gains(frames, whiten):
    symmetric = frames + frames[:, :, ::-1]
    assert np.abs(conditioning(ENCODING, symmetric, whiten=whiten)).max() < 1e5


@pytest.mark.parametrize(
    "encoding",
    [
        CompressedElman(),
        CompressedElman((96, 128), (32, 32), 2, 2000),
        DirectElman((32, 32), (8, 8)),
    ],
    ids=["paper", "large", "direct"],
)
def test_gains_keep_units_lively_but_unsaturated(encoding):
    rng = np.random.default_rng(0)
    networks = encoding.build(rng.normal(0, 0.4, (16, encoding.size)) * gains(encoding))
    for _ in range(5):
        outputs = networks(0.5 * (rng.random((16, *encoding.image)) < 0.08), np.arange(16))
    assert 0.1 < networks.hidden.std() < 0.7
    assert 0.1 < outputs.std() < 0.7


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.zeros((9, 12, 20)), "all alike"),
        (np.full((9, 12, 20), 0.3), "all alike"),
        (np.full((9, 12, 20), np.nan), "finite"),
        (np.ones((1, 12, 20)), "2 or more"),
        (np.ones((9, 20, 12)), "shape"),
    ],
)
def test_refuses_frames_that_say_nothing(bad, cause):
    with pytest.raises(ValueError, match=cause):
        conditioning(ENCODING, bad)
