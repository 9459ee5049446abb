"""Batches of utterances, and their columnar form for compiled code."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from illocute._util.code_points import is_invisible, may_compose, may_trail
from illocute._util.compiling import cached
from illocute.errors import IllocuteError, InputError

MAX_CHARACTERS = 4096
"""Of a longer text, only the first and last half of this many characters are kept."""
_MOST_COMPOSED = 3 * MAX_CHARACTERS

BLANK, PLAIN, ASKS = 0, 1, 2
"""How a text ends: it has nothing visible, it has no final question mark, or it has one."""
_UNTIDY = 3

TOKENS, SENTIMENT = "conllu", "sentiment_label"
"""The fields of a record that hold its CoNLL-U token lines and its sentiment."""
SPEAKER, DIALOGUE = "speaker", "dialogue"
AUDIO, START, END = "audio", "start", "end"
AUDIO_FOLDER = "audio_folder"
"""Where a relative `audio` path starts, if not in the folder of the file that names it."""
NOBODY = -1
"""The number of a speaker who is not named."""

T = TypeVar("T", str, list[Any])


def ends_of(sequence: T, limit: int) -> T:
    half = limit // 2
    return sequence if len(sequence) <= limit else sequence[:half] + sequence[-half:]


def evenly_spelt(text: str) -> str:
    """The text with its spaces evened out and, unless it is far too long, its letters composed."""
    spaced = " ".join(text.split())
    # A long run of accents takes quadratic time to put in order.
    return spaced if len(spaced) > _MOST_COMPOSED else unicodedata.normalize("NFC", spaced)


def tidy(text: str) -> str:
    """Compose the characters, even out the spaces and cut the middle from an over-long text."""
    spaced = ends_of(" ".join(text.split()), _MOST_COMPOSED)
    return ends_of(unicodedata.normalize("NFC", spaced), MAX_CHARACTERS)


class Packed(NamedTuple):
    """Texts as code points in normal form C: text `i` is `codes[starts[i]:ends[i]]`."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    endings: np.ndarray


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
        name = str(record.get("id", ""))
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
            _numbered(_field(self._items, SPEAKER), _speaker_in),
            _numbered(_field(self._items, DIALOGUE), dialogue_in),
        )

    def code_points(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of all the texts as they were given, and how many each has."""
        codes = np.frombuffer("".join(self.texts).encode("utf-32-le", "surrogatepass"), np.uint32)
        return codes, np.fromiter(map(len, self.texts), np.int64, len(self))

    @cached_property
    def packed(self) -> Packed:
        """The batch as arrays. Only the few texts that need it are tidied one by one."""
        packed = _pack(*self.code_points(), True)
        untidy = (packed.endings == _UNTIDY).nonzero()[0]
        if not len(untidy):
            return packed
        spans = (packed.codes[packed.starts[i] : packed.ends[i]] for i in untidy.tolist())
        texts = [tidy(span.tobytes().decode("utf-32-le", "surrogatepass")) for span in spans]
        tidied = _pack(*Utterances(texts).code_points(), False)
        packed.starts[untidy] = tidied.starts + len(packed.codes)
        packed.ends[untidy] = tidied.ends + len(packed.codes)
        packed.endings[untidy] = tidied.endings
        codes = np.concatenate([packed.codes, tidied.codes])
        codes.flags.writeable = False  # as from _pack, so that the kernels compile only once
        return packed._replace(codes=codes)


def as_list(items: Iterable[Any]) -> list[Any]:
    """The items as a list; a lone text or record is a list of one."""
    if isinstance(items, str | bytes | Mapping):
        return [items]
    if hasattr(items, "columns"):  # a data frame would yield its column names
        raise IllocuteError('pass the column of texts, such as frame["text"], not the whole table')
    if hasattr(items, "to_pylist"):  # Arrow would yield its own scalars
        return items.to_pylist()
    return items if isinstance(items, list) else list(items)


def name_in(value: object) -> str:
    """A speaker's or a dialogue's name, the same whether it is given as text or as a number."""
    if isinstance(value, float):  # a table's column of numbers, with NaN for its empty cells
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None else str(value).strip()


def dialogue_in(value: object) -> str:
    """The same however its letters are composed. Case counts, as it does in many identifiers."""
    name = name_in(value)
    return name if name.isascii() else unicodedata.normalize("NFKC", tidy(name))


def _speaker_in(value: object) -> str:
    """The same in any letter case, with any spaces, and with a full stop or a colon after it."""
    name = " ".join(dialogue_in(value).casefold().split())
    return name.rstrip(".: ") or name


def recording_in(value: Any, *folders: str) -> Any:
    """A record's `audio`, with a relative path put under the folders. None for an empty cell."""
    if isinstance(value, str | os.PathLike):
        path = os.fspath(value).strip()
        return os.path.join(*folders, path) if path else None  # noqa: PTH118
    return None if isinstance(value, float) and value != value else value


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
    if text is None or (isinstance(text, float) and text != text):  # NaN is a table's empty cell
        return ""
    raise IllocuteError(f"item {index}: a text must be a string, not {type(text).__name__}")


def _pack(codes: np.ndarray, lengths: np.ndarray, find_untidy: bool) -> Packed:
    packed = Packed(codes, np.empty_like(lengths), lengths, np.empty(len(lengths), np.uint8))
    _survey(*packed, find_untidy)
    return packed


@cached(nogil=True)
def _survey(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, endings: np.ndarray, find_untidy: bool
) -> None:
    """Turn the lengths in `ends` into spans, and see how each text ends."""
    position = 0
    for row in range(len(starts)):
        text = codes[position : position + ends[row]]
        starts[row] = position
        position += len(text)
        ends[row] = position
        untidy = len(text) > MAX_CHARACTERS
        for i in range(len(text)):
            untidy |= may_compose(text[i])
        if untidy and find_untidy:
            endings[row] = _UNTIDY
            continue
        endings[row] = BLANK
        for i in range(len(text) - 1, -1, -1):
            c = np.int64(text[i])
            if c in (0x3F, 0xFF1F, 0x61F, 0x2047, 0x2048, 0x2049, 0x2753, 0x2754):
                endings[row] = ASKS
                break
            if not is_invisible(c):
                endings[row] = PLAIN
                if not may_trail(c):
                    break
