"""The task `gym:ID`, on Gymnasium's own environments and on a user's."""

import shlex
import shutil

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from creatures.agent import Agent
from creatures.evolve import run
from creatures.library import open_creature
from creatures.playback import Playback
from creatures.policies.arena import Arena
from creatures.runs.loop import Run
from creatures.runs.start import open_run
from creatures.settings import make_config, parse_assignments, read_settings
from creatures.studies.sweep import sweep
from creatures.tasks.episodes import unseen_episodes
from creatures.tasks.gym.spaces import action_maker, describe_actions, describe_observation
from tests.creatures.own_envs import Sides
from tests.creatures.running import command, logged
from torcs_bridge.export import export

SIDES = "gym:tests.creatures.own_envs:own/Sides-v0"
BRIEF = {"population": 12, "generations": 5, "validation_episodes": 2, "workers": 1}


def evolved(settings, folder):
    with open_run(BRIEF | settings | {"out": folder}) as opened:
        return opened[0], Run(*opened).finish().arrays


@pytest.mark.parametrize(
    ("sees", "does", "mirror", "encoding"),
    [
        ("vector", "box", [], "feedforward"),
        ("table", "discrete", [], "feedforward"),
        ("grey", "box", [], "dct"),
        ("colour", "box", [-1], "dct"),
        ("floats", "discrete", [6, 5], "dct"),
    ],
)
def test_it_learns_in_every_kind_of_space(tmp_path, sees, does, mirror, encoding):
    own = {"task": SIDES, "keywords": {"sees": sees, "does": does}, "mirror_actions": mirror}
    config, genomes = evolved(own | {"generations": 15}, tmp_path)
    with Arena(config) as arena:
        assert arena.play(genomes, unseen_episodes(8)).score.mean() >= 9
    assert (config.encoding, "symmetric" in config.saved()) == (encoding, bool(mirror))


@pytest.mark.parametrize(("does", "mirror"), [("box", []), ("discrete", [6, 5])])
def test_a_linear_brain_learns_and_its_export_plays_the_same(tmp_path, does, mirror):
    own = {"task": SIDES, "keywords": {"sees": "grey", "does": does}, "mirror_actions": mirror}
    config, genomes = evolved(own | {"encoding": "linear", "generations": 15}, tmp_path / "run")
    with Arena(config) as arena:
        assert arena.play(genomes, unseen_episodes(8)).score.mean() >= 9
    export(tmp_path / "run", tmp_path / "plain.npz")
    exported = open_creature(tmp_path / "plain.npz", {"task": SIDES})
    assert np.array_equal(exported.genomes["network"], genomes["network"])
    assert exported.brain.arrays["change"].shape[1] == 12 * 16


def test_fitness_pays_for_giving_up_but_the_score_does_not():
    careful = {"task": SIDES, "patience": 2, "give_up_penalty": 3}
    with Arena(make_config(careful)) as arena:
        task = arena.task
        task.reset([1, 1], searching=True)
        while task.running.any():  # the first always names the light's side, and the second never
            sides = 2.0 * task.observe().argmax(axis=1) - 1
            task.step((sides * np.array([1, -1])[task.running])[:, None])
        assert (task.score.tolist(), task.fitness().tolist()) == ([10, 0], [10, -3])


def test_few_new_brains_always_make_the_same_choice():
    def stuck(**settings):
        with Arena(make_config({"task": "gym:CartPole-v1", "envpool": False} | settings)) as arena:
            basis = arena.anatomy.wirings["network"].search_basis(arena.task)
            genomes = np.random.default_rng(0).normal(0, 0.5, (100, len(basis))) @ basis
            network = arena.anatomy.encodings["network"].build(genomes)
        leaning = [np.tile([0, 0, angle, 0], (100, 1)) for angle in (-0.05, 0.05)]
        left, right = (network(seen, np.arange(100)).argmax(axis=1) for seen in leaning)
        return np.count_nonzero(left == right)

    assert stuck() < 50 < stuck(bias_scale=1)


def test_a_score_is_gymnasiums_own_however_the_search_was_hurried(tmp_path):
    hurried = {"task": "gym:Pendulum-v1", "frame_skip": 3, "patience": 4, "test_episodes": 2}
    result = run(BRIEF | hurried | {"out": tmp_path})
    assert result.log[-1].steps == 2 * result.log[-1].evaluations
    with Arena(result.config) as arena, gymnasium.make("Pendulum-v1") as env:
        network = arena.anatomy.wirings["network"].build(result.champion.arrays["network"], 1)
        seen, total = env.reset(seed=unseen_episodes(2)[1])[0], 0
        for step in range(200):
            if step % 3 == 0:
                (action,) = 2 * network(seen[None].astype(float), np.arange(1)).astype(np.float32)
            seen, reward, *_ = env.step(action)
            total += reward
    assert result.evaluation.brains[0].scores[1] == pytest.approx(total)


