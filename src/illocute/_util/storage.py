"""SQLite files, for what is too large for memory or too costly to compute twice."""

import hashlib
import sqlite3
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from illocute._util.overwriting import protect
from illocute._util.progress import progress
from illocute.errors import IllocuteError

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
def faults_of(file: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise IllocuteError(f"{file}: {error}") from error


@contextmanager
def database(path: Path | None) -> Iterator[sqlite3.Connection]:
    """With no path, a temporary file that is gone afterwards."""
    with faults_of(path or "a temporary file"):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(
            sqlite3.connect(path or "", timeout=60, check_same_thread=False)
        ) as connection:
            connection.executescript(
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-65536;"
                "PRAGMA wal_autocheckpoint=50000"
            )
            yield connection


class Database:
    """An existing SQLite file whose changes are durable. Threads can share it.

    A change is on the disk when its transaction ends, and in this one file: there is no log beside
    it that a copy would miss. Readers hold up writers, so read much in several small queries.
    """

    def __init__(self, path: Path) -> None:
        protect(path)
        self.path, self._lock = path, threading.RLock()
        with faults_of(path):
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode=rw",
                timeout=30,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            self._connection.executescript("PRAGMA synchronous=EXTRA; PRAGMA trusted_schema=OFF")
        self._connection.create_function("folded", 1, folded, deterministic=True)

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._lock, faults_of(self.path):
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, faults_of(self.path), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def folded(text: str) -> str:
    """For matching in any letter case: SQLite's own `lower` knows only ASCII."""
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


class Memo:
    """Rows of numbers that are computed once, and saved as the work goes on, by any thread."""

    def __init__(self, connection: sqlite3.Connection, width: int) -> None:
        self._connection, self._width, self._step = connection, width, FIRST_STEP
        self._turn = threading.Lock()
        connection.execute("CREATE TABLE IF NOT EXISTS memo (key INTEGER PRIMARY KEY, row BLOB)")

    def close(self) -> None:
        """Close the connection, once any thread that is using it has finished."""
        with self._turn:
            self._connection.close()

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
        query = "SELECT key, row FROM memo WHERE key IN (SELECT value FROM json_each(?))"
        with self._turn:
            known = dict(self._connection.execute(query, [msgspec.json.encode(keys).decode()]))
        new = {k: item for k, item in zip(keys, items, strict=True) if k not in known}
        waiting, done = sorted(new, key=lambda k: size(new[k])), 0
        with progress("labelling", "texts", len(waiting)) as advance:
            while step := waiting[done : done + self._step]:
                started = time.monotonic()
                rows = compute([new[k] for k in step]).astype("<f4")
                found = dict(zip(step, map(bytes, rows), strict=True))
                with self._turn, self._connection:
                    self._connection.executemany("REPLACE INTO memo VALUES (?, ?)", found.items())
                known |= found
                rate = len(step) / max(time.monotonic() - started, 1e-6)
                self._step = int(np.clip(rate * SAVE_SECONDS, FIRST_STEP, 2 * self._step))
                done += len(step)
                advance(len(step))
        content = bytearray().join(map(known.__getitem__, keys))
        return np.frombuffer(content, "<f4").reshape(len(keys), self._width)
