"""An annotation project: a corpus, a scheme and everybody's labels, in one SQLite file."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from illocute._util.storage import Database, name_of
from illocute.annotation.records import OTHER, UNSURE
from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.training.strategies import STRATEGIES

FORMAT_VERSION, APPLICATION_ID = 1, int.from_bytes(b"ILCT")
LABEL, CHECK, SETTLE = "label", "check", "settle"
"""How a label was given: first, blindly once more, or to end a disagreement."""
RANDOM_SHARE = 0.2
"""Of the pool and of the labels: drawn at random, shown with no suggestion, and tested on."""
AGAIN = " (again)"
READ_AT_ONCE, LONGEST_NAME = 1000, 40

TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (json TEXT NOT NULL);
-- Every record of the corpus, numbered from 0. A recording's path starts at the project's folder.
CREATE TABLE items (
    item INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL, speaker TEXT NOT NULL,
    dialogue INTEGER NOT NULL, audio TEXT, start REAL, end REAL
);
CREATE TABLE records (item INTEGER PRIMARY KEY, json TEXT NOT NULL);
-- The items worth a label, in a random order. The first places are the random share.
CREATE TABLE pool (place INTEGER PRIMARY KEY, item INTEGER NOT NULL UNIQUE);
-- Each label as it stands, in the order of first giving. A skipped item has a label of NULL.
CREATE TABLE labels (
    number INTEGER PRIMARY KEY, item INTEGER NOT NULL, mode TEXT NOT NULL, labeller TEXT NOT NULL,
    label TEXT, antecedent INTEGER, revision INTEGER NOT NULL, UNIQUE (item, mode, labeller)
);
CREATE INDEX own_labels ON labels (labeller, mode);
-- Every change. Nothing is ever deleted here. An imported label has no time.
CREATE TABLE history (
    revision INTEGER PRIMARY KEY, item INTEGER NOT NULL, mode TEXT NOT NULL, labeller TEXT NOT NULL,
    label TEXT, antecedent INTEGER, undo INTEGER NOT NULL, time TEXT DEFAULT CURRENT_TIMESTAMP
);
"""
SERVER_TABLES = (
    # The item on each labeller's screen, which is kept from the others until this Unix time.
    "CREATE TABLE IF NOT EXISTS holds "
    "(labeller TEXT PRIMARY KEY, item INTEGER NOT NULL, suggestion TEXT, until REAL NOT NULL)",
    "CREATE INDEX IF NOT EXISTS own_changes ON labels (labeller, revision)",
)
"""What a server adds when it starts. They hold no labels, so a project is whole without them."""


class Settings(msgspec.Struct):
    scheme: Scheme
    corpus: list[str]
    """The names of its files."""
    checksums: list[str]
    formats: list[str]
    fields: list[str]
    size: int
    candidates: int
    reserved: int
    """How many of the candidates make up the random share."""
    strategy: str = STRATEGIES[0]
    model: str | None = None
    seed: int = 0
    made_with: dict[str, Any] = {}
    """The command's options that shaped the project, and cannot change afterwards."""
    sources: list[str] = []
    """The paths of its corpus and scheme files, from the project's folder."""
    id: str = ""
    """Random, to tell it from another project of the same corpus and name."""


class Vote(NamedTuple):
    item: int
    mode: str
    labeller: str
    label: str
    antecedent: int | None
    revision: int


