"""The contract that every registered part keeps. A new part is tested by being registered."""

from contextlib import nullcontext, suppress
from typing import Literal, get_args, get_origin

import gymnasium
import numpy as np
import pytest

from creatures.evolve import run
from creatures.library import open_creature
from creatures.policies.anatomy import plan_stages
from creatures.policies.arena import Arena
from creatures.runs.loop import Run
from creatures.runs.start import open_run
from creatures.scoring import evaluate, open_together
from creatures.settings import make_config
from creatures.settings.parts import BUILT_IN, KINDS, choices
from creatures.settings.schema import settings_of
from creatures.studies.sweep import sweep
from tests.creatures.running import SMALL, logged

OWN = "tests.creatures.own_classes"
BRIEF = SMALL | {"generations": 2, "population": 8, "episodes": 2, "validation_episodes": 1}
# Small enough to be quick, and crowded enough for every setting to show in a few seconds.
SCENES = {
    "target": {"seconds": 6, "target_reach": 1.5, "target_min": 2, "target_max": 2.5},
    "forage": {"food": 200, "field": 60, "poison": 0.2, "image_size": 16, "start_from": "pilot"}
    | {"eye": "attentive"},
    "drive": {"image_size": 16, "seconds": 5, "start_jitter": 2, "speed_bonus_from": 5}
    | {"variety": 0.0},
}
# What a part needs before it can be tried, beyond its task's scene.
NEEDS = {
    "world": {"task": "drive"},
    "image_filter": {"task": "drive"},
    "dct": {"task": "drive"},
    "sparse": {"task": "drive"},
    "linear": {"task": "drive"},
    "direct": {"task": "drive", "hidden": 3},
    "racer": {"eye": "rangefinders", "seconds": 3},
    "gym:ID": {"task": "gym:tests.creatures.own_envs:own/Sides-v0", "seconds": None, "hidden": 3}
    | {"keywords": {"sees": "colour"}, "mirror_actions": [-1]},
    "reflex": {"task": "drive"},
    "taught": {"image_size": 64, "b2": "compressed", "lessons": 1, "lesson_steps": 3}
    | {"lesson_frames": 100, "seconds": 3, "population": 4, "episodes": 1},
    "taught-forage": {"eye": "camera", "image_size": 32, "lessons": 1, "lesson_steps": 30}
    | {"lesson_frames": 100, "seconds": 3, "population": 4, "episodes": 1, "start_from": None},
    "recurrent": {"limiter": 3},
    "ga": {"redraw_rate": 0.3, "nudge_rate": 0.3, "generations": 3},
    "hierarchy": {"start_from": None, "together": "refine"},
    "target": {"generations": 3},
    "cosyne": {"generations": 3},
}
# Other values, for the settings where a rule would not give a sound one.
OTHERS = {
    "layout": "grid", "layout_origin": [5, 5], "track": ["oval"], "control_step": 0.1,
    "earlier_generations": 1, "enough_distance": 1, "target_min": 2.4, "target_max": 9,
    "target_reach": 0.9, "options": {"unread": 1}, "image_filter": "brightness", "sight": 6,
    "validate_every": 2, "speed_bonus_from": 1000, "edge_penalty": 1, "off_road_penalty": 500,
    "crash_penalty": 5000, "slide_penalty": 5000, "mirror_actions": [1],
    "first_seconds": 0.5,
    "crop": [0, 0, 3, 0], "frequencies": [2, 3], "screened_episodes": 12,
    "patience": 1, "keywords": {"sees": "vector"}, "rival_brains": "random",
}  # fmt: skip
NOT_TRIED = {*KINDS, "test_episodes", "preset", "start_from", "out", "workers", "cluster"} - {
    "image_filter"
}
NOT_TRIED |= {"give_up_penalty"}  # which needs patience: see test_gym.py
NOT_TRIED |= {"envpool"}  # which needs one of its environments: see test_gym.py
NOT_TRIED |= {"laps", "damage_limit"}  # which need longer races: see test_racing.py
NOT_TRIED |= {"recall"}  # which needs food to run out: see test_scouting.py
NOT_TRIED |= {"keep_b2"}  # which needs a forager to start from: see test_tuning.py
NOT_TRIED |= {"teach"}  # which chooses the policy: see test_teaching.py


@pytest.fixture
def few_sample_frames(monkeypatch):
    """Conditioning would take most of each tiny run."""
    monkeypatch.setattr("creatures.tasks.drive.TYPICAL_STEPS", 12)


def settings_for(part):
    needs = NEEDS.get(part.kind, {}) | NEEDS.get(
        f"{part.name}-{part.task}", NEEDS.get(part.name, {})
    )
    task = part.name if part.kind == "task" else part.task or needs.get("task", "forage")
    settings = BRIEF | SCENES.get(task, {}) | {"task": task, part.kind: part.name} | needs
    return {key: value for key, value in settings.items() if value is not None}


def each(*kinds):
    parts = [part for part in BUILT_IN if part.kind in kinds]
    names = ["-".join(filter(None, (part.kind, part.name, part.task))) for part in parts]
    return pytest.mark.parametrize("part", parts, ids=names)


