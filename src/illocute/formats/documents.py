"""Files with a structure around their records: amended where they stand, or built anew."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from illocute._util.atomic import filling
from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE, END, SPEAKER, START
from illocute.data.predictions import Predictions
from illocute.errors import InputError, first_line
from illocute.formats.base import Block, Entry, ReadOptions
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD_ANTECEDENT,
    REMARKS,
    SCORE,
    TEXT,
    Record,
    as_text,
    find_field,
    text_field,
)
from illocute.formats.names import RECORDINGS, STANDARD, stem_of
from illocute.formats.streams import CHUNK_BYTES, Source
from illocute.formats.true_labels import KEPT, relabel
from illocute.formats.writing import NO_MORE, Columns, Writer, answer_columns

MAX_DOCUMENT_BYTES = 256 << 20
TOO_LARGE = f"larger than {MAX_DOCUMENT_BYTES >> 20} MiB, the limit for a file that is read whole"
_NUMBER = re.compile(r"[1-9][0-9]{0,8}|[01]\.[0-9]{1,9}")

Answers = Mapping[str, Sequence[Any]]
"""For each field that tagging adds, a value or None for each record. Empty when converting."""


def limited(source: Source, pieces: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece)) > MAX_DOCUMENT_BYTES:
            raise InputError(source.name, None, TOO_LARGE)
        yield piece


def whole(source: Source, pieces: Iterable[bytes]) -> bytes:
    return b"".join(limited(source, pieces))


def whole_text(source: Source) -> str:
    return whole(source, (chunk.text().encode() for chunk in source.chunks())).decode()


def recording_beside(file: str, stem: str | None = None) -> str | None:
    """The name of a recording in the file's folder that has this stem, or else the file's own."""
    names = (f"{stem or stem_of(file)}{s}" for usual in RECORDINGS for s in (usual, usual.upper()))
    return next((n for n in names if os.path.isfile(Path(file).parent / n)), None)  # noqa: PTH113


def said(
    file: str, text: str, speaker: str | None, span: tuple[float, float] | None, audio: str | None
) -> Record:
    """The record of an utterance in a transcript. Without a span, no recording is its own."""
    record: Record = {
        DIALOGUE: stem_of(file),
        **({SPEAKER: speaker} if speaker else {}),
        TEXT: text,
    }
    if span:
        record |= {START: span[0], END: span[1]} | ({AUDIO: audio} if audio else {})
    return record


class RecordBlock(Block):
    """Records that are at hand as they are, each with its line."""

    def __init__(self, file: str, records: list[tuple[int, Record]]) -> None:
        self.file, self._records = file, records
        self.texts = [record.get(TEXT, "") for _, record in records]

    @cached_property
    def has_audio(self) -> bool:
        return bool(find_field(set().union(*(record for _, record in self._records)), [AUDIO]))

    @property
    def is_timed(self) -> bool:
        return any(find_field(record, [START]) for _, record in self._records[:1])

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((line, dict(record)) for line, record in self._records)


def with_numbers(record: Record) -> Record:
    """From a format that has only text, our own numbers as numbers again."""
    for name in (SCORE, ANTECEDENT, GOLD_ANTECEDENT):
        if isinstance(value := record.get(name), str) and _NUMBER.fullmatch(value):
            record[name] = msgspec.json.decode(value)
    return record


def changes(block: Block, answers: Answers) -> Iterator[dict[str, str]]:
    """For each record, the fields that tagging alters. An empty value takes the field away."""
    ours = dict.fromkeys((*KEPT, *answers, ANTECEDENT, *REMARKS)) if answers else ()
    for (_, old), *values in zip(block.records(), *answers.values(), strict=True):
        new = relabel(old, dict(zip(answers, values, strict=True)))
        texts = {name: as_text(new.get(name)) for name in ours}
        yield {name: text for name, text in texts.items() if text != as_text(old.get(name))}


def _kept(more: Columns, timed: bool) -> Columns:
    """A transcript links its recording in its own way."""
    return {name: column for name, column in more.items() if not (timed and name == AUDIO_FOLDER)}


class Amender(Writer):
    """Writes the input itself, with the answers where its format has room for them."""

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        return self.amend(block, {**answer_columns(predictions), **_kept(more, block.links_audio)})

    def amend(self, block: Any, answers: Answers) -> bytes:
        return block.amended(answers)

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        raise TypeError("only the blocks of its own format can be amended")


class Builder(Writer):
    """Keeps the records on disk until the last has come, and then builds a file of them."""

    in_order, resumes = True, False
    _DECODER = msgspec.json.Decoder(Entry, float_hook=float)

    def __init__(
        self,
        build: Callable[["Builder"], Iterable[bytes]],
        target: str,
        options: ReadOptions,
        timed: bool = False,
    ) -> None:
        self._build, self._timed, self.options = build, timed, options
        self.name = "standard output" if target == STANDARD else target
        self.folder = Path(target).parent
        self.kinds: dict[str, set[type]] = {}
        """Each field, with the types of its values."""
        self._store = tempfile.SpooledTemporaryFile(16 * CHUNK_BYTES)  # noqa: SIM115

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        return super().render(block, predictions, _kept(more, self._timed))

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        with filling(self._store):
            for line in self._lines(entries):  # `writelines` would keep them all in memory
                self._store.write(line)
        return b""

    def _lines(self, entries: Iterable[Entry]) -> Iterator[bytes]:
        for entry in entries:
            try:
                record = self._DECODER.decode(line := msgspec.json.encode(entry)).record
            except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
                cause = f"a value cannot be written: {first_line(error)}"
                raise InputError(entry.file, entry.line, cause) from error
            for name, value in record.items():
                kinds = self.kinds.setdefault(name, set())
                if value is not None:  # a spreadsheet keeps 15 digits of a number
                    kinds.add(str if type(value) is int and abs(value) >= 1e15 else type(value))
            yield line + b"\n"

    def entries(self) -> Iterator[Entry]:
        self._store.seek(0)
        return map(self._DECODER.decode, self._store)

    def parts(self, entry: Entry) -> tuple[str, dict[str, str]]:
        """A record's speaker, and as text all its other fields that have a value."""
        fields = {name: as_text(value) for name, value in entry.record.items()}
        fields.pop(text_field(fields, self.options.text_names) or TEXT, None)
        speaker, dialogue = (find_field(fields, [name]) for name in self.options.voice_names)
        if dialogue:
            fields[DIALOGUE] = fields.pop(dialogue)
        who = " ".join(fields.pop(speaker).split()) if speaker else ""
        return who, {name: value for name, value in fields.items() if value}

    def finish(self, write: Callable[[bytes], object]) -> None:
        with self._store:
            for data in self._build(self):
                write(data)
