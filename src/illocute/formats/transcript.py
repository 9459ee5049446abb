"""A turn on each line: typed as `A: text`, or with bars between its fields as in MRDA and SwDA."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat

from illocute.data.fields import SPEAKER
from illocute.formats.base import Block, Parse, ReadOptions, ready
from illocute.formats.fields import GOLD, LABEL, TEXT, Record, find_field
from illocute.formats.labelled_lines import GOLD_MARK
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import lines_of

_CLOCK = r"\d++:\d[\d:.,]*+"
_TIME = rf"\[[\d:.,]++\]|[\[(]{_CLOCK}(?:[ ]*+[-–>]++[ ]*+{_CLOCK})?[\])]"
_TURN = re.compile(
    rf"""
    (?:(?P<label>[^\W\d][^\t:]*+)\t)?                     # as tagging writes it
    \s*+(?:\d++[.)]?\s++(?![a-z]))?                       # the number of the line
    (?:(?:{_TIME})\s*+|{_CLOCK}\s++(?![a-z]))?+(?:[-–]\s++)?+\**+
    (?P<speaker>(?:(?![\[(]{_CLOCK})[^\s:：?!,;"*]{{1,40}}+\s*+){{1,4}}+)
    (?:{_TIME})?+\**+
    (?!(?<=\d):\d\d|://)[:：](?:\*\*(?=\s))?+              # not that of a time or an address
    """,
    re.VERBOSE,
)


class TurnBlock(Block):
    def __init__(self, chunk: Chunk) -> None:
        lines = lines_of(chunk)
        kept = [at for at, line in enumerate(lines) if line.strip()]
        self.file, self.lines = chunk.file, [lines[at] for at in kept]
        self.numbers = [chunk.line + at for at in kept]
        self.fields: dict[str, list[str]] = {}

    def records(self) -> Iterator[tuple[int, Record]]:
        rows = zip(*self.fields.values(), strict=True)
        return zip(self.numbers, map(dict, map(zip, repeat(self.fields), rows)), strict=True)

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        found = (find_field(self.fields, [name]) for name in names)
        return self.numbers, [self.fields[name] if name else repeat("") for name in found]

    def written(self) -> list[str]:
        return [line + "\n" for line in self.lines]


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    """A line that names no speaker is more from the last one."""
    speaker, known = "", options.scheme.names if options.scheme else ()
    for chunk in source.chunks():
        block, speakers, texts, labels = TurnBlock(chunk), [], [], []
        for line, named in zip(block.lines, map(_TURN.match, block.lines), strict=True):
            label = ""
            if named:
                label, speaker, line = named["label"], named["speaker"], line[named.end() :]
            elif "\t" in line and line.partition("\t")[0] in known:
                label, line = line.split("\t", 1)
            speakers.append(speaker.rstrip())
            texts.append(line.strip())
            labels.append(label or "")
        block.texts, block.fields = texts, {SPEAKER: speakers, TEXT: texts}
        if any(labels):
            block.fields[LABEL] = labels
        if any(labels) and GOLD_MARK.encode() in chunk.data:
            texts[:], _, golds = zip(*(f"\t{x}".partition(GOLD_MARK) for x in texts), strict=True)
            texts[:], block.fields[GOLD] = map(str.strip, texts), list(golds)
        yield ready(block)


def read_barred(source: Source, options: ReadOptions, tags: tuple[str, ...]) -> Iterator[Parse]:
    return (partial(_barred, chunk, (SPEAKER, TEXT, *tags)) for chunk in source.chunks())


def _barred(chunk: Chunk, names: tuple[str, ...]) -> Block:
    block = TurnBlock(chunk)
    rows = [line.split("|") for line in block.lines]
    for number, row in zip(block.numbers, rows, strict=True):
        if len(row) != len(names):
            cause = f"expected {'|'.join(names)}, but found {len(row)} fields"
            raise chunk.error(number - chunk.line, cause)
    block.fields = {name: [row[at] for row in rows] for at, name in enumerate(names)}
    block.texts = block.fields[TEXT]
    return block
