"""Whole runs through `creatures.evolve.run`."""

import csv
import shutil

import numpy as np
import pytest

import brains
from creatures.evolve import run
from creatures.library import open_brain, open_creature
from creatures.playback import Playback
from creatures.scoring import evaluate
from creatures.settings import read_settings
from creatures.storage.folder import locked
from tests.creatures.running import SMALL, logged, results

OWN = "tests.creatures.own_classes"
COMPASS = f"{OWN}:Compass"
CAREFUL = {"screened_episodes": 7, "averaged_generations": 2}


class Stop(Exception):
    pass


def stop_after(stage, generation):
    def progress(folder, row, length):
        if (row.stage, row.generation) == (stage, generation):
            raise Stop

    return progress


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run(SMALL | {"task": "forage", "out": tmp_path_factory.mktemp("a") / "<b>run & co"})


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.folder, tmp_path / "copy")


def test_the_run_folder(finished):
    rows = list(csv.DictReader((finished.folder / "log.csv").read_text().splitlines()))
    assert [(row["stage"], int(row["generation"])) for row in rows] == [
        (stage, number) for stage in ("target", "forage") for number in (1, 2, 3)
    ]
    validated = np.tile([1, 0, 1], 2)  # each stage's first and last generation
    evaluations = np.cumsum(6 * finished.config.episodes + 2 * 2 * validated).tolist()
    assert [int(row["evaluations"]) for row in rows] == evaluations
    assert [int(row["steps"]) for row in rows] == [80 * count for count in evaluations]
    assert open_brain(finished.folder).arrays.keys() == {"b1", "b2"}
    assert open_brain(finished.folder, generation=2).settings["task"] == "forage"
    with pytest.raises(FileNotFoundError, match="has reached 3"):
        open_brain(finished.folder, generation=4)
    report = (finished.folder / "report.html").read_text()
    assert report.count("data:image/png;base64,") == 2
    assert "&lt;b&gt;run &amp; co" in report
    assert "<b>" not in report


def test_its_configuration_makes_the_same_run_and_another_seed_does_not(finished, tmp_path):
    settings = read_settings(finished.folder / "config.toml") | {"workers": 1}
    assert results(run(settings | {"out": tmp_path / "same"}).folder) == results(finished.folder)
    other = run(settings | {"out": tmp_path / "other", "seed": 2})
    assert not np.array_equal(other.champion.arrays["b2"], finished.champion.arrays["b2"])


@pytest.mark.parametrize(
    ("settings", "stage"),
    [
        ({"task": "forage", "eye": COMPASS, "terrain": "hills"} | CAREFUL, "target"),
        ({"task": "forage", "preset": "paper", "together": "refine"}, "forage"),
        ({"task": "forage", "eye": "camera", "start_from": "pilot"}, "forage"),
        ({"task": "drive", "optimizer": "cosyne", "track": ["paper", "oval"]}, "drive"),
    ],
    ids=["own eye", "ga", "camera", "drive"],
)
def test_two_workers_and_a_resume_change_no_bit(tmp_path, settings, stage):
    whole = run(SMALL | settings | {"out": tmp_path / "whole"})
    broken = {"out": tmp_path / "broken"}
    with pytest.raises(Stop):
        run(SMALL | settings | broken | {"workers": 2}, progress=stop_after(stage, 2))
    resumed = run(broken | {"workers": 1}, resume=True)
    assert results(resumed.folder) == results(whole.folder)
    assert (
        resumed.evaluation.brains[0].scores.tolist() == whole.evaluation.brains[0].scores.tolist()
    )


def test_more_generations_extend_the_last_stage_only(copy, tmp_path):
    run({"out": copy, "generations": 5, "workers": 1}, resume=True)
    assert [row[0] for row in logged(copy)] == ["target"] * 3 + ["forage"] * 5
    again = run(read_settings(copy / "config.toml") | {"out": tmp_path / "again", "workers": 1})
    assert logged(again.folder) == logged(copy)
    assert (again.folder / "champion.npz").read_bytes() == (copy / "champion.npz").read_bytes()


@pytest.mark.parametrize(
    ("settings", "resume", "cause"),
    [
        ({"task": "forage"}, False, "already holds a run"),
        ({"population": 8}, True, "`population` cannot change"),
        ({"task": "target"}, True, "setting of forage only|`task` cannot change"),
        ({"generations": 2}, True, "has done 3 generations"),
    ],
)
def test_an_existing_run_is_left_alone(copy, settings, resume, cause):
    before = results(copy)
    with pytest.raises((ValueError, OSError), match=cause):
        run(settings | {"out": copy}, resume=resume)
    assert results(copy) == before


def test_one_process_at_a_time_writes_a_folder(copy):
    with locked(copy), pytest.raises(OSError, match="another process"):
        run({"out": copy}, resume=True)


