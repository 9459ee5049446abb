"""Making a project from corpus files."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from illocute._util.atomic import staged
from illocute._util.progress import progress
from illocute._util.storage import faults_of
from illocute.annotation.project import LABEL, RANDOM_SHARE, TABLES, Project, Settings, choice_for
from illocute.annotation.records import OTHER, SWEDISH_NAMES, value_of
from illocute.audio.recordings import naming_record, seconds_in
from illocute.data.fields import name_in
from illocute.data.scheme import Scheme, spelling
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.formats import fields, registry
from illocute.formats.base import ReadOptions
from illocute.formats.fields import ANTECEDENT, SCORE, Record
from illocute.formats.labels import label_field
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
        copy = _Copy(connection, path.resolve().parent, options, labeller)
        rows = candidates(copy.turns(files), scheme, most_words)
        if not len(rows):
            kind = f" of up to {most_words} words" * bool(most_words)
            raise IllocuteError(f"{', '.join(files)}: there is no utterance{kind} to label")
        if labeller and not copy.labelled:
            raise IllocuteError(f"{', '.join(files)}: there are no labels to import")
        rows = np.random.default_rng(seed).permutation(np.setdiff1d(rows, copy.labelled))
        connection.executemany("INSERT INTO pool VALUES (?, ?)", enumerate(rows.tolist()))
        names = [Path(file).name for file in files]
        formats = sorted({registry.input_format(file, options) for file in files})
        sizes = copy.size, len(rows), int(RANDOM_SHARE * len(rows))
        settings = Settings(scheme, names, sums, formats, list(copy.fields), *sizes, seed=seed)
        connection.execute("INSERT INTO settings VALUES (?)", [_json(settings)])
        connection.commit()
    return Project(path)


class _Copy:
    def __init__(
        self,
        connection: sqlite3.Connection,
        folder: Path,
        options: ReadOptions,
        labeller: str | None,
    ) -> None:
        self._connection, self._folder, self._options = connection, folder, options
        self._labeller, self.size = labeller, 0
        self.fields: dict[str, None] = {}
        self.labelled: list[int] = []

    def turns(self, files: Sequence[str]) -> Iterator[Utterance]:
        """Store each record as it is yielded."""
        run, dialogue, first = ("", ""), -1, 0
        blocks = (parse() for file in files for parse in registry.read(file, self._options))
        with progress("reading", "records") as advance:
            for block in blocks:
                items, records, turns = [], [], block.utterances(self._options)
                for turn, (_, record) in zip(turns, block.records(), strict=True):
                    if run != (run := (turn.file, name_in(turn.dialogue))):
                        dialogue, first = dialogue + 1, self.size
                    turn.dialogue = str(dialogue)
                    name = turn.id or str(self.size + 1)
                    said = name, turn.text, name_in(turn.speaker), dialogue
                    items.append((self.size, *said, *self._audio(turn)))
                    records.append((self.size, _json(record)))
                    self.fields |= dict.fromkeys(record)
                    if self._labeller:
                        self._import(turn, record, self.size - first)
                    self.size += 1
                self._connection.executemany(f"INSERT INTO items VALUES (?{', ?' * 7})", items)
                self._connection.executemany("INSERT INTO records VALUES (?, ?)", records)
                yield from turns
                advance(len(turns))

    def _audio(self, turn: Utterance) -> tuple[str | None, float | None, float | None]:
        if not turn.audio:
            return None, None, None
        path = os.path.relpath(Path(turn.audio).resolve(), self._folder)
        with naming_record(turn):
            return path, seconds_in(turn.start, "start", 0), seconds_in(turn.end, "end", 0) or None

    def _import(self, turn: Utterance, record: Record, earlier: int) -> None:
        scheme, field = self._options.scheme, label_field(record, self._options)
        assert scheme
        if not (written := value_of(record, field)):
            return
        if SCORE in record and field == fields.LABEL and not self._options.label_column:
            raise turn.error(
                "this label is a model's; to import it, pass --label-column speech_act"
            )
        label = choice_for(written, scheme) or choice_for(spelling(written), scheme)
        if label is None and scheme.excludes(written):
            label = choice_for(SWEDISH_NAMES.get(spelling(written), OTHER), scheme)
        if label is None:
            raise turn.error(
                f"unknown label '{written[:60]}'; the labels are {', '.join(scheme.names)}"
            )
        back = value_of(record, ANTECEDENT) or "0"
        if not (back.isdecimal() and len(back) < 10 and int(back) <= earlier):
            raise turn.error(f"the antecedent '{back[:40]}' is no earlier record of this dialogue")
        self.labelled.append(self.size)
        vote = self.size, LABEL, self._labeller, label, int(back) or None
        number = len(self.labelled)
        self._connection.execute(
            "INSERT INTO labels VALUES (?,?,?,?,?,?,?)", (number, *vote, number)
        )
        self._connection.execute("INSERT INTO history VALUES (?,?,?,?,?,?,0,NULL)", (number, *vote))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
