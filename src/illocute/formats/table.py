"""Reading CSV and TSV as spreadsheets and scripts save them."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from illocute.errors import InputError
from illocute.formats.base import (
    GOLD,
    LABEL,
    SCORE,
    Block,
    Parse,
    ReadOptions,
    Record,
    find_field,
    no_field,
)
from illocute.formats.streams import MAX_RECORD_BYTES, TOO_LONG, Source

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100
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
    text_column: int
    marked: bool
    """Whether a spreadsheet needs a byte-order mark to read our output as it read this input."""

    def is_record(self, row: Row) -> bool:
        """An empty row is an empty text in a table of one column, and mere spacing in any other."""
        return len(self.names) == 1 or not row.is_blank


class TableBlock(Block):
    def __init__(self, table: Table, rows: list[Row]) -> None:
        self.file, self.table, self.rows = table.file, table, rows
        self._records = list(filter(table.is_record, rows))
        width, column = len(table.names), table.text_column
        for row in self._records:
            if len(row.cells) > width and "".join(row.cells[width:]).strip():
                cause = (
                    f"{len(row.cells)} cells, but the header has {width}; "
                    f"put quotes around a text with {table.separator!r} in it"
                )
                raise InputError(self.file, row.line, cause)
        self.texts = [r.cells[column] if column < len(r.cells) else "" for r in self._records]

    def record_of(self, row: Row) -> Record:
        return dict(
            zip(self.table.names, chain(row.cells, [""] * len(self.table.names)), strict=False)
        )

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((row.line, self.record_of(row)) for row in self._records)


def read(source: Source, options: ReadOptions, usual: str) -> Iterator[Parse]:
    """Read a table whose separator is `usual` unless its header shows another."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = (line + "\n" for chunk in source.chunks() for line in chunk.text().split("\n")[:-1])
    head = list(islice(lines, HEADER_WITHIN))
    if not "".join(head).strip():
        return
    table = _find_table(source, head, options, usual)
    above = table.header.line - 1 + table.header.written.count("\n")
    rows: list[Row] = []
    size = 0
    for row in _rows(
        source.name, chain(head[above:], lines), above + 1, table.separator, len(table.names)
    ):
        if size > BLOCK_CHARACTERS:
            yield partial(TableBlock, table, rows)
            rows, size = [], 0
        rows.append(row)
        size += len(row.written) + 32
    yield partial(TableBlock, table, rows)


def _find_table(source: Source, head: list[str], options: ReadOptions, usual: str) -> Table:
    """The header is the first row that names the text column, under the best-fitting separator."""
    candidates = []
    for separator in dict.fromkeys(usual + SEPARATORS):
        first = _header(head, separator, options)
        if first is None:
            continue
        below = [_lenient_cells(line, separator) for line in head[first.line :]]
        if len(first.cells) == 1:  # or is it a title that happens to read "Text"?
            second = _header(head[first.line : first.line + 3], separator, options)
            if second and len(second.cells) > 1:
                first, below = second._replace(line=first.line + second.line), []
        overflow = any(len(cells) > len(first.cells) for cells in below)
        candidates.append(((-len(first.cells), overflow), separator, first))
    if not candidates:
        line = next(number for number, text in enumerate(head, 1) if text.strip())
        found = max((_lenient_cells(head[line - 1], s) for s in SEPARATORS), key=len)
        raise InputError(source.name, line, no_field("text", options.text_names, found))
    _, separator, header = min(candidates, key=lambda candidate: candidate[0])
    header = next(_rows(source.name, iter(head[header.line - 1 :]), header.line, separator, 1))
    names = _names(header.cells)
    column = names.index(find_field(names, options.text_names) or "")
    if header.cells.count(header.cells[column]) > 1:
        raise InputError(source.name, header.line, f"two columns are named '{names[column]}'")
    preamble = "".join(head[: header.line - 1])
    return Table(source.name, separator, preamble, header, names, column, source.marked)


def _header(lines: list[str], separator: str, options: ReadOptions) -> Row | None:
    for number, line in enumerate(lines, 1):
        cells = _lenient_cells(line, separator)
        if find_field(cells, options.text_names) is not None:
            return Row(number, cells, line)
    return None


def _lenient_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True))


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = find_field((LABEL, SCORE, GOLD), [cell]) or cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def _rows(file: str, lines: Iterator[str], line: int, separator: str, width: int) -> Iterator[Row]:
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
                if separator != "\t":
                    raise InputError(
                        file, line, f"a quote is misplaced or left open: {error}"
                    ) from error
                again.extendleft(reversed(taken[1:]))
        yield Row(line, cells, text)
        line += text.count("\n")
