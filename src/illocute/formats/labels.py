"""Reading the labels that people gave, as they and their annotation tools write them."""

import ast
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from illocute.data.scheme import bare_label, spelling
from illocute.errors import InputError
from illocute.formats.base import Block, Entry, ReadOptions
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD,
    GOLD_ANTECEDENT,
    LABEL,
    REPLACED,
    SCORE,
    Record,
    as_text,
    filled,
    find_field,
    no_field,
)
from illocute.formats.true_labels import is_guess, last_replaced

VERDICT, REFUSALS = "answer", ("reject", "ignore")
"""Prodigy's field, and the values with which a person turned a label down."""
_OURS = (LABEL, SCORE, GOLD, ANTECEDENT, GOLD_ANTECEDENT)


class FileLabels(NamedTuple):
    """For each record of a file. A value that is missing is empty."""

    true: list[str]
    antecedents: list[str]
    """Those that go with the true labels."""
    guesses: list[str]
    fields: dict[str, None]
    """The names in use in the file."""


def label_in(value: object, file: str, line: int | None) -> str:
    """A field's value as a label. A list of one is that label, and an empty one is none."""
    labels = _labels_in(as_text(value))
    if len(labels) > 1:
        listed = ", ".join(f"'{label[:40]}'" for label in labels[:5])
        raise InputError(file, line, f"{len(labels)} labels ({listed}), but a record can have one")
    return labels[0] if labels else ""


def joined_labels(value: object, *_: object) -> str:
    """As `label_in`, but several labels are one text."""
    return " | ".join(_labels_in(as_text(value)))


@lru_cache(4096)
def _labels_in(written: str) -> tuple[str, ...]:
    value: object = filled(written)
    if written.lstrip().startswith(("[", "{")) and len(written) < 10_000:
        try:  # Python's syntax covers JSON's lists, and the cells that pandas makes of them
            value = ast.literal_eval(written.replace(":true", ":1").replace(":false", ":0"))
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            value = written
    if isinstance(value, dict):  # Label Studio's choices, or spaCy's categories
        value = value.get("choices", [name for name, truth in value.items() if truth == 1])
    labels = (bare_label(str(x)) for x in (value if isinstance(value, list) else [value]))
    return tuple(dict.fromkeys(filter(None, labels)))


def label_field(fields: Iterable[str], options: ReadOptions) -> str | None:
    """The likeliest field for true labels or, failing that, the one with a model's."""
    fields, wanted = list(fields), options.label_names
    if SCORE in fields:
        wanted = sorted(wanted, key=lambda name: name == LABEL)
    return find_field(fields, wanted)


@lru_cache(256)
def _layout(fields: tuple[str, ...], wanted: tuple[str, ...]) -> tuple[dict[str, str], str, int]:
    """Our own fields as they are spelt, and the best other field for labels with its rank."""
    ours = {name: found for name in _OURS if (found := find_field(fields, [name]))}
    others = [field for field in fields if len(wanted) == 1 or field not in ours.values()]
    other = find_field(others, wanted) or ""
    rank = [*map(spelling, wanted), ""].index(spelling(other))
    return ours, other, rank


def _parts(record: Record, wanted: tuple[str, ...]) -> tuple[Record, object, int]:
    """Our own fields, and the other label with its rank, without labels that were turned down."""
    names, other, rank = _layout(tuple(record), wanted)
    ours = {name: record[field] for name, field in names.items()}
    if record.get(VERDICT) not in REFUSALS:
        return ours, record.get(other), rank
    return ours | ({GOLD: None} if is_guess(ours) else {LABEL: None}), None, rank


