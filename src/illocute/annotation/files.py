"""The labels that several files give to the same items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from illocute.annotation.records import (
    OTHER,
    SWEDISH_NAMES,
    UNSURE,
    value_of,
    with_label,
    write_entries,
)
from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import Scheme, spelling
from illocute.errors import IllocuteError, InputError, warn
from illocute.evaluation.agreement import Rated, majority
from illocute.features.characters import wording
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.catalogue import BY_SUFFIX
from illocute.formats.examples import MAX_LABELS
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD,
    GOLD_ANTECEDENT,
    LABEL,
    SCORE,
    TEXT_NAMES,
    Record,
    as_text,
    find_field,
    text_field,
)
from illocute.formats.labels import no_true_labels, read_labels
from illocute.formats.names import suffix_of
from illocute.formats.streams import Source
from illocute.formats.true_labels import distance
from illocute.pipeline.outputs import output_format_for

ID_NAMES = ("id", "sent_id")
_ANSWERS = (LABEL, ANTECEDENT)


class _Options(ReadOptions):
    """A file needs no texts if it has ids."""

    @property
    def text_names(self) -> Sequence[str]:
        stand_ins = (*self.label_names, *ID_NAMES)  # a reader insists on some field
        return [self.text_column] if self.text_column else (*TEXT_NAMES, *stand_ins)


class _Row(NamedTuple):
    entry: Entry
    id: str
    text: str
    label: str
    antecedent: int | None
    guessed: bool


class Comparison:
    """Items are matched by id or, if a file has no ids, by text."""

    def __init__(
        self, files: Sequence[str], options: ReadOptions | None = None, usable: bool = False
    ) -> None:
        """If only `usable` labels are wanted, Other, Unsure and excluded ones count as missing."""
        given = _Options(**vars(options or ReadOptions()))
        each = [_with_format(file, given) for file in files]
        self.formats = set(map(registry.input_format, files, each))
        tables = list(map(_rows, files, each))
        keyed = _by_id if all(any(row.id for row in rows) for rows in tables) else _by_text
        self._rows: dict[object, list[_Row | None]] = {}
        for at, rows in enumerate(tables):
            for key, row in keyed(rows):
                self._rows.setdefault(key, [None] * len(files))[at] = row
        _refuse_false_matches(files, list(self._rows.values()))
        names = _names([row.label for rows in tables for row in rows], given.scheme, usable)
        self.items = [
            Rated(first.id or str(first.entry.line), first.text, [r and names[r.label] for r in rs])
            for rs in self._rows.values()
            for first in [_fullest(rs)]
        ]

    def merge(self, target: str, output_format: str | None = None) -> int:
        """Write each item with its majority label, and count the ties, which get no label.

        Models vote only on items that no person has labelled, and their label stays a model's.
        """
        entries, ties = [], 0
        for item, rows in zip(self.items, self._rows.values(), strict=True):
            votes = [(row, own) for row, own in zip(rows, item.labels, strict=True) if row and own]
            votes = [(row, own) for row, own in votes if not row.guessed] or votes
            label = majority(own for _, own in votes)
            ties += label is None and bool(votes)
            voters = [row for row, own in votes if own == label]
            back = majority(str(row.antecedent or "") for row in voters)
            entry = _fullest(rows).entry
            record = {k: v for k, v in entry.record.items() if not find_field([k], _ANSWERS)}
            record = with_label(record, label, int(back) if back else None)
            if voters and voters[0].guessed:
                record |= _as_guess(voters[0].entry.record)
            entries.append(entry._replace(record=record))
        columns = dict.fromkeys(name for entry in entries for name in entry.record)
        output_format = output_format or output_format_for(target, self.formats)
        write_entries(entries, columns, target, output_format, self.formats)
        return ties


def _as_guess(record: Record) -> Record:
    """The fields that mark this record's label as a model's."""
    return {name: record[name] for name in (SCORE, GOLD, GOLD_ANTECEDENT) if name in record}


def _with_format(file: str, options: _Options) -> ReadOptions:
    """The Swedish authors' tool names its files `.✏️`, so look for its comments in the file."""
    usual = BY_SUFFIX.get(suffix_of(file))
    if not options.format and Path(file).is_file() and not (usual and usual.binary):
        first = next(Source(file, options.encoding).chunks(), None)
        if first and first.data.lstrip().startswith(b"#") and b"\n# speech_act =" in first.data:
            return replace(options, format="conllu")
    return registry.with_labels(file, options)


