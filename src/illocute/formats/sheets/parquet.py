"""Reading Parquet, a batch at a time."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from illocute.data.fields import AUDIO, END, START
from illocute.data.utterances import Utterance
from illocute.errors import InputError, first_line
from illocute.formats.base import Block, Parse, PartsBlock, ReadOptions, ready
from illocute.formats.fields import (
    SOURCE_FILE,
    SOURCES,
    Record,
    as_text,
    find_field,
)
from illocute.formats.header import column_names, text_column
from illocute.formats.names import STANDARD, compression_of
from illocute.formats.sheets.parquet_metadata import class_names, renamed
from illocute.formats.streams import Source

BATCH_ROWS = 4096
RECORDING_ROWS = 64
"""The size of a batch whose rows hold their recordings."""
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def _is_text(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null())


def _holds_time(kind: Any) -> bool:
    tests = (_is_text, pa.types.is_integer, pa.types.is_floating, pa.types.is_duration)
    return any(test(kind) for test in tests)


def _holds_sound(kind: Any) -> bool:
    """As Hugging Face's data sets store it: a file's bytes or its path, or samples."""
    return pa.types.is_struct(kind) and not {"bytes", "array"}.isdisjoint(f.name for f in kind)


def _plain(column: Any) -> list[Any]:
    """The values as JSON would hold them. A duration is a number of seconds."""
    if pa.types.is_duration(column.type):
        ticks, rate = column.cast(pa.int64()).to_pylist(), _PER_SECOND[column.type.unit]
        return [None if tick is None else tick / rate for tick in ticks]
    if pa.types.is_temporal(column.type):
        return column.cast(pa.string()).to_pylist()
    values = column.to_pylist()
    if pa.types.is_floating(column.type):
        return [value if value == value else None for value in values]
    return (
        values
        if _is_text(column.type)
        else msgspec.to_builtins(values, enc_hook=str, str_keys=True)
    )


@contextmanager
def _readable(file: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(file, None, f"cannot be read as Parquet: {first_line(error)}") from error


class ParquetBlock(Block):
    def __init__(
        self, file: str, batch: Any, names: list[str], text: int | None, numbers: Sequence[int]
    ) -> None:
        self.file, self.batch, self._text, self._numbers = file, batch, text, numbers
        self.places = {name: at for at, name in enumerate(names)}
        texts = [None] * len(batch) if text is None else self.values(text)
        self.texts = [text or "" for text in texts]

    def values(self, at: int) -> list[Any]:
        with _readable(self.file):
            values, schema = _plain(self.batch.column(at)), self.batch.schema
        if pa.types.is_integer(schema[at].type):
            names = dict(enumerate(class_names(schema.metadata, schema[at].name) or ()))
            if names:  # -1 marks a row with no label
                return [None if value == -1 else names.get(value, value) for value in values]
        return values

    @cached_property
    def _sounds(self) -> list[Any] | None:
        """For each row its sound or else its path, if the audio column holds sounds."""
        name = find_field(self.places, [AUDIO])
        if not (name and _holds_sound((column := self.batch.column(self.places[name])).type)):
            return None
        sounds = (sound or {} for sound in column.to_pylist())
        return [s if s.get("bytes") or s.get("array") else s.get("path") or "" for s in sounds]

    @property
    def has_audio(self) -> bool:
        name = find_field(self.places, [AUDIO])
        kind = self.batch.schema[self.places[name]].type if name else None
        return kind is not None and (_is_text(kind) or _holds_sound(kind))

    @property
    def is_timed(self) -> bool:
        return bool(find_field(self.places, [START]))

    def utterances(self, options: ReadOptions) -> list[Utterance]:
        utterances = super().utterances(options)
        for utterance, sound in zip(utterances, self._sounds or (), strict=False):
            if not isinstance(sound, str):
                utterance.audio = sound
        return utterances

    def records(self) -> Iterator[tuple[int, Record]]:
        rows = zip(*map(self.values, self.places.values()), strict=True)
        return zip(
            self._numbers, (dict(zip(self.places, row, strict=True)) for row in rows), strict=True
        )

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        return self._numbers, list(map(self._column, names))

    def of_parts(self, parts: PartsBlock, rows: list[int]) -> Block:
        """The columns that the parts share with their records keep their types."""
        records, schema = [record for _, record in parts.records()], self.batch.schema
        names, fields, arrays = list(records[0] if records else self.places), [], []
        times = [find_field(names, [name]) for name in (START, END)]
        replaced: dict[str, None] = {}
        for name in names:
            values, at = [record[name] for record in records], self.places.get(name)
            kind = pa.string() if at is None else schema[at].type
            if at is None or at == self._text or name in SOURCES:
                counts = name in SOURCES and name != SOURCE_FILE
                texts = [value if value is None else as_text(value) for value in values]
                array = pa.array(values, pa.int64()) if counts else pa.array(texts, pa.string())
            elif name in times and _holds_time(kind):
                array = pa.array(values, pa.string() if _is_text(kind) else pa.float64())
            else:
                kept = [None if x is None else row for x, row in zip(values, rows, strict=True)]
                array = self.batch.column(at).take(pa.array(kept, pa.int64()))
            if at is not None and array.type != kind:
                replaced[schema[at].name] = None
            fields.append(pa.field(name, array.type))
            arrays.append(array)
        batch = pa.record_batch(arrays, pa.schema(fields, renamed(schema.metadata, replaced)))
        return ParquetBlock(self.file, batch, names, self._text, [self._numbers[x] for x in rows])

    def _column(self, wanted: str) -> Iterable[str]:
        if wanted == AUDIO and self._sounds is not None:
            return [sound if isinstance(sound, str) else "" for sound in self._sounds]
        name = find_field(self.places, [wanted])
        return map(as_text, self.values(self.places[name])) if name else repeat("")


@contextmanager
def _seekable(source: Source) -> Iterator[IO[bytes]]:
    """Parquet is read from its end, so a pipe or an archive is first copied to disk."""
    if source.path != STANDARD and Path(source.path).is_file() and not compression_of(source.path):
        with Path(source.path).open("rb") as file:
            yield file
    else:
        with tempfile.TemporaryFile() as copy:
            copy.writelines(source.pieces())
            yield copy


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    with _seekable(source) as file, _readable(source.name):
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        schema, row = parquet.schema_arrow, 1
        names = column_names(schema.names)
        text = text_column(source.name, None, schema.names, options)
        if text is not None and not _is_text(schema[text].type):
            cause = f"the column '{names[text]}' must hold strings, not {schema[text].type}"
            raise InputError(source.name, None, cause)
        none = [pa.RecordBatch.from_pylist([], schema)] * (not parquet.metadata.num_rows)
        size = RECORDING_ROWS if any(map(_holds_sound, schema.types)) else BATCH_ROWS
        for batch in none or parquet.iter_batches(size, use_threads=False):
            yield ready(ParquetBlock(source.name, batch, names, text, range(row, row + len(batch))))
            row += len(batch)
