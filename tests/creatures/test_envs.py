from contextlib import closing

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import creatures  # noqa: F401

ENVS = [
    ("Target", {}),
    ("Forage", {}),
    ("Forage", {"eye": "segmented", "terrain": "hills"}),
    ("Forage", {"eye": "camera"}),
    ("Drive", {"track": "random:2", "mirror": True}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "settings"), ENVS)
def test_gymnasium_accepts_it(name, settings):
    with gymnasium.make(f"creatures/{name}-v0", **settings) as env:
        check_env(env.unwrapped, skip_render_check=True)


@pytest.mark.parametrize(("name", "settings"), ENVS)
def test_the_vector_env_equals_single_ones_across_a_reset(name, settings):
    def vector(mode):
        return closing(gymnasium.make_vec(f"creatures/{name}-v0", 3, mode, seconds=1, **settings))

    with vector("vector_entry_point") as native, vector("sync") as singles:
        assert np.array_equal(native.reset(seed=4)[0], singles.reset(seed=4)[0])
        native.action_space.seed(0)
        kept, endings = [], 0
        for _ in range(45):
            actions = native.action_space.sample()
            ours, theirs = native.step(actions), singles.step(actions)
            np.testing.assert_equal(ours, theirs)
            assert ours[0] in native.observation_space
            kept.append((ours, theirs))
            endings += ours[3].all()
    assert endings >= 2
    for ours, theirs in kept:  # no later step or reset wrote over what was returned
        np.testing.assert_equal(ours, theirs)


def test_rewards_add_up_to_the_score_in_two_envs_at_once_and_after_reopening():
    def race(*envs):
        totals = np.zeros(len(envs))
        for env in envs:
            env.reset(seed=0)
        for _ in range(10):
            steps = [env.step([0.0, 1.0]) for env in envs]
            totals += [step[1] for step in steps]
        assert totals == pytest.approx([step[4]["distance_m"] for step in steps])
        return totals.tolist()

    with gymnasium.make("creatures/Drive-v0") as one, gymnasium.make("creatures/Drive-v0") as two:
        first, second = race(one, two)
    with gymnasium.make("creatures/Drive-v0") as again:
        assert [first] == [second] == race(again)
    assert first > 10


def test_misuse_is_named():
    with pytest.raises(ValueError, match="did you mean limiter"):
        gymnasium.make("creatures/Forage-v0", limitter=2)
    with pytest.raises(ValueError, match="True or False"):
        gymnasium.make("creatures/Drive-v0", mirror="no")
    with pytest.warns(UserWarning, match="steepest has no effect"):
        gymnasium.make("creatures/Target-v0", steepest=10).close()
    with (
        gymnasium.make("creatures/Forage-v0", eye="tests.creatures.own_classes:Boastful") as env,
        pytest.raises(ValueError, match="readings must have the shape"),
    ):
        env.reset()
    with gymnasium.make("creatures/Target-v0", seconds=0.05) as env:
        env.reset()
        with pytest.raises(ValueError, match="two finite numbers"):
            env.step([np.nan, 0])
        assert env.step([0, 0])[3]
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step([0, 0])
