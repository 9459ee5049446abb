"""Sending jobs to a Dask cluster, which runs a job again if its worker is lost."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from illocute.errors import IllocuteError, first_line, needs_extra

with needs_extra("cluster", "--scheduler"):
    import distributed

FEWEST_AT_ONCE, MOST_AT_ONCE = 32, 256
"""Jobs under way. Too many cost memory here; too few leave out the workers that join later."""
PATIENCE_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator[tuple[Callable[[Callable[[], Any]], Any], int]]:
    """Yield a function that has a job done, from any thread, and how many to ask for at once."""
    try:
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise IllocuteError(f"{address}: no Dask scheduler answers: {first_line(error)}") from error

    def send(job: Callable[[], Any]) -> Any:
        try:
            return _awaited(client.submit(_run, job, key=f"illocute-{uuid4().hex}"))
        except distributed.KilledWorker:
            cause = (
                "one file or block of texts has killed several workers, perhaps for want of memory"
            )
        except CancelledError:
            cause = "the scheduler was lost"
        except Exception as error:  # from a worker that is set up wrongly, of any type
            cause = f"the cluster failed: {type(error).__name__}: {first_line(error)}"
        raise IllocuteError(f"{address}: {cause}")

    try:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
            client.wait_for_workers(1)
        threads = sum(client.nthreads().values())
        yield send, min(max(2 * threads, FEWEST_AT_ONCE), MOST_AT_ONCE)
    finally:
        client.close()


def _awaited(future: Any) -> Any:
    """A job sent just as the scheduler goes may never be cancelled, so we watch the connection.

    Dask's own timeout is no use for that: as it runs out, it can fail with an unrelated error.
    """
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    while future.client.status == "running":
        if done.wait(PATIENCE_SECONDS):
            return future.result()
    raise CancelledError


def _run(job: Callable[[], Any]) -> Any:
    """As an argument, a job stays out of the cache in which Dask keeps functions."""
    return job()
