"""SQLite files, for what is too large for memory or too costly to compute twice."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from illocute.errors import IllocuteError
from illocute.progress import progress

SAVE_SECONDS = 5.0
"""About the most work that an interruption can cost."""
FIRST_STEP, FILLED_AT_ONCE = 64, 4096

T = TypeVar("T")


def key_of(value: object) -> int:
    """A hash that SQLite can hold, and that is the same in every run."""
    return int.from_bytes(hashlib.sha256(msgspec.json.encode(value)).digest()[:8], signed=True)


def name_of(*parts: object) -> str:
    return key_of(parts).to_bytes(8, signed=True).hex()


@contextmanager
def database(path: Path | None) -> Iterator[sqlite3.Connection]:
    """With no path, a temporary file that is gone afterwards."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path or "", timeout=60)) as connection:
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-65536;"
                "PRAGMA wal_autocheckpoint=50000"
            )
            yield connection
    except sqlite3.Error as error:
        raise IllocuteError(f"{path or 'a temporary file'}: {error}") from error


class Memo:
    """Rows of numbers that are computed once, and saved as the work goes on."""

    def __init__(self, connection: sqlite3.Connection, width: int) -> None:
        self._connection, self._width, self._step = connection, width, FIRST_STEP
        connection.execute("CREATE TABLE IF NOT EXISTS memo (key INTEGER PRIMARY KEY, row BLOB)")

    def fill(self, texts: Sequence[str], compute: Callable[[list[str]], np.ndarray]) -> None:
        """Make sure that the texts have rows, without holding many in memory."""
        with progress("encoding", "texts", len(texts)) as advance:
            for start in range(0, len(texts), FILLED_AT_ONCE):
                advance(len(self.rows(texts[start : start + FILLED_AT_ONCE], compute)))

    def rows(
        self,
        items: Sequence[T],
        compute: Callable[[list[T]], np.ndarray],
        key: Callable[[T], int] = key_of,
        size: Callable[[T], int] = len,  # type: ignore[assignment]
    ) -> np.ndarray:
        """A row for each item. Those not yet known are computed in order of size."""
        keys = list(map(key, items))
        known = dict(
            self._connection.execute(
                "SELECT key, row FROM memo WHERE key IN (SELECT value FROM json_each(?))",
                [msgspec.json.encode(keys).decode()],
            )
        )
        new = {k: item for k, item in zip(keys, items, strict=True) if k not in known}
        waiting, done = sorted(new, key=lambda k: size(new[k])), 0
        with progress("labelling", "texts", len(waiting)) as advance:
            while step := waiting[done : done + self._step]:
                started = time.monotonic()
                rows = compute([new[k] for k in step]).astype("<f4")
                found = dict(zip(step, map(bytes, rows), strict=True))
                with self._connection:
                    self._connection.executemany("REPLACE INTO memo VALUES (?, ?)", found.items())
                known |= found
                rate = len(step) / max(time.monotonic() - started, 1e-6)
                self._step = int(np.clip(rate * SAVE_SECONDS, FIRST_STEP, 2 * self._step))
                done += len(step)
                advance(len(step))
        content = bytearray().join(map(known.__getitem__, keys))
        return np.frombuffer(content, "<f4").reshape(len(keys), self._width)
