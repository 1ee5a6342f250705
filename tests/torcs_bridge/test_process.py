"""TORCS missing, mismatched, crashing or stuck, and what it leaves behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from tests.torcs_bridge.driving import CENTRE, PAPER, RUNNING, play, same
from torcs_bridge import installation, process
from torcs_bridge.world import TorcsWorld

DRIVER = """
import select, sys, numpy as np
from torcs_bridge.world import TorcsWorld
world = TorcsWorld()
world.reset("dirt-4", np.zeros((1, 2)))
world.frames(np.ones(1, bool))
try:
    print(world.process.pid, flush=True)
    while not select.select([sys.stdin], [], [], 0.1)[0]:
        pass  # a signal just before one long wait would not end it
except KeyboardInterrupt:
    world.step(np.ones((1, 2)), 1.0, np.ones(1, bool))
    print("drove on", flush=True)
"""


def has_ended(pid, seconds=10):
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def altered_copy(source, target, changes):
    """Links to all of `source`, except the files in `changes`, which hold the given bytes."""
    for path in filter(lambda path: path.is_file(), source.rglob("*")):
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (name := str(path.relative_to(source))) in changes:
            copy.write_bytes(changes[name])
        else:
            copy.symlink_to(path)
    return str(target)


@pytest.fixture
def user(torcs, tmp_path):
    """A user's script that has started TORCS, with an empty home and temporary folder."""
    home = {name: str(tmp_path) for name in ("HOME", "TMPDIR")}
    with subprocess.Popen(
        [sys.executable, "-c", DRIVER],
        env=os.environ | home | {"MESA_SHADER_CACHE_DISABLE": "true"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as script:
        yield script, int(script.stdout.readline())
        script.kill()


def test_ctrl_c_spares_torcs_and_the_exit_leaves_nothing(user, tmp_path):
    script, child = user
    os.killpg(script.pid, signal.SIGINT)
    assert script.stdout.read() == "drove on\n"
    assert script.wait(10) == 0 and has_ended(child)
    assert list(tmp_path.iterdir()) == []


def test_torcs_ends_when_its_parent_is_killed(user, tmp_path):
    script, child = user
    script.kill()
    assert has_ended(child)
    assert list(tmp_path.iterdir()) == []


def test_torcs_ends_with_its_parent_even_while_stuck(torcs, tmp_path):
    script = (
        "import os, threading\n"
        "from torcs_bridge.world import TorcsWorld\n"
        "world = TorcsWorld()\n"
        "world.reset('dirt-4', [[0, 0]])\n"
        "torcs = world.process\n"
        "with torcs.reading({}):\n"
        "    os.mkfifo(f'/proc/{torcs.pid}/cwd/never.xml')\n"
        "    print(torcs.pid, flush=True)\n"
        "    threading.Timer(0.5, os.kill, (os.getpid(), 9)).start()\n"
        "    torcs.call('load_track', 'never.xml')\n"
    )
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert done.returncode == -signal.SIGKILL and has_ended(int(done.stdout))
    assert list(tmp_path.iterdir()) == []


def test_torcs_outlives_the_thread_that_started_it(fresh_world):
    starter = threading.Thread(target=fresh_world.reset, args=(PAPER, CENTRE))
    starter.start()
    starter.join()
    assert not has_ended(fresh_world.process.pid, seconds=0.3)


def test_a_crash_is_reported_and_the_next_race_is_unharmed(world, fresh_world):
    fresh_world.reset(PAPER, CENTRE)
    os.kill(fresh_world.process.pid, signal.SIGSEGV)
    with pytest.raises(ChildProcessError, match=r"TORCS crashed at 'step' \(Segmentation fault"):
        fresh_world.step(CENTRE, 0.2, RUNNING)
    assert same(play(fresh_world, PAPER), play(world, PAPER))


def test_a_hang_ends_by_the_deadline(fresh_world, monkeypatch):
    fresh_world.reset(PAPER, CENTRE)
    monkeypatch.setattr(process, "DEADLINE", 0.3)
    fresh_world.process._link.settimeout(0.3)
    os.kill(child := fresh_world.process.pid, signal.SIGSTOP)
    with pytest.raises(TimeoutError, match=r"TORCS hung for 0.3 s at 'step'"):
        fresh_world.step(CENTRE, 0.2, RUNNING)
    assert not psutil.pid_exists(child)


def test_closing_one_world_leaves_another_and_it_reopens(world, fresh_world):
    expected = play(world, PAPER)
    fresh_world.reset(PAPER, CENTRE)
    child = fresh_world.process.pid
    assert same(play(world, PAPER, after_step=fresh_world.close), expected)
    assert not psutil.pid_exists(child)
    assert same(play(fresh_world, PAPER), expected)


def test_importing_the_bridge_loads_no_native_code():
    """Windows has no `CDLL(None)`, and must still get as far as a message, or an SCR server."""
    script = (
        "import ctypes, creatures.tasks.drive\n"
        "ctypes.CDLL = None\n"
        "import torcs_bridge.race, torcs_bridge.bots, torcs_bridge.doctor\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_missing_torcs_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCS_LIB_DIR", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="correct or unset TORCS_LIB_DIR"):
        TorcsWorld()
    monkeypatch.delenv("TORCS_LIB_DIR")
    monkeypatch.setattr(installation, "_LIBRARY_FOLDERS", ())
    with pytest.raises(FileNotFoundError, match="apt install torcs libegl1"):
        TorcsWorld()


@pytest.mark.parametrize(
    ("alter", "cause"),
    [
        (lambda code: code[:40], "simuv2.so"),
        (lambda code: code.replace(b"_Z7SimInitiP6tTrackff", b"_Z7SimInitiP6tTrackfd"), "SimInit"),
        (lambda code: code.replace(b"steer lock\0", b"steer luck\0"), "steer lock somewhere else"),
    ],
)
def test_another_torcs_is_refused(torcs, tmp_path, monkeypatch, alter, cause):
    name = "modules/simu/simuv2.so"
    changes = {name: alter((torcs.libraries / name).read_bytes())}
    monkeypatch.setenv("TORCS_LIB_DIR", altered_copy(torcs.libraries, tmp_path, changes))
    with pytest.raises(OSError, match=rf"{cause}.*needs TORCS 1\.3\.7"):
        TorcsWorld().reset(PAPER, CENTRE)


@pytest.mark.parametrize("broken", ["library", "driver"])
def test_without_egl_the_physics_works_and_frames_name_the_fix(
    torcs, tmp_path, monkeypatch, broken
):
    if broken == "library":
        (tmp_path / "libEGL.so.1").touch()
        monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    else:
        monkeypatch.setenv("__EGL_VENDOR_LIBRARY_DIRS", str(tmp_path))
    with closing(TorcsWorld()) as world:
        world.reset(PAPER, CENTRE)
        world.step(CENTRE + 1, 1.0, RUNNING)
        assert world.state.distance[0] > 1
        with pytest.raises(OSError, match="apt install libegl1"):
            world.frames(RUNNING)
