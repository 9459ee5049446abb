"""Progress of long work, on standard error."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 2.0
LOG_SECONDS = 30.0
_showing = threading.Lock()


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
            bar = tqdm(desc=what, unit=f" {unit}", total=total, initial=done, mininterval=interval)

    try:
        yield advance
    finally:
        _showing.release()
        if bar is not None:
            bar.close()
