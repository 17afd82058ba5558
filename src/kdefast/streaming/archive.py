"""The saved form of a sketch: plain arrays, which docs/big-data.md lists."""

import json
import os
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from kdefast.door.schema import Schema
from kdefast.pairs.lags import Part
from kdefast.streaming.contents import Contents
from kdefast.streaming.tiles import Tiles

VERSION = 1
_FORMAT = "kdefast.Sketch"

Arrays = Mapping[str, Any]


def arrays_of(options: dict[str, Any], contents: Contents | None) -> Arrays:
    header = {"format": _FORMAT, "version": VERSION, **options}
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


def parts_from(arrays: Arrays, name: str) -> tuple[dict[str, Any], Contents | None]:
    """The header, and the contents unless the sketch was empty."""
    try:
        header = json.loads(arrays["header"].item())
        is_ours = header["format"] == _FORMAT
    except (KeyError, TypeError, ValueError):
        is_ours = False
    if not is_ours:
        raise ValueError(f"{name} is not a saved kdefast.Sketch.")
    if header["version"] > VERSION:
        raise ValueError(
            f"{name} is in format {header['version']}, and this release of kdefast reads up to "
            f"{VERSION}. Upgrade kdefast."
        )
    try:
        return header, _contents(header, arrays) if "schema" in header else None
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{name} is a damaged sketch: {error}") from error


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
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> Arrays:
    with Path(path).open("rb") as file:
        try:
            return dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        except (zipfile.BadZipFile, ValueError, EOFError, OSError, NotImplementedError) as error:
            raise ValueError(
                f"{os.fspath(path)!r} is cut short, damaged, or not a saved kdefast.Sketch."
            ) from error