def _rows(file: str, options: ReadOptions) -> list[_Row]:
    """A file's latest labels: a model's where it has been tagged, and a person's elsewhere."""
    entries = [entry for parse in registry.read(file, options) for entry in parse().entries()]
    if not entries:
        raise InputError(file, None, "there are no records")
    found = read_labels(entries, options)
    if not any(found.guesses) and (error := no_true_labels(file, found, options)):
        raise error
    tagged = any(found.guesses) and not options.label_column
    if tagged:
        warn(
            f"{file}: its {LABEL} labels are a model's; for a person's, name their column with "
            "--label-column"
        )
    id_name = find_field(found.fields, ID_NAMES)
    text_name = text_field(
        found.fields, [options.text_column] if options.text_column else TEXT_NAMES
    )
    rows = []
    for entry, true, back, guess in zip(
        entries, found.true, found.antecedents, found.guesses, strict=True
    ):
        text = as_text(entry.record.get(text_name, entry.text)) if text_name else ""
        guessed = tagged and bool(guess)
        label, back = (guess, value_of(entry.record, ANTECEDENT)) if guessed else (true, back)
        entry = entry._replace(text=text)
        rows.append(
            _Row(entry, value_of(entry.record, id_name), text, label, distance(back), guessed)
        )
    return rows


def _by_id(rows: list[_Row]) -> Iterator[tuple[object, _Row]]:
    seen: dict[str, _Row] = {}
    for row in rows:
        file, line = row.entry[:2]
        if not row.id:
            if row.label:
                raise InputError(file, line, "this record has no id, though others have")
        elif (first := seen.setdefault(row.id, row)) is row:
            yield row.id, row
        elif (spelling(first.label), wording(first.text)) != (
            spelling(row.label),
            wording(row.text),
        ):
            cause = f"the id '{row.id[:60]}' has another label or text at line {first.entry.line}"
            raise InputError(file, line, cause)


def _by_text(rows: list[_Row]) -> Iterator[tuple[object, _Row]]:
    """The second "yes" of one file goes with the second of another."""
    seen: Counter[str] = Counter()
    for row in rows:
        if text := evenly_spelt(row.text):
            seen[text] += 1
            yield (text, seen[text]), row


def _fullest(rows: list[_Row | None]) -> _Row:
    return max(filter(None, rows), key=lambda row: bool(row.text))


def _refuse_false_matches(files: Sequence[str], items: list[list[_Row | None]]) -> None:
    """Unrelated files that both count from 1 would match by id. A few corrected texts are fine."""
    worded = [rows for item in items if len(rows := [r for r in item if r and r.text]) > 1]
    unlike = [rows for rows in worded if len({wording(row.text) for row in rows}) > 1]
    if 2 * len(unlike) > len(worded):
        raise IllocuteError(
            f"{', '.join(files)}: most ids stand for different texts in these files, "
            f"such as '{unlike[0][0].id[:60]}'"
        )


def _names(labels: list[str], scheme: Scheme | None, usable: bool) -> dict[str, str | None]:
    """One name for all the ways in which a label is written."""
    written = [label for label, _ in Counter(labels).most_common() if label]
    if len(written) > MAX_LABELS:
        raise IllocuteError(
            f"{len(written):,} different labels, and the limit is {MAX_LABELS}; "
            "is the right column read? Name it with --label-column"
        )
    likely = scheme or Scheme.knowing(
        [x for x in written if spelling(x) not in (OTHER, UNSURE)], None
    )
    usual: dict[str, str] = {}
    names: dict[str, str | None] = {"": None}
    for label in written:
        key = spelling(label)
        excluded = key in (OTHER, UNSURE) or bool(likely and likely.excludes(label))
        if scheme and (index := scheme.find(label)) is not None:
            names[label] = scheme.names[index]
        elif excluded and usable:
            names[label] = None
        else:
            names[label] = usual.setdefault(SWEDISH_NAMES.get(key, key) if excluded else key, label)
    return names
