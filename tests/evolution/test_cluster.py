"""A real Dask scheduler and two worker processes, on loopback."""

import os
import shutil
import socket

import pytest

from benchmarks.loopback import dask, kill
from creatures.evolve import run
from creatures.studies.results import run_study
from creatures.studies.sweep import sweep
from evolution import cluster, open_workers
from tests.creatures import own_classes
from tests.creatures.running import SMALL, results


def test_a_cluster_run_equals_the_local_one_though_a_worker_is_killed(tmp_path):
    (tmp_path / "food.csv").write_text("x,y\n5,5\n-9,3\n4,-12\n")
    settings = SMALL | {"task": "forage", "layout": str(tmp_path / "food.csv"), "generations": 6}
    local = run(settings | {"out": tmp_path / "local"})
    with dask(tmp_path / "dask", 2) as (address, (_, victim, _)):

        def sabotage(folder, row, length):
            (tmp_path / "food.csv").unlink(missing_ok=True)
            if (row.stage, row.generation) == ("forage", 2):
                kill(victim)

        remote = run(settings | {"out": tmp_path / "remote", "cluster": address}, progress=sabotage)
        assert victim.poll() is not None
    assert results(remote.folder) == results(local.folder)


def test_workers_with_no_copy_or_an_old_copy_of_a_class_are_refused(tmp_path, monkeypatch):
    shared, private = tmp_path / "shared", tmp_path / "private"
    for folder in shared, private:
        folder.mkdir()
        shutil.copy(own_classes.__file__, folder / f"{folder.name}_tasks.py")
        monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(shared), prepend=os.pathsep)
    with dask(tmp_path / "dask", 1) as (address, _):
        settings = {"task": "shared_tasks:Slider", "generations": 1, "cluster": address}
        assert run(settings | {"out": tmp_path / "first"}).log
        with (shared / "shared_tasks.py").open("a") as module:
            module.write("Slider.action_size = 2\n")
        with pytest.raises(ValueError, match="another version of shared_tasks:Slider"):
            run(settings | {"out": tmp_path / "second"})
        study = sweep({"task": "private_tasks:Slider"}, {"hidden": [2, 3]})
        with pytest.raises(ValueError, match="workers cannot load private_tasks:Slider"):
            run_study(study, tmp_path / "second", cluster=address)
    assert not (tmp_path / "second").exists()


def test_a_silent_idle_or_lost_scheduler_fails_by_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "DEADLINE", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"no Dask scheduler answered at {address}"):
            run({"task": "target", "cluster": address, "out": tmp_path / "run"})
    assert not (tmp_path / "run").exists()
    with (
        dask(tmp_path / "idle", 0) as (address, _),
        pytest.raises(TimeoutError, match="no workers"),
    ):
        open_workers(cluster=address)
    monkeypatch.setattr(cluster, "DEADLINE", 5)
    with (
        dask(tmp_path / "lost", 1) as (address, processes),
        open_workers(cluster=address) as workers,
    ):
        assert workers.map(abs, [(-2,)]) == [2]
        monkeypatch.setattr(cluster, "DEADLINE", 0.5)
        kill(processes[1])
        with pytest.raises(TimeoutError, match="no workers"):
            workers.map(abs, [(-4,)])
        kill(processes[0])
        with pytest.raises(ConnectionError, match="was lost"):
            workers.map(abs, [(-3,)])
