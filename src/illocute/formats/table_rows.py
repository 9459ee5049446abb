"""Splitting the lines of CSV and TSV into rows, however they are written."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from illocute.errors import InputError
from illocute.formats.base import ReadOptions
from illocute.formats.streams import MAX_RECORD_BYTES, TOO_LONG, Chunk

R_HEADER = re.compile(r'"[\w.]+"(?: "[\w.]+")+\r?\n')
"""As R's `write.table` has it by default, with spaces for separators."""


class Row(NamedTuple):
    line: int
    cells: list[str]
    written: str
    """The row as it stands in the file, with its line break."""

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


def lines_in(chunks: Iterable[Chunk], lenient: bool) -> Iterator[str]:
    texts = (c.data.decode(errors="surrogateescape") if lenient else c.text() for c in chunks)
    return (line + "\n" for text in texts for line in text.split("\n")[:-1])


def rows_of(
    file: str,
    lines: Iterator[str],
    line: int,
    separator: str,
    width: int,
    options: ReadOptions,
    spaced: bool = False,
) -> Iterator[Row]:
    """Split lines into rows. If they are `spaced`, the spaces after a separator belong to it.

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
        if spaced:
            cells = [cell.lstrip(" ") for cell in cells]
        if '"' in text:
            again.appendleft(text)
            taken.clear()
            skip = spaced or (f'{separator} "' in text and len(cells) != width)
            try:
                cells = _first_row(feed(), separator, skip)
                text = "".join(taken)
            except csv.Error as error:
                again.extendleft(reversed(taken[1:]))
                if escaped := _with_backslashes(text, separator, width):
                    cells = escaped
                elif separator != "\t":
                    cause = f"a quote is misplaced or left open: {error}"
                    options.reject(InputError(file, line, cause), text)
                    line += 1
                    continue
        yield Row(line, cells, text)
        line += text.count("\n")


def _first_row(lines: Iterable[str], separator: str, spaced: bool = False) -> list[str]:
    return next(csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced))


def _with_backslashes(line: str, separator: str, width: int) -> list[str] | None:
    """The cells of a row whose quotes are escaped as R and Spark do it, and not doubled."""
    try:
        cells = _first_row([line.replace('\\"', '""')], separator)
    except csv.Error:
        return None
    return cells if len(cells) == width else None
