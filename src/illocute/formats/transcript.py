"""Transcripts in plain text: as people type them, as programs save them, and as MRDA and SwDA."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import partial
from itertools import chain, repeat

from illocute.data.fields import SPEAKER
from illocute.errors import warn
from illocute.formats.base import Block, Parse, ReadOptions, ready
from illocute.formats.documents import with_numbers
from illocute.formats.fields import LABEL, SCORE, TEXT, Record, find_field
from illocute.formats.labelled_lines import MARKED, split_marks
from illocute.formats.names import STANDARD
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import lines_of
from illocute.formats.timed.layouts import SAMPLE_LINES, TranscriptLayout, TypedTurn, layout_of
from illocute.formats.timed.non_speech import SpeechBlock

TIME = "time"


class TurnBlock(SpeechBlock):
    def __init__(
        self, file: str, numbers: list[int], lines: list[str], fields: dict[str, list[str]]
    ) -> None:
        self.file, self.numbers, self.lines, self.fields = file, numbers, lines, fields
        self.texts = fields[TEXT]

    def records(self) -> Iterator[tuple[int, Record]]:
        rows = zip(*self.fields.values(), strict=True)
        records: Iterator[Record] = map(dict, map(zip, repeat(self.fields), rows))
        records = map(with_numbers, records) if SCORE in self.fields else records
        return zip(self.numbers, records, strict=True)

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        found = (find_field(self.fields, [name]) for name in names)
        return self.numbers, [self.fields[name] if name else repeat("") for name in found]

    def written(self) -> list[str]:
        return [line + "\n" for line in self.lines]


def records_in(text: str, name: str = "transcript") -> list[Record]:
    """The turns of a transcript in any layout, each with its `speaker` and its `text`.

    `name` stands for the text in warnings of the lines that are passed over.
    """
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    layout = layout_of(lines)
    block = block_of(name, [*layout.turns(enumerate(lines, 1)), *layout.last()], layout)
    layout.report(name)
    return [record for _, record in block.records()]


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    chunks, head = source.chunks(), []
    for chunk in chunks:  # standard input may be waiting for an answer, so it is not read ahead
        head.append(chunk)
        if source.path == STANDARD or chunk.line + chunk.data.count(b"\n") > SAMPLE_LINES:
            break
    labels: Container[str] = options.scheme.names if options.scheme else ()
    layout = layout_of([line for chunk in head for line in lines_of(chunk)], labels)
    named = False
    for piece in chain(head, chunks, [None]):
        if turns := list(layout.turns(_numbered(piece))) if piece else layout.last():
            block = block_of(source.name, turns, layout)
            block.mute(block.numbers)
            named = named or any(block.fields[SPEAKER])
            yield ready(block)
    layout.report(source.name)
    if head and not named:
        warn(f"{source.name}: found no speakers; a name needs a colon or a time after it")


def _numbered(chunk: Chunk) -> Iterator[tuple[int, str]]:
    return enumerate(lines_of(chunk), chunk.line)


def block_of(file: str, turns: list[TypedTurn], layout: TranscriptLayout) -> TurnBlock:
    texts, labels = [turn.text for turn in turns], [turn.label for turn in turns]
    fields = {SPEAKER: [turn.speaker for turn in turns], TEXT: texts}
    if layout.has_times:
        fields[TIME] = [turn.time for turn in turns]
    marks = {at: split_marks(f"\t{text}") for at, text in enumerate(texts) if LABEL in text}
    if any(labels) or any(found for _, found in marks.values()):
        fields[LABEL] = labels
    for name in (name for name in MARKED if any(name in found for _, found in marks.values())):
        fields[name] = [
            marks[at][1].get(name, "") if at in marks else "" for at in range(len(turns))
        ]
    for at, (text, _) in marks.items():
        texts[at] = text.strip()
    return TurnBlock(file, [turn.line for turn in turns], [t.written for t in turns], fields)


def read_barred(source: Source, options: ReadOptions, tags: tuple[str, ...]) -> Iterator[Parse]:
    return (partial(_barred, chunk, (SPEAKER, TEXT, *tags)) for chunk in source.chunks())


def _barred(chunk: Chunk, names: tuple[str, ...]) -> Block:
    lines = {number: line for number, line in _numbered(chunk) if line.strip()}
    rows = [line.split("|") for line in lines.values()]
    for number, row in zip(lines, rows, strict=True):
        if len(row) != len(names):
            cause = f"expected {'|'.join(names)}, but found {len(row)} fields"
            raise chunk.error(number - chunk.line, cause)
    fields = {name: [row[at] for row in rows] for at, name in enumerate(names)}
    return TurnBlock(chunk.file, list(lines), list(lines.values()), fields)
