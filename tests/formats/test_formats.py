"""Stored runs of every format version open whole. Never regenerate one."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import brains
from brains.archive import FORMAT_VERSION
from creatures.evolve import run
from creatures.library import open_creature
from creatures.scoring import evaluate
from tests.creatures.running import logged

RUNS = sorted(path.parent for path in Path(__file__).parent.glob("*/*/checkpoint.npz"))
each_run = pytest.mark.parametrize("stored", RUNS, ids=lambda path: "-".join(path.parts[-2:]))


def test_every_version_has_stored_runs():
    assert {int(path.parent.name) for path in RUNS} == set(range(1, FORMAT_VERSION + 1))


@each_run
def test_its_brains_open_whole_and_play(stored):
    for path in (stored / "champion.npz", *(stored / "generations").iterdir()):
        brain, raw = brains.load(path), np.load(path)
        assert brain.arrays.keys() == set(raw.files) - {"format_version", "metadata"}
        assert all(np.array_equal(array, raw[name]) for name, array in brain.arrays.items())
    creature = open_creature(stored)
    assert creature.config.seconds == 4
    assert evaluate([creature], episodes=2, baselines=()).brains[0].failed == 0


@each_run
@pytest.mark.filterwarnings("ignore:CMA-ES replays differently")
def test_it_resumes(stored, tmp_path):
    copy = shutil.copytree(stored, tmp_path / "run")
    run({"out": copy, "generations": 3, "workers": 1}, resume=True)
    *before, last = logged(copy)
    assert before == logged(stored)
    assert last[1] == "3"
    assert float(last[6]) >= float(before[-1][6])  # the champion's fitness