def is_project(path: str | os.PathLike[str]) -> bool:
    """Whether this is an SQLite file at all, and so no corpus."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Project(Database):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not is_project(path):
            cause = "not an annotation project" if Path(path).exists() else "no such file"
            raise IllocuteError(f"{path}: {cause}")
        super().__init__(Path(path))
        if self.value("PRAGMA application_id") != APPLICATION_ID:
            raise IllocuteError(f"{path}: not an annotation project")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise IllocuteError(
                f"{path}: the project has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}; upgrade illocute"
            )
        try:
            stored = self.value("SELECT json FROM settings") or ""
            self.settings = msgspec.json.decode(stored, type=Settings)
        except msgspec.DecodeError as error:
            raise IllocuteError(f"{path}: damaged project: {error}") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def scheme(self) -> Scheme:
        return self.settings.scheme

    @property
    def choices(self) -> tuple[str, ...]:
        return choices_of(self.scheme)

    @property
    def identity(self) -> str:
        """The same after a restart, and different for another project or other labels."""
        settings = self.settings
        return name_of(self.path.resolve().as_uri(), settings.id, settings.checksums, self.choices)

    @property
    def revision(self) -> int:
        return self.value("SELECT max(revision) FROM history") or 0

    def change(self, **changes: Any) -> None:
        """Change settings. A new scheme must have every label that is in use."""
        settings = msgspec.structs.replace(self.settings, **changes)
        if settings == self.settings:
            return
        with self.transaction():
            for (label,) in self.query("SELECT DISTINCT label FROM labels WHERE label NOT NULL"):
                if (name := choice_for(label, settings.scheme)) is None:
                    raise IllocuteError(
                        f"{self.path}: the label '{label}' is in use, but the scheme "
                        f"'{settings.scheme.name}' lacks it; make it a label or an alias"
                    )
                self.query("UPDATE labels SET label = ? WHERE label = ?", name, label)
            self.query("UPDATE settings SET json = ?", msgspec.json.encode(settings).decode())
        self.settings = settings

    def labellers(self) -> dict[str, int]:
        """Each with their number of labels."""
        return dict(self.query("SELECT labeller, count(label) FROM labels GROUP BY 1"))

    def votes(self, several: bool = False) -> dict[int, list[Vote]]:
        """By item, in the order of first labelling; if `several`, only where there are."""
        shared = "AND item IN (SELECT item FROM labels GROUP BY 1 HAVING count(label) > 1)"
        found = defaultdict(list)
        for row in self.query(
            f"SELECT {', '.join(Vote._fields)} FROM labels "
            f"WHERE label NOT NULL {shared * several} ORDER BY number"
        ):
            found[row[0]].append(Vote(*row))
        return dict(found)

    def random_items(self) -> set[int]:
        """The items of the random share that have been labelled or skipped."""
        sql = "SELECT item FROM labels CROSS JOIN pool USING (item) WHERE place < ?"
        return {item for (item,) in self.query(sql, self.settings.reserved)}

    def rows(self, columns: str, items: Iterable[int] | None = None) -> Iterator[Any]:
        """Columns of some items or all, in the order of the corpus."""
        chosen = range(self.settings.size) if items is None else sorted(items)
        for start in range(0, len(chosen), READ_AT_ONCE):
            yield from self.query(
                f"SELECT {columns} FROM items LEFT JOIN records USING (item) "
                "WHERE item IN (SELECT value FROM json_each(?)) ORDER BY item",
                str(list(chosen[start : start + READ_AT_ONCE])),
            )

    def turns(self, items: Iterable[int] | None = None) -> Iterator[Utterance]:
        shared: dict[object, str] = {}
        for text, *names, audio, start, end in self.rows(
            "text, speaker, dialogue, audio, start, end", items
        ):
            who, where = (shared.setdefault(name, str(name)) for name in names)
            path = audio and str(self.path_of(audio))
            yield Utterance(text, speaker=who, dialogue=where, audio=path, start=start, end=end)

    def path_of(self, stored: str) -> Path:
        """A path that is stored as seen from the project's folder."""
        return (self.path.resolve().parent / stored).resolve()


def choices_of(scheme: Scheme) -> tuple[str, ...]:
    """The scheme's labels, and then Other and Unsure unless it has its own."""
    return (*scheme.names, *(name for name in (OTHER, UNSURE) if scheme.find(name) is None))


def choice_for(label: str, scheme: Scheme) -> str | None:
    index = scheme.find(label)
    return (label if label in (OTHER, UNSURE) else None) if index is None else scheme.names[index]


def valid_name(written: str) -> str:
    name = evenly_spelt(written)
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or name.endswith(AGAIN):
        raise IllocuteError(
            f"a name needs 1 to {LONGEST_NAME} visible characters, and cannot end in{AGAIN}"
        )
    return name
