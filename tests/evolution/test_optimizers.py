"""The contract that every optimiser keeps, then what sets each apart."""

import io
import tracemalloc
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from creatures.settings.parts import choices, find
from evolution.cmaes import MAX_SIZE, CmaEs
from evolution.cosyne import BLOCK, Cosyne, shuffling_chance
from evolution.ga import GeneticAlgorithm

OPTIMIZERS = {name: find("optimizer", name) for name in choices("optimizer")}


@pytest.fixture(params=OPTIMIZERS.values(), scope="module")
def kind(request):
    return request.param


def bowl(genomes):
    return -np.sum((genomes - 0.5) ** 2, axis=1)


def advance(optimizer, generations, fitness=bowl):
    for _ in range(generations):
        optimizer.tell(fitness(optimizer.ask()))
    return optimizer


def through_a_file(state):
    file = io.BytesIO()
    np.savez(file, **state)
    file.seek(0)
    return np.load(file, allow_pickle=False)


@pytest.mark.parametrize("size", [1, 8])
def test_climbs_to_the_top_of_a_bowl(kind, size):
    optimizer = advance(kind(size, population=32, seed=1), 120)
    assert bowl(optimizer.ask()).max() > -0.01


def test_learns_when_every_generation_is_scored_differently(kind):
    rng = np.random.default_rng(0)

    def noisy(genomes):
        return bowl(genomes) + rng.normal(0, 100) + rng.normal(0, 0.1, len(genomes))

    optimizer = advance(kind(8, population=32, seed=1), 80, noisy)
    assert np.median(bowl(optimizer.ask())) > -0.3


@settings(max_examples=12)
@given(size=st.integers(1, 30), population=st.integers(4, 19), stop=st.integers(0, 6))
def test_a_restored_search_equals_an_unbroken_one(kind, size, population, stop):
    unbroken = advance(kind(size, population=population, seed=3), stop)
    resumed = kind(size, population=population, seed=3)
    resumed.restore(through_a_file(unbroken.state()))
    expected = advance(unbroken, 3).ask()
    assert expected.shape == (population, size)
    np.testing.assert_array_equal(advance(resumed, 3).ask(), expected)


