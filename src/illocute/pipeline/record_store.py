"""Files of any size as numbered records on disk, to be taken in any choice and order."""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import IO

import numpy as np

from illocute._util.atomic import filling
from illocute._util.progress import progress
from illocute._util.sampling import numbered
from illocute.data.fields import dialogue_in
from illocute.data.scheme import spelling
from illocute.errors import InputError
from illocute.formats import registry
from illocute.formats.base import Block, Entry, ReadOptions
from illocute.formats.fields import as_text, find_field, no_field
from illocute.formats.labels import label_field, read_labels
from illocute.formats.names import STANDARD
from illocute.formats.table import Table, TableBlock
from illocute.pipeline.antecedents import Antecedents


class RecordStore:
    def __init__(self, store: IO[bytes], files: Sequence[str], options: ReadOptions) -> None:
        self._store, self._options = store, options
        self.name = ", ".join("standard input" if file == STANDARD else file for file in files)
        self._ends = array("q", [0])
        self.heads: set[str] = set()
        """What the files must begin with."""
        self.fields: dict[str, dict[str, None]] = {}
        """The names in use in each file."""
        self.antecedents = Antecedents()
        self.table: Table | None = None
        """The first CSV or TSV file."""
        with progress("reading", "records") as advance, filling(store):
            for file in files:
                first = len(self)
                for parse in registry.read(file, options):
                    advance(self._add(parse(), first))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def _add(self, block: Block, first_of_file: int) -> int:
        self.heads.add(block.head)
        if isinstance(block, TableBlock):
            self.table = self.table or block.table
        fields = self.fields.setdefault(block.file, {})
        for entry, written in zip(block.entries(), block.written(), strict=True):
            fields |= dict.fromkeys(entry.record)
            self.antecedents.add(len(self), entry.record, first_of_file)
            # Only this process ever sees the file: it has no name.
            size = self._store.write(pickle.dumps((tuple(entry), written)))
            self._ends.append(self._ends[-1] + size)
        return len(block.texts)

    def _get(self, row: int) -> tuple[tuple, str]:
        self._store.seek(self._ends[row])
        return pickle.loads(self._store.read(self._ends[row + 1] - self._ends[row]))

    def entry(self, row: int) -> Entry:
        return Entry(*self._get(row)[0])

    def written(self, row: int) -> str:
        """A record as it stands in its file."""
        return self._get(row)[1]

    def entries(self) -> Iterator[Entry]:
        return map(self.entry, range(len(self)))

    def values(self, column: str) -> Iterator[str]:
        """Each record's value of a field. A file that lacks the field is refused."""
        names = self._names(lambda fields: find_field(fields, [column]), column, None)
        for file, name in names.items():
            if not name:
                fields = ", ".join(f"'{field[:40]}'" for field in list(self.fields[file])[:20])
                raise InputError(file, None, f"no field '{column}'; the fields are {fields}")
        return (as_text(entry.record.get(names[entry.file])) for entry in self.entries())

    def keys(self, key: Callable[[Entry], object]) -> np.ndarray:
        """A number for each record, equal where the keys are. A key of None equals no other."""
        with progress("comparing", "records", len(self)) as advance:
            found = np.empty(len(self), np.int64)
            for row in range(len(self)):
                value = key(self.entry(row))
                found[row] = row if value is None else hash(value)
                advance(1)
        # Hashes differ between runs, so number them in the order in which they first occur.
        _, firsts, places = np.unique(found, return_index=True, return_inverse=True)
        return np.unique(firsts[places], return_inverse=True)[1]

    def groups(self, column: str) -> np.ndarray:
        names = self._names(lambda fields: find_field(fields, [column]), "group", [column])
        return self.keys(lambda e: as_text(e.record.get(names[e.file])).strip() or None)

    def dialogues(self) -> np.ndarray:
        """A number for each record's dialogue. A file that names none is one."""
        wanted = [self._options.voice_names[1]]
        names = self._names(lambda fields: find_field(fields, wanted), "dialogue", None)
        return self.keys(lambda e: (e.file, dialogue_in(as_text(e.record.get(names[e.file])))))

    @property
    def is_talk(self) -> bool:
        """Whether records have antecedents, or speakers and dialogues."""
        return bool(self.antecedents) or any(
            all(find_field(fields, [name]) for name in self._options.voice_names)
            for fields in self.fields.values()
        )

    def labels(self, required: bool) -> tuple[np.ndarray, list[str]]:
        """A number for each record's label, and the labels. That of a record with none is empty.

        They are the true labels or, in a file without any, a model's.
        """
        wanted = self._options.label_names if required or self._options.label_column else None
        self._names(lambda fields: label_field(fields, self._options), "label", wanted)
        written: list[str] = []
        for _, entries in groupby(self.entries(), attrgetter("file")):
            found = read_labels(entries, self._options, single=False)
            written += found.true if any(found.true) else found.guesses
        spelt = {label: spelling(label) for label in dict.fromkeys(written)}
        return numbered(map(spelt.__getitem__, written)), list(dict.fromkeys(spelt.values()))

    def _names(
        self, find: Callable[[dict[str, None]], str | None], what: str, wanted: Sequence[str] | None
    ) -> dict[str, str]:
        names = {file: find(fields) for file, fields in self.fields.items() if fields}
        for file, name in names.items():
            if wanted and name is None:
                raise InputError(file, None, no_field(what, wanted, self.fields[file]))
        return {file: name or "" for file, name in names.items()}


@contextmanager
def stored_records(files: Sequence[str], options: ReadOptions) -> Iterator[RecordStore]:
    with tempfile.TemporaryFile() as store:
        yield RecordStore(store, files, options)
