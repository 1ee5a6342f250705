"""The commands as separate processes: their output, and what signals and full disks do to them."""

import csv
import gc
import importlib
import json
import os
import re
import resource
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
from scipy import stats

import brains
from creatures import cli
from creatures.evolve import run
from creatures.library import open_creature
from creatures.scoring import evaluate
from tests.creatures.running import (
    ROOT,
    SMALL,
    command,
    logged,
    options,
    results,
    start,
    wait_until,
)

LONGER = SMALL | {"task": "forage", "generations": 40}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return results(run(LONGER | {"out": tmp_path_factory.mktemp("unbroken")}).folder)


@pytest.fixture
def in_process(monkeypatch, capfd):
    """As `command`, without the seconds that a new process takes to load its libraries."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    monkeypatch.setattr(sys, "unraisablehook", sys.unraisablehook)

    def call(module, *arguments):
        monkeypatch.setattr(sys, "argv", [module, *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.run_command(importlib.import_module(module).main, module)
        status, (output, errors) = ended.value.code, capfd.readouterr()
        return (
            (1, output, f"{errors}{status}\n")
            if isinstance(status, str)
            else (status, output, errors)
        )

    return call


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_ctrl_c_and_kill_9_lose_nothing_and_leave_no_worker(tmp_path, unbroken):
    arguments = options(LONGER | {"workers": 2})
    for rows, number in (0, signal.SIGKILL), (7, signal.SIGINT), (40, signal.SIGKILL):
        process = start("creatures.evolve", "--out", tmp_path, *arguments, start_new_session=True)
        wait_until(lambda: (tmp_path / "checkpoint.npz").exists() and len(logged(tmp_path)) >= rows)  # noqa: B023
        family = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        errors = process.communicate(timeout=60)[1]
        wait_until(lambda: all(map(gone, family)), 20)  # noqa: B023
        assert process.returncode != 0
        assert "Traceback" not in errors
        if number == signal.SIGINT:
            assert len(family) >= 2
            assert f"--resume --out {tmp_path}" in errors
            assert brains.load(tmp_path / "champion.npz").arrays
        arguments = ["--resume", "--workers", "2"]
    status, output, _ = command("creatures.evolve", "--resume", tmp_path, "--workers", "1")
    assert status == 0
    assert results(tmp_path) == unbroken
    for expected in "64 unseen episodes of 4 s", "nearest (baseline)", f"creatures.view {tmp_path}":
        assert expected in output


def test_a_full_disk_leaves_the_last_checkpoint_and_champion(tmp_path, unbroken):
    def fill_disk():  # the checkpoint grows past this size after some generations
        resource.setrlimit(resource.RLIMIT_FSIZE, (43_750, 43_750))

    status, _, errors = command(
        "creatures.evolve", "--out", tmp_path, *options(LONGER), preexec_fn=fill_disk
    )
    assert status == 1
    assert errors.endswith("checkpoint.npz: File too large\n")
    assert 0 < len(logged(tmp_path)) < 40
    assert brains.load(tmp_path / "champion.npz").arrays
    assert results(run({"out": tmp_path, "workers": 1}, resume=True).folder) == unbroken


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["creatures.evolve", "forage", "--limiter", "0"], "limiter = 0"),
        (["creatures.evolve", "forage", "--config", "lost.toml"], "lost.toml: No such file"),
        (["creatures.evolve", "--resume"], "needs --out"),
        (["creatures.evaluate", "README.md"], "not a brain file"),
        (["creatures.evaluate", "forager", "driver"], "score them separately"),
        (["creatures.evaluate", "forager", "--episodes", "0"], "episodes must be from 1"),
        (["creatures.evaluate", "forager", "--eye", "segmented"], "evolved with eye = scouting"),
        (["creatures.study", "sweep", "--vary", "steepest=5,40"], "without terrain = hills"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    status, output, errors = command(*arguments)
    assert (status, output, errors.count("\n")) == (1, "", 1)
    assert cause in errors


@pytest.mark.parametrize("module", ["evolve", "evaluate", "view", "study"])
def test_help_imports_nothing_heavy(module):
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", f"creatures.{module}", "--help"],
        capture_output=True, text=True, check=True,
    )  # fmt: skip
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "Usage" in shown.stdout
    assert "typer" in imported
    assert not imported & {"numba", "pybullet", "panda3d", "matplotlib", "scipy", "cma"}


def test_evaluate_prints_json_and_a_trace(tmp_path):
    arguments = (
        "forager",
        "camera-forager",
        "--episodes",
        5,
        "--layout",
        "uniform",
        "--set=seconds=8",
    )
    status, output, errors = command(
        "creatures.evaluate", *arguments, "--json", "--trace", tmp_path / "trace.csv"
    )
    assert (status, errors) == (0, "")
    report = json.loads(output)
    assert report["baselines"].keys() == {"random", "nearest", "planner"}
    assert report["mean"] == np.mean(report["scores"]) > report["baselines"]["random"]
    interval = stats.t.interval(0.95, 4, report["mean"], stats.sem(report["scores"]))
    assert report["interval"] == pytest.approx(interval)
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    assert len(rows) == 2 * 5 * 161
    final = [float(row["score"]) for row in rows if row["step"] == "160"]
    assert final == report["scores"] + report["brains"][1]["scores"]


def test_a_trace_replaces_an_earlier_trace_and_no_other_file(tmp_path, in_process):
    food, trace = tmp_path / "food.csv", tmp_path / "trace.csv"
    food.write_text("x,y\n5,5\n")
    trace.write_text("brain,episode,step,x_m\n")
    arguments = "creatures.evaluate", "pilot", "--episodes=1", "--set=seconds=1", "--trace"
    status, _, errors = in_process(*arguments, food)
    assert (status, food.read_text()) == (1, "x,y\n5,5\n")
    assert "is not a trace" in errors
    assert in_process(*arguments, trace)[0] == 0
    assert len(trace.read_text().splitlines()) == 22


def test_commands_mention_the_settings_that_change_nothing(tmp_path, in_process):
    settings = SMALL | {"task": "target", "generations": 2, "steepest": 40, "terrain_seed": 0}
    errors = in_process("creatures.evolve", "--out", tmp_path, *options(settings))[2]
    assert re.findall(r"Note: (\w+) has no effect", errors) == ["steepest", "terrain_seed"]
    arguments = "--generation=1", "--set=seed=5", "--set=drag=2", "--json"
    _, output, errors = in_process("creatures.evaluate", tmp_path, *arguments)
    assert re.findall(r"Note: (\w+) has no effect", errors) == ["seed"]
    first = open_creature(tmp_path / "generations" / "target-0001.npz", {"drag": 2})
    assert json.loads(output)["mean"] == evaluate([first], baselines=()).brains[0].mean


def test_a_setting_is_judged_by_the_parts_that_the_starting_brain_brings(tmp_path, in_process):
    settings = SMALL | {"start_from": "racer", "generations": 1, "hidden": 8, "coefficients": 9}
    errors = in_process("creatures.evolve", "drive", "--out", tmp_path, *options(settings))[2]
    assert re.findall(r"Note: (\w+) has no effect", errors) == ["coefficients"]
