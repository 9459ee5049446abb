"""A label, a tab and a text on each line, as in the 3i4K corpus."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from illocute.data.fields import SPEAKER
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.formats.base import Block, Entry, Parse, ReadOptions
from illocute.formats.documents import with_numbers
from illocute.formats.fields import GOLD, LABEL, REPLACED, SCORE, TEXT, Record, as_text, one_line
from illocute.formats.labels import label_fields
from illocute.formats.spans import Spans, interleave
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import TextBlock, lines_of
from illocute.formats.writing import NO_MORE, Columns, Output, Writer, score_steps, written_scores

MAX_LABEL_LENGTH = 60
MARKED = (SCORE, GOLD, REPLACED)
"""The fields that can follow a line's text, each as a tab and `name=value`."""
_MARKS = re.compile(rf"\t({'|'.join(MARKED)})=([^\t]*)")


def split_marks(line: str) -> tuple[str, dict[str, str]]:
    """A line without the fields that follow its text, and those fields."""
    if not (first := _MARKS.search(line)):
        return line, {}
    return line[: first.start()], dict(_MARKS.findall(line, first.start()))


def first_fields(head: bytes, share: float = 1) -> list[str]:
    """What stands before the tab in a file's first lines, if this share has a short field there."""
    lines = head.decode(errors="ignore").split("\n")
    lines = [line for line in lines[:-1] or lines if line.strip()] if b"\t" in head else []
    found = [line.partition("\t")[0].strip() for line in lines if "\t" in line[:MAX_LABEL_LENGTH]]
    return list(filter(None, found)) if len(found) >= share * len(lines) else []


def repeat_labels(fields: list[str]) -> bool:
    return 0 < 2 * len(set(fields)) <= len(fields)


def has_known_labels(head: bytes, scheme: Scheme | None) -> bool:
    """Whether lines were tagged, or start with labels of this scheme or of a bundled one."""
    fields = first_fields(head)
    if not fields or f"\t{SCORE}=".encode() in head:
        return bool(fields)
    if fields[0].isdecimal() and not repeat_labels(fields):  # the lines may be numbered
        return False
    known = scheme and all(scheme.find(x) is not None or scheme.excludes(x) for x in set(fields))
    return bool(known or Scheme.knowing(set(fields), None))


class LabelledLines(Block):
    def __init__(self, chunk: Chunk, scheme: Scheme | None) -> None:
        self.file, self._records, self._written = chunk.file, [], []
        for lines_in, line in enumerate(lines_of(chunk)):
            if "\t" not in line:
                if not line.strip():
                    continue
                raise chunk.error(lines_in, "expected a label, a tab and a text, but found no tab")
            label, text = line.split("\t", 1)
            text, marks = split_marks(text)
            record = {TEXT: text, LABEL: _named(label, scheme), **marks}
            if GOLD in marks:
                record[GOLD] = _named(marks[GOLD], scheme)
            self._records.append((chunk.line + lines_in, with_numbers(record)))
            self._written.append(line + "\n")
        self.texts = [record[TEXT] for _, record in self._records]

    def records(self) -> Iterator[tuple[int, Record]]:
        return iter(self._records)

    def written(self) -> list[str]:
        return self._written


def _named(label: str, scheme: Scheme | None) -> str:
    index = scheme.find(label) if scheme else None
    return scheme.names[index] if scheme and index is not None else label


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    return (partial(LabelledLines, chunk, options.scheme) for chunk in source.chunks())


@cache
def _score_marks() -> Spans:
    mark = f"\t{SCORE}=".encode()
    return Spans.of([*(mark + score + b"\n" for score in written_scores()), b"\n"])


class LineWriter(Writer):
    """Writes labels by name or, if `numbered`, by their numeric aliases where they have any."""

    def __init__(self, options: ReadOptions, numbered: bool, speakers: bool) -> None:
        self._options, self._speakers, scheme = options, speakers, options.scheme
        self._numbers = {
            label.name: alias
            for label in (scheme.labels if scheme else ())
            for alias in label.aliases
            if numbered and alias.isdecimal()
        }

    @classmethod
    def for_output(cls, output: Output) -> Writer:
        return cls(output.options, output.format.name == "3i4k", output.format.turns)

    def _field(self, label: object) -> str:
        name = as_text(label)
        return " ".join(self._numbers.get(name, name).split())

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if isinstance(block, TextBlock):
            names = Spans.of([f"{self._field(n)}\t".encode() for n in (*predictions.names, None)])
            texts, ends = Spans.of_lines(block.data), _score_marks().take(score_steps(predictions))
            return interleave(names.take(predictions.indices), texts, ends)
        return super().render(block, predictions)

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        lines = []
        for entry in entries:
            text, fields = entry.text, label_fields(entry, self._options)
            labelled = LABEL in entry.record or LABEL in fields or not self._speakers
            label = self._field(fields.get(LABEL)) + "\t" if labelled else ""
            if self._speakers and (speaker := as_text(entry.record.get(SPEAKER))):
                text = f"{speaker}: {text}"
            marks = (f"\t{name}={self._field(fields[name])}" for name in MARKED if name in fields)
            lines.append(f"{label}{one_line(text)}{''.join(marks)}\n")
        return "".join(lines).encode()
