import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from brains.small import SmallEncoding
from brains.symmetry import Input, mirror_basis

shapes = {"seed": st.integers(0, 99), "items": st.integers(1, 4), "memory": st.booleans()}


@given(**shapes, hidden=st.integers(1, 9), features=st.integers(1, 5), sequence=st.booleans())
def test_the_forward_pass_is_the_plain_one(seed, items, memory, hidden, features, sequence):
    rng = np.random.default_rng(seed)
    encoding = SmallEncoding((items, 1 + features), hidden, 2, sequence=sequence, memory=memory)
    genomes = rng.normal(size=(3, encoding.size))
    networks, state = encoding.build(genomes), np.zeros(hidden)
    into, constant, recurrent, _, out = np.split(
        genomes[2].reshape(-1, hidden), np.cumsum(encoding.rows)[:-1]
    )
    for _ in range(3):
        inputs = rng.normal(size=(items, 1 + features))
        inputs[:, 0] = rng.random(items) < 0.7
        state = state * memory
        for item in inputs[inputs[:, 0] > 0, 1:] if sequence else [inputs.ravel()]:
            state = np.tanh(
                item @ into + constant[0] + (state @ recurrent if len(recurrent) else 0)
            )
        assert networks(inputs[None], np.array([2]))[0] == pytest.approx(np.tanh(out @ state))


@given(seed=st.integers(0, 99), items=st.integers(2, 6), memory=st.booleans())
def test_attention_is_a_softmax_mean_of_the_items_in_sight(seed, items, memory):
    rng = np.random.default_rng(seed)
    encoding = SmallEncoding((items, 4), 5, 2, sequence=True, memory=memory, attention=True)
    genome = rng.normal(size=encoding.size)
    networks, state = encoding.build(genome[None]), np.zeros(5)
    into, constant, recurrent, (score,), out = np.split(
        genome.reshape(-1, 5), np.cumsum(encoding.rows)[:-1]
    )
    for _ in range(3):
        inputs = rng.normal(size=(items, 4))
        inputs[:, 0] = rng.random(items) < 0.7
        seen, state = inputs[inputs[:, 0] > 0, 1:], state * memory
        if len(seen):
            units = np.tanh(seen @ into + constant + (state @ recurrent if memory else 0))
            state = softmax(units @ score) @ units
        assert networks(inputs[None], np.arange(1))[0] == pytest.approx(np.tanh(out @ state))


@given(**shapes, attention=st.booleans())
def test_mirrored_inputs_give_mirrored_outputs(seed, items, memory, attention):
    rng = np.random.default_rng(seed)
    encoding = SmallEncoding((items, 4), 6, 2, sequence=True, memory=memory, attention=attention)
    inputs = [Input(1, centre=0.6, gain=2), Input(0, centre=0.6, gain=2), Input(2, sign=-1)]
    basis = mirror_basis(encoding, inputs, (-1, 1))
    assert np.linalg.matrix_rank(basis) == encoding.size // 2
    networks = encoding.build(np.tile(rng.normal(0, 0.4, len(basis)) @ basis, (2, 1)))
    for _ in range(3):
        seen = rng.normal(size=(items, 4))
        both = np.stack([seen, seen[:, [0, 2, 1, 3]] * (1, 1, 1, -1)])
        plain, mirrored = networks(both, np.arange(2))
        assert mirrored == pytest.approx(plain * (-1, 1))
        assert plain.all()
