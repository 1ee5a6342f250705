import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brains
from brains.archive import replacing, write_archive

BRAIN = brains.Brain({"b1": np.arange(6.0)}, {"task": "target"}, ("a command",))


def test_a_brain_comes_back_whole(tmp_path):
    BRAIN.save(tmp_path / "brain.npz")
    loaded = brains.load(tmp_path / "brain.npz")
    assert loaded.arrays["b1"].tolist() == list(range(6))
    assert (loaded.settings, loaded.commands) == (BRAIN.settings, BRAIN.commands)


def archive(path, **changes):
    metadata = json.dumps({"kind": "brain", "settings": {}, "commands": []})
    np.savez(path, **{"format_version": 1, "metadata": metadata} | changes)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("hello"), "not a brain file"),
        (lambda path: np.savez(path, weights=[1.0]), "not a brain file"),
        (lambda path: archive(path, format_version=2), "version 2.*upgrade"),
        (lambda path: archive(path, b1=[1.0, np.nan]), "`b1` holds NaN"),
        (lambda path: archive(path, b1=np.array([print], object)), "damaged"),
        (lambda path: archive(path, metadata='{"kind": "brain"}'), "settings or commands"),
        (lambda path: write_archive(path, "checkpoint", {}, {}), "a checkpoint file, not a brain"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, make, cause):
    make(tmp_path / "brain.npz")
    with pytest.raises(ValueError, match=cause):
        brains.load(tmp_path / "brain.npz")


def test_a_failed_write_names_its_file_and_other_errors_pass_through(tmp_path):
    missing = tmp_path / "nowhere" / "trace.csv"
    with pytest.raises(FileNotFoundError) as failure, replacing(missing):
        pass
    assert failure.value.filename == str(missing)
    with pytest.raises(TimeoutError, match=r"^TORCS hung$"), replacing(tmp_path / "trace.csv"):
        raise TimeoutError("TORCS hung")


def test_an_inflated_file_is_refused_unread(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "big.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        file.open("b1.npy", "w") as member,
    ):
        for _ in range(21):
            member.write(bytes(10**7))
    with pytest.raises(ValueError, match="limit of 200 MB"):
        brains.load(tmp_path / "big.npz")


def test_an_array_that_lies_about_its_size_is_refused(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    archive(tmp_path / "liar.npz")
    with zipfile.ZipFile(tmp_path / "liar.npz", "a") as file:
        file.writestr("b1.npy", header.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        brains.load(tmp_path / "liar.npz")


@given(where=st.floats(0, 0.999), junk=st.binary(max_size=8), cut=st.booleans())
def test_damage_is_harmless_or_named(tmp_path_factory, where, junk, cut):
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    BRAIN.save(path)
    whole = path.read_bytes()
    at = int(where * len(whole))
    path.write_bytes(whole[:at] + (b"" if cut else junk + whole[at + len(junk) :]))
    try:
        assert brains.load(path).settings == BRAIN.settings
    except ValueError as error:
        assert "damaged.npz" in str(error)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
