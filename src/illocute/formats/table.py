"""Reading CSV and TSV as spreadsheets and scripts save them."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice, repeat

import numpy as np

from illocute.data.fields import AUDIO, START
from illocute.errors import InputError
from illocute.formats.base import Block, Parse, ReadOptions
from illocute.formats.encoded import Encoded, EncodedBlock
from illocute.formats.fields import Record, find_field
from illocute.formats.formulas import restored
from illocute.formats.header import (
    HEADER_WITHIN,
    Rows,
    column_names,
    find_header,
    names_text,
    text_column,
)
from illocute.formats.streams import MAX_RECORD_BYTES, Chunk, Source
from illocute.formats.table_cells import CellSpans, regular_cells
from illocute.formats.table_rows import R_HEADER, Row, lines_in, rows_of

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 1 << 18


@dataclass(frozen=True)
class Table:
    file: str
    separator: str
    preamble: str
    """The title and whatever else stands above the header."""
    header: Row
    names: list[str]
    """A distinct field name for each column."""
    text_column: int | None
    """None in a table of recordings alone."""
    mark: str
    """A byte-order mark, if a spreadsheet needs one to read our output as it read this input."""

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows each separator, as when a person types the table."""
        after = self.header.written.partition(self.separator)[2]
        return self.separator != "\t" and after.startswith(" ")

    def is_record(self, row: Row) -> bool:
        """An empty row is an empty text in a table of one column, and mere spacing in any other."""
        return len(self.names) == 1 or not row.is_blank

    def overflow(self, row: Row) -> InputError | None:
        if not "".join(row.cells[len(self.names) :]).strip():
            return None
        cause = (
            f"{len(row.cells)} cells, but the header has {len(self.names)}; "
            f"put quotes around a text with {self.separator!r} in it"
        )
        return InputError(self.file, row.line, cause)


class TableBlock(Block):
    def __init__(self, table: Table, rows: list[Row]) -> None:
        self.file, self.table, self.rows = table.file, table, rows
        self.texts = self._column(table.text_column)

    @cached_property
    def _records(self) -> list[Row]:
        return list(filter(self.table.is_record, self.rows))

    def cells_of(self, row: Row) -> Record:
        """The cells by name, with any apostrophes that keep them from being formulas."""
        return dict(zip(self.table.names, chain(row.cells, repeat("")), strict=False))

    def records(self) -> Iterator[tuple[int, Record]]:
        for row in self._records:
            if "'" in row.written:
                row = row._replace(cells=list(map(restored, row.cells)))
            yield row.line, self.cells_of(row)

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        known = self.table.names
        found = (find_field(known, [name]) for name in names)
        return self._lines(), [self._column(known.index(n)) if n else repeat("") for n in found]

    def _lines(self) -> list[int]:
        return [row.line for row in self._records]

    @property
    def has_audio(self) -> bool:
        return bool(find_field(self.table.names, [AUDIO]))

    @property
    def is_timed(self) -> bool:
        return bool(find_field(self.table.names, [START]))

    def _column(self, at: int | None) -> list[str]:
        if at is None:
            return [""] * len(self._records)
        return [restored(cell) if "'" in cell else cell for cell in self._cells(at)]

    def _cells(self, at: int) -> list[str]:
        return [row.cells[at] if at < len(row.cells) else "" for row in self._records]

    def written(self) -> list[str]:
        return [row.written for row in self._records]

    @property
    def head(self) -> str:
        return self.table.mark + self.table.preamble + self.table.header.written


class RegularBlock(TableBlock, EncodedBlock):
    """Regular rows, which become Python objects only for whoever asks for those."""

    def __init__(self, table: Table, chunk: Chunk, cells: CellSpans) -> None:
        self.file, self.table, self._chunk, self.cells = table.file, table, chunk, cells
        if table.text_column is not None:
            texts = cells.column(table.text_column)
            if ord("'") not in texts.data[texts.starts[texts.starts < texts.ends]]:
                self.encoded = Encoded(texts)

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        return self._column(self.table.text_column)

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        lines, table = lines_in([self._chunk], False), self.table
        layout = table.separator, len(table.names), ReadOptions()
        return list(rows_of(self.file, lines, self._chunk.line, *layout))

    def _lines(self) -> list[int]:
        data, starts, _ = self.cells.rows
        breaks = np.flatnonzero(data == ord("\n"))
        return (self._chunk.line + np.searchsorted(breaks, starts)).tolist()

    def _cells(self, at: int) -> list[str]:
        return Encoded(self.cells.column(at)).texts


