import contextlib
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from datasets import z
from numpy.testing import assert_allclose

from kdefast import KDE, Sketch

FRAME = pd.DataFrame({"a": np.r_[z(600) + 9, 1e9], "b": np.r_[z(600)[::-1] ** 2, 0]})
WEIGHTS = np.arange(601) % 3 + 1


def saved(path):
    sketch = Sketch([1, 2], nan_policy="omit")
    sketch.update(FRAME, WEIGHTS)
    sketch.save(path)
    return path


@pytest.mark.parametrize("stored", [False, True], ids=["fresh", "format 1"])
def test_a_saved_sketch_opens_whole_and_goes_on(stored, tmp_path):
    fixture = Path(__file__).parent.parent / "fixtures/sketch_v1.npz"
    sketch = Sketch.load(fixture if stored else saved(tmp_path / "no suffix"))
    sketch.update(pd.DataFrame({"b": [1.0, np.nan], "a": [8.0, 0]}))
    exact = KDE(np.r_[FRAME, [[8, 1]]], [1, 2], weights=np.r_[WEIGHTS, 1])
    estimate = sketch.estimate([1, 2])
    assert_allclose(estimate.pdf(FRAME[["b", "a"]]), exact.pdf(FRAME.to_numpy()), atol=1e-7)
    assert (sketch.count, estimate.n_effective) == (602, pytest.approx(exact.n_effective))


def test_an_empty_sketch_is_saved_too(tmp_path):
    Sketch(0.5).save(tmp_path / "empty.npz")
    assert repr(Sketch.load(tmp_path / "empty.npz")) == "<Sketch of 0 points, min_bandwidth 0.5>"


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = saved(tmp_path / "sketch.npz")
    before = path.read_bytes()

    def full(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="no space"):
        Sketch(1).save(path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions")
def test_saving_keeps_permissions_and_names_the_path_given(tmp_path):
    path = saved(tmp_path / "sketch.npz")
    path.chmod(0o600)
    assert saved(path).stat().st_mode & 0o777 == 0o600
    with pytest.raises(FileNotFoundError, match=r"absent/sketch\.npz"):
        saved(tmp_path / "absent/sketch.npz")


def test_a_flipped_bit_is_harmless_or_refused(tmp_path):
    Sketch(1).save(path := tmp_path / "sketch.npz")
    whole = path.read_bytes()
    for place in [*range(200), *range(len(whole) - 100, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with contextlib.suppress(ValueError):
            assert repr(Sketch.load(path)) == repr(Sketch(1))


@pytest.mark.parametrize("entries", [{}, {"version": "2.0"}, {"version": 1}])
def test_a_broken_header_is_refused(entries, tmp_path):
    np.savez(tmp_path / "sketch.npz", header=json.dumps({"format": "kdefast.Sketch"} | entries))
    with pytest.raises(ValueError, match="damaged sketch"):
        Sketch.load(tmp_path / "sketch.npz")


def test_a_cut_or_corrupted_file_is_refused(tmp_path):
    path = saved(tmp_path / "sketch.npz")
    whole = path.read_bytes()
    for damaged in b"", whole[:100], whole[:-5], whole[:9000] + b"\xff" + whole[9001:], b"a,b\n1,2":
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="cut short, damaged, or not"):
            Sketch.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda arrays: {"x": np.ones(3)}, "not a saved kdefast.Sketch"),
        (lambda arrays: arrays | {"tiles": np.ones(3)}, "damaged sketch: its tiles"),
        (lambda arrays: arrays | {"keys": np.array([{}], object)}, "damaged"),
        (
            lambda arrays: {"header": json.dumps({"format": "kdefast.Sketch", "version": 2})},
            "Upgrade",
        ),
    ],
)
def test_a_foreign_or_newer_file_is_refused(change, message, tmp_path):
    path = saved(tmp_path / "sketch.npz")
    with np.load(path) as arrays:
        changed = change(dict(arrays))
    np.savez(path, **changed)
    with pytest.raises(ValueError, match=message):
        Sketch.load(path)
