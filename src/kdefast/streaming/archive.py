"""The saved form of a sketch: plain arrays, which docs/big-data.md lists."""

import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from kdefast.door.chunks import Lengths, read_least_lengths
from kdefast.door.schema import Schema
from kdefast.pairs.lags import Part
from kdefast.streaming.contents import Contents
from kdefast.streaming.tiles import Tiles

VERSION = 1
_FORMAT = "kdefast.Sketch"

# What zipfile and NumPy raise for bytes that they cannot read. A RuntimeError asks for a password.
_UNREADABLE = zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError

Arrays = Mapping[str, Any]


class Options(NamedTuple):
    least: Lengths
    rtol: float
    omit_missing: bool


def arrays_of(options: Options, contents: Contents | None) -> Arrays:
    header: dict[str, Any] = {"format": _FORMAT, "version": VERSION, "rtol": options.rtol}
    header |= {"min_bandwidth": options.least.values, "omit_missing": options.omit_missing}
    header |= {"labels": options.least.labels, "are_durations": options.least.are_durations}
    if contents is None:
        return {"header": np.array(json.dumps(header))}
    tiles, dims = contents.tiles.settle(), contents.schema.dims
    loose = tiles.loose[0] if tiles.loose else Part(np.empty((0, dims)), np.empty((0, 1)))
    header |= {"schema": contents.schema.to_state(), "rows": contents.rows}
    header |= {"total": contents.total, "squares": contents.squares}
    return {
        "header": np.array(json.dumps(header, default=str)),
        "floors": contents.floors,
        "box": contents.box,
        "steps": tiles.steps,
        "keys": tiles.keys,
        "tiles": tiles.pool,
        "points": loose.points,
        "weights": loose.masses(),
    }


def parts_from(arrays: Arrays, name: str) -> tuple[Options, Contents | None]:
    """The options, and the contents unless the sketch was empty."""
    try:
        header = json.loads(arrays["header"].item())
        is_ours = header["format"] == _FORMAT
    except (KeyError, TypeError, ValueError):
        is_ours = False
    if not is_ours:
        raise ValueError(f"{name} is not a saved kdefast.Sketch.")
    if not isinstance(header.get("version"), int):
        raise ValueError(f"{name} is a damaged sketch: its version is not a whole number.")
    if header["version"] > VERSION:
        raise ValueError(
            f"{name} is in format {header['version']}, and this release of kdefast reads up to "
            f"{VERSION}. Upgrade kdefast."
        )
    try:
        return _options(header), _contents(header, arrays) if "schema" in header else None
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{name} is a damaged sketch: {error}") from error


def _options(header: dict[str, Any]) -> Options:
    values = read_least_lengths(header["min_bandwidth"], "its min_bandwidth").values
    least = Lengths(values, header.get("labels"), header.get("are_durations", False))
    return Options(least, float(header["rtol"]), bool(header["omit_missing"]))


def _contents(header: dict[str, Any], arrays: Arrays) -> Contents:
    names = header["schema"]["names"]
    names = names and tuple(tuple(name) if isinstance(name, list) else name for name in names)
    schema = Schema.from_state(header["schema"] | {"names": names})
    dims, count, loose = schema.dims, len(arrays["keys"]), len(arrays["points"])
    shapes = {"floors": (dims,), "steps": (dims,), "box": (2, dims), "keys": (count, dims)}
    shapes |= {"points": (loose, dims), "weights": (loose,)}
    shapes["tiles"] = (count, *Tiles.empty(np.ones(dims)).pool.shape[1:])
    found = {key: np.ascontiguousarray(arrays[key], np.float64) for key in shapes}
    for key, shape in shapes.items():
        if found[key].shape != shape or not np.isfinite(found[key]).all():
            raise ValueError(f"its {key} have the wrong shape or values")
    parts = (Part(found["points"], found["weights"][:, None]),) if loose else ()
    tiles = Tiles(found["steps"], found["keys"], found["tiles"], parts, loose)
    sums = int(header["rows"]), float(header["total"]), float(header["squares"])
    return Contents(schema, found["floors"], tiles, found["box"], *sums)


def write(path: str | os.PathLike[str], arrays: Arrays) -> None:
    """The old file stays whole until the new one is."""
    target = Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.npz")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None  # Not the draft's.
    finally:
        if draft.exists():
            draft.unlink()


def read(path: str | os.PathLike[str]) -> Arrays:
    with Path(path).open("rb") as file:
        try:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except _UNREADABLE as error:
            raise ValueError(
                f"{os.fspath(path)!r} is cut short, damaged, or not a saved kdefast.Sketch."
            ) from error
