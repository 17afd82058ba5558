"""Print docs/reference.md, from the signatures and the docstrings' first lines."""

import inspect
from collections.abc import Iterator
from typing import Any

import kdefast
from kdefast.sketch import SketchEstimate

HEAD = """\
# Reference

`help()` on any name gives its parameters, fields and examples. [Accuracy](accuracy.md) has the
tolerances and limits, and [Drop-in use](drop-in.md) the classes of `kdefast.compat`.
"""


def entry(name: str, thing: Any) -> str:
    summary = (inspect.getdoc(thing) or "").partition("\n")[0].replace("``", "`")
    if thing is SketchEstimate:
        name = "Sketch.estimate(...)"
    elif callable(thing):
        given = inspect.signature(thing).parameters.values()
        plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
        name += str(inspect.Signature(plain)).replace("'", '"')
    return f"- `{name}`: {summary}"


def members(kind: type) -> Iterator[str]:
    for name in dir(kind):
        if name.startswith("_") or name in getattr(kind, "__dataclass_fields__", ()):
            continue
        if not is_like_kde(kind, name):
            yield entry(name, getattr(kind, name))


def section(title: str, things: list[Any]) -> Iterator[str]:
    yield f"\n## {title}\n"
    for thing in things:
        yield entry(thing.__name__, thing)
        if inspect.isclass(thing):
            yield from ("  " + line for line in members(thing))
            alike = [name for name in dir(thing) if is_like_kde(thing, name)]
            if alike:
                yield f"  - As for `KDE`: `{'`, `'.join(alike)}`"


def is_like_kde(kind: type, name: str) -> bool:
    is_public = kind is not kdefast.KDE and not name.startswith("_")
    return is_public and getattr(kind, name) is getattr(kdefast.KDE, name, None)


def page() -> str:
    lines = []
    for module in (kdefast, kdefast.plot, kdefast.dask, kdefast.quantum):
        things = [getattr(module, name) for name in module.__all__]
        if module is kdefast:
            things.insert(things.index(kdefast.Sketch) + 1, SketchEstimate)
        lines += section(module.__name__, things)
    return HEAD + "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
