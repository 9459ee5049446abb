"""An utterance, and the batches of them that models are given."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from illocute.data.fields import (
    AUDIO,
    AUDIO_FOLDER,
    DIALOGUE,
    END,
    SENTIMENT,
    SPEAKER,
    START,
    TOKENS,
    dialogue_in,
    is_missing,
    name_in,
    recording_in,
    speaker_in,
)
from illocute.data.packed import Packed, code_points_of, pack
from illocute.errors import IllocuteError, InputError

NOBODY = -1
"""The number of a speaker who is not named."""


class Utterance(msgspec.Struct, gc=False):
    """A text with what its record says about it, for the models that read more than text."""

    text: str
    tokens: str = ""
    sentiment: str = ""
    id: str = ""
    file: str = ""
    line: int = 0
    """With no file, the index among the items of the call."""
    speaker: str = ""
    dialogue: str = ""
    audio: Any = None
    """A path that can be opened as it is, or a pair of samples and their rate."""
    start: Any = None
    end: Any = None
    """Seconds, as the record gave them. They are checked when the recording is opened."""
    channel: int | None = None
    """The index of the one channel to hear. By default they are mixed."""
    transcribed: bool = False
    """Whether a recogniser wrote the text, so that its final full stop is only a guess."""

    def error(self, cause: str) -> IllocuteError:
        cause = f"sentence '{self.id[:80]}': {cause}" if self.id else cause
        if self.file:
            return InputError(self.file, self.line, cause)
        return IllocuteError(f"item {self.line}: {cause}")


class Turns(NamedTuple):
    """For each text, a number for its speaker and one for its dialogue."""

    speakers: np.ndarray
    dialogues: np.ndarray


class Utterances:
    """A batch of texts for a model to score. They stand in the order in which they were said."""

    live = False
    """Whether each text must be labelled as if nothing had been said after it."""
    wanted = slice(None)
    """The rows whose labels will be used. The others are there as their context."""

    def __init__(self, texts: list[str], items: list[Any] | None = None, first: int = 0) -> None:
        self.texts, self._items, self._first = texts, items or texts, first

    @classmethod
    def of(cls, items: list[Any], first: int = 0) -> "Utterances":
        """A batch of strings, or of records with a `text`. `first` is the index of `items[0]`."""
        if isinstance(items, Utterances):
            return items
        texts = _field(items, "text") if set(map(type, items)) - {str} else items
        if texts is not items and set(map(type, texts)) - {str}:
            texts = [_text_of(item, index) for index, item in enumerate(items, first)]
        return cls(texts, items, first)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: list[int]) -> "Utterances":
        return Utterances([self.texts[row] for row in rows], list(map(self.detail, rows)))

    @cached_property
    def details(self) -> list[Utterance]:
        return list(map(self.detail, range(len(self))))

    def detail(self, row: int) -> Utterance:
        item = self._items[row]
        if isinstance(item, Utterance):
            return item
        record = item if isinstance(item, Mapping) else {}
        tokens, sentiment = (
            value if isinstance(value := record.get(name), str) else ""
            for name in (TOKENS, SENTIMENT)
        )
        name = name_in(record.get("id"))
        who, where = (name_in(record.get(field)) for field in (SPEAKER, DIALOGUE))
        said = (self.texts[row], tokens, sentiment, name, "", self._first + row, who, where)
        audio = recording_in(record.get(AUDIO), name_in(record.get(AUDIO_FOLDER)))
        return Utterance(*said, audio, record.get(START), record.get(END))

    @cached_property
    def recorded(self) -> list[int]:
        """The wanted rows that have a recording."""
        if self._items is self.texts:
            return []
        sources = _field(self._items, AUDIO)
        if set(map(type, sources)) == {type(None)}:
            return []
        rows = range(len(self))[self.wanted]
        return [row for row in rows if recording_in(sources[row]) is not None]

    @cached_property
    def turns(self) -> Turns:
        return Turns(
            _numbered(_field(self._items, SPEAKER), speaker_in),
            _numbered(_field(self._items, DIALOGUE), dialogue_in),
        )

    def code_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of all the texts as they were given, and how many each has."""
        return code_points_of(self.texts)

    @cached_property
    def packed(self) -> Packed:
        """The batch as arrays, for compiled code."""
        return pack(*self.code_points())


def as_list(items: Iterable[Any]) -> list[Any]:
    """The items as a list; a lone text or record is a list of one."""
    if isinstance(items, str | bytes | Mapping):
        return [items]
    if hasattr(items, "columns"):  # a data frame would yield its column names
        raise IllocuteError('pass the column of texts, such as frame["text"], not the whole table')
    if hasattr(items, "to_pylist"):  # Arrow would yield its own scalars
        return items.to_pylist()
    return items if isinstance(items, list) else list(items)


def _field(items: list[Any], name: str) -> list[Any]:
    """One field of each item, or None where it has none."""
    kinds = set(map(type, items))
    if kinds == {dict}:
        return [item.get(name) for item in items]
    if kinds == {Utterance}:
        return list(map(attrgetter(name), items))
    if kinds == {str}:
        return [None] * len(items)
    return [x.get(name) if isinstance(x, Mapping) else _attribute(x, name) for x in items]


def _attribute(item: Any, name: str) -> Any:
    return getattr(item, name) if isinstance(item, Utterance) else None


def _numbered(values: list[Any], name_of: Callable[[Any], str]) -> np.ndarray:
    try:
        distinct = set(values)
    except TypeError:  # a list or a mapping
        return _numbered(list(map(name_of, values)), name_of)
    names = {"": NOBODY}
    numbers = {value: names.setdefault(name_of(value), len(names)) for value in distinct}
    return np.fromiter(map(numbers.__getitem__, values), np.int32, len(values))


def _text_of(item: Any, index: int) -> str:
    if isinstance(item, Utterance):
        return item.text
    text = item
    if isinstance(item, Mapping):
        if "text" not in item and AUDIO not in item:
            raise IllocuteError(f"item {index}: no 'text' among the fields {list(item)}")
        text = item.get("text")
    if isinstance(text, str):
        return text
    if is_missing(text):
        return ""
    raise IllocuteError(f"item {index}: a text must be a string, not {type(text).__name__}")
