"""Reading CSV and TSV as spreadsheets and scripts save them."""

import codecs
import csv
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from typing import NamedTuple

from illocute.data.fields import AUDIO
from illocute.errors import InputError
from illocute.formats.base import Block, Parse, ReadOptions
from illocute.formats.fields import Record, find_field
from illocute.formats.formulas import restored
from illocute.formats.header import (
    HEADER_WITHIN,
    column_names,
    find_header,
    names_text,
    text_column,
)
from illocute.formats.streams import MAX_RECORD_BYTES, TOO_LONG, Chunk, Source

SEPARATORS = ",;\t|"
BLOCK_CHARACTERS = 1 << 18


class Row(NamedTuple):
    line: int
    cells: list[str]
    written: str
    """The row as it stands in the file, with its line break."""

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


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
        self._records = list(filter(table.is_record, rows))
        self.texts = self._column(table.text_column)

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
        lines = [row.line for row in self._records]
        return lines, [self._column(known.index(name)) if name else repeat("") for name in found]

    @property
    def has_audio(self) -> bool:
        return bool(find_field(self.table.names, [AUDIO]))

    def _column(self, at: int | None) -> list[str]:
        if at is None:
            return [""] * len(self._records)
        cells = [row.cells[at] if at < len(row.cells) else "" for row in self._records]
        return [restored(cell) if "'" in cell else cell for cell in cells]

    def written(self) -> list[str]:
        return [row.written for row in self._records]

    @property
    def head(self) -> str:
        return self.table.mark + self.table.preamble + self.table.header.written


def read(source: Source, options: ReadOptions, usual: str) -> Iterator[Parse]:
    """Read a table whose separator is `usual` unless its header shows another."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lenient = options.set_aside is not None
    texts = (
        c.data.decode(errors="surrogateescape") if lenient else c.text() for c in source.chunks()
    )
    lines = (line + "\n" for text in texts for line in text.split("\n")[:-1])
    head = list(islice(lines, HEADER_WITHIN))
    if not "".join(head).strip():
        return
    table = _find_table(source, head, options, usual)
    above = table.header.line - 1 + table.header.written.count("\n")
    rows: list[Row] = []
    size, width, body = 0, len(table.names), chain(head[above:], lines)
    for row in _rows(source.name, body, above + 1, table.separator, width, options):
        fault = _undecoded(table.file, row.line, row.written) if lenient else None
        if fault := fault or (table.overflow(row) if len(row.cells) > width else None):
            options.reject(fault, row.written)
            continue
        if size > BLOCK_CHARACTERS:
            yield partial(TableBlock, table, rows)
            rows, size = [], 0
        rows.append(row)
        size += len(row.written) + 32
    yield partial(TableBlock, table, rows)


def _find_table(source: Source, head: list[str], options: ReadOptions, usual: str) -> Table:
    line, separator = _find_header(head, options, usual)
    header = next(_rows(source.name, iter(head[line - 1 :]), line, separator, 1, ReadOptions()))
    preamble = "".join(head[: line - 1])
    if fault := _undecoded(source.name, 1, preamble + header.written):
        raise fault
    cells = list(map(restored, header.cells))
    column = text_column(source.name, line, cells, options)
    mark = codecs.BOM_UTF8.decode() * source.marked
    return Table(source.name, separator, preamble, header, column_names(cells), column, mark)


def _undecoded(file: str, line: int, written: str) -> InputError | None:
    try:
        Chunk(written.encode(errors="surrogateescape"), file, line).text()
    except InputError as error:
        return error
    return None


def _find_header(head: list[str], options: ReadOptions, usual: str) -> tuple[int, str]:
    """The header's line, and the separator that gives it a text column and the most others.

    For a single column, that is a separator that splits no text below it.
    """
    found, lines = [], [line.replace("\r", "") for line in head]
    for separator in dict.fromkeys(usual + SEPARATORS):
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        at = find_header(rows, options)
        rank = names_text(rows[at], options), len(rows[at]), -max(map(len, rows[at:]))
        found.append((rank, ends[at - 1] + 1 if at else 1, separator))
    return max(found, key=lambda choice: choice[0])[1:]


def _rows(
    file: str, lines: Iterator[str], line: int, separator: str, width: int, options: ReadOptions
) -> Iterator[Row]:
    """Split lines into rows.

    Spreadsheets quote the cells of a TSV file as in CSV, while in corpora a quote is just a
    character. So there, quotes count only where they enclose a whole cell, and never join lines
    that are whole rows by themselves.
    """
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        size = 0
        while text := again.popleft() if again else next(lines, ""):
            taken.append(text)
            size += len(text)
            if size > MAX_RECORD_BYTES:
                raise InputError(file, line, TOO_LONG + "; is a quote left open?")
            if (
                len(taken) == 2
                and separator == "\t"
                and all(t.count("\t") == width - 1 for t in taken)
            ):
                return
            yield text

    while text := again.popleft() if again else next(lines, ""):
        cells = text.rstrip("\r\n").split(separator)
        if '"' in text:
            again.appendleft(text)
            taken.clear()
            spaced = f'{separator} "' in text and len(cells) != width
            try:
                cells = next(
                    csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=spaced)
                )
                text = "".join(taken)
            except csv.Error as error:
                again.extendleft(reversed(taken[1:]))
                if separator != "\t":
                    cause = f"a quote is misplaced or left open: {error}"
                    options.reject(InputError(file, line, cause), text)
                    line += 1
                    continue
        yield Row(line, cells, text)
        line += text.count("\n")
