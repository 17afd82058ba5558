"""An axis of dates or durations, which inside the library is float64 seconds from an origin."""

import math
from datetime import datetime, tzinfo
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kdefast.arrays import Floats, probe_rows
from kdefast.door.stamps import (
    AWARE,
    DURATION,
    NAIVE,
    NUMPY,
    SECOND,
    TICKS,
    WORDS,
    Stamps,
    common_kind,
)

_MOST_TICKS = 2**63 - 2**30  # With room to widen a grid by a tick for each node.
_YEAR = 31_556_952  # In seconds.
_NEAR_ZERO = 1024  # In spreads. Nearer durations need no origin: they lose 10 bits at most.


class Clock(NamedTuple):
    kind: str  # DURATION, NAIVE or AWARE.
    origin: int = 0  # In attoseconds, from 1970 in UTC or from zero.
    utc_offset: int = 0  # Of the data's time zone at the origin, in seconds.
    unit: str = "ns"  # In which times are given back, if it can hold them.

    @classmethod
    def amid(cls, stamps: Stamps) -> "Clock":
        """For that data."""
        kind = NAIVE if stamps.kind in (NUMPY, None) else str(stamps.kind)
        places = np.flatnonzero(stamps.is_time)
        if places.size == 0:
            return cls(kind)
        probe = sorted(map(stamps.exact, places[probe_rows(places.size, 63)].tolist()))
        lower, origin, upper = (probe[len(probe) * quarter // 4] for quarter in (1, 2, 3))
        spread = upper - lower
        if kind == DURATION and abs(origin) <= _NEAR_ZERO * spread:
            origin = 0
        elif spread >= SECOND:
            origin -= origin % SECOND  # Then whole seconds are exact as floats.
        return cls(kind, origin, _utc_offset(stamps.zone, origin // SECOND), stamps.unit)

    def require_fit(self, stamps: Stamps, name: str) -> None:
        """Numbers are seconds among durations. Among dates, only infinities have a meaning."""
        if stamps.kind and stamps.is_time.any() and not common_kind(self.kind, stamps.kind):
            advice = "Convert one of them."
            if {self.kind, stamps.kind} == {NAIVE, AWARE}:
                advice = "Give both a time zone, or neither."
            raise TypeError(
                f"{name} has {WORDS[stamps.kind]}, but the data has {WORDS[self.kind]}. {advice}"
            )
        if self.kind != DURATION and (is_number := np.isfinite(stamps.others)).any():
            raise TypeError(
                f"{name} has the number {stamps.others[is_number][0]:g}, but the data has dates, "
                "and a number does not say from when it counts. Give a date, such as '2024-03-01'."
            )

    def seconds(self, stamps: Stamps) -> Floats:
        """From the origin."""
        whole, rest = divmod(self.origin, SECOND)
        times = _as_seconds(stamps.whole - whole, stamps.rest - rest)
        if stamps.is_time.all():
            return np.asarray(times)
        return np.where(stamps.is_time, times, stamps.others - whole - rest / SECOND)

    def rounded(self, offset: Fraction) -> float:
        """Seconds from the origin, to the bit as `seconds` has them: data may lie on a bound."""
        return float(_as_seconds(*divmod(round(offset * SECOND), SECOND)))

    def exact(self, offset: float | Fraction) -> int:
        """The time at so many seconds from the origin."""
        return self.origin + round(as_written(offset) * SECOND)

    def start_of_turn(self, period: float) -> float:
        """The last whole number of periods from zero, or from 1970 by the data's own wall clock."""
        return -float((Fraction(self.origin, SECOND) + self.utc_offset) % as_written(period))

    def unit_for(self, first: int, last: int, step: float = math.inf) -> str:
        """Its own, or a finer one for a finer step, or the finest that reaches those times."""
        farthest = max(-first, last, last - first, abs(self.origin))
        units = [unit for unit, tick in TICKS.items() if farthest < tick * _MOST_TICKS]
        if not units:
            raise ValueError(
                f"NumPy has no {WORDS[self.kind]} that are {farthest // SECOND // _YEAR:,} "
                "years away. Use a narrower bandwidth, or convert the data to numbers."
            )
        fine = [unit for unit in units if TICKS[unit] <= min(step, TICKS[self.unit])]
        return fine[-1] if fine else units[0]

    def dtype(self, unit: str) -> np.dtype[Any]:
        return np.dtype(f"{'m' if self.kind == DURATION else 'M'}8[{unit}]")

    def restore(self, values: Floats) -> NDArray[Any]:
        """The nearest times, in UTC if the data has a zone, and NaT for what is not finite."""
        is_finite = np.isfinite(values).ravel()
        offsets = np.where(is_finite, np.ravel(values), 0.0)
        unit = self.unit_for(self.exact(offsets.min(initial=0)), self.exact(offsets.max(initial=0)))
        tick = TICKS[unit]
        start, rest = divmod(self.origin, tick)
        parts, whole = np.modf(offsets)
        ticks: NDArray[np.int64] = np.rint(parts * (SECOND // tick) + rest / tick).astype(np.int64)
        ticks += whole.astype(np.int64) * (SECOND // tick) + start
        ticks[~is_finite] = np.iinfo(np.int64).min
        return ticks.view(self.dtype(unit)).reshape(np.shape(values))


def as_written(seconds: float | Fraction) -> Fraction:
    """The shortest decimal that rounds to it, so that 0.1 is a hundred milliseconds exactly."""
    return seconds if isinstance(seconds, Fraction) else Fraction(repr(float(seconds)))


def _as_seconds(whole: Any, rest: Any) -> Any:
    """The two parts are given one sign first, so that they do not cancel."""
    carry = ((whole < 0) & (rest > 0)) * 1 - ((whole > 0) & (rest < 0)) * 1
    return (whole + carry) + (rest - carry * SECOND) * 1.0 / 1e18


def _utc_offset(zone: tzinfo | str | None, second: int) -> int:
    if zone is None:
        return 0
    if isinstance(zone, str):
        from zoneinfo import ZoneInfo  # Only Polars needs it, and it is slow to import.

        zone = ZoneInfo(zone)
    within_reach = min(max(second, 0), 2**37)  # Of every platform's calendar.
    offset = datetime.fromtimestamp(within_reach, zone).utcoffset()
    return int(offset.total_seconds()) if offset else 0
