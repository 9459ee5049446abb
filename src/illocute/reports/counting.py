"""One pass over a corpus, in bounded memory: its labels by group and in pairs, and samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice, pairwise
from typing import NamedTuple

import numpy as np

from illocute._util.progress import progress
from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import Block, ReadOptions
from illocute.formats.examples import MAX_LABELS
from illocute.formats.fields import LABEL, find_field, no_field
from illocute.formats.labels import block_labels, label_field
from illocute.formats.writing import score_texts
from illocute.models.base import Model
from illocute.pipeline.blocks import BlockTagger
from illocute.reports.groups import Grouping, fields_of

MAX_GROUPS = 10_000
SAMPLE = 1000
"""Texts kept of each label, to choose typical ones from."""
LONGEST_EXAMPLE = 300


class SampledText(NamedTuple):
    key: float
    """A random number. The texts with the lowest are the sample."""
    text: str
    score: str


@dataclass
class Counts:
    """Labels and groups are as the files spell them."""

    files: Sequence[str]
    grouping: Grouping
    labels: Counter[tuple[str, ...]] = field(default_factory=Counter)
    """By label and then the value of each field of the grouping."""
    pairs: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    """By label, next label and whether another speaker says the next."""
    samples: dict[str, list[SampledText]] = field(default_factory=lambda: defaultdict(list))
    by_model: int = 0
    """How many of the labels a model gave."""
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
    counts, rng = Counts(files, grouping), np.random.default_rng(seed)
    with progress("counting", "texts") as advance:
        for file in files:
            counter = _FileCounter(counts, options, rng)
            if model:
                for block, found in BlockTagger(model, options).tagged(file):
                    labels = [label or "" for label in found.labels]
                    counter.add(block, labels, score_texts(found))
                    counts.by_model += sum(map(bool, labels))
                    advance(len(found))
            else:
                for block in _labelled(file, options):
                    counter.add_labelled(block)
                    advance(len(block.texts))
                counter.require_labels()
    if not counts.labels:
        raise IllocuteError(f"{', '.join(files)}: no record has a {'text' if model else 'label'}")
    grouping.require_values()
    return counts


def _labelled(file: str, options: ReadOptions) -> Iterator[Block]:
    labelled = registry.with_labels(file, options)
    try:
        yield from (parse() for parse in registry.read(file, labelled))
    except InputError as error:
        hint = "; to tag plain lines, name a model with -m" * (labelled.format != options.format)
        raise InputError(error.file, error.line, error.cause + hint) from error


class _FileCounter:
    def __init__(self, counts: Counts, options: ReadOptions, rng: np.random.Generator) -> None:
        self._counts, self._options, self._rng = counts, options, rng
        self._last = ("", "", "")
        self._file = ""
        self._label_field: str | None = None
        self._fields: dict[str, None] = {}

    def _columns(self, block: Block) -> dict[str, list[str]]:
        """Every field that is needed, since some formats parse the block again for each call."""
        names = (*self._options.voice_names, *self._counts.grouping.fields)
        found = (islice(column, len(block.texts)) for column in block.columns(names)[1])
        return {name: list(map(str.strip, x)) for name, x in zip(names, found, strict=True)}

    def add_labelled(self, block: Block) -> None:
        if not self._label_field:
            self._file = block.file
            self._fields |= fields_of(block)
            tagged = not self._options.label_column and find_field(self._fields, [LABEL])
            self._label_field = tagged or label_field(self._fields, self._options)
        labels, scores, guessed = block_labels(block, self._label_field or LABEL)
        self._counts.by_model += sum(map(bool, compress(labels, guessed)))
        self.add(block, labels, scores)

    def require_labels(self) -> None:
        if self._fields and not self._label_field:
            cause = no_field("label", self._options.label_names, self._fields)
            raise InputError(self._file, None, f"{cause}, or tag the texts with -m")

    def add(self, block: Block, labels: list[str], scores: list[str]) -> None:
        counts, columns = self._counts, self._columns(block)
        speakers, dialogues = map(columns.__getitem__, self._options.voice_names)
        counts.conversational |= any(speakers) or any(dialogues)
        groups = counts.grouping.values(block, columns)
        counts.labels.update(compress(zip(labels, *groups, strict=True), labels))
        self._refuse_too_many(block.file)

        # A blank record is no turn. A turn without a label stands between its neighbours.
        is_turn = [bool(a or b.strip()) for a, b in zip(labels, block.texts, strict=True)]
        voices = zip(labels, map(str.casefold, speakers), dialogues, strict=True)
        turns = [self._last, *compress(voices, is_turn)]
        for (one, other), count in Counter(pairwise(turns)).items():
            if one[0] and other[0] and one[2] == other[2]:
                changed = bool(one[1] and other[1] and one[1] != other[1])
                counts.pairs[one[0], other[0], changed] += count
        self._last = turns[-1]
        counts.unlabelled += len(turns) - 1 - sum(map(bool, labels))
        self._sample(*(list(compress(column, labels)) for column in (labels, block.texts, scores)))

    def _sample(self, labels: list[str], texts: list[str], scores: list[str]) -> None:
        """Each text gets a random key, and those with the lowest are kept."""
        samples, keys = self._counts.samples, self._rng.random(len(labels)).tolist()
        limits = {x: samples[x][-1].key if len(samples[x]) == SAMPLE else 1 for x in set(labels)}
        for row in compress(
            range(len(keys)), map(float.__lt__, keys, map(limits.__getitem__, labels))
        ):
            samples[labels[row]].append(
                SampledText(keys[row], texts[row][:LONGEST_EXAMPLE], scores[row])
            )
        for label in limits:
            samples[label] = sorted(samples[label])[:SAMPLE]

    def _refuse_too_many(self, file: str) -> None:
        if len(keys := self._counts.labels) <= MAX_LABELS:
            return
        if len({key[0] for key in keys}) > MAX_LABELS:
            cause = f"over {MAX_LABELS} different labels; name the right column with --label-column"
            raise InputError(file, None, cause)
        if len({key[1:] for key in keys}) > MAX_GROUPS:
            raise InputError(file, None, f"--by gives more than the limit of {MAX_GROUPS:,} groups")
