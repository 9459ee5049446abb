"""VRT, the input of Korp and the Corpus Workbench: a token or a tag on each line.

It only looks like XML. It needs no root, and its elements can overlap.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator

from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.corpus_xml.sentences import (
    ATTRIBUTE,
    Around,
    Attributes,
    Sentence,
    SentenceBlock,
    built,
    spelt_out,
)
from illocute.formats.documents import Builder
from illocute.formats.streams import Chunk, Source

MOST_ELEMENTS = 256
_TAG = re.compile(rb"^[ \t]*<(/?)([^\s<>/!?]+)([ \t].*?|)(/?)>[ \t\r]*$", re.MULTILINE)
_SENTENCE_EDGE = re.compile(rb"^[ \t]*<(/?)(?:sentence|s)(?:\s.*)?>[ \t\r]*\n", re.MULTILINE)
_SENTENCE = re.compile(
    rb"^<(?:sentence|s)[ >].*\n(?:(?!</?(?:sentence|s)[ >]).*\n)*+", re.MULTILINE
)
_COLUMNS = re.compile(rb"<!--.{0,9}#vrt.{1,9}positional-attributes:(.*)-->")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_UNITS = (b"sentence", b"s")


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def _attributes(written: bytes) -> Attributes:
    found = re.findall(ATTRIBUTE, written.decode(errors="replace"))
    return [(name, _unescaped(double or single)) for name, double, single in found]


def _outside_a_sentence(data: bytes) -> int:
    lines = data.rfind(b"\n") + 1
    edges = list(_SENTENCE_EDGE.finditer(data, 0, lines))
    return edges[-1].start() if edges and not edges[-1][1] else lines


class _VrtReader:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._around: Around | None = None
        self._seen: Counter[str] = Counter()
        self._words = self._column(0)
        self.found = False

    @staticmethod
    def _column(number: int) -> re.Pattern[str]:
        token = rf"^(?![ \t]*<[^\t\n]*>[ \t\r]*$)(?:[^\t\n]*\t){{{number}}}([^\t\r\n]+)"
        return re.compile(token, re.MULTILINE)

    def block(self, chunk: Chunk) -> SentenceBlock:
        columns = _COLUMNS.search(chunk.data)
        if columns and "word" in (names := columns[1].decode(errors="replace").split()):
            self._words = self._column(names.index("word"))
        between = chunk.data
        if self._options.set_aside:  # a sentence answers for its own bytes
            between = _SENTENCE.sub(lambda found: b"\n" * found[0].count(b"\n"), between)
        chunk._replace(data=between).text()
        sentences, start, around = [], None, None
        for tag in _TAG.finditer(chunk.data):
            closing, name, attributes, empty = tag.groups()
            if name in _UNITS and not empty and not (start and name != start[2]):
                if start:
                    sentences += self._sentence(chunk, start, tag.start(), around, bool(closing))
                start, around, self.found = None if closing else tag, self._around, True
            elif closing:
                self._close(name.decode(errors="replace"))
            elif not empty:
                self._open(name.decode(errors="replace"), _attributes(attributes))
                if len(self._seen) > MOST_ELEMENTS:
                    cause = f"more kinds of element than the limit of {MOST_ELEMENTS}"
                    raise chunk.error(chunk.data.count(b"\n", 0, tag.start()), cause)
        if start:
            self._sentence(chunk, start, len(chunk.data), around, False)
        return SentenceBlock(chunk, sentences)

    def _open(self, name: str, attributes: Attributes) -> None:
        self._close(name)  # no element is inside one of its own name
        self._seen[name] += 1
        self._around = Around(self._around, name, attributes, self._seen[name])

    def _close(self, name: str) -> None:
        inner, around = [], self._around
        while around and around.tag != name:
            inner.append(around)
            around = around.outer
        if around:
            self._around = around.outer
            for element in reversed(inner):
                self._around = element.within(self._around)

    def _sentence(
        self, chunk: Chunk, start: re.Match[bytes], end: int, around: Around | None, closed: bool
    ) -> list[Sentence]:
        lines = chunk.data[start.start() : end]
        try:
            text = Chunk(lines, chunk.file, 0).text()
            if not closed:
                raise InputError(chunk.file, 0, f"this <{start[2].decode()}> is never closed")
        except InputError as error:
            lines_in = chunk.data.count(b"\n", 0, start.start()) + (error.line or 0)
            self._options.reject(chunk.error(lines_in, error.cause), lines)
            return []
        words = _unescaped(spelt_out(map(str.strip, self._words.findall(text))))
        return [Sentence(words, _attributes(start[3]), around, start.span(3))]


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    reader, empty = _VrtReader(options), True
    for chunk in source.chunks(_outside_a_sentence):
        empty = empty and not chunk.data.strip()
        yield ready(reader.block(chunk))
    if not (reader.found or empty):
        raise InputError(source.name, None, "no line with <sentence> or <s>: this is not VRT")


def build(builder: Builder) -> Iterator[bytes]:
    yield b"<!-- #vrt positional-attributes: word -->\n"
    yield from built(builder, lambda word: word.replace("&quot;", '"'), spelt_out)
