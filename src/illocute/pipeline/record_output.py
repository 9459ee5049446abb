"""Writing a choice of stored records, as they were written or in another format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import islice

import numpy as np

from illocute._util.progress import progress
from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE
from illocute.errors import warn
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.catalogue import named
from illocute.formats.conllu import in_their_documents
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD,
    GOLD_ANTECEDENT,
    LABEL,
    SCORE,
    TEXT,
    as_text,
    find_field,
    one_line,
    text_field,
)
from illocute.formats.labels import label_field
from illocute.formats.names import STANDARD, suffix_of
from illocute.formats.streams import open_output
from illocute.formats.table_writer import TableWriter
from illocute.pipeline.outputs import (
    audio_folders,
    formats_of,
    moves,
    new_writer,
    output_format_for,
    refuse_to_overwrite,
)
from illocute.pipeline.record_store import RecordStore, stored_records

WRITTEN_AT_ONCE = 2048


class RecordOutput:
    """Records keep their exact form if all inputs and the output have one layout.

    Otherwise they are converted, and each input's text and label go under the first input's names.
    """

    def __init__(
        self, target: str, name: str | None, input_formats: set[str], options: ReadOptions
    ) -> None:
        if not name and suffix_of(target):
            name = output_format_for(target, input_formats)
        own = named(min(input_formats))
        name = name or (own.name if len(input_formats) == 1 and not own.structured else "jsonl")
        self.target, self._format, self._options = target, named(name), options
        self._alike = input_formats == {name} and not own.structured
        self._writer = new_writer(name, target, options, input_formats)

    def pieces(self, store: RecordStore, rows: np.ndarray) -> Iterator[tuple[bytes, int]]:
        """The bytes for these rows, each piece with its number of records."""
        mended = self._mended(store, rows)
        moved = {
            file: (field, audio_folders(file, self.target))
            for file, fields in store.fields.items()
            if (field := find_field(fields, [AUDIO]))
            and moves(file, self.target)
            and not self._format.timed
        }
        as_written = self._alike and len(store.heads) <= 1 and not moved and not mended
        bare = self._format.name == "text" and not any(
            label_field(fields, self._options) for fields in store.fields.values()
        )
        convert, written = self._converter(store, moved), self._written(store, rows)
        if as_written:
            yield "".join(store.heads).encode(), 0
        elif self._alike and store.table and isinstance(self._writer, TableWriter):
            yield self._writer.begin_like(store.table).encode(), 0
        for start in range(0, len(rows), WRITTEN_AT_ONCE):
            some = rows[start : start + WRITTEN_AT_ONCE].tolist()
            if as_written:
                data = "".join(islice(written, len(some))).encode()
            elif bare:
                data = "".join(one_line(store.entry(row).text) + "\n" for row in some).encode()
            else:
                entries = (
                    convert(store.entry(row), mended.get(place, {}))
                    for place, row in enumerate(some, start)
                )
                data = self._writer.render_entries(entries)
            yield data, len(some)

    def finish(self, write: Callable[[bytes], object]) -> None:
        self._writer.finish(write)

    def _written(self, store: RecordStore, rows: np.ndarray) -> Iterator[str]:
        written = map(store.written, rows)
        if self._format.name != "conllu" or all(DIALOGUE not in x for x in store.fields.values()):
            return written
        dialogues = (store.entry(row).record.get(DIALOGUE, "") for row in rows)
        return in_their_documents(zip(written, dialogues, strict=True))

    def _mended(self, store: RecordStore, rows: np.ndarray) -> dict[int, dict[str, int | None]]:
        name = "standard output" if self.target == STANDARD else self.target
        if store.antecedents and not self._format.holds_antecedents:
            warn(f"{name}: the format {self._format.name} has no room for the antecedents")
            return {}
        mended = store.antecedents.mended(rows)
        if lost := sum(None in values.values() for values in mended.values()):
            warn(f"{name}: removed antecedents whose turn no longer comes before them: {lost:,}")
        return mended

    def _converter(
        self, store: RecordStore, moved: dict[str, tuple[str, Callable]]
    ) -> Callable[[Entry, dict[str, int | None]], Entry]:
        """`moved` has the audio field of each input that moves, and what finds its folder."""
        renames = self._renames(store)
        columns = dict.fromkeys(
            renames[file].get(field, field)
            for file, fields in store.fields.items()
            for field in fields
        )
        columns |= {AUDIO_FOLDER: None} if moved else {}

        def converted(entry: Entry, antecedents: dict[str, int | None]) -> Entry:
            record = {
                renames[entry.file].get(name, name): antecedents.get(name, value)
                for name, value in entry.record.items()
                if antecedents.get(name, True)
            }
            if entry.file in moved:
                field, way = moved[entry.file]
                said = (as_text(record.get(key)) for key in (field, AUDIO_FOLDER))
                record |= {AUDIO_FOLDER: folder} if (folder := way(*said)) else {}
            return entry._replace(record=columns | record if self._format.table else record)

        return converted

    def _renames(self, store: RecordStore) -> dict[str, dict[str, str]]:
        options, files = self._options, store.fields
        texts = {file: text_field(fields, options.text_names) for file, fields in files.items()}
        labels = {file: label_field(fields, options) for file, fields in files.items()}
        text = TEXT if self._format.name == "conllu" else next(filter(None, texts.values()), "")
        label = GOLD if GOLD in labels.values() else next(filter(None, labels.values()), "")
        renames = {}
        for file, fields in files.items():
            pairs = [(texts[file], text)]
            if not (self._format.lines or (labels[file] == LABEL and SCORE in fields)):
                pairs += [(labels[file], label)]
                untagged = label == GOLD and fields.keys().isdisjoint((GOLD, SCORE))
                pairs += [(ANTECEDENT, GOLD_ANTECEDENT)] * untagged
            renames[file] = {old: new for old, new in pairs if old and new and new not in fields}
        return renames


@contextmanager
def rewriting(
    files: Sequence[str], targets: Sequence[str], options: ReadOptions, output_format: str | None
) -> Iterator[tuple[RecordStore, Callable[..., None]]]:
    """Yield the files' records, and a function that writes an array of rows to each target.

    The targets are checked before anything is read, and none appears until all are whole.
    """
    refuse_to_overwrite(files, *targets)
    options = replace(options, scheme=None)
    formats = formats_of(files, options)
    outputs = [RecordOutput(target, output_format, formats, options) for target in targets]

    def write_all(*choices: np.ndarray) -> None:
        total = sum(map(len, choices))
        with ExitStack() as stack, progress("writing", "records", total) as advance:
            for output, rows in zip(outputs, choices, strict=True):
                write = stack.enter_context(open_output(output.target))
                for data, count in output.pieces(store, rows):
                    write(data)
                    advance(count)
                output.finish(write)

    with stored_records(files, options) as store:
        yield store, write_all