def read(source: Source, options: ReadOptions, usual: str) -> Iterator[Parse]:
    """Read a table whose separator is `usual` unless its header shows another."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    chunks, first, head = source.chunks(), list[Chunk](), list[str]()
    while len(head) < HEADER_WITHIN and (chunk := next(chunks, None)):
        first.append(chunk)
        head += islice(lines_in([chunk], options.set_aside is not None), HEADER_WITHIN - len(head))
    if not "".join(head).strip():
        return
    table = _find_table(source, head, options, usual)
    above = table.header.line - 1 + table.header.written.count("\n")
    blocks = _blocks(table, _from_line(above + 1, chain(first, chunks)), options)
    yield next(blocks, partial(TableBlock, table, []))
    yield from blocks


def _from_line(line: int, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        if chunk.line >= line:
            yield chunk
        elif rest := chunk.data.split(b"\n", line - chunk.line)[-1]:
            yield Chunk(rest, chunk.file, line)


def _blocks(table: Table, chunks: Iterator[Chunk], options: ReadOptions) -> Iterator[Parse]:
    """If most of a chunk is regular, the rest waits for the next: it may be a row cut in two."""
    held: Chunk | None = None
    for chunk in chunks:
        if held:
            chunk, held = held._replace(data=held.data + chunk.data), None
        data, _, line = chunk
        cells = regular_cells(data, table.separator, len(table.names))
        if table.is_spaced or len(data) >= min(2 * cells.size, MAX_RECORD_BYTES) or _fault(chunk):
            yield from _row_by_row(table, chunk, chunks, options)
            continue
        yield partial(RegularBlock, table, chunk._replace(data=data[: cells.size]), cells)
        if cells.size < len(data):
            held = Chunk(data[cells.size :], table.file, line + data.count(b"\n", 0, cells.size))
    if held:
        yield from _row_by_row(table, held, chunks, options)


def _row_by_row(
    table: Table, first: Chunk, later: Iterator[Chunk], options: ReadOptions
) -> Iterator[Parse]:
    """The rows from this chunk on, up to one that ends where a chunk does."""
    lenient, width, end = options.set_aside is not None, len(table.names), first.line

    def chunks() -> Iterator[Chunk]:
        nonlocal end
        for chunk in chain([first], later):
            end = chunk.line + chunk.data.count(b"\n")
            yield chunk

    rows: list[Row] = []
    size, lines = 0, lines_in(chunks(), lenient)
    for row in rows_of(
        table.file, lines, first.line, table.separator, width, options, table.is_spaced
    ):
        fault = _undecoded(table.file, row.line, row.written) if lenient else None
        if fault := fault or (table.overflow(row) if len(row.cells) > width else None):
            options.reject(fault, row.written)
            continue
        if size > BLOCK_CHARACTERS:
            yield partial(TableBlock, table, rows)
            rows, size = [], 0
        rows.append(row)
        size += len(row.written) + 32
        if row.line + row.written.count("\n") == end:
            break
    if rows:
        yield partial(TableBlock, table, rows)


def _find_table(source: Source, head: list[str], options: ReadOptions, usual: str) -> Table:
    line, separator, below = _find_header(head, options, usual)
    header = next(rows_of(source.name, iter(head[line - 1 :]), line, separator, 1, ReadOptions()))
    preamble = "".join(head[: line - 1])
    if fault := _undecoded(source.name, 1, preamble + header.written):
        raise fault
    if _has_row_names(header, separator, head[line:], below):
        header = Row(line, ["", *header.cells], f'""{separator}{header.written}')
    cells = list(map(restored, header.cells))
    column = text_column(source.name, line, cells, options, below)
    mark = codecs.BOM_UTF8.decode() * source.marked
    return Table(source.name, separator, preamble, header, column_names(cells), column, mark)


def _has_row_names(header: Row, separator: str, lines: list[str], rows: Rows) -> bool:
    """Whether each row starts with a name for which the header has no cell, as R writes them."""
    longer = [row for row in rows if len(row) > len(header.cells) and row[-1].strip()]
    if header.written.startswith('"') and 2 * len(longer) > len(rows):
        return bool(re.match(rf'"[^"]*"{re.escape(separator)}', lines[0]))
    numbered = sum(row[0].isdecimal() for row in longer)
    return separator == "\t" and numbered == len(rows) > 1


def _undecoded(file: str, line: int, written: str) -> InputError | None:
    return _fault(Chunk(written.encode(errors="surrogateescape"), file, line))


def _fault(chunk: Chunk) -> InputError | None:
    try:
        chunk.text()
    except InputError as error:
        return error
    return None


def _find_header(head: list[str], options: ReadOptions, usual: str) -> tuple[int, str, Rows]:
    """The header's line, the separator that gives it a text and the most columns, and what follows.

    For a single column, that is a separator that splits no text below it.
    """
    found, lines = [], [line.replace("\r", "") for line in head]
    for separator in " " if R_HEADER.match(head[0]) else dict.fromkeys(usual + SEPARATORS):
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        at = find_header(rows, options)
        rank = names_text(rows[at], options), len(rows[at]), -max(map(len, rows[at:]))
        found.append((rank, ends[at - 1] + 1 if at else 1, separator, rows[at + 1 :]))
    return max(found, key=lambda choice: choice[0])[1:]
