"""A label, a tab and a text on each line, as in the 3i4K corpus."""

from collections.abc import Iterable, Iterator
from functools import partial

from illocute.data.fields import SPEAKER
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.formats.base import Block, Entry, Parse, ReadOptions
from illocute.formats.fields import GOLD, LABEL, TEXT, Record, as_text, one_line
from illocute.formats.spans import Spans, interleave
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import TextBlock, lines_of
from illocute.formats.writing import NO_MORE, Columns, Output, Writer

GOLD_MARK = f"\t{GOLD}="
"""Follows the text of a line that had a label before it was tagged."""


class LabelledLines(Block):
    def __init__(self, chunk: Chunk, scheme: Scheme | None) -> None:
        self.file, self._records, self._written = chunk.file, [], []
        for lines_in, line in enumerate(lines_of(chunk)):
            if "\t" not in line:
                if not line.strip():
                    continue
                raise chunk.error(lines_in, "expected a label, a tab and a text, but found no tab")
            label, text = line.split("\t", 1)
            text, marked, gold = text.partition(GOLD_MARK)
            record = {TEXT: text, LABEL: _named(label, scheme)}
            if marked:
                record[GOLD] = _named(gold, scheme)
            self._records.append((chunk.line + lines_in, record))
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


class LineWriter(Writer):
    """Writes labels by name or, if `numbered`, by their numeric aliases where they have any."""

    def __init__(self, scheme: Scheme | None, numbered: bool, speakers: bool) -> None:
        self._speakers = speakers
        self._numbers = {
            label.name: alias
            for label in (scheme.labels if scheme else ())
            for alias in label.aliases
            if numbered and alias.isdecimal()
        }

    @classmethod
    def for_output(cls, output: Output) -> Writer:
        return cls(output.options.scheme, output.format.name == "3i4k", output.format.turns)

    def _field(self, label: object) -> str:
        name = as_text(label)
        return " ".join(self._numbers.get(name, name).split())

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if isinstance(block, TextBlock):
            names = Spans.of([f"{self._field(n)}\t".encode() for n in (*predictions.names, None)])
            texts = Spans.of_lines(block.data)
            return interleave(names.take(predictions.indices), texts._replace(ends=texts.ends + 1))
        return super().render(block, predictions)

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        lines = []
        for _, _, text, record in entries:
            gold = GOLD_MARK + self._field(record[GOLD]) if GOLD in record else ""
            labelled = LABEL in record or not self._speakers
            label = self._field(record.get(LABEL)) + "\t" if labelled else ""
            if self._speakers and (speaker := as_text(record.get(SPEAKER))):
                text = f"{speaker}: {text}"
            lines.append(f"{label}{one_line(text)}{gold}\n")
        return "".join(lines).encode()
