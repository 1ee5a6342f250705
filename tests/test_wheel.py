"""The built wheel, installed away from the checkout, where neither it nor numba can write."""

import json
import os
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from packaging.requirements import Requirement

import brains
from tests.creatures.running import ROOT, SMALL, options

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PROBE = """
import importlib.util, json, assets, brains, creatures, evolution, torcs_bridge, worlds
from brains.small import _forward
from creatures.eyes.senses import sense_target
packages = assets, brains, creatures, evolution, torcs_bridge, worlds
caches = [kernel.stats.cache_path for kernel in (_forward, sense_target)]
extras = [*filter(importlib.util.find_spec, ["torch", "distributed", "envpool", "pytest"])]
print(json.dumps([[package.__file__ for package in packages], caches, extras]))
"""


def output(*command, **keywords):
    done = subprocess.run(command, capture_output=True, text=True, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def required(lines, extras=()):
    """The installed distributions that these requirements would bring, and theirs."""
    for each in map(Requirement, lines or ()):
        if not each.marker or any(each.marker.evaluate({"extra": e}) for e in ("", *extras)):
            yield (found := distribution(each.name))
            yield from required(found.requires, each.extras)


def install(folder):
    """An environment's interpreter. Of our libraries, it borrows those that need no extra."""
    output(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT)
    venv.create(folder / "venv", symlinks=True)
    python = folder / "venv" / "bin" / "python"
    pip = sys.executable, "-m", "pip", "--python", python
    output(*pip, "install", "--no-deps", "--no-index", "--no-compile", *folder.glob("*.whl"))
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (libraries := folder / "libraries").mkdir()
    for each in {each.name: each for each in required(PROJECT["dependencies"])}.values():
        for name in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (libraries / name).exists():
                (libraries / name).symlink_to(each.locate_file(name))
    (packages / "libraries.pth").write_text(str(libraries))
    # Permissions do not stop root, but a file in the place of each cache folder does.
    for place in {module.parent for module in packages.rglob("*.py")}:
        (place / "__pycache__").touch()
    return python, packages


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_read_only_install_evolves_records_and_races(tmp_path, torcs, request):
    python, packages = install(tmp_path)
    output("chmod", "-R", "a-w", packages)
    request.addfinalizer(lambda: output("chmod", "-R", "u+w", packages))
    before, work = listing(packages), tmp_path / "work"
    work.mkdir()
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), f"{os.devnull}/none")

    def run(*arguments):
        return output(python, *arguments, cwd=work, env=os.environ | homeless | {"PYTHONPATH": ""})

    files, caches, extras = json.loads(run("-c", PROBE))
    assert all(Path(file).is_relative_to(packages) for file in files)
    assert caches == [None, None] and not extras

    run("-m", "creatures.evolve", "forage", "--out", "run", *options(SMALL))
    assert np.isfinite(brains.load(work / "run" / "champion.npz").arrays["b2"]).all()
    assert "data:image/png" in (work / "run" / "report.html").read_text(encoding="utf-8")

    homeless["NUMBA_CACHE_DIR"] = str(tmp_path / "kernels")  # which the rest share, for speed
    run("-m", "creatures.view", "driver", "--record=film.mp4", "--seconds=1", "--size=640x360")
    about, *frames = imageio_ffmpeg.read_frames(str(work / "film.mp4"))
    assert about["size"] == (640, 360)
    assert len(frames) == 30
    assert frames[0] != frames[-1]

    for driver in ("racer", "road-driver"):
        raced = run("-m", "torcs_bridge", "race", driver, "--track=g-track-1", "--json")
        assert json.loads(raced)["distance_m"] > 400
    assert listing(packages) == before
    assert {path.name for path in work.iterdir()} == {"run", "film.mp4"}
