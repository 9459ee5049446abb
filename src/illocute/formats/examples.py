"""Whole files as lists: labelled examples for training and evaluation, and pools."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from illocute._util.paths import Paths
from illocute.data.fields import dialogue_in
from illocute.data.scheme import Scheme, spelling
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.folders import files_in
from illocute.formats.labels import no_true_labels, read_labels
from illocute.formats.true_labels import distance

MAX_LABELS = 500


class Context(NamedTuple):
    """Where some examples stand among all that was said."""

    turns: list[Utterance]
    rows: np.ndarray
    antecedents: np.ndarray
    """For each example, how many turns back its antecedent is, or 0 if that is not known."""


@dataclass(frozen=True)
class Examples:
    """Texts with their labels, as indices into a scheme."""

    scheme: Scheme
    texts: list[str]
    labels: np.ndarray
    skipped: int = 0
    """Records passed over for having no text or audio, no label, or one that is excluded."""
    details: list[Utterance] | None = None
    """The texts with their parses and sentiment, if they came from files."""
    context: Context | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.scheme.labels))

    def __add__(self, other: "Examples") -> "Examples":
        labels, details = np.r_[self.labels, other.labels], self.utterances + other.utterances
        (turns, rows, backs), more = self.in_context, other.in_context
        rows, backs = np.r_[rows, more.rows + len(turns)], np.r_[backs, more.antecedents]
        context = Context(turns + more.turns, rows, backs)
        return Examples(self.scheme, self.texts + other.texts, labels, 0, details, context)

    @property
    def in_context(self) -> Context:
        size = len(self)
        return self.context or Context(self.utterances, np.arange(size), np.zeros(size, int))

    @property
    def utterances(self) -> list[Utterance]:
        return self.details or [Utterance(text, line=row) for row, text in enumerate(self.texts)]

    def select(self, mask: np.ndarray | Sequence[bool]) -> "Examples":
        rows = np.flatnonzero(mask)
        details = self.details and [self.details[row] for row in rows]
        texts = [self.texts[row] for row in rows]
        turns, places, backs = self.in_context
        context = Context(turns, places[rows], backs[rows])
        return Examples(self.scheme, texts, self.labels[rows], 0, details, context)


class _Labelled(NamedTuple):
    utterance: Utterance
    label: str
    antecedent: str


def read_examples(
    paths: Paths, scheme: Scheme | None = None, options: ReadOptions | None = None
) -> Examples:
    """Read labelled files. With no scheme, the labels in them make one."""
    options = options or ReadOptions()
    files = files_in(paths, options.format)
    found = [row for file in files for row in _labelled(file, options, scheme)]
    rows = [
        at
        for at, row in enumerate(found)
        if (row.utterance.text.strip() or row.utterance.audio)
        and spelling(row.label)
        and not (scheme and scheme.find(row.label) is None and scheme.excludes(row.label))
    ]
    usable = [found[at] for at in rows]
    if not usable:
        raise IllocuteError(f"{', '.join(files)}: no record has both a text and a label")
    if scheme is None:
        kinds = len({spelling(row.label) for row in usable})
        if kinds > MAX_LABELS:
            raise IllocuteError(
                f"{', '.join(files)}: {kinds:,} different labels, and the limit is {MAX_LABELS}; "
                "is the right column read? Name it with --label-column"
            )
        if kinds < 2:
            raise IllocuteError(
                f"{', '.join(files)}: every text has the label '{usable[0].label}'; "
                "a model needs at least two"
            )
        scheme = _inferred(usable)
    labels = [scheme.find(row.label) for row in usable]
    if None in labels:
        row = usable[labels.index(None)]
        cause = f"unknown label '{row.label[:60]}'; the labels are {', '.join(scheme.names)}"
        raise InputError(row.utterance.file, row.utterance.line, cause)
    details = [row.utterance for row in usable]
    texts = [utterance.text for utterance in details]
    backs = np.zeros(len(rows), int)
    for example in np.flatnonzero(np.array(scheme.dependent)[np.array(labels)]):
        backs[example] = _antecedent(found, rows[example])
    context = Context([row.utterance for row in found], np.array(rows), backs)
    return Examples(scheme, texts, np.array(labels), len(found) - len(usable), details, context)


def _inferred(rows: list[_Labelled]) -> Scheme:
    """A scheme of the labels in use. Those that come with antecedents are marked as having one."""
    scheme = Scheme.infer("custom", (row.label for row in rows))
    dependent = {scheme.find(row.label) for row in rows if distance(row.antecedent)}
    labels = (structs.replace(x, antecedent=i in dependent) for i, x in enumerate(scheme.labels))
    return structs.replace(scheme, labels=tuple(labels))


def _antecedent(found: list[_Labelled], at: int) -> int:
    utterance, _, written = found[at]
    back = distance(written)
    if back is None:
        cause = f"the antecedent must be a number of records back, not '{written[:40]}'"
    elif back > at or (other := found[at - back].utterance).file != utterance.file:
        cause = f"the antecedent, {back} back, is outside this dialogue, before the file begins"
    elif other.dialogue != utterance.dialogue:
        here, there = (x.dialogue.removeprefix(f"{x.file}: ")[:40] for x in (utterance, other))
        cause = f"the antecedent, {back} back, is outside this dialogue: in '{there}', not '{here}'"
    else:
        return back
    raise InputError(utterance.file, utterance.line, cause)


def _labelled(file: str, options: ReadOptions, scheme: Scheme | None) -> list[_Labelled]:
    turns: list[Utterance] = []

    def entries() -> Iterator[Entry]:
        for parse in registry.read(file, registry.with_labels(file, options)):
            block = parse()
            records = list(block.entries())
            turns.extend(block.utterances(options))
            yield from records

    found = read_labels(entries(), reading := replace(options, scheme=scheme))
    if turns and (error := no_true_labels(turns[0].file, found, reading)):
        raise error
    for turn in turns:
        turn.dialogue = f"{file}: {dialogue_in(turn.dialogue)}"
    return list(map(_Labelled, turns, found.true, found.antecedents))


def read_texts(paths: Paths, options: ReadOptions | None = None) -> list[str]:
    """The distinct texts of some files, empty ones left out."""
    options = options or ReadOptions()
    files = files_in(paths, options.format)
    blocks = (parse() for file in files for parse in registry.read(file, options))
    return list(dict.fromkeys(text for block in blocks for text in block.texts if text.strip()))
