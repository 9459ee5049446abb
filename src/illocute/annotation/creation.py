"""Making a project from corpus files."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from illocute._util.atomic import staged
from illocute._util.paths import relative
from illocute._util.progress import progress
from illocute._util.storage import faults_of
from illocute.annotation.project import LABEL, RANDOM_SHARE, TABLES, Project, Settings, choice_for
from illocute.annotation.records import AUDIT_RECORD, OTHER, SWEDISH_NAMES
from illocute.audio.recordings import naming_record, seconds_in
from illocute.data.fields import name_in
from illocute.data.scheme import Scheme, spelling
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, InputError
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.fields import find_field
from illocute.formats.labels import no_true_labels, read_labels
from illocute.formats.true_labels import distance
from illocute.models.folder import checksum
from illocute.training.pool import candidates, word_limit


def checksums(files: Sequence[str]) -> list[str]:
    for file in files:
        if not Path(file).is_file():
            raise IllocuteError(f"{file}: no such file")
    return [checksum(Path(file)) for file in files]


def create(
    path: Path,
    files: Sequence[str],
    scheme: Scheme,
    options: ReadOptions | None = None,
    *,
    most_words: int | None = None,
    labeller: str | None = None,
    seed: int = 0,
) -> Project:
    """Copy a corpus into a new project. Its own labels become those of `labeller`, if given."""
    if path.exists():
        raise IllocuteError(f"{path}: already exists")
    options, sums = replace(options or ReadOptions(), scheme=scheme), checksums(files)
    most_words = word_limit(scheme) if most_words is None else most_words
    with staged(path) as draft, faults_of(path), closing(sqlite3.connect(draft)) as connection:
        connection.executescript(TABLES)
        copy = _Importer(connection, path.resolve().parent, options)
        rows = candidates(copy.turns(files), scheme, most_words)
        is_sample = bool(find_field(copy.fields, [AUDIT_RECORD]))  # all of which counts as random
        rows = np.arange(copy.size) if is_sample else rows
        if not len(rows):
            kind = f" of up to {most_words} words" * bool(most_words)
            raise IllocuteError(f"{', '.join(files)}: there is no utterance{kind} to label")
        if labeller:
            for file in files:
                copy.import_labels(file, labeller)
        if labeller and not copy.labelled:
            raise IllocuteError(f"{', '.join(files)}: there are no labels to import")
        rows = rows if is_sample else np.setdiff1d(rows, copy.labelled)
        rows = np.random.default_rng(seed).permutation(rows)
        connection.executemany("INSERT INTO pool VALUES (?, ?)", enumerate(rows.tolist()))
        names = [Path(file).name for file in files]
        formats = sorted({registry.input_format(file, options) for file in files})
        sizes = copy.size, len(rows), len(rows) if is_sample else int(RANDOM_SHARE * len(rows))
        settings = Settings(scheme, names, sums, formats, list(copy.fields), *sizes, seed=seed)
        settings.sources = [relative(Path(file).resolve(), path.resolve().parent) for file in files]
        settings.id = secrets.token_hex(8)
        connection.execute("INSERT INTO settings VALUES (?)", [_json(settings)])
        connection.commit()
    return Project(path)


class _Importer:
    """Copies records and labels into a new project."""

    def __init__(self, connection: sqlite3.Connection, folder: Path, options: ReadOptions) -> None:
        self._connection, self._folder, self._options = connection, folder, options
        self.size = self._imported = 0
        self.fields: dict[str, None] = {}
        self.labelled: list[int] = []

    def turns(self, files: Sequence[str]) -> Iterator[Utterance]:
        """Store each record as it is yielded."""
        run, dialogue = ("", ""), -1
        blocks = (parse() for file in files for parse in registry.read(file, self._options))
        with progress("reading", "records") as advance:
            for block in blocks:
                items, records, turns = [], [], block.utterances(self._options)
                for turn, (_, record) in zip(turns, block.records(), strict=True):
                    if run != (run := (turn.file, name_in(turn.dialogue))):
                        dialogue += 1
                    turn.dialogue = str(dialogue)
                    name = turn.id or str(self.size + 1)
                    said = name, turn.text, name_in(turn.speaker), dialogue
                    items.append((self.size, *said, *self._audio(turn)))
                    records.append((self.size, _json(record)))
                    self.fields |= dict.fromkeys(record)
                    self.size += 1
                self._connection.executemany(f"INSERT INTO items VALUES (?{', ?' * 7})", items)
                self._connection.executemany("INSERT INTO records VALUES (?, ?)", records)
                yield from turns
                advance(len(turns))

    def _audio(self, turn: Utterance) -> tuple[str | None, float | None, float | None]:
        if not turn.audio:
            return None, None, None
        path = relative(Path(turn.audio).resolve(), self._folder)
        with naming_record(turn):
            return path, seconds_in(turn.start, "start", 0), seconds_in(turn.end, "end", 0) or None

    def import_labels(self, file: str, labeller: str) -> None:
        """Call it for each file in turn, after `turns`. A model's labels are not imported."""
        lines: list[int] = []

        def entries() -> Iterator[Entry]:
            for parse in registry.read(file, self._options):
                for entry in parse().entries():
                    lines.append(entry.line)
                    yield entry

        found = read_labels(entries(), self._options)
        if any(found.guesses) and (error := no_true_labels(file, found, self._options)):
            raise error
        rows = zip(lines, found.true, found.antecedents, strict=True)
        for item, (line, label, antecedent) in enumerate(rows, self._imported):
            try:
                if label:
                    self._add(item, labeller, self._choice(label), self._back(item, antecedent))
            except ValueError as error:
                raise InputError(file, line, str(error)) from error
        self._imported += len(lines)

    def _choice(self, written: str) -> str:
        scheme = self._options.scheme
        assert scheme
        label = choice_for(written, scheme) or choice_for(spelling(written), scheme)
        if label is None and scheme.excludes(written):
            label = choice_for(SWEDISH_NAMES.get(spelling(written), OTHER), scheme)
        if label is None:
            names = ", ".join(scheme.names)
            raise ValueError(f"unknown label '{written[:60]}'; the labels are {names}")
        return label

    def _back(self, item: int, written: str) -> int | None:
        back = distance(written)
        sql = "SELECT count(*) FROM items a, items b WHERE a.item = ? AND b.item = ? "
        sql += "AND a.dialogue = b.dialogue"
        if back is None or not self._connection.execute(sql, (item, item - back)).fetchone()[0]:
            raise ValueError(
                f"the antecedent '{written[:40]}' is no earlier record of this dialogue"
            )
        return back or None

    def _add(self, item: int, labeller: str, label: str, back: int | None) -> None:
        self.labelled.append(item)
        number, vote = len(self.labelled), (item, LABEL, labeller, label, back)
        execute = self._connection.execute
        execute("INSERT INTO labels VALUES (?,?,?,?,?,?,?)", (number, *vote, number))
        execute("INSERT INTO history VALUES (?,?,?,?,?,?,0,NULL)", (number, *vote))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