@pytest.mark.parametrize("pooled", [False, True])
def test_workers_and_a_resume_change_no_bit(tmp_path, pooled):
    if pooled:
        pytest.importorskip("envpool")
    settings = {"task": "gym:CartPole-v1", "envpool": pooled, "max_steps": 40, "episodes": 3}
    _, whole = evolved(settings, tmp_path / "whole")
    evolved(settings | {"generations": 2, "workers": 2}, tmp_path / "broken")
    with open_run({"out": tmp_path / "broken", "generations": 5, "workers": 1}, resume=True) as on:
        assert np.array_equal(Run(*on).finish().arrays["network"], whole["network"])
    assert logged(tmp_path / "broken") == logged(tmp_path / "whole")


def test_envpool_searches_only_where_it_has_the_same_environment():
    pytest.importorskip("envpool")
    assert make_config({"task": "gym:Pendulum-v1"}).envpool
    heavier = {"task": "gym:Pendulum-v1", "keywords": {"g": 20}}
    assert not make_config(heavier).envpool
    with (
        Arena(make_config(heavier | {"envpool": True})) as arena,
        pytest.raises(ValueError, match="no keywords"),
    ):
        arena.play({"network": np.zeros(40)}, [0], searching=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": "gym:CartPol-v1"}, "Did you mean: `CartPole`"),
        ({"task": "CartPole-v1"}, "Did you mean gym:CartPole-v1"),
        ({"task": "mine:Maze-v0"}, "Did you mean gym:mine:Maze-v0"),
        ({"task": "gym:Maze-v0"}, "use gym:MODULE:Maze-v0"),
        ({"task": "mine.toml"}, "after --config"),
        ({"task": None, "run": {"task": SIDES}}, r"remove the line \[run\]"),
        ({"search": {"population": 8}}, r"remove the line \[search\]"),
        ({"drag": 2}, "keywords.NAME"),
        ({"wheels": 2}, "keywords.NAME"),
        ({"mirror_actions": "0,2,1"}, "a list in brackets"),
        ({"encoding": "linear"}, "a vector of 2 numbers"),
        ({"keywords.sees": "mission"}, "the entry 'words'"),
        ({"keywords.fault": "raise"}, r"\(own_envs.py, line \d+\)"),
        ({"task": "gym:"}, "failed to start"),
        ({"task": "gym:no_such_module:Env-v0"}, "No module named"),
        ({"task": SIDES.replace("Sides", "Missing")}, "no_such_extra"),
        ({"keywords": {"wheels": 4}}, "unexpected keyword"),
        ({"keywords": 4}, "must be a table"),
        ({"keywords": {"sees": "list"}}, "fixed size"),
        ({"keywords": {"does": "endless"}}, "Box with bounds"),
        ({"keywords": {"does": "buttons"}}, "not MultiBinary"),
        ({"keywords": {"fault": "raise"}}, r"Sides-v0 failed to step \(KeyError\)"),
        ({"keywords": {"fault": "nan"}}, "an observation that is NaN"),
        ({"keywords": {"fault": "reward"}}, "a reward that is NaN"),
        ({"keywords": {"fault": "shape"}}, "an observation in its space"),
        ({"keywords": {"sees": "grey"}, "crop": [6, 6, 0, 0]}, "leaves no image"),
        ({"mirror_actions": [1, 1]}, "must be 1 signs"),
        ({"task": "gym:creatures/Forage-v0", "keywords": {"eye": "a:B"}}, "cannot name a class"),
    ],
)
def test_a_fault_gets_one_line(tmp_path, settings, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        evolved({"task": SIDES} | settings, tmp_path / "run")
    assert "\n" not in str(raised.value)
    assert not (tmp_path / "run").exists()


def test_one_keyword_can_be_set_and_the_runs_command_repeats_them_all(tmp_path):
    own = {"task": SIDES, "keywords": {"sees": "table"}, "keywords.does": "discrete"}
    config, _ = evolved(own | {"generations": 1}, tmp_path)
    assert config.keywords == {"sees": "table", "does": "discrete"}
    creature = open_creature(tmp_path, {"keywords.fault": "nan"})
    assert creature.config.keywords == config.keywords | {"fault": "nan"}
    again = parse_assignments(shlex.split(creature.brain.commands[-1])[5::2])
    assert again["keywords"] == config.keywords


def test_the_progress_shown_is_the_log(tmp_path):
    shown = []
    with open_run(BRIEF | {"task": SIDES, "generations": 2, "out": tmp_path}) as opened:
        Run(*opened).finish(lambda _, row, __: shown.append(row))
        assert shown == opened[1].log


def test_a_sweep_varies_one_keyword():
    fixed = {"task": SIDES, "keywords.sees": "table"}
    study = sweep(fixed, {"keywords.does": ["box", "discrete"]}, seeds=1)
    assert [job.start.settings["keywords"] for job in study.jobs] == [
        {"sees": "table", "does": does} for does in ("box", "discrete")
    ]


def test_a_file_with_unquoted_text_gets_a_hint(tmp_path):
    (tmp_path / "mine.toml").write_text("task = gym:CartPole-v1")
    with pytest.raises(ValueError, match="put text in quotes"):
        read_settings(tmp_path / "mine.toml")


def test_a_brain_file_alone_imports_no_module(tmp_path):
    evolved({"task": SIDES, "generations": 1}, tmp_path / "run")
    alone = shutil.copy(tmp_path / "run" / "champion.npz", tmp_path)
    with pytest.raises(ValueError, match=f"add --set task={SIDES}"):
        open_creature(alone)
    playback = Playback(open_creature(alone, {"task": SIDES}))
    playback.step()
    assert not playback.done


@pytest.mark.parametrize("sees", ["vector", "grey"])
def test_an_export_runs_with_numpy_alone(tmp_path, sees):
    evolved({"task": SIDES, "keywords": {"sees": sees}, "generations": 1}, tmp_path / "run")
    export(tmp_path / "run", tmp_path / "brain.npz")
    playback, w = (
        Playback(open_creature(tmp_path / "brain.npz", {"task": SIDES})),
        np.load(tmp_path / "brain.npz"),
    )
    seen = playback.task.observe().ravel()
    if sees == "vector":
        rows = w["network"].reshape(-1, 8)
        expected = np.tanh(rows[3:] @ np.tanh(seen @ rows[:2] + rows[2]))
    else:
        hidden = np.tanh(w["input"] @ (seen / 255) + w["hidden_bias"])
        expected = np.tanh(w["output"] @ hidden + w["output_bias"])
    assert playback.policy.act()[0] == pytest.approx(expected, abs=1e-4)


def test_the_export_command_offers_no_race(tmp_path):
    evolved({"task": SIDES, "generations": 1}, tmp_path / "run")
    out = tmp_path / "brain.npz"
    status, output, _ = command("torcs_bridge", "export", tmp_path / "run", "--out", out)
    assert (status, output) == (0, f"Wrote {out}, a brain for {SIDES}.\n")


@pytest.mark.parametrize(
    "settings",
    [
        {"keywords": {"sees": "table", "does": "discrete"}},
        {"memory": True, "frame_skip": 3},
        {"keywords": {"sees": "floats"}, "crop": [1, 0, 2, 0]},
        {"keywords": {"sees": "colour"}, "encoding": "linear", "mirror_actions": [-1]},
    ],
)
def test_an_agent_in_your_own_loop_acts_as_it_was_scored(tmp_path, monkeypatch, settings):
    config, genomes = evolved({"task": SIDES, "generations": 1} | settings, tmp_path)
    done, step = [], Sides.step
    monkeypatch.setattr(Sides, "step", lambda env, action: done.append(action) or step(env, action))
    with Arena(config) as arena:
        for episode in range(3):
            arena.play(genomes, [episode])
    agent, env = Agent(tmp_path), gymnasium.make("own/Sides-v0", **config.keywords)
    for episode in range(3):
        seen, _ = env.reset(seed=episode)
        agent.reset()
        for _ in range(10):
            seen, *_ = env.step(agent.act(seen))
    assert len(done) == 60 and np.array_equal(done[:30], done[30:])


def test_an_agent_refuses_a_brain_of_another_task():
    with pytest.raises(ValueError, match="forager is for forage"):
        Agent("forager")


def test_a_picture_shows_the_episode_as_it_stands():
    pytest.importorskip("pygame")
    with (
        Arena(make_config({"task": "gym:CartPole-v1", "envpool": False})) as arena,
        gymnasium.make("CartPole-v1", render_mode="rgb_array") as env,
    ):
        arena.task.reset([3])
        env.reset(seed=3)
        for _ in range(2):
            for _ in range(4):
                arena.task.step(np.array([[0.0, 1.0]]))
                env.step(1)
            assert np.array_equal(arena.task.picture(), env.render())


def test_the_carracing_preset_searches_few_numbers():
    pytest.importorskip("Box2D")
    pytest.importorskip("envpool")
    with Arena(make_config({"preset": "carracing", "max_steps": 20})) as arena:
        assert len(arena.anatomy.wirings["network"].search_basis(arena.task)) == 66


def test_the_command_needs_only_the_name(tmp_path):
    words = "gym:CartPole-v1", "--generations=1", "--workers=1", "--set=test_episodes=3"
    status, output, _ = command("creatures.evolve", *words, "--out", tmp_path)
    assert status == 0 and "3 unseen episodes" in output and "reward" in output


@given(st.floats(-9, 9), st.floats(0.1, 9), st.floats(-1, 1))
def test_outputs_span_a_box_and_rest_at_zero(low, width, output):
    space = gymnasium.spaces.Box(low, low + width, (1,), np.float64)
    least, rest, most, some = action_maker(space)(np.array([[-1], [0], [1], [output]]))
    assert [*least, *most] == pytest.approx([low, low + width])
    assert some in space and (rest == 0) == (np.zeros(1) in space)


def test_a_huge_observation_is_refused_before_any_is_made():
    with pytest.raises(ValueError, match="the limit is 1,000,000"):
        describe_observation(gymnasium.spaces.Discrete(10**9))


def test_twin_actions_swap_under_a_mirror():
    twins = [0, 2, 1, 3, 4]
    actions = describe_actions(gymnasium.spaces.Discrete(5), twins)
    assert np.array_equal(actions.controls[:, twins].T, actions.controls.T * actions.signs)
    assert np.linalg.matrix_rank(actions.controls) == 5
