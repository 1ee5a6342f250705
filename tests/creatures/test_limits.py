"""Sizes past the limits are refused before memory is taken for them."""

import resource
import zipfile

import pytest

from tests.creatures.running import command


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)


def refused(*arguments):
    status, _, errors = command(*arguments, preexec_fn=cap_memory)
    assert status == 1
    (line,) = errors.splitlines()
    return line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("forage --set food=100000000", "food = 100000000"),
        ("drive --encoding direct --population 5000", "pass the limit"),
        ("drive --encoding direct --set image_size=640 --hidden 200", "100,000,000"),
    ],
)
def test_huge_settings(tmp_path, arguments, cause):
    assert cause in refused("creatures.evolve", *arguments.split(), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("words", "name"),
    [("forage --layout", "food.csv"), ("drive --track", "track.toml"), ("--config", "run.toml")],
)
def test_huge_files(tmp_path, words, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(3 * 10**9)
    line = refused("creatures.evolve", *words.split(), tmp_path / name)
    assert name in line
    assert "limit" in line or "at most" in line


def test_an_inflated_brain(tmp_path):
    with zipfile.ZipFile(tmp_path / "big.npz", "w") as archive:
        archive.writestr("b1.npy", b"")
        archive.infolist()[0].file_size = 3 * 10**9
    assert "limit of 200 MB" in refused("creatures.evaluate", tmp_path / "big.npz")
