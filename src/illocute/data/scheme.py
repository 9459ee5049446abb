"""Label sets, as data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from illocute._util.typed_json import read_typed
from illocute.errors import IllocuteError

BUNDLED = Path(__file__).parents[1] / "bundled"


def _bundled() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in (BUNDLED / "schemes").glob("*.json")))


def spelling(name: str) -> str:
    """What is left of a name without its letter case, its width and its way of joining words."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def bare_label(written: str) -> str:
    """A label without the full stop that was typed after it, or the ".0" that pandas gave it."""
    return re.sub(r"(?<=\w)\s?[.,;:。]{1,3}$|(?<=^\d)\.0$|(?<=^\d\d)\.0$", "", written.strip())


class Label(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    definition: str = ""
    aliases: tuple[str, ...] = ()
    antecedent: bool = False
    """Whether a text with this label builds on an earlier turn."""


class Scheme(msgspec.Struct, dict=True, forbid_unknown_fields=True, omit_defaults=True):
    """The labels of a model, in the order of its probabilities."""

    name: str
    labels: tuple[Label, ...]
    language: str = "und"
    excluded: tuple[str, ...] = ()
    """Labels that mark a text as unusable; training and evaluation pass over such texts."""
    question_mark: dict[str, str] = {}
    """Under a final question mark, each key hands its probability to its value."""
    full_stop: dict[str, str] = {}
    """The same under a final full stop or exclamation mark."""
    rise: dict[str, str] = {}
    """The same, weighed against the text, if that has no final mark and its recording rises.

    All the keys have the same value.
    """
    sentiment: dict[str, str] = {}
    """Where the sentiment is not neutral, rules give each key's value instead of the key."""
    column: str = ""
    """The field that holds these labels in a corpus with several label sets."""

    def __post_init__(self) -> None:
        if len(self.labels) < 2:
            raise ValueError("a scheme needs at least two labels")
        counts = Counter(
            name
            for label in self.labels
            for name in set(map(spelling, (label.name, *label.aliases)))
        )
        for name, count in counts.items():
            if count > 1 or not name:
                raise ValueError(f"'{name}' must name exactly one label")
        if len(set(self.rise.values())) > 1:
            raise ValueError("in rise, every label must give to the same one")
        for field in ("question_mark", "full_stop", "rise", "sentiment"):
            moves = getattr(self, field)
            for name in (*moves, *moves.values()):
                if name not in self.names:
                    raise ValueError(f"{field} names '{name}', which is not a label")
            if moves.keys() & set(moves.values()):
                raise ValueError(f"in {field}, a label cannot both give and receive")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @cached_property
    def _indices(self) -> dict[str, int]:
        exact = {
            spelling(name): index
            for index, label in enumerate(self.labels)
            for name in (label.name, *label.aliases)
        }
        return {bare_label(name): index for name, index in exact.items()} | exact

    @cached_property
    def dependent(self) -> tuple[bool, ...]:
        """For each label, whether it has an antecedent."""
        return tuple(label.antecedent for label in self.labels)

    def find(self, name: str) -> int | None:
        """The index of the label with this name or alias."""
        key = spelling(name)
        return self._indices[key] if key in self._indices else self._indices.get(bare_label(key))

    def excludes(self, name: str) -> bool:
        return spelling(name) in map(spelling, self.excluded)

    def targets(self, moves: dict[str, str]) -> list[int]:
        """For each label, the index of the label that it moves to, or its own."""
        return [self.names.index(moves.get(name, name)) for name in self.names]

    def joined(self, other: "Scheme") -> "Scheme":
        """This scheme, and after its labels those of the other that it does not know."""
        unknown = (label for label in other.labels if self.find(label.name) is None)
        new = (msgspec.structs.replace(label, aliases=()) for label in unknown)
        return msgspec.structs.replace(self, labels=(*self.labels, *new))

    def columns(self, names: Iterable[str]) -> list[int]:
        """The index of each name, all of which this scheme must know."""
        return [self._indices[spelling(name)] for name in names]

    @classmethod
    def nearest(cls, labels: Iterable[str], language: str | None = None) -> "Scheme | None":
        """The bundled scheme, of this language or any, that knows the most of these labels.

        It is for rules, so the schemes of dialogue corpora and of fragments are left out.
        Of two that know as many, it is the one with fewer other labels.
        """
        names = set(labels)
        schemes = [s for s in map(cls.load, _bundled()) if language in (None, s.language)]
        schemes = [s for s in schemes if not (s.column or any(s.dependent))]
        schemes.sort(key=lambda scheme: len(scheme.labels))
        known = [sum(scheme.find(name) is not None for name in names) for scheme in schemes]
        return schemes[known.index(max(known))] if any(known) else None

    @classmethod
    def knowing(cls, labels: Collection[str], language: str | None) -> "Scheme | None":
        """The same, but only if it can account for them all."""
        scheme = cls.nearest(labels, language)
        if scheme and all(scheme.find(x) is not None or scheme.excludes(x) for x in labels):
            return scheme
        return None

    @classmethod
    def infer(cls, name: str, labels: Iterable[str]) -> "Scheme":
        """A scheme of the labels in use, each in its most frequent spelling."""
        usual: dict[str, str] = {}
        for label, _ in Counter(label.strip() for label in labels).most_common():
            usual.setdefault(spelling(label), label)
        return cls(name, tuple(Label(usual[key]) for key in sorted(usual)))

    @classmethod
    def load(cls, name: str | Path) -> "Scheme":
        """Load a bundled scheme by its name, or a scheme file by its path."""
        bundled = _bundled()
        path = bundled.get(str(name), Path(name))
        if not path.is_file():
            raise IllocuteError(
                f"{name}: no such scheme; give a file or one of {', '.join(bundled)}"
            )
        try:
            return read_typed(path, cls)
        except ValueError as error:
            raise IllocuteError(f"{path}: not a valid scheme: {error}") from error
