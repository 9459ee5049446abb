"""A pool of any size with a teacher's labels, kept on disk and read back as shuffled lessons."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from illocute._util import parallel
from illocute._util.progress import progress
from illocute._util.storage import Memo, key_of
from illocute.data.normalisation import tidy
from illocute.data.utterances import Utterance
from illocute.features.characters import wording
from illocute.formats.base import ReadOptions
from illocute.formats.batches import Batch, batches
from illocute.formats.examples import Paths
from illocute.formats.folders import files_in
from illocute.models.base import Model
from illocute.training.lessons import Lesson

LESSON_TEXTS = 100_000
"""The most pool texts in memory at a time."""
GOLD_REPEATS = 10
"""Labelled texts are repeated until they weigh half as much as the pool, but at most this often."""


def label_pool(
    teacher: Model, files: Paths, options: ReadOptions, memo: Memo, threads: int | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    """Each text with the teacher's probabilities. The teacher sees none that the memo has."""

    def ask(utterances: list[Utterance]) -> np.ndarray:
        return teacher.tag(utterances, threads=1).probabilities

    def key(u: Utterance) -> int:
        return key_of((u.text, u.tokens, u.sentiment))

    def label(parse: Callable[[], Batch]) -> tuple[list[str], np.ndarray]:
        block, items, wanted = parse()
        if any(teacher.context_window):  # its label for a text differs from place to place
            return block.texts, teacher.tag_rows(items, wanted, 1, False, False).probabilities
        found = items if teacher.reads_details else list(map(Utterance, items))
        return block.texts, memo.rows(found, ask, key, lambda utterance: len(utterance.text))

    options = replace(options, scheme=teacher.scheme)
    jobs = (
        partial(label, parse)
        for file in files_in(files, options.format)
        for parse in batches(file, options, teacher.reads_details, *teacher.context_window)
    )
    with progress("labelling", "texts") as advance:
        for texts, rows in parallel.in_order(jobs, teacher.thread_count(threads)):
            for row in np.flatnonzero(rows.any(1)).tolist():
                yield tidy(texts[row]), rows[row]
            advance(len(rows))


class LabelledPool(Sequence[Lesson]):
    """The distinct texts in a seeded order: first some to hold out, then the lessons."""

    def __init__(
        self,
        scratch: sqlite3.Connection,
        labelled: Iterator[tuple[str, np.ndarray]],
        gold: Lesson,
        barred: Collection[str],
        seed: int,
        repeats: bool = False,
    ) -> None:
        """`barred` holds wordings that the teacher must not teach, since they have true labels.

        With `repeats`, a text counts once for each different label that the teacher gave it.
        """
        self._scratch, self._gold, self._first = scratch, gold, 0
        scratch.execute("CREATE TABLE found (key INTEGER, text TEXT, target BLOB)")
        scratch.executemany(
            "INSERT INTO found VALUES (?, ?, ?)",
            (
                (
                    key_of((seed, text, target.tobytes()) if repeats else (seed, text)),
                    text,
                    target.tobytes(),
                )
                for text, target in labelled
                if not (barred and wording(text) in barred)
            ),
        )
        scratch.execute(
            "CREATE TABLE pool AS SELECT text, target FROM found GROUP BY key ORDER BY key"
        )
        self.size: int = scratch.execute("SELECT count(*) FROM pool").fetchone()[0]

    def hold_out(self, count: int) -> Lesson:
        self._first, self.size = self._first + count, self.size - count
        return self._rows(self._first - count, self._first)

    def __len__(self) -> int:
        return -(-self.size // LESSON_TEXTS)

    def __getitem__(self, index: Any) -> Any:
        if not 0 <= index < len(self):
            raise IndexError(index)
        lesson = self._rows(*(self._first + i * self.size // len(self) for i in (index, index + 1)))
        texts, targets = self._gold
        repeats = np.clip(self.size // max(2 * len(texts), 1), 1, GOLD_REPEATS)
        rows = np.array_split(np.tile(np.arange(len(texts)), repeats), len(self))[index]
        return lesson.followed_by(Lesson([texts[row] for row in rows], targets[rows]))

    def _rows(self, start: int, end: int) -> Lesson:
        query = "SELECT text, target FROM pool WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        rows = self._scratch.execute(query, (start, end)).fetchall()
        targets = np.frombuffer(b"".join(target for _, target in rows), "<f4")
        return Lesson([text for text, _ in rows], targets.reshape(-1, self._gold.targets.shape[1]))
