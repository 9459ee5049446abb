"""Work on several threads, with its results in order and only a few jobs in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Generic, Self, TypeVar

import numba

T = TypeVar("T")

_limit: ContextVar[int | None] = ContextVar("limit", default=None)


def cores() -> int:
    """How many this process may use, or fewer within `limited`."""
    usable = numba.config.NUMBA_NUM_THREADS
    return min(_limit.get() or usable, usable)


@contextmanager
def limited(threads: int | None) -> Iterator[None]:
    token = _limit.set(threads)
    try:
        yield
    finally:
        _limit.reset(token)


class OrderedPool(Generic[T]):
    """Jobs that run side by side, and whose results leave in the order in which they came."""

    def __init__(self, threads: int) -> None:
        self._pool, self._room = ThreadPoolExecutor(threads), 2 * threads
        self.running: deque[Future[T]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """An interruption waits for no job: one may be stuck on a cluster."""
        self._pool.shutdown(wait=kind is None or issubclass(kind, Exception), cancel_futures=True)

    def add(self, job: Callable[[], T]) -> list[T]:
        """Start a job. If that makes too many, wait for the oldest and return its result."""
        self.running.append(self._pool.submit(copy_context().run, job))
        return [self.running.popleft().result()] if len(self.running) > self._room else []

    def rest(self) -> Iterator[T]:
        while self.running:
            yield self.running.popleft().result()

    def results(self, jobs: Iterable[Callable[[], T]]) -> Iterator[T]:
        """A job's error comes before that of getting a later job."""
        jobs = iter(jobs)
        while True:
            try:
                job = next(jobs, None)
            except Exception:
                yield from self.rest()
                raise
            if job is None:
                break
            yield from self.add(job)
        yield from self.rest()


def in_order(jobs: Iterable[Callable[[], T]], threads: int) -> Iterator[T]:
    with OrderedPool[T](threads) as pool:
        yield from pool.results(jobs)


def each(jobs: Iterable[Callable[[], T]], then: Callable[[T], object], threads: int) -> None:
    """Hand each result to `then` in its turn, even while the next job is still being waited for."""

    def run(job: Callable[[], T], earlier: Future[None] | None) -> None:
        try:
            result = job()
        finally:
            if earlier:
                earlier.result()  # which raises the earliest error, if there is one
        then(result)

    with OrderedPool[None](threads) as pool:
        running = pool.running
        deque(pool.results(partial(run, j, running[-1] if running else None) for j in jobs), 0)
