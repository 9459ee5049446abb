"""What all readers share: the options for reading, and blocks of records."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import repeat
from typing import NamedTuple

from illocute.data.fields import (
    AUDIO,
    AUDIO_FOLDER,
    DIALOGUE,
    END,
    SENTIMENT,
    SPEAKER,
    START,
    TOKENS,
    recording_in,
)
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.errors import InputError
from illocute.formats.fields import (
    LABEL_NAMES,
    TEXT_NAMES,
    Record,
    as_text,
    find_field,
)


class Entry(NamedTuple):
    """A record with its place, and its text, whichever field that is in."""

    file: str
    line: int
    text: str
    record: Record


class TimedWord(NamedTuple):
    character: int
    """Where it begins in its record's text."""
    start: float
    end: float


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    split: bool = False
    """Whether the records are to be cut into parts. Plain text is then read as running text."""
    scheme: Scheme | None = None
    """Names the labels of a format that only numbers them."""
    raw: bool = False
    """Whether to give a model the texts alone, without the file's parses and sentiment."""
    speaker_column: str | None = None
    dialogue_column: str | None = None
    tiers: Sequence[str] = ()
    """The tiers of ELAN or Praat that hold the utterances, by name or by pattern."""
    sheets: Sequence[str] = ()
    set_aside: Callable[[InputError, bytes | None], None] | None = None
    """If set, it is given each bad record, in the order of the file, and reading goes on."""
    ignores_audio: bool = False
    """Whether to keep the recordings that a file names from the model, as it is not trusted."""

    def reject(self, error: InputError, record: str | bytes | None) -> None:
        if self.set_aside is None:
            raise error
        self.set_aside(
            error, record.encode(errors="surrogateescape") if isinstance(record, str) else record
        )

    @property
    def voice_names(self) -> tuple[str, str]:
        return self.speaker_column or SPEAKER, self.dialogue_column or DIALOGUE

    @property
    def text_names(self) -> Sequence[str]:
        return [self.text_column] if self.text_column else TEXT_NAMES

    @property
    def label_names(self) -> Sequence[str]:
        own = [self.scheme.column] if self.scheme and self.scheme.column else []
        return [self.label_column] if self.label_column else [*LABEL_NAMES, *own]


class Block(ABC):
    """Consecutive records of one file."""

    file: str
    texts: list[str]
    links_audio = False
    """Whether the `audio` of its records is our own account of a link in the file."""
    runs_on: Sequence[bool] | None = None
    """For each record, whether it can go on with a sentence of the one before, as a cue can."""
    is_running_text = False
    """Whether its records are lines, whose spacing and blank lines are only layout."""
    unheard: Sequence[int] = ()
    """The rows whose end in their recording is only a guess, so that no model may listen to it."""

    @abstractmethod
    def records(self) -> Iterator[tuple[int, Record]]:
        """Each record with its line number."""

    def written(self) -> list[str]:
        """Each record as it stands in the file, ready to follow any other, if the format allows."""
        return [""] * len(self.texts)

    @property
    def head(self) -> str:
        """What a file of these records must begin with."""
        return ""

    @property
    def has_audio(self) -> bool:
        """Whether its records may have a field for a recording."""
        return False

    @property
    def is_timed(self) -> bool:
        """Whether its records may have a `start`, as those do that were once subtitles."""
        return False

    def entries(self) -> Iterator[Entry]:
        for text, (line, record) in zip(self.texts, self.records(), strict=True):
            yield Entry(self.file, line, text, record)

    def timed_words(self, row: int) -> Sequence[TimedWord]:
        """The words of a record whose own times the file gives."""
        return ()

    def of_parts(self, parts: "PartsBlock", rows: list[int]) -> "Block":
        """The parts of these rows, in a block that keeps as much of this one as it can."""
        return parts

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        """The records' line numbers, and each of these fields as text, empty if missing."""
        records = list(self.records())
        rows = [[as_text(r.get(name)) for name in _spelt(tuple(r), names)] for _, r in records]
        return [line for line, _ in records], list(zip(*rows, strict=True)) or [()] * len(names)

    def utterances(self, options: ReadOptions) -> list[Utterance]:
        names = (TOKENS, SENTIMENT, "id", *options.voice_names)
        lines, (tokens, sentiment, ids, *voices) = self.columns(names)
        if options.raw:
            tokens = sentiment = repeat("")
        file = repeat(self.file)
        fields = [tokens, sentiment, ids, file, lines, *voices]
        if self.has_audio:
            _, (paths, folders, *span) = self.columns((AUDIO, AUDIO_FOLDER, START, END))
            here = repeat(os.path.dirname(self.file))  # noqa: PTH120
            fields += [map(recording_in, paths, here, folders), *span]
        return list(map(Utterance, self.texts, *fields))


class PartsBlock(Block):
    """The parts into which the records of another block were cut."""

    def __init__(self, source: Block, parts: list[Entry], texts: list[str]) -> None:
        self.source, self.file, self.links_audio = source, source.file, source.links_audio
        self._parts, self.texts = parts, texts

    @property
    def has_audio(self) -> bool:
        return self.source.has_audio

    @property
    def is_timed(self) -> bool:
        return self.source.is_timed

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((part.line, dict(part.record)) for part in self._parts)

    def entries(self) -> Iterator[Entry]:
        return (Entry(file, line, text, dict(record)) for file, line, text, record in self._parts)


@lru_cache(256)
def _spelt(fields: tuple[str, ...], names: tuple[str, ...]) -> list[str]:
    return [find_field(fields, [name]) or name for name in names]


Parse = Callable[[], Block]
"""A block still to be parsed. Readers yield these, so that any thread can do the work."""


def ready(block: Block) -> Parse:
    """For a block that had to be parsed in its turn."""
    return partial(_itself, block)


def _itself(block: Block) -> Block:
    return block
