"""Writing Parquet. A file's own columns pass through as they are, with their types."""

import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from illocute.errors import InputError, first_line
from illocute.formats.documents import Amender, Answers, Builder
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD_ANTECEDENT,
    KEPT_AS,
    SCORE,
    TEXT,
    as_text,
)
from illocute.formats.sheets.parquet import BATCH_ROWS, ParquetBlock
from illocute.formats.sheets.parquet_metadata import renamed
from illocute.formats.true_labels import KEPT, OWN_FIELDS, fields_after, relabel

GROUP_BYTES = 32 << 20
_ANSWER_TYPES = {SCORE: pa.float64(), ANTECEDENT: pa.int64(), GOLD_ANTECEDENT: pa.int64()}


class _Stream(io.RawIOBase):
    """Takes batches, and hands back the bytes that are ready."""

    def __init__(self) -> None:
        self._written: list[bytes] = []
        self._batches: list[Any] = []
        self._writer: Any = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written.append(bytes(data))
        return len(data)

    def add(self, batch: Any) -> bytes:
        self._writer = self._writer or pq.ParquetWriter(self, batch.schema)
        self._batches.append(batch)
        return self._flush() if sum(b.nbytes for b in self._batches) > GROUP_BYTES else b""

    def _flush(self, last: bool = False) -> bytes:
        if self._batches:
            self._writer.write_table(pa.Table.from_batches(self._batches))
        if last:
            self._writer.close()
        data, self._written, self._batches = b"".join(self._written), [], []
        return data

    def end(self) -> bytes:
        return self._flush(last=True)


class ParquetAmender(Amender):
    in_order = True

    def __init__(self) -> None:
        self._stream = _Stream()

    def amend(self, block: ParquetBlock, answers: Answers) -> bytes:
        batch = _relabelled(block, answers) if answers else block.batch
        return self._stream.add(batch)

    def finish(self, write: Callable[[bytes], object]) -> None:
        write(self._stream.end())


def _relabelled(block: ParquetBlock, answers: Answers) -> Any:
    """The batch with the answers. A column that only changes its name keeps its type."""
    schema, places = block.batch.schema, dict(block.places)
    new = {n: pa.array(v, _ANSWER_TYPES.get(n, pa.string())) for n, v in answers.items()}
    after = fields_after(places, answers)
    if places.keys().isdisjoint([SCORE, *KEPT_AS.values()]):
        places = {KEPT_AS.get(name, name): at for name, at in places.items()}
    else:
        new |= _kept(block, answers, [name for name in KEPT if name in after])
    fields, arrays = [], []
    names: dict[str, str | None] = dict.fromkeys(schema.names)
    for name in after:
        if name in new:
            fields.append(pa.field(name, new[name].type))
            arrays.append(new[name])
        else:
            field = schema[places[name]]
            fields.append(field if name in block.places else field.with_name(name))
            arrays.append(block.batch.column(places[name]))
            names[field.name] = fields[-1].name
    metadata = renamed(schema.metadata, {old: n for old, n in names.items() if n != old})
    return pa.record_batch(arrays, pa.schema(fields, metadata))


def _kept(block: ParquetBlock, answers: Answers, names: list[str]) -> dict[str, Any]:
    """Of these columns of a file that was tagged before, the ones that are new or changed."""
    own = {name: block.values(at) for name, at in block.places.items() if name in OWN_FIELDS}
    records = [
        relabel(dict(zip(own, old, strict=True)), dict(zip(answers, new, strict=True)))
        for old, new in zip(
            zip(*own.values(), strict=True), zip(*answers.values(), strict=True), strict=True
        )
    ]
    kept = {}
    for name in names:
        if (values := [record.get(name) for record in records]) != own.get(name):
            schema, at = block.batch.schema, block.places.get(name)
            kind = _ANSWER_TYPES.get(name, pa.string()) if at is None else schema[at].type
            try:
                texts = [None if value is None else as_text(value) for value in values]
                kept[name] = pa.array(texts, pa.string()).cast(kind)
            except pa.ArrowException as error:
                cause = f"a correction does not fit the column '{name}': {first_line(error)}"
                raise InputError(block.file, None, cause) from error
    return kept


def _type_for(name: str, kinds: set[type]) -> Any:
    if not kinds:
        return _ANSWER_TYPES.get(name, pa.string())
    if kinds <= {int, float}:
        return pa.float64() if float in kinds else pa.int64()
    return pa.bool_() if kinds == {bool} else pa.string()


def build(builder: Builder) -> Iterator[bytes]:
    """A column of mixed or nested values holds them as text."""
    kinds = builder.kinds or {TEXT: set()}
    schema = pa.schema([(name, _type_for(name, found)) for name, found in kinds.items()])
    stream, entries = _Stream(), builder.entries()
    yield stream.add(pa.RecordBatch.from_pylist([], schema))
    while records := [entry.record for entry in islice(entries, BATCH_ROWS)]:
        columns = {name: [record.get(name) for record in records] for name in kinds}
        for field in schema:
            if field.type == pa.string():
                columns[field.name] = [v if v is None else as_text(v) for v in columns[field.name]]
        yield stream.add(pa.RecordBatch.from_pydict(columns, schema))
    yield stream.end()