def test_a_damaged_checkpoint_is_named(copy):
    (copy / "checkpoint.npz").write_bytes((copy / "checkpoint.npz").read_bytes()[:-40])
    with pytest.raises(ValueError, match=r"checkpoint\.npz is damaged"):
        run({"out": copy}, resume=True)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (
            {"task": "drive", "encoding": "direct", "optimizer": "cmaes"},
            "CMA-ES takes genomes of up",
        ),
        ({"task": "drive", "encoding": "direct", "population": 1000}, "pass the limit"),
        ({"task": "forage", "eye": "camera", "encoding": "attention"}, "needs a list of items"),
        ({"task": "drive", "track": "nowhere"}, "unknown track"),
        ({"task": "drive", "start_from": "pilot"}, "does not hold a network"),
        ({"task": "forage", "start_from": "nobody"}, "there is no brain nobody"),
        ({"task": "forage", "eye": "no_such:Eye"}, "cannot load no_such:Eye"),
        ({"task": "forage", "start_from": "pilot", "b1_hidden": 4}, "has 96 numbers"),
        ({"task": "forage", "eye": f"{OWN}:Boastful"}, r"shape \(1, 3\), not \(1, 1\)"),
        ({"task": "forage", "encoding": f"{OWN}:OneSided"}, "the networks' outputs must"),
        ({"task": f"{OWN}:Scoreless"}, "array `score`"),
    ],
)
def test_nothing_is_written_for_a_run_that_cannot_work(tmp_path, settings, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        run(settings | {"out": tmp_path / "run"})
    assert not (tmp_path / "run").exists()


def test_other_files_are_never_written_over(tmp_path):
    (tmp_path / "log.csv").write_text("mine")
    with pytest.raises(OSError, match="not an empty folder"):
        run({"task": "target", "out": tmp_path})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_start_from_gives_b1_and_its_history(finished, tmp_path):
    result = run(SMALL | {"task": "forage", "start_from": str(finished.folder), "out": tmp_path})
    assert {row.stage for row in result.log} == {"forage"}
    assert np.array_equal(result.champion.arrays["b1"], finished.champion.arrays["b1"])
    assert result.champion.commands[:-1] == finished.champion.commands
    assert str(finished.folder.parent).encode() not in (tmp_path / "champion.npz").read_bytes()


def test_only_the_user_makes_a_class_load(tmp_path):
    result = run(SMALL | {"task": "forage", "eye": COMPASS, "out": tmp_path / "run"})
    alone = shutil.copy(result.folder / "champion.npz", tmp_path)
    with pytest.raises(ValueError, match=f"add --set eye={COMPASS}"):
        open_creature(alone)
    for creature in open_creature(alone, {"eye": COMPASS}), open_creature(result.folder):
        playback = Playback(creature)
        playback.step()
        assert type(playback.task.eye).__name__ == "Compass"
        playback.close()
    brain = brains.load(alone)
    brains.Brain(brain.arrays, brain.settings | {"eye": "recurrent"}).save(alone)
    with pytest.raises(ValueError, match="these settings need"):
        evaluate([open_creature(alone)])


@pytest.mark.parametrize(("task", "part"), [("forage", "b2"), ("drive", "network")])
def test_a_nan_never_wins_and_is_reported(tmp_path, task, part):
    settings = {"task": task, "encoding": f"{OWN}:Fragile", "optimizer": "ga"}
    result = run(SMALL | settings | {"out": tmp_path, "population": 10})
    assert sum(row.failed for row in result.log) > 0
    assert result.champion.arrays[part][0] <= 0
    assert "NaN fitness" in (tmp_path / "report.html").read_text()


def test_the_direct_encoding_is_saved_by_the_clock(tmp_path):
    settings = SMALL | {"task": "drive", "encoding": "direct", "seconds": 0.6}
    settings |= {"image_filter": "edges", "variety": 0}
    whole = run(settings | {"out": tmp_path / "whole"})
    with pytest.raises(Stop):
        run(settings | {"out": tmp_path / "broken"}, progress=stop_after("drive", 2))
    resumed = run({"out": tmp_path / "broken", "workers": 1}, resume=True)
    assert resumed.champion.arrays["network"].shape == (1_115_139,)
    assert results(resumed.folder)[0] == results(whole.folder)[0]
    assert np.array_equal(resumed.champion.arrays["network"], whole.champion.arrays["network"])
    assert not (whole.folder / "generations" / "drive-0002.npz").exists()
    assert (whole.folder / "report.html").read_text().count("data:image/png") == 3


def test_a_short_default_run_learns_to_forage(tmp_path):
    result = run(
        {"task": "forage", "generations": 25, "seconds": 20, "out": tmp_path, "workers": 1}
    )
    baselines = {baseline.name: baseline.mean for baseline in result.evaluation.baselines}
    assert result.evaluation.brains[0].mean > 0.7 * baselines["nearest"] > 4 * baselines["random"]


def test_the_report_gives_an_interval_only_for_several_test_episodes(finished, tmp_path):
    run(SMALL | {"task": "target", "generations": 1, "test_episodes": 1, "out": tmp_path})
    assert "<td>±" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<td>±" in (finished.folder / "report.html").read_text(encoding="utf-8")
