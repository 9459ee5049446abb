"""Files of any size as numbered records on disk, to be written out in any choice and order."""

import pickle
import tempfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from illocute._util.atomic import filling
from illocute._util.progress import progress
from illocute._util.sampling import numbered
from illocute.data.fields import AUDIO, AUDIO_FOLDER
from illocute.data.scheme import spelling
from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import Block, Entry, ReadOptions
from illocute.formats.catalogue import FORMATS
from illocute.formats.fields import GOLD, LABEL, SCORE, as_text, find_field, no_field
from illocute.formats.folders import files_in
from illocute.formats.labels import label_field
from illocute.formats.names import STANDARD, suffix_of
from illocute.formats.streams import open_output
from illocute.formats.writing import Writer
from illocute.pipeline.outputs import (
    audio_folders,
    moves,
    new_writer,
    output_format_for,
    refuse_to_overwrite,
)

WRITTEN_AT_ONCE = 2048


class RecordStore:
    """Records keep their exact form if all inputs and outputs have one layout.

    Otherwise they are converted, and each input's text and label go under the first input's names.
    """

    def __init__(
        self,
        store: IO[bytes],
        files: Sequence[str],
        targets: Sequence[str],
        options: ReadOptions,
        output_format: str | None,
    ) -> None:
        self._store, self._targets, self._options = store, targets, options
        self.name = ", ".join("standard input" if file == STANDARD else file for file in files)
        self._formats = {registry.input_format(file, options) for file in files}
        usual = min(self._formats) if len(self._formats) == 1 else "jsonl"
        usual = "jsonl" if FORMATS[usual].structured else usual
        self._output_formats = [
            output_format or (output_format_for(t, self._formats) if suffix_of(t) else usual)
            for t in targets
        ]
        self._writers = [
            new_writer(name, target, options, self._formats)
            for name, target in zip(self._output_formats, targets, strict=True)
        ]
        self._ends = array("q", [0])
        self._heads: set[str] = set()
        self._fields: dict[str, dict[str, None]] = {}
        """The names in use in each file."""
        with progress("reading", "records") as advance, filling(store):
            for file in files:
                for parse in registry.read(file, options):
                    advance(self._add(parse()))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def _add(self, block: Block) -> int:
        self._heads.add(block.head)
        fields = self._fields.setdefault(block.file, {})
        for entry, written in zip(block.entries(), block.written(), strict=True):
            fields |= dict.fromkeys(entry.record)
            # Only this process ever sees the file: it has no name.
            size = self._store.write(pickle.dumps((tuple(entry), written)))
            self._ends.append(self._ends[-1] + size)
        return len(block.texts)

    def _get(self, row: int) -> tuple[Entry, str]:
        self._store.seek(self._ends[row])
        entry, written = pickle.loads(self._store.read(self._ends[row + 1] - self._ends[row]))
        return Entry(*entry), written

    def entries(self) -> Iterator[Entry]:
        return (self._get(row)[0] for row in range(len(self)))

    def values(self, column: str) -> Iterator[str]:
        """Each record's value of a field. A file that lacks the field is refused."""
        names = self._names(lambda fields: find_field(fields, [column]), column, None)
        for file, name in names.items():
            if not name:
                fields = ", ".join(f"'{field[:40]}'" for field in list(self._fields[file])[:20])
                raise InputError(file, None, f"no field '{column}'; the fields are {fields}")
        return (as_text(entry.record.get(names[entry.file])) for entry in self.entries())

    def keys(self, key: Callable[[Entry], object]) -> np.ndarray:
        """A number for each record, equal where the keys are. A key of None equals no other."""
        with progress("comparing", "records", len(self)) as advance:
            found = np.empty(len(self), np.int64)
            for row in range(len(self)):
                value = key(self._get(row)[0])
                found[row] = row if value is None else hash(value)
                advance(1)
        # Hashes differ between runs, so number them in the order in which they first occur.
        _, firsts, places = np.unique(found, return_index=True, return_inverse=True)
        return np.unique(firsts[places], return_inverse=True)[1]

    def groups(self, column: str) -> np.ndarray:
        names = self._names(lambda fields: find_field(fields, [column]), "group", [column])
        return self.keys(lambda e: as_text(e.record.get(names[e.file])).strip() or None)

    def labels(self, required: bool) -> tuple[np.ndarray, list[str]]:
        """A number for each record's label, and the labels. That of a record with none is empty."""
        wanted = self._options.label_names if required or self._options.label_column else None
        names = self._names(lambda fields: label_field(fields, self._options), "label", wanted)
        seen: dict[str, None] = {}
        labels = (spelling(as_text(e.record.get(names[e.file]))) for e in self.entries())
        return numbered(seen.setdefault(label) or label for label in labels), list(seen)

    def _names(
        self, find: Callable[[dict[str, None]], str | None], what: str, wanted: Sequence[str] | None
    ) -> dict[str, str]:
        names = {file: find(fields) for file, fields in self._fields.items() if fields}
        for file, name in names.items():
            if wanted and name is None:
                raise InputError(file, None, no_field(what, wanted, self._fields[file]))
        return {file: name or "" for file, name in names.items()}

    def write(self, *choices: np.ndarray) -> None:
        """Write some rows to each output. None appears until all are whole."""
        total = sum(map(len, choices))
        with ExitStack() as stack, progress("writing", "records", total) as advance:
            for target, name, writer, rows in zip(
                self._targets, self._output_formats, self._writers, choices, strict=True
            ):
                write = stack.enter_context(open_output(target))
                render: Callable[[list[int]], bytes]
                ways = {
                    file: (field, audio_folders(file, target))
                    for file, fields in self._fields.items()
                    if (field := find_field(fields, [AUDIO]))
                    and moves(file, target)
                    and not FORMATS[name].timed
                }
                alike = self._formats == {name} and not FORMATS[name].structured
                if alike and len(self._heads) <= 1 and not ways:
                    write("".join(self._heads).encode())
                    render = self._as_written
                else:
                    render = self._converter(name, writer, ways)
                for start in range(0, len(rows), WRITTEN_AT_ONCE):
                    chosen = rows[start : start + WRITTEN_AT_ONCE].tolist()
                    write(render(chosen))
                    advance(len(chosen))
                writer.finish(write)

    def _as_written(self, rows: list[int]) -> bytes:
        return "".join(self._get(row)[1] for row in rows).encode()

    def _converter(
        self, name: str, writer: Writer, ways: dict[str, tuple[str, Callable]]
    ) -> Callable[[list[int]], bytes]:
        """`ways` has the audio field of each input that moves, and what finds its folder."""
        renames = self._renames(name)
        columns = dict.fromkeys(
            renames[file].get(field, field)
            for file, fields in self._fields.items()
            for field in fields
        )
        columns |= {AUDIO_FOLDER: None} if ways else {}
        if name == "text" and LABEL not in columns:
            return lambda rows: "".join(
                " ".join(self._get(row)[0].text.splitlines()) + "\n" for row in rows
            ).encode()

        def converted(row: int) -> Entry:
            entry = self._get(row)[0]
            record = {renames[entry.file].get(k, k): value for k, value in entry.record.items()}
            if entry.file in ways:
                field, way = ways[entry.file]
                said = (as_text(record.get(key)) for key in (field, AUDIO_FOLDER))
                record |= {AUDIO_FOLDER: folder} if (folder := way(*said)) else {}
            return entry._replace(record=columns | record if FORMATS[name].table else record)

        return lambda rows: writer.render_entries(map(converted, rows))

    def _renames(self, output_format: str) -> dict[str, dict[str, str]]:
        options = self._options
        texts = self._names(lambda fields: find_field(fields, options.text_names), "text", None)
        labels = self._names(lambda fields: label_field(fields, options), "label", None)
        text = "text" if output_format == "conllu" else next(iter(texts.values()), "")
        label = GOLD if GOLD in labels.values() else next(filter(None, labels.values()), "")
        label = LABEL if FORMATS[output_format].lines else label
        return {
            file: {
                old: new
                for old, new in ((texts.get(file), text), (labels.get(file), label))
                if old and new and new not in fields and not (old == LABEL and SCORE in fields)
            }
            for file, fields in self._fields.items()
        }


@contextmanager
def stored_records(
    files: Sequence[str], targets: Sequence[str], options: ReadOptions, output_format: str | None
) -> Iterator[RecordStore]:
    files = files_in(files, options.format)
    for target in targets:
        refuse_to_overwrite(list(files), target)
    if len({t if t == STANDARD else Path(t).resolve() for t in targets}) < len(targets):
        raise IllocuteError(f"{', '.join(targets)}: two outputs are the same file")
    with tempfile.TemporaryFile() as store:
        yield RecordStore(store, files, targets, replace(options, scheme=None), output_format)
