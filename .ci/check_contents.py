"""Checks that an sdist and a repaired Linux wheel hold what they should, and no more."""

import subprocess
import sys
import tarfile
import zipfile
from fnmatch import fnmatch
from pathlib import Path

BUILT = [
    "kdefast/_core.abi3.so",
    "kdefast.libs/libgomp-*",
    *(f"kdefast-*.dist-info/{name}" for name in ("METADATA", "RECORD", "WHEEL", "*/LICENSE")),
]


def differences(archive: str, found: set[str], wanted: set[str]) -> list[str]:
    return [f"{archive} lacks {name}" for name in sorted(wanted - found)] + [
        f"{archive} should not hold {name}" for name in sorted(found - wanted)
    ]


def main(sdist: str, wheel: str) -> str | None:
    listing = subprocess.check_output(["git", "ls-files"], cwd=Path(__file__).parents[1], text=True)
    sources = {name for name in listing.splitlines() if not name.startswith(".")}
    modules = {
        name.removeprefix("src/")
        for name in sources
        if name.startswith("src/") and name.endswith((".py", ".pyi", "py.typed"))
    }
    with tarfile.open(sdist) as tar, zipfile.ZipFile(wheel) as zipped:
        in_sdist = {entry.name.partition("/")[2] for entry in tar if entry.isfile()}
        in_wheel = {
            next((pattern for pattern in BUILT if fnmatch(name, pattern)), name)
            for name in zipped.namelist()
            if not name.endswith("/") and ".dist-info/sboms/" not in name
        }
    faults = differences("The sdist", in_sdist, sources | {"PKG-INFO"})
    faults += differences("The wheel", in_wheel, modules | set(BUILT))
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
