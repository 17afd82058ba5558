"""Finding the rows of a table that cannot be used."""

import math

import numpy as np

from kdefast.arrays import Cloud, Flags, Floats
from kdefast.door.tables import Table


def is_finite(cloud: Cloud) -> bool:
    return not any(map(math.isnan, cloud.low))


def masked_rows(table: Table, count: int) -> Flags:
    if table.masked is None:
        return np.zeros(count, bool)
    return np.asarray(table.masked.reshape(count, -1).any(axis=1))


def unusable_rows(values: Floats, excused: Flags, name: str, omit_missing: bool) -> Flags:
    """The rows that are not finite. Raises unless each is excused, or missing and to be omitted."""
    missing, infinite = np.isnan(values).any(axis=1), np.isinf(values).any(axis=1)
    refuse_rows(infinite & ~excused, name, "infinite values", "Drop or replace them.")
    if not omit_missing:
        where = " when you make the estimate" if name == "points" else ""
        advice = f'Drop them, or pass nan_policy="omit"{where}.'
        refuse_rows(missing & ~excused, name, "missing values", advice)
    return np.asarray(missing | infinite)


def refuse_rows(faulty: Flags, name: str, fault: str, advice: str) -> None:
    if count := np.count_nonzero(faulty):
        rows = "1 row" if count == 1 else f"{count} rows"
        first = "" if count == 1 else "the first is "
        raise ValueError(f"{name} has {rows} with {fault} ({first}row {faulty.argmax()}). {advice}")
