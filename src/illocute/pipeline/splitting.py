"""Cutting records into parts, each with its record's fields and its own place and times."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from illocute.data.fields import END, SENTIMENT, START, TOKENS
from illocute.data.utterances import Utterances
from illocute.errors import InputError, warn
from illocute.formats.base import Block, Entry, Parse, PartsBlock, ReadOptions
from illocute.formats.catalogue import FORMATS, Format
from illocute.formats.documents import RecordBlock
from illocute.formats.fields import (
    ANSWERS,
    ANTECEDENT,
    GOLD,
    GOLD_ANTECEDENT,
    LABEL,
    REPLACED,
    RESOLVED,
    SOURCE_END,
    SOURCE_FILE,
    SOURCE_LAST_RECORD,
    SOURCE_RECORD,
    SOURCE_START,
    SOURCES,
    TEXT,
    WHOLE,
    Record,
    filled,
    find_field,
    text_field,
)
from illocute.formats.labels import label_fields
from illocute.formats.true_labels import is_guess
from illocute.models.base import Model
from illocute.models.students.segmenter import bundled_segmenter
from illocute.pipeline.part_times import TimeFields

_VAGUE = ("category", "class", "tag")
"""Such a field is often a topic, and counts as a label only if the model has its value."""


class Place(NamedTuple):
    """A part runs from character `start` of record `row` up to character `end` of `last_row`."""

    text: str
    row: int
    start: int
    last_row: int
    end: int


class _Fields(NamedTuple):
    """The fields of a record that its parts cannot simply have too."""

    text: str | None
    times: TimeFields
    labels: list[str]
    """Labels, parses and sentiment, which hold only for a record that stays whole."""
    vague: list[str]
    positions: list[str]
    """Those that count records, and so hold for no part."""
    answers: list[str]


def is_for_talk(model: Model) -> bool:
    """Whether a model has learnt from English dialogue acts, which are shorter than sentences."""
    return model.scheme.language == "en" and model.context_window.back > 0


def places_in(block: Block, talk: bool) -> list[Place]:
    """The parts of a block, in order. Records that run on are cut as one text."""
    texts = runs = block.texts
    firsts = np.arange(len(texts))
    if block.runs_on is not None:
        firsts, space = np.flatnonzero(np.logical_not(block.runs_on)), " \n"[block.is_running_text]
        runs = [space.join(texts[a:b]) for a, b in pairwise([*firsts.tolist(), len(texts)])]
    parts = bundled_segmenter().split(runs, talk)
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    starts, ends = (offsets[firsts[parts.rows]] + at for at in (parts.starts, parts.ends))
    rows, lasts = (np.searchsorted(offsets, at, "right") - 1 for at in (starts, ends))
    columns = (rows, starts - offsets[rows], lasts, ends - offsets[lasts])
    places = map(Place, parts.texts, *(column.tolist() for column in columns))
    if block.is_running_text:
        return [Place(" ".join(place.text.split()), *place[1:]) for place in places if place.text]
    return list(places)


@dataclass
class Splitter:
    """Cuts the records of one file."""

    talk: bool
    options: ReadOptions
    names_file: bool = False
    """Whether the parts must say which file they came from."""
    output: Format | None = None

    def __post_init__(self) -> None:
        self._fields_of = cache(self._fields_in)

    def parts(self, parses: Iterable[Parse]) -> Iterator[Parse]:
        """Blocks are read in their turn, to count the records, but any thread can cut them."""
        before = 0
        for parse in parses:
            block = parse()
            yield partial(self.cut, block, before)
            before += len(block.texts)

    def cut(self, block: Block, before: int = 0) -> Block:
        """`before` is how many records precede the block."""
        places, entries = places_in(block, self.talk), list(block.entries())
        apart = [a.last_row != b.row for a, b in pairwise(places)]
        opens, closes, parts = [True, *apart], [*apart, True], []
        for place, first, last in zip(places, opens, closes, strict=False):
            (text, row, start, last_row, end), entry = place, entries[place.row]
            fields, record = self._fields_of(tuple(entry.record)), dict(entry.record)
            if whole := first and last and row == last_row and not block.is_running_text:
                text, start, end = entry.text, 0, len(entry.text)
            else:
                record[fields.text or _field_with_text(entry)] = text
                record |= _times(fields.times, block, entries, place, first, last)
            self._move_labels(entry, record, fields, whole)
            if self.names_file:
                record[SOURCE_FILE] = block.file
            record[SOURCE_RECORD], record[SOURCE_START] = before + row + 1, start
            if block.runs_on is not None:
                record[SOURCE_LAST_RECORD] = before + last_row + 1
            record[SOURCE_END] = end
            parts.append(Entry(entry.file, entry.line, text, record))
        texts, rows = [place.text for place in places], [place.row for place in places]
        cut = block.of_parts(PartsBlock(block, parts, texts), rows)
        cut.unheard = [at for at, last in enumerate(closes) if not last]
        return cut

    def _fields_in(self, names: tuple[str, ...]) -> _Fields:
        def found(*wanted: str) -> list[str]:
            return list(dict.fromkeys(filter(None, (find_field(names, [x]) for x in wanted))))

        options = self.options
        tags = FORMATS[options.format].tags if options.format else ()
        labels = found(*options.label_names, *tags, LABEL, GOLD, REPLACED, TOKENS, SENTIMENT)
        vague = [] if options.label_column or tags else found(*_VAGUE)
        positions = found(ANTECEDENT, GOLD_ANTECEDENT, *SOURCES)
        positions += found(RESOLVED) if ANTECEDENT in names else []  # else it is the user's own
        times = TimeFields(*(find_field(names, [name]) or name for name in (START, END)))
        text = text_field(names, options.text_names)
        return _Fields(text, times, labels, vague, positions, found(*ANSWERS))

    def _move_labels(self, entry: Entry, record: Record, fields: _Fields, whole: bool) -> None:
        """Keep what was said of the whole record under other names."""
        for name in (*fields.labels, *fields.positions):
            if WHOLE + name not in record or filled(record[name]):
                record[WHOLE + name] = record[name]
        record.update(dict.fromkeys(fields.positions))
        if whole or not (fields.labels or fields.answers):
            return
        labels = [x for x in fields.labels if x not in fields.vague or self._is_label(record[x])]
        if moved := [name for name in labels if filled(record[name])]:
            self._report(entry, moved[0])
        record.update(dict.fromkeys([*labels, *fields.answers]))

    def _is_label(self, value: object) -> bool:
        scheme = self.options.scheme
        return scheme is not None and scheme.find(filled(value)) is not None

    def _report(self, entry: Entry, field: str) -> None:
        if not (self.output and self.output.lines):
            warn(f"the parts of a record do not have its {field}, which is kept in {WHOLE}{field}")
        elif label_fields(entry, self.options).get(GOLD if is_guess(entry.record) else LABEL):
            cause = (
                "this record is cut into parts, and plain lines have no room for the label of the "
                "whole; write .jsonl or .csv"
            )
            raise InputError(entry.file, entry.line, cause)


def _field_with_text(entry: Entry) -> str:
    return next(name for name, value in entry.record.items() if value == entry.text)


def _times(
    names: TimeFields, block: Block, entries: list[Entry], place: Place, first: bool, last: bool
) -> Record:
    """`first` and `last` say whether the part begins a record, and whether it ends one."""
    _, row, start, last_row, end = place
    times, opening, closing = {}, entries[row], entries[last_row]
    if names.start in opening.record and not first:
        times[names.start] = names.value_at(names.start, opening, start, block.timed_words(row))
    if names.end in opening.record and last:
        times[names.end] = closing.record.get(names.end)
    elif names.end in opening.record:
        times[names.end] = names.value_at(names.end, closing, end, block.timed_words(last_row))
    return times


def split_items(items: list[Any], model: Model | None) -> list[Record]:
    """The parts of strings or records, as records."""
    texts = Utterances.of(items).texts
    records = [
        {**(item if isinstance(item, Mapping) else {}), TEXT: text}
        for item, text in zip(items, texts, strict=True)
    ]
    talk, scheme = (is_for_talk(model), model.scheme) if model else (False, None)
    splitter = Splitter(talk, ReadOptions(scheme=scheme))
    parts = splitter.cut(RecordBlock("", list(enumerate(records))))
    return [entry.record for entry in parts.entries()]
