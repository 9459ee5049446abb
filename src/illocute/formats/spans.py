"""Putting output lines together from stretches of bytes, with no Python object for each line."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import uint64

from illocute._util.compiling import cached


class Spans(NamedTuple):
    """A column of byte strings: item `i` is `data[starts[i]:ends[i]]`."""

    data: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, items: Sequence[bytes]) -> "Spans":
        bounds = np.cumsum([0, *map(len, items)])
        return cls(np.frombuffer(b"".join(items), np.uint8), bounds[:-1], bounds[1:])

    @classmethod
    def of_lines(cls, content: bytes) -> "Spans":
        """Each line without its line feed."""
        data = np.frombuffer(content, np.uint8)
        ends = np.flatnonzero(data == ord("\n"))
        return cls(data, np.concatenate([[0], ends + 1])[:-1], ends)

    def repeated(self, times: int) -> "Spans":
        """The first item, so many times."""
        return Spans(self.data, np.full(times, self.starts[0]), np.full(times, self.ends[0]))

    def take(self, indices: np.ndarray) -> "Spans":
        return Spans(self.data, self.starts[indices], self.ends[indices])


def interleave(*columns: Spans) -> bytes:
    """Join the first item of each column, then the second of each, and so on."""
    return _interleave(*zip(*columns, strict=True)).tobytes()


@cached(nogil=True)
def _interleave(
    data: tuple[np.ndarray, ...], starts: tuple[np.ndarray, ...], ends: tuple[np.ndarray, ...]
) -> np.ndarray:
    places = np.zeros(len(starts[0]) + 1, np.int64)
    for row in range(len(places) - 1):
        places[row + 1] = places[row]
        for column in range(len(data)):
            places[row + 1] += ends[column][row] - starts[column][row]
    joined = np.empty(places[-1], np.uint8)
    for column in range(len(data)):
        source, first, last = data[column], starts[column], ends[column]
        for row in range(len(first)):
            origin, target, size = uint64(first[row]), uint64(places[row]), last[row] - first[row]
            for i in range(uint64(size)):
                joined[target + i] = source[origin + i]
            places[row] += size
    return joined
