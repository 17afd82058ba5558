"""Imports of packages that may not be installed."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs(package: str, user: str = "this adapter", install: str | None = None) -> Iterator[None]:
    """Round the imports from a package."""
    try:
        yield
    except ModuleNotFoundError as error:
        message = f"{user} needs {package}. Install it with: pip install {install or package}"
        raise ModuleNotFoundError(message, name=error.name) from error