@pytest.mark.parametrize(("size", "population"), [(3, 4), (420, 8)])
def test_depends_on_its_seed_alone_and_leaves_no_trace(
    kind, size, population, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    before = np.random.get_state()  # noqa: NPY002
    first, again, other = (
        advance(kind(size, population=population, seed=seed), 4).ask() for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    assert capsys.readouterr() == ("", "")
    assert not list(tmp_path.iterdir())


def test_returned_arrays_are_the_callers_own(kind):
    meddled, untouched = kind(5, population=8), kind(5, population=8)
    kept = meddled.ask()
    meddled.ask()[:] = 9
    for array in meddled.state().values():
        array.fill(0)
    advance(meddled, 2)
    np.testing.assert_array_equal(kept, untouched.ask())
    np.testing.assert_array_equal(meddled.ask(), advance(untouched, 2).ask())


def test_starts_around_the_given_point(kind):
    start = np.linspace(-8, 8, 17)
    optimizer = kind(17, population=200, start=start, step_size=0.1)
    genomes = optimizer.ask()
    np.testing.assert_allclose(genomes.mean(axis=0), start, atol=0.03)
    assert 0.05 < (genomes - start).std() < 0.11
    np.testing.assert_array_equal(
        genomes[0] if optimizer.centre is None else optimizer.centre, start
    )


@pytest.mark.parametrize("broken", [np.nan, np.inf, -np.inf])
def test_a_broken_score_counts_as_the_worst(kind, broken):
    def next_genomes(score):
        optimizer = kind(4, population=8)
        optimizer.ask()
        optimizer.tell([score, 1, 2, 3, score, 5, 6, 7])
        return optimizer.ask()

    np.testing.assert_array_equal(next_genomes(broken), next_genomes(-1e9))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "fitness",
    [bowl, lambda x: np.zeros(len(x)), lambda x: np.full(len(x), np.nan), lambda x: x[:, 0]],
    ids=["converged", "flat", "all-nan", "unbounded"],
)
def test_outlasts_any_landscape(kind, fitness):
    optimizer = advance(kind(2, population=8), 400, fitness)
    resumed = kind(2, population=8)
    resumed.restore(optimizer.state())
    assert np.isfinite(optimizer.ask()).all()
    np.testing.assert_array_equal(resumed.ask(), optimizer.ask())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"size": 0}, "at least 1"),
        ({"population": 1}, "population"),
        ({"population": 10**9}, "population"),
        ({"size": 10**10}, "numbers"),
        ({"step_size": 0}, "step_size"),
        ({"step_size": np.nan}, "step_size"),
        ({"start": [1, 2]}, "shape"),
        ({"start": [1, 2, np.nan]}, "finite"),
    ],
)
def test_refuses_bad_arguments(kind, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        kind(**{"size": 3} | arguments)


def test_refuses_calls_that_do_not_fit(kind):
    optimizer = kind(3, population=8)
    with pytest.raises(ValueError, match="ask before"):
        optimizer.tell(np.zeros(8))
    optimizer.ask()
    with pytest.raises(ValueError, match=r"shape \(8,\)"):
        optimizer.tell(np.zeros(7))
    for state in ({}, kind(4, population=8).state(), kind(3, population=6).state()):
        with pytest.raises(ValueError, match="saved state"):
            optimizer.restore(state)


@pytest.mark.parametrize("breeder", [GeneticAlgorithm, Cosyne])
def test_breeding_needs_little_memory_beyond_the_population(breeder):
    optimizer = advance(breeder(50_000, population=64), 1)
    population_bytes = optimizer.ask().nbytes
    tracemalloc.start()
    optimizer.tell(np.arange(64))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < population_bytes / 3


def one_generation(optimizer):
    """The genomes before and after scores that put the first row best and the last worst."""
    before = optimizer.ask()
    optimizer.tell(-np.arange(len(before)))
    return before, optimizer.ask()


def test_ga_keeps_the_best_half_and_mutates_their_clones_at_the_papers_rates():
    start = np.full(20_000, 10.0)
    before, after = one_generation(GeneticAlgorithm(20_000, population=9, start=start, step_size=2))
    np.testing.assert_array_equal(after[:5], before[:5])
    change = np.abs(after[5:] - before[:4])
    assert np.mean(change > 0) == pytest.approx(0.04, rel=0.07)
    redrawn = after[5:][change > 0.1001]
    assert len(redrawn) / change.size == pytest.approx(0.01 * 0.95, rel=0.12)
    assert stats.kstest(redrawn, stats.uniform(8, 4).cdf).pvalue > 0.01


def test_cosyne_offspring_are_one_point_crosses_of_the_best_quarter():
    before, after = one_generation(Cosyne(2 * BLOCK + 5, population=16, mutation_rate=0))
    matches = after[8:, None] == before[:4]
    assert matches.any(axis=1).all()
    switches = np.count_nonzero(np.diff(matches.argmax(axis=1)), axis=1)
    assert switches.max() == 1


def test_cosyne_mutates_with_cauchy_noise():
    optimizer = Cosyne(500, population=16, step_size=2, mutation_rate=0.3, mutation_scale=0.25)
    optimizer.restore(optimizer.state() | {"genomes": np.zeros((16, 500))})
    noise = one_generation(optimizer)[1][8:]
    assert np.mean(noise != 0) == pytest.approx(0.3, abs=0.02)
    angles = np.arctan(noise[noise != 0] / 0.5)  # which are uniform, for a truncated Cauchy
    assert stats.kstest(angles / np.arctan(30), stats.uniform(-1, 2).cdf).pvalue > 0.01
    assert np.abs(noise).max() <= 15


def test_cosyne_shuffles_each_gene_uniformly_among_the_survivors():
    before, after = one_generation(Cosyne(BLOCK + 900, population=4, offspring=0.25, shuffle="all"))
    np.testing.assert_array_equal(np.sort(after[:3], axis=0), np.sort(before[:3], axis=0))
    sources = (after[:3, None] == before[:3]).argmax(axis=1)
    counts = np.unique(sources, axis=1, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.01


def test_cosyne_can_spare_the_fit_from_shuffling():
    chance = shuffling_chance(np.array([5.0, 2, 1, np.nan]), size=2)
    np.testing.assert_allclose(chance, [0, 0.5, 1, 1])
    before, after = one_generation(Cosyne(5, population=64, offspring=0, shuffle="fitness"))
    moved = after != before
    assert not moved[0].any()
    assert moved[:32].sum() < moved[32:].sum()


@pytest.mark.parametrize(
    ("breeder", "option", "value"),
    [
        (GeneticAlgorithm, "redraw_rate", 0.99),
        (GeneticAlgorithm, "nudge_rate", -0.1),
        (Cosyne, "mutation_rate", 80),
        (Cosyne, "mutation_scale", np.nan),
        (Cosyne, "offspring", 16),
        (Cosyne, "tournament", 0),
        (Cosyne, "shuffle", "some"),
    ],
)
def test_a_bad_option_is_refused_by_name(breeder, option, value):
    with pytest.raises(ValueError, match=option):
        breeder(3, **{option: value})


def test_cmaes_learns_the_shape_of_a_tilted_valley():
    rotation = stats.ortho_group.rvs(6, random_state=0)

    def valley(genomes):
        return -np.sum(((genomes - 1) @ rotation * np.logspace(0, 3, 6)) ** 2, axis=1)

    np.testing.assert_allclose(advance(CmaEs(6, population=16), 200, valley).centre, 1, atol=1e-6)


def test_cmaes_goes_on_from_the_saved_mean_when_the_replay_differs():
    original, resumed = advance(CmaEs(5), 20), CmaEs(5)
    state = original.state()
    state["ranks"] = state["ranks"][:, ::-1]
    with pytest.warns(UserWarning, match="replays differently"):
        resumed.restore(state)
    np.testing.assert_array_equal(resumed.centre, original.centre)
    assert resumed.step_size == pytest.approx(original.step_size, rel=1e-3)
    again = CmaEs(5)
    again.restore(advance(resumed, 3).state())
    np.testing.assert_array_equal(again.ask(), resumed.ask())


@pytest.mark.filterwarnings("error")
def test_cmaes_keeps_its_learnt_shape_when_the_replay_differs_only_by_rounding():
    original, resumed = advance(CmaEs(5), 20), CmaEs(5)
    state = original.state()
    resumed.restore(state | {"mean": state["mean"] + 1e-7 * original.step_size})
    np.testing.assert_array_equal(resumed.ask(), original.ask())


def test_cmaes_refuses_large_genomes():
    with pytest.raises(ValueError, match="use the ga or cosyne"):
        CmaEs(MAX_SIZE + 1)


def test_the_published_cosyne_has_the_whole_cauchy_distribution():
    optimizer = Cosyne(5000, population=16, mutation_scale=1, truncate_noise=False)
    optimizer.restore(optimizer.state() | {"genomes": np.zeros((16, 5000))})
    noise = one_generation(optimizer)[1][8:]
    assert stats.kstest(noise[noise != 0], stats.cauchy.cdf).pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "key"),
    [(name, key) for name, kind in OPTIMIZERS.items() for key in kind.Settings.model_fields],
)
def test_every_setting_is_described_and_acts(name, key):
    kind = OPTIMIZERS[name]
    field = kind.Settings.model_fields[key]
    others = {bool: lambda x: not x, int: lambda x: x + 1, float: lambda x: x / 2}
    other = others.get(field.annotation, lambda _: get_args(field.annotation)[-1])(field.default)
    usual, changed = (advance(kind(50, **{key: v}), 2).ask() for v in (field.default, other))
    assert field.description
    assert not np.array_equal(usual, changed)
