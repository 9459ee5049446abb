"""Reading CSV and TSV as spreadsheets and scripts save them."""

import codecs
import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from typing import NamedTuple

from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE, SPEAKER
from illocute.errors import InputError
from illocute.formats.base import Block, Parse, ReadOptions
from illocute.formats.fields import ANSWERS, KEPT_AS, Record, find_field, no_field
from illocute.formats.streams import MAX_RECORD_BYTES, TOO_LONG, Chunk, Source

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100
BLOCK_CHARACTERS = 1 << 18
OURS = (*ANSWERS, *KEPT_AS, *KEPT_AS.values(), AUDIO_FOLDER)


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

    def record_of(self, row: Row) -> Record:
        return dict(
            zip(self.table.names, chain(row.cells, [""] * len(self.table.names)), strict=False)
        )

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((row.line, self.record_of(row)) for row in self._records)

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
        return [row.cells[at] if at < len(row.cells) else "" for row in self._records]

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
    column = text_column(source.name, line, header.cells, options)
    mark = codecs.BOM_UTF8.decode() * source.marked
    return Table(source.name, separator, preamble, header, column_names(header.cells), column, mark)


def text_column(file: str, line: int | None, header: list[str], options: ReadOptions) -> int | None:
    """Check a table's header, and find its text. A table of recordings needs none."""
    names = column_names(header)
    name = find_field(names, options.text_names)
    if name is None and (options.text_column or not find_field(names, [AUDIO])):
        raise InputError(file, line, no_field("text", options.text_names, names))
    if name and [cell.strip() for cell in header].count(name) > 1:
        raise InputError(file, line, f"two columns are named '{name}'")
    for what, wanted in ((SPEAKER, options.speaker_column), (DIALOGUE, options.dialogue_column)):
        if wanted and not find_field(names, [wanted]):
            raise InputError(file, line, no_field(what, [wanted], names))
    return names.index(name) if name else None


def _undecoded(file: str, line: int, written: str) -> InputError | None:
    try:
        Chunk(written.encode(errors="surrogateescape"), file, line).text()
    except InputError as error:
        return error
    return None


def _find_header(head: list[str], options: ReadOptions, usual: str) -> tuple[int, str]:
    """The number of the first line that names the text column, and the separator that it shows.

    If none does, the first line that is not blank.
    """
    split = {s: [_lenient_cells(line, s) for line in head] for s in usual + SEPARATORS}

    def separator_of(at: int) -> str:
        """That which gives the most columns; for one column, one that splits no text below it."""
        return max(split, key=lambda s: (len(split[s][at]), -max(map(len, split[s][at:]))))

    def width(at: int) -> int:
        return len(split[separator_of(at)][at])

    def lines_with(names: Sequence[str]) -> list[int]:
        lines = range(len(head))
        return [at for at in lines if any(find_field(rows[at], names) for rows in split.values())]

    first = next(at for at, line in enumerate(head) if line.strip())
    naming = lines_with(options.text_names) or lines_with([AUDIO])
    found = naming[0] if naming else first
    if len(naming) > 1 and naming[1] <= found + 3 and width(found) == 1 < width(naming[1]):
        found = naming[1]  # the other was a title that happens to read "Text"
    top, row = (split[separator_of(first)][at] for at in (first, found))
    if len(top) == len(row) > 1 and all(top):
        found = first  # no title, but a header: the name that we found is just a cell's value
    return found + 1, separator_of(found)


def _lenient_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True))


def column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = find_field(OURS, [cell]) or cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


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
