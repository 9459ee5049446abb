"""Corpora in XML, such as Språkbanken's, the BNC and TEI, as a stream.

lxml reads the sentences. It does not tell at which byte an element begins, so a pattern finds
their start tags.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from lxml import etree

from illocute.errors import InputError, warn
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.corpus_xml.plain_sentences import PlainSentences, plain_sentences
from illocute.formats.corpus_xml.sentences import Around, Sentence, SentenceBlock, built
from illocute.formats.corpus_xml.words import reader_for
from illocute.formats.documents import Builder
from illocute.formats.markup import SAFE, XmlSource, as_utf8, well_formed
from illocute.formats.streams import MAX_RECORD_BYTES, TOO_LONG, Chunk, Source

UNITS = ("sentence", "s", "u")
"""The elements that can be records, in order of preference."""
_NOT_MARKUP = rb"!--.*?(?:-->|\Z)|!\[CDATA\[.*?(?:\]\]>|\Z)|\?.*?(?:\?>|\Z)"


def _start_tags(name: str) -> re.Pattern[bytes]:
    attributes = rb"""((?:\s++[^\s=<>/]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)\s*+/?>"""
    return re.compile(rb"<(?:%b%b|%b)" % (name.encode(), attributes, _NOT_MARKUP), re.DOTALL)


class _XmlReader:
    def __init__(self, file: str) -> None:
        self._file, self.unit = file, ""
        self._open: list[tuple[Any, Around]] = []
        """The elements around the last sentence, outermost first."""
        self._seen: Counter[str] = Counter()

    def boundary(self, data: bytes) -> int:
        """After the last whole sentence or, between sentences, the last tag."""
        if not self.unit:
            found = (
                u for u in UNITS if any(m[1] is not None for m in _start_tags(u).finditer(data))
            )
            unit = next(found, "")
            if not unit or (unit == "u" and b"</u>" not in data):  # an <s> may yet come inside it
                return 0
            self.unit = unit
        end = f"</{self.unit}>".encode()
        if (at := data.rfind(end)) >= 0:
            return at + len(end)
        return 0 if re.search(rb"<%b[\s>]" % self.unit.encode(), data) else data.rfind(b">") + 1

    def blocks(self, chunks: Iterator[Chunk], options: ReadOptions) -> Iterator[SentenceBlock]:
        parser: Any = None
        held, has_text = b"", False
        for chunk in chunks:
            if parser is None:
                if not self.unit:
                    cause = "no <sentence>, <s> or <u> element, which is what a record would be"
                    raise InputError(self._file, None, cause)
                parser = etree.XMLPullParser(tag="{*}" + self.unit, encoding="utf-8", **SAFE)
                pattern, chunk = _start_tags(self.unit), chunk._replace(data=as_utf8(chunk.data))
                redefined = b"<!ENTITY" in chunk.data or b"<!ATTLIST" in chunk.data
            if options.set_aside:
                chunk = self._sifted(chunk, options)
            chunk = Chunk(held + chunk.data, self._file, chunk.line - held.count(b"\n"))
            tags = list(pattern.finditer(chunk.data))
            starts = [tag for tag in tags if tag.lastindex]
            texts, rest = (
                PlainSentences([""] * len(starts), chunk.data[len(held) :])
                if redefined
                else plain_sentences(chunk.data, [t.end() for t in starts], self.unit, len(held))
            )
            with well_formed(self._file):
                parser.feed(rest)
            sentences = self._sentences(parser, starts, texts, chunk)
            has_text = has_text or any(sentence.text for sentence in sentences)
            # What the parser has not finished waits: a sentence, or a comment that holds one.
            waiting = starts[len(sentences) :] or [
                t for t in tags[-1:] if t.end() == len(chunk.data)
            ]
            cut = (
                waiting[0].start()
                if waiting and waiting[0] not in starts[: len(sentences)]
                else None
            )
            held = b"" if cut is None else chunk.data[cut:]
            if len(held) > MAX_RECORD_BYTES:
                raise chunk.error(chunk.data.count(b"\n", 0, cut), TOO_LONG)
            yield SentenceBlock(chunk._replace(data=chunk.data[:cut]), sentences)
            for element, _ in self._open[1:]:
                parent = element.getparent()
                del parent[: parent.index(element)]
            if self._open:
                del self._open[-1][0][:-2]
        if parser is not None:
            with well_formed(self._file):
                parser.close()
            if not has_text:
                warn(f"{self._file}: no <{self.unit}> has a text; words in attributes are not read")
            yield SentenceBlock(Chunk(held, self._file, 1), [])

    def _sentences(
        self, parser: Any, tags: list[re.Match[bytes]], texts: list[str], chunk: Chunk
    ) -> list[Sentence]:
        """`texts` has those of the plain sentences."""
        elements = [element for _, element in parser.read_events()]
        if len(elements) > len(tags):
            raise chunk.error(0, f"a <{self.unit}> has a prefix, or comes from an entity")
        if not elements:
            return []
        if not all(texts[: len(elements)]):
            text_of = reader_for(chunk.data, elements[0])
            texts = [text or text_of(x) for text, x in zip(texts, elements, strict=False)]
        sentences, parent, around = [], None, None
        for element, tag, text in zip(elements, tags, texts, strict=False):
            if (outer := element.getparent()) is not parent:
                parent, around = outer, self._around(outer, chunk, tag.start())
            sentences.append(Sentence(text, element.items(), around, tag.span(1)))
        return sentences

    def _around(self, parent: Any, chunk: Chunk, at: int) -> Around | None:
        if parent is None:
            return None
        known, new = [element for element, _ in self._open], []
        while parent is not None and parent not in known:
            new.append(parent)
            parent = parent.getparent()
        del self._open[0 if parent is None else known.index(parent) + 1 :]
        for element in reversed(new):
            tag = element.tag.rpartition("}")[2]
            if tag == self.unit:
                raise chunk.error(chunk.data.count(b"\n", 0, at), f"one <{tag}> is inside another")
            self._seen[tag] += 1
            outer = self._open[-1][1] if self._open else None
            self._open.append((element, Around(outer, tag, element.items(), self._seen[tag])))
        return self._open[-1][1]

    def _sifted(self, chunk: Chunk, options: ReadOptions) -> Chunk:
        """Sentences that are not well formed give way to their line breaks."""
        parser = etree.XMLParser(encoding="utf-8", **SAFE)

        def checked(found: re.Match[bytes]) -> bytes:
            if found[1] is None:
                return found[0]
            try:
                with well_formed(self._file):
                    etree.fromstring(re.sub(rb"(?<=[\s</])(\w+):(?=\w)", rb"\1", found[0]), parser)
            except InputError as error:
                lines_in = chunk.data.count(b"\n", 0, found.start()) + (error.line or 1) - 1
                options.reject(chunk.error(lines_in, error.cause), found[0])
                return b"\n" * found[0].count(b"\n")
            return found[0]

        unit = self.unit.encode()
        pattern = rb"<(?:%b|(%b)(?:\s[^>]*+)?(?<!/)>.*?</%b\s*>)" % (_NOT_MARKUP, unit, unit)
        return chunk._replace(data=re.sub(pattern, checked, chunk.data, flags=re.DOTALL))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    reader = _XmlReader(source.name)
    chunks = XmlSource(source.path, source.encoding).chunks(reader.boundary)
    return map(ready, reader.blocks(chunks, options))


def build(builder: Builder) -> Iterator[bytes]:
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<corpus>\n'
    yield from built(builder, '<token _tail="\\s">{}</token>'.format, " ".join)
    yield b"</corpus>\n"
