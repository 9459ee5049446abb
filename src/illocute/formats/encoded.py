"""Texts that go from a file's bytes to a model's kernels without becoming Python strings."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numba import uint64

from illocute._util.compiling import cached
from illocute.data.utterances import Utterances
from illocute.formats.base import Block
from illocute.formats.spans import Spans


class Encoded(Utterances):
    """Stretches of valid UTF-8. The strings are made only for a model that asks for them."""

    _first = 0

    def __init__(self, spans: Spans) -> None:
        self.spans = spans

    def __len__(self) -> int:
        return len(self.spans.starts)

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts)

    def __getitem__(self, rows: slice) -> "Encoded":
        return Encoded(Spans(self.spans.data, self.spans.starts[rows], self.spans.ends[rows]))

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        data, starts, ends = self.spans
        view = data.data
        return [
            str(view[a:b], "utf-8") for a, b in zip(starts.tolist(), ends.tolist(), strict=True)
        ]

    @property
    def _items(self) -> list[str]:  # type: ignore[override]
        return self.texts

    @cached_property
    def recorded(self) -> list[int]:
        return []

    def code_points(self) -> tuple[np.ndarray, np.ndarray]:
        codes, lengths = _decode(*self.spans, (self.spans.ends - self.spans.starts).sum())
        codes.flags.writeable = False  # as those of strings, so that the kernels compile only once
        return codes, lengths


class EncodedBlock(Block):
    encoded: Encoded | None = None
    """Its texts, if they all stand in the file as they are."""


@cached(nogil=True)
def _decode(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    codes, lengths = np.empty(size, np.uint32), np.empty(len(starts), np.int64)
    one, count = uint64(1), uint64(0)
    for row in range(len(starts)):
        at, end, before = uint64(starts[row]), uint64(ends[row]), count
        while at < end:
            code = np.int64(data[at])
            at += one
            if code >= 0x80:
                more = 1 + (code >= 0xE0) + (code >= 0xF0)
                code &= 0x3F >> more
                for _ in range(more):
                    code = code << 6 | data[at] & 0x3F
                    at += one
            codes[count] = code
            count += one
        lengths[row] = count - before
    return codes[:count], lengths
