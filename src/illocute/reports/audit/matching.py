"""Finding the record of the corpus that each row of a sample is about."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from illocute.annotation.files import ID_NAMES
from illocute.annotation.records import AUDIT_RECORD
from illocute.data.normalisation import evenly_spelt
from illocute.errors import InputError, warn
from illocute.reports.audit.sample import AuditedRow, Sample
from illocute.reports.groups import group_key

MOST_UNMATCHED = 0.2
BY_NUMBER, BY_ID_AND_FIELDS, BY_ID, BY_FIELDS, BY_TEXT, BY_NUMBER_ALONE, BY_ID_ALONE = range(7)
"""The ways to match, best first. All but the last two need the same text too."""

Key = tuple[object, ...]


class Matches(NamedTuple):
    rows: list[AuditedRow]
    records: np.ndarray
    """For each row, what `Matcher.add` was told of its record."""
    unmatched: int


def _keys(number: str, name: str, text: str, fields: tuple[str, ...]) -> list[Key]:
    ways = (
        (number and text, (BY_NUMBER, number, text)),
        (name and text, (BY_ID_AND_FIELDS, name, text, fields)),
        (name and text, (BY_ID, name, text)),
        (text, (BY_FIELDS, text, fields)),
        (text, (BY_TEXT, text)),
        (number, (BY_NUMBER_ALONE, number)),
        (name, (BY_ID_ALONE, name)),
    )
    return [key for is_known, key in ways if is_known]


class Matcher:
    """Of several records that fit a row equally well, it gets one at random.

    `shared` are the fields, such as the speaker, that tell records with one text apart.
    A record without an id has its number in the corpus for one, as in a project.
    """

    def __init__(self, sample: Sample, shared: Sequence[str], seed: int = 0) -> None:
        self.sample, self._random, self._seen = sample, random.Random(seed).random, 0
        self._shared = [x for x in shared if any(row.value(x) for row in sample.rows)]
        self.fields = [*ID_NAMES, *self._shared]
        """Those that `add` needs."""
        self._keys = [
            _keys(
                row.value(AUDIT_RECORD),
                row.value(*ID_NAMES),
                evenly_spelt(row.entry.text),
                group_key(map(row.value, self._shared)),
            )
            for row in sample.rows
        ]
        self._wanted = Counter(key for keys in self._keys for key in keys)
        self._clues = {key[1] for key in self._wanted}
        self._found: dict[Key, list[tuple[float, int, list[int]]]] = defaultdict(list)
        self._fits: Counter[Key] = Counter()

    def add(
        self,
        texts: list[str],
        columns: Mapping[str, list[str]],
        records: np.ndarray,
        is_turn: list[bool],
    ) -> None:
        """Look through the next block of the corpus."""
        clues, first = self._clues, self._seen + 1
        self._seen += len(texts)
        ids = (columns[name] for name in ID_NAMES)
        for row, (text, one, other) in enumerate(zip(map(evenly_spelt, texts), *ids, strict=True)):
            number = str(first + row)
            name = (one or other).removesuffix(".0") or number
            if is_turn[row] and (text in clues or name in clues or number in clues):
                fields = group_key(columns[field][row] for field in self._shared)
                candidate = self._random(), first + row, records[row].tolist()
                for key in filter(self._wanted.__contains__, _keys(number, name, text, fields)):
                    self._fits[key] += 1
                    is_full = self._fits[key] > self._wanted[key]
                    (heapq.heappushpop if is_full else heapq.heappush)(self._found[key], candidate)

    def matches(self) -> Matches:
        """Each record counts once. Rows that match nothing are left out, if they are few."""
        rows, chosen = self.sample.rows, self._best_keys()
        unmatched = [row for row, key in zip(rows, chosen, strict=True) if not key]
        if unmatched:
            file, line, text, _ = unmatched[0].entry
            cause = (
                f"{len(unmatched):,} of the sample's {len(rows):,} labelled rows match no record "
                f"of the corpus by id or text, such as this one: '{text[:60]}'"
            )
            if len(unmatched) > MOST_UNMATCHED * len(rows):
                raise InputError(file, line, f"{cause}; was it drawn from these files?")
            warn(str(InputError(file, line, f"{cause}; they are left out")))
        taken: dict[int, tuple[int, list[int]]] = {}
        for _, at, key in sorted((key[0], at, key) for at, key in enumerate(chosen) if key):
            while self._found[key]:
                _, number, record = heapq.heappop(self._found[key])
                if taken.setdefault(number, (at, record))[0] == at:
                    break
        if again := len(rows) - len(unmatched) - len(taken):
            warn(f"{self.sample.name}: left out {again:,} rows whose record an earlier row has")
        places, records = zip(*sorted(taken.values()), strict=True)
        return Matches([rows[at] for at in places], np.array(records), len(unmatched))

    def _best_keys(self) -> list[Key]:
        """An id without its text counts if the row has none, or if most ids fit their texts."""
        fitting = [[key for key in keys if self._fits[key]] for keys in self._keys]
        ways = Counter(key[0] for keys in fitting for key in keys)
        trusted = {BY_NUMBER_ALONE: ways[BY_NUMBER], BY_ID_ALONE: ways[BY_ID]}
        chosen: list[Key] = []
        for row, keys in zip(self.sample.rows, fitting, strict=True):
            if row.entry.text.strip():
                least = len(fitting) / 2
                keys = [
                    key
                    for key in keys
                    if key[0] not in trusted or (trusted[key[0]] > least and self._fits[key] == 1)
                ]
            elif keys and self._fits[keys[0]] > 1:
                cause = f"{self._fits[keys[0]]:,} records have the id '{keys[0][1]}'; add the text"
                raise InputError(row.entry.file, row.entry.line, cause)
            chosen.append(keys[0] if keys else ())
        return chosen
