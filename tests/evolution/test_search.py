import numpy as np
import pytest

from evolution import CmaEs, Cosyne, GeneticAlgorithm, Search


def search(objective, optimizer=CmaEs, **options):
    return Search(
        optimizer(3, population=8, seed=0),
        lambda genomes, episodes: lambda: (objective(genomes, np.array(episodes)), 7),
        training=lambda generation: [generation, generation + 100],
        validation=[-1],
        **options,
    )


def bowl(genomes, episodes):
    return -np.square(genomes - 1).sum(axis=1, keepdims=True) + 0 * episodes


def test_it_finds_the_top_and_counts_its_work():
    run = search(bowl)
    generations = [run.step() for _ in range(60)]
    assert run.champion == pytest.approx([1, 1, 1], abs=0.01)
    assert [generation.number for generation in generations] == list(range(1, 61))
    assert (generations[0].evaluations, generations[0].steps) == (8 * 2 + 2, 14)


@pytest.mark.parametrize("latest", [False, True])
def test_a_tie_goes_to_the_first_or_the_latest(latest):
    run = search(lambda *both: 0 * bowl(*both), latest_wins_ties=latest)
    first, _, last = (run.step().best_genome for _ in range(3))
    assert run.champion.tolist() == (last if latest else first).tolist()


def test_validation_can_skip_generations():
    run = search(bowl, validate_every=3)
    generations = [run.step() for _ in range(7)]
    assert [each.number for each in generations if each.evaluations > 8 * 2] == [1, 3, 6]
    assert {each.number for each in generations if each.new_champion} <= {1, 3, 6}
    assert [run.conclude(), run.conclude()] == [(2, 7), (0, 0)]


@pytest.mark.parametrize("optimizer", [CmaEs, Cosyne, GeneticAlgorithm])
def test_looking_ahead_changes_neither_a_search_nor_its_resumption(optimizer):
    plain, eager, resumed = (search(bowl, optimizer, look_ahead=on) for on in (False, True, True))
    for _ in range(3):
        assert eager.step().best == plain.step().best
    resumed.restore(eager.state())
    for _ in range(3):
        assert resumed.step().mean == eager.step().mean == plain.step().mean
    assert resumed.champion.tolist() == eager.champion.tolist() == plain.champion.tolist()


@pytest.mark.parametrize("optimizer", [CmaEs, Cosyne, GeneticAlgorithm])
def test_the_population_plays_only_the_hardest_episodes(optimizer):
    difficulty, played = {10: 3.0, 11: 9.0, 12: 1.0, 13: np.nan, 14: 5.0, -1: 0.0}, []

    def objective(genomes, episodes):
        played.append((len(genomes), list(episodes)))
        return lambda: (np.tile([-difficulty[n] for n in episodes], (len(genomes), 1)), 7)

    offered = [10, 11, 12, 14]
    options = {"training": lambda _: offered, "validation": [-1], "validate_every": 9}
    run = Search(optimizer(3, population=8), objective, hardest=2, look_ahead=False, **options)
    run.step()
    played.clear()
    generation = run.step()
    assert played == [(1, offered), (8, [11, 14])]
    assert (generation.evaluations, generation.steps) == (4 + 8 * 2, 14)

    offered.append(13)  # a failure is the hardest of all
    with pytest.raises(FloatingPointError):
        run.step()
    assert played[-1] == (8, [11, 13])


def test_the_averaged_champion_is_the_mean_of_the_last_centres():
    optimizer, centres = CmaEs(3, population=8), []
    run = search(bowl, lambda *_, **__: optimizer, averaged=4, validate_every=100)
    for _ in range(10):
        run.step()
        centres.append(optimizer.centre)
    assert run.conclude() == (1, 7)
    assert run.champion == pytest.approx(sum(centres[-4:]) / 4)


def test_a_screened_and_averaged_search_resumes_exactly():
    def tilted(genomes, episodes):
        return bowl(genomes, episodes) + genomes[:, :1] * np.sin(episodes)

    whole, resumed = (search(tilted, hardest=1, averaged=3) for _ in range(2))
    for _ in range(4):
        whole.step()
    resumed.restore(whole.state())
    for _ in range(2):
        ours, theirs = resumed.step(), whole.step()
        assert (ours.mean, ours.evaluations) == (theirs.mean, theirs.evaluations)
        assert resumed.champion.tolist() == whole.champion.tolist()


def test_the_next_generation_is_queued_before_validation_is_awaited():
    events = []

    def objective(genomes, episodes):
        events.append(f"queue {episodes[0]}")
        return lambda: events.append(f"await {episodes[0]}") or (bowl(genomes, np.zeros(1)), 0)

    run = Search(CmaEs(3), objective, training=lambda number: [number], validation=["check"])
    run.step()
    assert events == ["queue 1", "await 1", "queue check", "queue 2", "await check"]
    run.step(last=True)
    assert events[5:] == ["await 2", "queue check", "await check"]


def test_the_champion_is_never_worse_than_the_rival():
    run = search(bowl, rival=np.ones(3))
    run.step()
    assert run.champion.tolist() == [1, 1, 1]


def test_the_champion_is_picked_by_validation_not_by_training():
    run = search(lambda genomes, episodes: genomes[:, :1] * np.sign(episodes))
    generations = [run.step() for _ in range(10)]
    assert run.champion[0] < 1 < generations[-1].best_genome[0]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("optimizer", [CmaEs, GeneticAlgorithm])
def test_a_failed_genome_never_wins_and_is_counted(bad, optimizer):
    run = search(
        lambda z, episodes: np.where(z[:, :1] > 0, bad, z[:, :1] + 0 * episodes), optimizer
    )
    generations = [run.step() for _ in range(4)]
    assert generations[0].failed > 0
    assert all(g.best_genome[0] <= 0 and np.isfinite([g.best, g.mean]).all() for g in generations)
    assert run.champion[0] <= 0


def test_a_generation_of_failures_stops_the_search():
    with pytest.raises(FloatingPointError, match="every genome"):
        search(lambda genomes, episodes: bowl(genomes, episodes) * np.nan).step()
