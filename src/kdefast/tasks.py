"""The work that a thread is in the middle of, and the time that it has left."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol, TypeVar

T = TypeVar("T")


class Display(Protocol):
    def show(self, name: str, spent: float, left: float | None) -> None: ...
    def close(self, is_finished: bool) -> None: ...


@dataclass(eq=False)
class Task:
    name: str
    steps: int = 0  # Expected. A step is a turn of its loop or, with no loop, a task inside it.
    seconds: float = 0.0  # Predicted, where there are no steps.
    is_loop: bool = False
    start: float = field(default_factory=monotonic)
    done: int = 0
    spent_on_done: float = 0.0

    def step(self) -> None:
        self.done, self.spent_on_done = self.done + 1, monotonic() - self.start

    def left(self, spent: float, inner: float | None, inner_spent: float) -> float | None:
        """In seconds, given the same of the work inside it. None if there is no telling."""
        if not self.steps:
            # A measured rate beats a prediction, once it is plainly that of the main work.
            if self.seconds <= spent or (inner is not None and inner_spent > max(spent / 2, 0.2)):
                return inner if self.seconds else None
            return max(inner or 0.0, self.seconds - spent)
        if self.done:
            inner = max(inner or 0.0, self.spent_on_done * (1 + 1 / self.done) - spent)
        if inner is None or self.done >= self.steps:
            return None
        return inner + (self.steps - self.done - 1) * (spent + inner) / (self.done + 1)


class Watch:
    """Keeps a display up to date with the outermost task, or with a job of the core's in none."""

    def __init__(self, display: Display) -> None:
        self.display = display
        self.tasks: list[Task] = []

    def report(self, share: float = 0.0, spent: float = 0.0) -> None:
        """The core's listener."""
        if share == 1 and not self.tasks:
            return self.display.close(True)
        now, left = monotonic(), spent * (1 - share) / share if share else None
        for each in reversed(self.tasks):
            left, spent = each.left(now - each.start, left, spent), now - each.start
        self.display.show(self.tasks[0].name if self.tasks else "working", spent, left)

    def close(self, ended: Task, is_finished: bool) -> None:
        """A traceback can keep a loop open until after the task round it has closed."""
        if ended in self.tasks:
            del self.tasks[self.tasks.index(ended) :]
            if not self.tasks:
                self.display.close(is_finished)
            elif not self.tasks[-1].is_loop:
                self.tasks[-1].step()


class _Thread(threading.local):
    watch: Watch | None = None


this_thread = _Thread()


@contextmanager
def task(name: str, steps: int = 0) -> Iterator[Task]:
    """Round work that takes about so many steps, each a sum or some other task."""
    opened, is_finished = Task(name, steps), False
    if (watch := this_thread.watch) is None:
        yield opened
        return
    try:
        watch.tasks.append(opened)
        yield opened
        is_finished = True
    finally:
        watch.close(opened, is_finished)


def tracked(items: Iterable[T], name: str, count: int = 0) -> Iterable[T]:
    """The same items, for a loop whose turns take like times. `count` stands for their length."""
    if (watch := this_thread.watch) is None:
        return items
    return _turns(watch, items, name, count or (len(items) if isinstance(items, Sized) else 0))


def _turns(watch: Watch, items: Iterable[T], name: str, count: int) -> Iterator[T]:
    with task(name, count) as loop:
        loop.is_loop = True
        for item in items:
            watch.report()
            yield item
            loop.step()
