"""One pass over a corpus, in bounded memory: its labels by group and in pairs, and samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice, pairwise
from typing import NamedTuple

import numpy as np

from illocute._util.progress import progress
from illocute.data.scheme import spelling
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import Block, ReadOptions
from illocute.formats.batches import batches
from illocute.formats.examples import MAX_LABELS
from illocute.formats.fields import LABEL, SCORE, find_field, no_field
from illocute.formats.labels import label_field
from illocute.formats.writing import score_texts
from illocute.models.base import Model
from illocute.reports.groups import Grouping, fields_of

MAX_GROUPS = 10_000
SAMPLE = 1000
"""Texts kept of each label, to choose typical ones from."""
LONGEST_EXAMPLE = 300
OPENING = 300


class Said(NamedTuple):
    lot: float
    text: str
    score: str


class Opening(NamedTuple):
    """The first records of a labelled file, by which the model that tagged it can be known."""

    utterances: list[Utterance]
    labels: list[str]
    scores: list[str]


@dataclass
class Counts:
    """Labels and groups are as the files spell them."""

    files: Sequence[str]
    grouping: Grouping
    counts: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """By label and then the value of each field of the grouping."""
    pairs: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    """By label, next label and whether another speaker says the next."""
    samples: dict[str, list[Said]] = field(default_factory=lambda: defaultdict(list))
    openings: list[Opening] = field(default_factory=list)
    unlabelled: int = 0
    conversational: bool = False
    """Whether any record names its speaker or its dialogue."""


def count_labels(
    files: Sequence[str],
    options: ReadOptions,
    grouping: Grouping,
    model: Model | None = None,
    seed: int = 0,
) -> Counts:
    """Count the labels that the model gives or, with no model, those that the files have."""
    census, rng = Counts(files, grouping), np.random.default_rng(seed)
    with progress("counting", "texts") as advance:
        for file in files:
            counter = _FileCounter(census, options, rng)
            if model:
                reading = replace(options, scheme=model.scheme)
                for parse in batches(file, reading, model.reads_details, *model.context_window):
                    block, items, rows = parse()
                    found = model.tag_rows(items, rows, None, False, False)
                    labels = [label or "" for label in found.labels]
                    counter.add(block, labels, score_texts(found), counter.columns(block))
                    advance(len(found))
            else:
                for block in _labelled(file, options):
                    counter.add_labelled(block)
                    advance(len(block.texts))
                counter.require_labels()
                census.openings += [counter.opening] * any(counter.opening.labels)
    if not census.counts:
        raise IllocuteError(f"{', '.join(files)}: no record has a {'text' if model else 'label'}")
    grouping.require_values()
    return census


def _labelled(file: str, options: ReadOptions) -> Iterator[Block]:
    labelled = registry.with_labels(file, options)
    try:
        yield from (parse() for parse in registry.read(file, labelled))
    except InputError as error:
        hint = "; to tag plain lines, name a model with -m" * (labelled.format != options.format)
        raise InputError(error.file, error.line, error.cause + hint) from error


class _FileCounter:
    def __init__(self, census: Counts, options: ReadOptions, rng: np.random.Generator) -> None:
        self._census, self._options, self._rng = census, options, rng
        self.opening = Opening([], [], [])
        self._last = ("", "", "")
        self._file = ""
        self._label_field: str | None = None
        self._fields: dict[str, None] = {}

    def columns(self, block: Block, *more: str) -> dict[str, list[str]]:
        """Every field that is needed, since some formats parse the block again for each call."""
        names = (*self._options.voice_names, *self._census.grouping.fields, *more)
        found = (islice(column, len(block.texts)) for column in block.columns(names)[1])
        return {name: list(map(str.strip, x)) for name, x in zip(names, found, strict=True)}

    def add_labelled(self, block: Block) -> None:
        if not self._label_field:
            self._file = block.file
            self._fields |= fields_of(block)
            tagged = not self._options.label_column and find_field(self._fields, [LABEL])
            self._label_field = tagged or label_field(self._fields, self._options)
        columns = self.columns(block, name := self._label_field or LABEL, SCORE)
        labels = columns[name]
        scores = columns[SCORE] if spelling(name) == LABEL else [""] * len(labels)
        if (room := OPENING - len(self.opening.labels)) > 0:
            self.opening.utterances.extend(block.utterances(self._options)[:room])
            self.opening.labels.extend(labels[:room])
            self.opening.scores.extend(scores[:room])
        self.add(block, labels, scores, columns)

    def require_labels(self) -> None:
        if self._fields and not self._label_field:
            cause = no_field("label", self._options.label_names, self._fields)
            raise InputError(self._file, None, f"{cause}, or tag the texts with -m")

    def add(
        self, block: Block, labels: list[str], scores: list[str], columns: dict[str, list[str]]
    ) -> None:
        census = self._census
        speakers, dialogues = map(columns.__getitem__, self._options.voice_names)
        census.conversational |= any(speakers) or any(dialogues)
        groups = census.grouping.values(block, columns)
        census.counts.update(compress(zip(labels, *groups, strict=True), labels))
        self._refuse_too_many(block.file)

        # A blank record is no turn. A turn without a label stands between its neighbours.
        is_turn = [bool(a or b.strip()) for a, b in zip(labels, block.texts, strict=True)]
        voices = zip(labels, map(str.casefold, speakers), dialogues, strict=True)
        turns = [self._last, *compress(voices, is_turn)]
        for (one, other), count in Counter(pairwise(turns)).items():
            if one[0] and other[0] and one[2] == other[2]:
                changed = bool(one[1] and other[1] and one[1] != other[1])
                census.pairs[one[0], other[0], changed] += count
        self._last = turns[-1]
        census.unlabelled += len(turns) - 1 - sum(map(bool, labels))
        self._sample(*(list(compress(column, labels)) for column in (labels, block.texts, scores)))

    def _sample(self, labels: list[str], texts: list[str], scores: list[str]) -> None:
        """Each text draws a lot, and the lowest are kept."""
        samples, lots = self._census.samples, self._rng.random(len(labels)).tolist()
        bars = {x: samples[x][-1].lot if len(samples[x]) == SAMPLE else 1 for x in set(labels)}
        for row in compress(
            range(len(lots)), map(float.__lt__, lots, map(bars.__getitem__, labels))
        ):
            samples[labels[row]].append(Said(lots[row], texts[row][:LONGEST_EXAMPLE], scores[row]))
        for label in bars:
            samples[label] = sorted(samples[label])[:SAMPLE]

    def _refuse_too_many(self, file: str) -> None:
        if len(keys := self._census.counts) <= MAX_LABELS:
            return
        if len({key[0] for key in keys}) > MAX_LABELS:
            cause = f"over {MAX_LABELS} different labels; name the right column with --label-column"
            raise InputError(file, None, cause)
        if len({key[1:] for key in keys}) > MAX_GROUPS:
            raise InputError(file, None, f"--by gives more than the limit of {MAX_GROUPS:,} groups")