def random_genomes(arena, count):
    rng = np.random.default_rng(1)
    return {name: rng.normal(size=(count, e.size)) for name, e in arena.anatomy.encodings.items()}


@each(*(set(KINDS) - {"optimizer"}))
def test_observations_and_actions_keep_their_shapes_and_bounds(part):
    with Arena(make_config(settings_for(part))) as arena:
        task, seen = arena.task, []
        observation, actions = task.describe_spaces(arena.config)
        rows, start = next(task.plan_batches(range(3)))
        task.reset(rows.tolist(), **start)
        policy = arena.anatomy.policy(task, random_genomes(arena, len(rows)))
        while (running := np.count_nonzero(task.running)) and len(seen) < 20:
            seen.append(task.observe())
            outputs = policy.act()
            assert (seen[-1].shape, seen[-1].dtype) == (
                (running, *observation.shape),
                observation.dtype,
            )
            assert outputs.shape == (running, actions.size)
            assert np.abs(outputs).max() <= 1
            task.step(outputs)
    low, high = observation.bounds()
    flat = np.concatenate(seen).reshape(-1, len(low))
    assert ((low <= flat) & (flat <= high)).all()
    assert np.ptp(flat, axis=0).any()
    assert not np.shares_memory(seen[0], seen[1])


@each(*(set(KINDS) - {"optimizer"}))
def test_a_result_does_not_depend_on_the_batch(part):
    with Arena(make_config(settings_for(part))) as arena:
        genomes, episodes = random_genomes(arena, 5), [5, 6, 5, 7, 8]
        together = arena.play(genomes, episodes)
        alone = arena.play({name: genome[3] for name, genome in genomes.items()}, episodes[3:4])
    assert alone.fitness[0] == together.fitness[3]
    ends = [{key: values[row] for key, values in played.endings[0].items()}
            for played, row in ((alone, 0), (together, 3), (together, 2))]  # fmt: skip
    assert ends[0] == ends[1] != ends[2]


@each("eye")
def test_an_eye_sees_the_mirror_image_that_it_describes(part):
    with Arena(make_config(settings_for(part) | {"image_size": 64})) as arena:
        task, views = arena.task, []
        observation = task.describe_spaces(arena.config).observation
        if observation.mirror is False:
            pytest.skip("it describes no mirror")
        sides = [start for _, start in task.plan_batches([0])]
        for side in (1, -1):
            if len(sides) > 1:
                task.reset([0], np.array([[2.0 * side, 0.2 * side]]), **sides[side < 0])
            else:
                task.reset([0])
                task.motion.heading[:] *= side
                task.food.seen.position[..., 1] *= side
            views.append(task.observe())
    seen, expected = (view.astype(float) for view in (views[1], observation.mirrored(views[0])))
    wrong, unmirrored = (np.abs(seen - other).mean() for other in (expected, views[0]))
    assert wrong < (0.35 if observation.image else 1e-9) * unmirrored  # textures have no mirror


@pytest.mark.parametrize("hidden", [4, 5])
@each("task", "eye", "encoding", "policy")
def test_a_symmetric_search_gives_networks_that_treat_left_and_right_alike(part, hidden):
    exact = {"image_filter": "saturation"}  # mirrored edges lie a pixel to one side
    settings = settings_for(part) | exact | {"hidden": hidden}
    config = make_config(settings | {"seconds": 60} if "seconds" in settings else settings)
    with Arena(config) as arena:
        wiring = arena.anatomy.wirings[plan_stages(config)[-1].parts[-1]]
        basis = wiring.search_basis(arena.task)
    assert ("symmetric" in config.saved()) == ("symmetric" in wiring.search_aids())
    assert ("symmetric" in config.saved()) == (len(basis) < 0.6 * wiring.encoding.size)
    if "symmetric" in config.saved():
        rng, (inputs, actions) = np.random.default_rng(0), wiring.network_spaces
        networks = wiring.build(rng.normal(0, 0.3, len(basis)) @ basis, 2)
        for _ in range(3):  # with whatever it remembers
            one = rng.uniform(0.01, 1, (1, *inputs.shape))
            plain, mirrored = networks(np.concatenate([one, inputs.mirrored(one)]), np.arange(2))
            signs = np.array(actions.signs)[actions.control_of]
            assert mirrored == pytest.approx(plain * signs, abs=1e-4)
        assert np.abs(plain).min() > 2e-4


def another_value(config, key):
    value, kind = getattr(config, key), type(config).model_fields[key].annotation
    if key in OTHERS and OTHERS[key] != value:
        return OTHERS[key]
    if get_origin(kind) is Literal:
        return next(choice for choice in get_args(kind) if choice != value)
    if isinstance(value, bool):
        return not value
    return value + 2 if isinstance(value, int) else value / 2 or 0.5


def evolved(settings, folder):
    """The run, and its champion's path: a setting may act on either."""
    with open_run(settings | {"out": folder}) as opened:
        genomes = Run(*opened).finish().arrays
    with Arena(opened[0]) as arena:
        ending = arena.play(genomes, [0]).endings
    return logged(folder), [genome.tobytes() for genome in genomes.values()], str(ending)


