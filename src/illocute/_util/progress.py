"""Progress of long work, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

QUIET_SECONDS = 2.0
LOG_SECONDS = 30.0
_showing = threading.Lock()
_step: ContextVar[str] = ContextVar("step", default="")


@contextmanager
def steps(total: int) -> Iterator[Callable[[str], None]]:
    """Yield a function that begins the next step. Bars show its number, too.

    In a log file, a short job shows nothing.
    """
    started, numbers, outer = time.monotonic(), iter(range(1, total + 1)), _step.set("")

    def begin(what: str) -> None:
        _step.set(f"step {next(numbers)} of {total}: ")
        shown = sys.stderr.isatty() or time.monotonic() - started > QUIET_SECONDS
        if shown and not _showing.locked():
            print(_step.get() + what, file=sys.stderr)

    try:
        yield begin
    finally:
        _step.reset(outer)


@contextmanager
def progress(what: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that counts finished work.

    Short jobs show nothing and do not pay for importing tqdm. A log file gets far fewer
    updates than a terminal. Of nested jobs, only the outermost shows progress.
    """
    if not _showing.acquire(blocking=False):
        yield lambda count: None
        return
    started, done, bar = time.monotonic(), 0, None

    def advance(count: int) -> None:
        nonlocal done, bar
        done += count
        if bar is not None:
            bar.update(count)
        elif done > count and time.monotonic() - started > QUIET_SECONDS:  # one step is no job
            from tqdm import tqdm

            interval = 0.2 if sys.stderr.isatty() else LOG_SECONDS
            bar = tqdm(
                desc=_step.get() + what,
                unit=f" {unit}",
                total=total,
                initial=done,
                mininterval=interval,
            )

    try:
        yield advance
    finally:
        _showing.release()
        if bar is not None:
            bar.close()
