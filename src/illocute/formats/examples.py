"""Whole files as lists: labelled examples for training and evaluation, and pools."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import LABEL, SCORE, ReadOptions, Record, as_text, find_field, no_field
from illocute.scheme import Scheme, spelling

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

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.scheme.labels))

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(self.scheme, self.texts + other.texts, np.r_[self.labels, other.labels])

    def select(self, mask: np.ndarray | Sequence[bool]) -> "Examples":
        rows = np.flatnonzero(mask)
        return Examples(self.scheme, [self.texts[row] for row in rows], self.labels[rows])


class _Labelled(NamedTuple):
    file: str
    line: int
    text: str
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
        if row.text.strip()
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
        raise InputError(row.file, row.line, cause)
    return Examples(
        scheme, [row.text for row in usable], np.array(labels), len(found) - len(usable)
    )


def _labelled(file: str, options: ReadOptions) -> list[_Labelled]:
    if registry.input_format(file, options) == "text":  # the only way for lines to hold labels
        options = replace(options, format="3i4k")
    rows: list[tuple[str, int, str, Record]] = []
    fields: dict[str, None] = {}
    for parse in registry.read(file, options):
        block = parse()
        for text, (line, record) in zip(block.texts, block.records(), strict=True):
            rows.append((block.file, line, text, record))
            fields |= dict.fromkeys(record)
    wanted = options.label_names
    if SCORE in fields:  # then LABEL is a model's answer, and any other label is the file's own
        wanted = sorted(wanted, key=lambda name: name == LABEL)
    name = find_field(fields, wanted)
    if not rows:
        return []
    if name is None:
        raise InputError(rows[0][0], None, no_field("label", wanted, fields))
    return [
        _Labelled(source, line, text, as_text(record.get(find_field(record, [name]) or name)))
        for source, line, text, record in rows
    ]


def read_texts(paths: Paths, options: ReadOptions | None = None) -> list[str]:
    """The distinct texts of some files, empty ones left out."""
    blocks = (
        parse()
        for path in paths
        for parse in registry.read(os.fspath(path), options or ReadOptions())
    )
    return list(dict.fromkeys(text for block in blocks for text in block.texts if text.strip()))