def read_labels(entries: Iterable[Entry], options: ReadOptions, single: bool = True) -> FileLabels:
    """The labels of one file. All in a column that the options name count as true.

    A record with several is an error, unless they need not be `single`: then they are joined.
    """
    if spelling(options.label_column or "") == REPLACED:
        entries = (entry._replace(record=last_replaced(entry.record)) for entry in entries)
        options = replace(options, label_column=None)
    label = label_in if single else joined_labels
    found, wanted = FileLabels([], [], [], {}), tuple(options.label_names)
    named = spelling(options.label_column or "")
    others: list[tuple[str, int]] = []
    places: dict[tuple[str, int], tuple[str, int]] = {}
    for file, line, _, record in entries:
        found.fields.update(dict.fromkeys(record))
        ours, other, rank = _parts(record, wanted)
        guess = is_guess(ours) and named != LABEL
        true = None if named else ours.get(GOLD if guess else LABEL)
        found.true.append(label(true, file, line))
        found.antecedents.append(filled(ours.get(GOLD_ANTECEDENT if guess else ANTECEDENT)))
        found.guesses.append(label(ours.get(LABEL) if guess else None, file, line))
        others.append(key := (as_text(other), rank))
        places.setdefault(key, (file, line))
    best = min((rank for _, rank in places), default=0)
    places = {key: place for key, place in places.items() if key[1] == best}
    if _fills_in(found, [value for value, _ in places]):
        alone = {value for value, _ in places}
        for (value, _), place in places.items():
            if "#" in value and alone.issuperset(parts := value.split("#")):  # doccano's CSV
                label(parts, *place)
        for row, key in enumerate(others):
            if not found.true[row] and key in places:
                found.true[row] = label(key[0], *places[key])
    return found


def _fills_in(found: FileLabels, others: list[str]) -> bool:
    """Whether another column holds labels: if ours have none, or a tagging's are of its kind."""
    if not any(found.true):
        return True
    known = set(map(spelling, {*found.true, *found.guesses})) if any(found.guesses) else set()
    return any(spelling(label) in known for value in others for label in _labels_in(value))


def no_true_labels(file: str, found: FileLabels, options: ReadOptions) -> InputError | None:
    """The error for a file that has records, but no field for labels or only a model's."""
    if any(found.guesses) and not any(found.true) and not options.label_column:
        cause = (
            "no true labels, only a model's; if a person has checked them, "
            f"pass --label-column {LABEL}"
        )
        return InputError(file, None, cause)
    if found.true and not find_field(found.fields, options.label_names):
        return InputError(file, None, no_field("label", options.label_names, found.fields))
    return None


def label_fields(entry: Entry, options: ReadOptions) -> dict[str, str]:
    """A record's labels under our own names, for a format that has no room for other fields."""
    ours, other, _ = _parts(entry.record, tuple(options.label_names))
    if LABEL not in ours and GOLD in ours:  # no model's label needs the place
        ours = {LABEL: ours[GOLD], ANTECEDENT: ours.get(GOLD_ANTECEDENT)}
    place = GOLD if is_guess(ours) else LABEL
    own = None if options.label_column else ours.get(place)
    if options.label_column and spelling(options.label_column) == LABEL:
        ours, place = {ANTECEDENT: ours.get(ANTECEDENT)}, LABEL
    ours[place] = joined_labels(own) or joined_labels(other)
    ours[REPLACED] = entry.record.get(REPLACED)
    return {name: text for name, value in ours.items() if (text := as_text(value))}


def is_turned_down(record: Record, field: str) -> bool:
    """Whether the label in this field is one that a person rejected or ignored."""
    return record.get(VERDICT) in REFUSALS and not (field == LABEL and is_guess(record))


def block_labels(block: Block, field: str) -> tuple[list[str], list[str], list[bool]]:
    """Each record's label in a field, the score that goes with it, and whether it is a model's."""
    lines, columns = block.columns((field, SCORE, GOLD, VERDICT))
    values, scores, golds, verdicts = (list(islice(x, len(block.texts))) for x in columns)
    if spelling(field) != LABEL:
        scores = golds = [""] * len(values)
    guessed = [bool(filled(a) or filled(b)) for a, b in zip(scores, golds, strict=True)]
    labels = [
        "" if verdict in REFUSALS and not guess else label_in(value, block.file, line)
        for value, verdict, guess, line in zip(values, verdicts, guessed, lines, strict=False)
    ]
    return labels, scores, guessed