@each(*KINDS)
def test_each_setting_changes_the_run_or_is_called_idle(part, tmp_path, few_sample_frames):
    settings = settings_for(part)
    config = make_config(settings)
    idle, usual = config.idle().keys() - NOT_TRIED, evolved(settings, tmp_path / "usual")
    changes = {key: another_value(config, key) for key in idle}
    assert evolved(settings | changes, tmp_path / "idle") == usual
    own = settings_of(config.part(part.kind)).model_fields.keys()
    if part == BUILT_IN[0]:
        own = type(config).model_fields.keys()
    for key in sorted(own - idle - NOT_TRIED):
        changed = settings | {key: another_value(config, key)}
        with suppress(ValueError) if key == "memory" else nullcontext():  # B1 refuses it
            assert evolved(changed, tmp_path / key) != usual, f"{key} changed nothing"


@each("baseline")
def test_a_baseline_plays_the_tasks_that_list_it(part):
    configs = [
        make_config({"task": task} | SCENES[task]) for task in choices("task") if task in SCENES
    ]
    listing = [config for config in configs if part.name in config.part("task").baseline_names]
    assert listing
    for config in listing:
        with Arena(config) as arena:
            assert (
                arena.play(part.name, [3, 4]).score[1] == arena.play(part.name, [4]).score[0] != 0
            )


def test_a_class_of_the_users_may_read_its_kinds_settings():
    assert "segments" not in make_config({"task": "forage", "eye": f"{OWN}:Compass"}).idle()


def test_a_sweep_may_vary_a_setting_that_only_some_of_its_runs_read():
    settings = {"task": "forage", "start_from": "pilot"}
    varied = {"eye": ["segmented", "recurrent"], "limiter": [1, 2]}
    assert len(sweep(settings, varied, seeds=1, quick=True).jobs) == 4
    with pytest.raises(ValueError, match="varying limiter would change nothing"):
        sweep(settings, varied | {"eye": ["segmented"]}, seeds=1, quick=True)


@pytest.mark.parametrize("encoding", ["feedforward", "dct"])
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((4, 4, 3), "float64"), ((4, 4, 2), "float32"), ((5, 4), "uint8"), ((5, 4, 1), "uint8")],
)
def test_the_last_number_of_any_reading_reaches_the_network(shape, dtype, encoding):
    eye = {"eye": f"{OWN}:Cube", "options": {"shape": shape, "dtype": dtype}}
    with Arena(make_config({"task": "forage", "encoding": encoding} | eye)) as arena:
        arena.task.reset([0])
        genomes = {part: genome[0] / 10 for part, genome in random_genomes(arena, 1).items()}
        policies = [arena.anatomy.policy(arena.task, genomes, blind=blind) for blind in (0, 1)]
        assert not np.array_equal(*(policy.b2.act() for policy in policies))
    with gymnasium.make("creatures/Forage-v0", **eye) as env:
        assert env.reset(seed=0)[0] in env.observation_space
        assert (env.observation_space.dtype == np.uint8) == (dtype == "uint8")


def test_a_users_task_gets_its_settings_conditioning_and_symmetry(tmp_path):
    settings = {"encoding": "dct", "image_filter": "brightness", "width": 9, "workers": 1}
    result = run(settings | {"task": f"{OWN}:Stripe", "generations": 6, "out": tmp_path})
    assert result.champion.settings.items() >= {"conditioned": True, "symmetric": True}.items()
    blind = evaluate([open_creature(tmp_path)], blind=True).brains[0].mean
    assert result.evaluation.brains[0].mean > blind / 3


def test_a_run_records_no_aid_that_it_did_not_use(tmp_path):
    settings = {"task": f"{OWN}:Slider", "symmetric": True, "generations": 1, "workers": 1}
    result = run(settings | {"out": tmp_path})
    assert not result.champion.settings.keys() & {"conditioned", "symmetric"}
    assert "symmetric" not in (tmp_path / "config.toml").read_text()
    assert result.config.notes(settings)[0].startswith("symmetric has no effect")


def test_brains_that_are_compared_share_one_body(tmp_path):
    fast = run(
        SMALL | {"task": "forage", "start_from": "pilot", "acceleration": 30, "out": tmp_path}
    )
    for sources, acceleration in ((["forager", tmp_path], 10), ([tmp_path, "forager"], 30)):
        first, second = open_together(sources)
        assert first.config.acceleration == second.config.acceleration == acceleration
        assert "acceleration" in second.notes[-1]
    assert second.config.hidden != fast.config.hidden


def test_an_edit_to_a_runs_configuration_is_not_ignored_in_silence(tmp_path):
    run(SMALL | {"task": "target", "out": tmp_path})
    assert open_creature(tmp_path).notes == ()
    path = tmp_path / "config.toml"
    path.write_text(path.read_text().replace('\nterrain = "flat"', '\nterrain = "hills"'))
    (note,) = open_creature(tmp_path).notes
    assert "the edit to terrain" in note
