"""Plain text: a sentence a line, or running text in paragraphs."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise, repeat

from illocute.formats.base import Parse, ReadOptions
from illocute.formats.encoded import Encoded, EncodedBlock
from illocute.formats.fields import TEXT, Record
from illocute.formats.spans import Spans
from illocute.formats.streams import CHUNK_BYTES, Chunk, Source, after_last_line


class TextBlock(EncodedBlock):
    encoded: Encoded

    def __init__(self, chunk: Chunk) -> None:
        self.file, self.data = chunk.file, chunk.data
        """The texts in UTF-8, each ending in a line feed."""
        self._content, self.encoded = chunk.text(), Encoded(Spans.of_lines(chunk.data))
        self._lines = range(chunk.line, chunk.line + len(self.encoded))

    @cached_property
    def texts(self) -> list[str]:  # type: ignore[override]
        return self._content.split("\n")[:-1]

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((line, {TEXT: text}) for line, text in zip(self._lines, self.texts, strict=True))

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        return self._lines, [repeat("")] * len(names)

    def written(self) -> list[str]:
        return [text + "\n" for text in self.texts]


class Paragraphs(TextBlock):
    is_running_text = True

    def __init__(self, chunk: Chunk) -> None:
        super().__init__(_with_line_feeds(chunk))
        self.runs_on = list(map(all, pairwise(map(str.strip, ["", *self.texts]))))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    if options.split:
        return (partial(Paragraphs, chunk) for chunk in source.chunks(_after_last_paragraph))
    return (partial(_by_line, chunk) for chunk in source.chunks())


def _with_line_feeds(chunk: Chunk) -> Chunk:
    data = chunk.data
    return chunk._replace(data=data.replace(b"\r\n", b"\n")) if b"\r" in data else chunk


def lines_of(chunk: Chunk) -> list[str]:
    return _by_line(chunk).texts


def _by_line(chunk: Chunk) -> TextBlock:
    return TextBlock(_with_line_feeds(chunk))


def after_last_blank_line(data: bytes) -> int:
    gaps = [b"\n\n", b"\n\r\n"] if b"\r" in data else [b"\n\n"]
    return max(at + len(gap) if (at := data.rfind(gap)) >= 0 else 0 for gap in gaps)


def _after_last_paragraph(data: bytes) -> int:
    """With no blank line in sight, make do with a line that ends a sentence, then with any."""
    cut = after_last_blank_line(data)
    if not cut and len(data) > CHUNK_BYTES:
        cut = max((end.end() for end in re.finditer(rb"[.!?]\r?\n", data)), default=0)
        cut = cut or after_last_line(data)
    return cut
