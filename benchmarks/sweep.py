"""Time every call under every condition, over its time on friendly data. Needs a Unix."""

import argparse
import math
import re
import signal
import time
import warnings

from calls import CALLS
from conditions import CONDITIONS, make_case

from kdefast import _core


class TooLong(BaseException):
    pass


def give_up(*_):
    raise TooLong


def seconds_of(call, case, limit):
    """The least of a few. Infinite past the limit, and NaN if the call refuses the data."""
    times = []
    _core.use_simd_level(case.simd_level or _core.simd_levels()[-1])
    try:
        # The first run may pay for fresh pages, so even a slow call gets two.
        while len(times) < 5 and sum(times) < (limit / 4 if len(times) < 2 else 0.15):
            signal.setitimer(signal.ITIMER_REAL, limit)
            start = time.perf_counter()
            call.run(case)
            times.append(time.perf_counter() - start)
    except TooLong:
        return math.inf
    except (ValueError, NotImplementedError):
        return math.nan
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return min(times)


def cell(seconds, friendly, limit):
    if math.isnan(seconds):
        return "refused"
    return f"> {limit:g} s" if seconds == math.inf else f"{seconds / friendly:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=float, nargs="+", default=[100, 1e4, 1e6, 1e7])
    parser.add_argument("--dims", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--calls", default="", help="a pattern that their names match")
    parser.add_argument("--conditions", default="", help="likewise")
    parser.add_argument("--limit", type=float, default=10, help="seconds for one call")
    args = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    warnings.filterwarnings("ignore", "the grid cannot resolve")

    names = [name for name in list(CONDITIONS)[1:] if re.search(args.conditions, name)]
    if "avx2" not in _core.simd_levels():
        names = [name for name in names if name != "AVX2"]
    print(f"| Call | n | d | Friendly, ms | {' | '.join(names)} |")
    print("|---" + "|--:" * (len(names) + 3) + "|")
    for n in map(int, args.sizes):
        for dims in args.dims:
            cases = [make_case(name, n, dims) for name in ("friendly", *names)]
            for name, call in CALLS.items():
                if re.search(args.calls, name) and dims <= call.most_dims and n <= call.largest:
                    friendly, *others = (seconds_of(call, case, args.limit) for case in cases)
                    cells = " | ".join(cell(seconds, friendly, args.limit) for seconds in others)
                    print(f"| {name} | {n:g} | {dims} | {friendly * 1e3:.4g} | {cells} |")


if __name__ == "__main__":
    main()
