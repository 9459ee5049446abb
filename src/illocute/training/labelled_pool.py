"""A pool of any size with a teacher's labels, kept on disk and read back in shards."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from illocute._util.storage import key_of
from illocute.data.normalisation import tidy
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.features.characters import wording
from illocute.formats.examples import Context, Examples
from illocute.training.shards import DialogueShard, Shard

SHARD_SIZE = 100_000
"""The most pool texts in memory at a time."""

Labelled = Iterable[tuple[Sequence[Utterance], Predictions]]


class LabelledPool:
    """The texts in a seeded order, each once for every different answer that the teacher gave it.

    `in_context`, it keeps every turn in its place instead. The teacher's label is not used for what
    has a true one in `gold`: a text with the same wording or, in context, the same two turns.
    """

    def __init__(
        self,
        scratch: sqlite3.Connection,
        scheme: Scheme,
        labelled: Labelled,
        seed: int,
        shard_size: int | None = None,
        in_context: bool = False,
        gold: Iterable[Examples] = (),
    ) -> None:
        self._scratch, self._scheme, self._in_context = scratch, scheme, in_context
        self._shard_size, self._first = shard_size or SHARD_SIZE, 0
        barred = {key for examples in gold for key in self._wordings(examples)}
        columns = "text, speaker, dialogue, target, antecedent"
        scratch.execute(f"CREATE TABLE found (key, {columns})")
        rows = self._records(labelled, barred, seed)
        scratch.executemany("INSERT INTO found VALUES (?, ?, ?, ?, ?, ?)", rows)
        order = "rowid" if in_context else "key"
        scratch.execute(
            f"CREATE TABLE pool AS SELECT {columns} FROM found GROUP BY {order} ORDER BY {order}"
        )
        self.size: int = scratch.execute("SELECT count(*) FROM pool").fetchone()[0]

    def _wordings(self, examples: Examples) -> list[tuple[str, str]]:
        if not self._in_context:
            return [("", wording(text)) for text in examples.texts]
        turns, rows, _ = examples.in_context
        pairs = list(pairwise(["", *(wording(turn.text) for turn in turns)]))
        return [pairs[row] for row in rows]

    def _records(
        self, labelled: Labelled, barred: set[tuple[str, str]], seed: int
    ) -> Iterator[tuple[Any, ...]]:
        said = ""
        for turns, predictions in labelled:
            backs = predictions.antecedents
            backs = np.zeros(len(turns), int) if backs is None else backs
            targets = predictions.probabilities.astype("<f4")
            for turn, target, back in zip(turns, targets, backs.tolist(), strict=True):
                text = tidy(turn.text)
                if barred:
                    before, said = said if self._in_context else "", wording(text)
                    target *= (before, said) not in barred
                if self._in_context:
                    dialogue = f"{turn.file}: {turn.dialogue}"
                    yield 0, text, turn.speaker, dialogue, bytes(target * bool(text)), back
                elif text and target.any():
                    yield key_of((seed, text, bytes(target))), text, "", "", bytes(target), 0

    def hold_out(self, count: int) -> Examples:
        """Take the first texts out of the pool, with the teacher's likeliest labels."""
        turns, targets, backs = self._read(self._first, self._first + count)
        self._first, self.size = self._first + count, self.size - count
        rows = np.flatnonzero(targets.any(1))
        details, context = [turns[row] for row in rows], Context(turns, rows, backs[rows])
        texts = [turn.text for turn in details]
        return Examples(self._scheme, texts, targets[rows].argmax(1), 0, details, context)

    @property
    def shard_count(self) -> int:
        return max(1, -(-self.size // self._shard_size))

    def shard(self, index: int) -> Any:
        bounds = (self._first + i * self.size // self.shard_count for i in (index, index + 1))
        turns, targets, backs = self._read(*bounds)
        if self._in_context:
            return DialogueShard.of_turns(turns, targets, backs)
        return Shard([turn.text for turn in turns], targets)

    def counts(self) -> np.ndarray:
        """The sum of each label's probabilities, or 0 if the teacher never chose that label."""
        totals, chosen = np.zeros((2, len(self._scheme.labels)))
        for index in range(self.shard_count):
            targets = self.shard(index).targets
            totals += targets.sum(0)
            chosen[targets[targets.any(1)].argmax(1)] = 1
        return totals * chosen

    def _read(self, start: int, end: int) -> tuple[list[Utterance], np.ndarray, np.ndarray]:
        query = "SELECT * FROM pool WHERE rowid > ? AND rowid <= ? ORDER BY rowid"
        rows = self._scratch.execute(query, (start, end)).fetchall()
        turns = [Utterance(text, speaker=who, dialogue=where) for text, who, where, _, _ in rows]
        targets = np.frombuffer(b"".join(row[3] for row in rows), "<f4")
        backs = np.array([row[4] for row in rows], int)
        return turns, targets.reshape(-1, len(self._scheme.labels)), backs
