"""Whole files as lists: labelled examples for training and evaluation, and pools."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import ReadOptions, Record, as_text, find_field, label_field, no_field
from illocute.scheme import Scheme, spelling
from illocute.utterances import Utterance

MAX_LABELS = 500

Paths = Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Examples:
    """Texts with their labels, as indices into a scheme."""

    scheme: Scheme
    texts: list[str]
    labels: np.ndarray
    skipped: int = 0
    """Records passed over for an empty text, an empty label or a label that the scheme excludes."""
    details: list[Utterance] | None = None
    """The texts with their parses and sentiment, if they came from files."""

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.scheme.labels))

    def __add__(self, other: "Examples") -> "Examples":
        labels, details = np.r_[self.labels, other.labels], self.utterances + other.utterances
        return Examples(self.scheme, self.texts + other.texts, labels, 0, details)

    @property
    def utterances(self) -> list[Utterance]:
        return self.details or [Utterance(text, line=row) for row, text in enumerate(self.texts)]

    def select(self, mask: np.ndarray | Sequence[bool]) -> "Examples":
        rows = np.flatnonzero(mask)
        details = self.details and [self.details[row] for row in rows]
        texts = [self.texts[row] for row in rows]
        return Examples(self.scheme, texts, self.labels[rows], 0, details)


class _Labelled(NamedTuple):
    utterance: Utterance
    label: str


def read_examples(
    paths: Paths, scheme: Scheme | None = None, options: ReadOptions | None = None
) -> Examples:
    """Read labelled files. With no scheme, the labels in them make one."""
    files = [os.fspath(path) for path in paths]
    found = [row for file in files for row in _labelled(file, options or ReadOptions())]
    usable = [
        row
        for row in found
        if row.utterance.text.strip()
        and spelling(row.label)
        and not (scheme and scheme.find(row.label) is None and scheme.excludes(row.label))
    ]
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
        scheme = Scheme.infer("custom", (row.label for row in usable))
    labels = [scheme.find(row.label) for row in usable]
    if None in labels:
        row = usable[labels.index(None)]
        cause = f"unknown label '{row.label[:60]}'; the labels are {', '.join(scheme.names)}"
        raise InputError(row.utterance.file, row.utterance.line, cause)
    details = [row.utterance for row in usable]
    texts = [utterance.text for utterance in details]
    return Examples(scheme, texts, np.array(labels), len(found) - len(usable), details)


def _labelled(file: str, options: ReadOptions) -> list[_Labelled]:
    rows: list[tuple[Utterance, Record]] = []
    fields: dict[str, None] = {}
    for parse in registry.read(file, registry.with_labels(file, options)):
        block = parse()
        for utterance, (_, record) in zip(
            block.utterances(options.raw), block.records(), strict=True
        ):
            rows.append((utterance, record))
            fields |= dict.fromkeys(record)
    name = label_field(fields, options)
    if not rows:
        return []
    if name is None:
        raise InputError(rows[0][0].file, None, no_field("label", options.label_names, fields))
    return [
        _Labelled(utterance, as_text(record.get(find_field(record, [name]) or name)))
        for utterance, record in rows
    ]


def read_texts(paths: Paths, options: ReadOptions | None = None) -> list[str]:
    """The distinct texts of some files, empty ones left out."""
    blocks = (
        parse()
        for path in paths
        for parse in registry.read(os.fspath(path), options or ReadOptions())
    )
    return list(dict.fromkeys(text for block in blocks for text in block.texts if text.strip()))
