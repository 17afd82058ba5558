"""Progress bars."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from kdefast import _core
from kdefast.optional import needs
from kdefast.tasks import Watch, this_thread

_FORMAT = "{l_bar}{bar}| [{elapsed}{postfix}]"


@contextmanager
def progress(*, delay: float = 0.5, **options: Any) -> Iterator[None]:
    """Show a bar, with the time left, for each long call that this thread makes in the block.

    Parameters
    ----------
    delay : float
        The seconds that a call must last before its bar appears.
    **options
        For ``tqdm``, such as `file`, `desc` or `disable`. `leave` is False unless it is given.

    Examples
    --------
    >>> import kdefast
    >>> with kdefast.progress():
    ...     kdefast.KDE([0.0, 1.0, 2.0], 1.0).pdf([1.0]).round(3)
    array([0.294])
    """
    with needs("tqdm", "kdefast.progress"):
        from tqdm.auto import tqdm

    make = partial(tqdm, **{"leave": False, "bar_format": _FORMAT, "miniters": 0, **options})
    make(total=100, delay=math.inf).close()  # A wrong keyword fails now, not amid the work.
    outer, watch = this_thread.watch, Watch(_Bar(make, delay))
    try:
        _use(watch)
        yield
    finally:
        _use(outer)
        watch.tasks.clear()
        watch.display.close(False)


def _use(watch: Watch | None) -> None:
    this_thread.watch = watch
    _core.set_listener(watch.report if watch else None)


class _Bar:
    def __init__(self, make: Callable[..., Any], delay: float) -> None:
        self._make, self._delay, self._spent = make, delay, 0.0
        self._bar: Any = None

    def show(self, name: str, spent: float, left: float | None) -> None:
        if spent < self._spent:  # An error ended the last job unannounced.
            self.close(False)
        if spent < self._delay:
            return
        if (bar := self._bar) is None:
            bar = self._bar = self._make(total=100)
            if not bar.disable:
                bar.desc, bar.start_t = bar.desc or name, bar.start_t - spent
                bar.last_print_t = bar.start_t
        passed, self._spent = spent - self._spent, spent
        bar.postfix = f"{'?' if left is None else bar.format_interval(math.ceil(left))} left"
        # What remains of the bar is spread over the time left, so bad news only slows it.
        bar.update((99 - bar.n) * passed / (passed + left) if left else 0)

    def close(self, is_finished: bool) -> None:
        bar, self._bar, self._spent = self._bar, None, 0.0
        if bar is not None:
            if is_finished:
                bar.n, bar.postfix = bar.total, None
            bar.close()
