"""Finding the cells of a table's regular rows, in compiled code.

A row is regular if every reader of CSV would agree on it, it has a cell for each column, and it is
not blank. All others are left to `formats.table`.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute.formats.spans import Spans

_QUOTE, _FEED, _RETURN, _SPACE, _TAB = b'"\n\r \t'


class CellSpans(NamedTuple):
    rows: Spans
    """As they are written, without their line breaks."""
    values: Spans
    """The cells, row by row, without their quotes."""
    size: int
    """The bytes that the rows take up."""

    def column(self, at: int) -> Spans:
        width = len(self.values.starts) // len(self.rows.starts)
        return self.values.take(np.arange(at, len(self.values.starts), width))


def regular_cells(content: bytes, separator: str, width: int) -> CellSpans:
    """Those of the rows up to the first that is not regular. `content` ends in a line feed."""
    data = np.frombuffer(content, np.uint8)
    most = min(int(np.count_nonzero(data == _FEED)), len(data) // width) + 1
    starts, ends, bounds = (np.zeros(n, np.int64) for n in (most, most, most * width + 1))
    values = np.empty(len(data), np.uint8)
    rows = _scan(data, ord(separator), width, starts, ends, values, bounds)
    values.flags.writeable = False  # as a file's bytes, so that the kernels compile only once
    cells = Spans(values, bounds[: rows * width], bounds[1 : rows * width + 1])
    return CellSpans(Spans(data, starts[:rows], ends[:rows]), cells, int(starts[rows]))


@njit(inline="always")
def _shows(values: np.ndarray, start: int, end: int) -> bool:
    """Whether a character surely is no space. Those past ASCII begin with 0xC2 or 0xE1 to 0xE3."""
    for at in range(start, end):
        if _SPACE < values[at] < 0x80 or 0xC2 < values[at] < 0xE1 or values[at] > 0xE3:
            return True
    return False


@cached(nogil=True)
def _scan(
    data: np.ndarray,
    separator: int,
    width: int,
    starts: np.ndarray,
    ends: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
) -> int:
    one, last = uint64(1), uint64(len(data))
    at, size = uint64(0), uint64(0)
    for row in range(len(starts)):
        starts[row] = at
        if at == last:
            return row
        quotes = indented = False
        for column in range(width):
            indented |= data[at] == _SPACE
            if data[at] == _QUOTE:
                quotes = True
                at += one
                while data[at] != _QUOTE or data[at + one] == _QUOTE:
                    if data[at] == _FEED and (separator == _TAB or at + one == last):
                        return row
                    values[size] = data[at]
                    at += one + uint64(data[at] == _QUOTE)
                    size += one
                at += one
            else:
                while data[at] != separator and data[at] != _FEED and data[at] != _RETURN:
                    quotes |= data[at] == _QUOTE
                    values[size] = data[at]
                    at += one
                    size += one
            bounds[row * width + column + 1], ends[row] = size, at
            at += uint64(column == width - 1 and data[at] == _RETURN)
            if data[at] != (_FEED if column == width - 1 else separator):
                return row
            at += one
        blank = width > 1 and not _shows(values, bounds[row * width], np.int64(size))
        if blank or (quotes and indented):
            return row
    return len(starts) - 1
