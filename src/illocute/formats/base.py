"""What all formats share: blocks of records, the field names, and the writer's protocol."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import repeat
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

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
    recording_in,
)
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.scheme import Scheme, spelling
from illocute.data.utterances import Utterance
from illocute.errors import InputError

TEXT, LABEL, SCORE, GOLD = "text", "speech_act", "speech_act_score", "speech_act_gold"
EXPLANATION = "speech_act_explanation"
HEARING = ("speech_act_stage", "speech_act_contour", "speech_act_audio_error")
REMARKS = (EXPLANATION, *HEARING)
"""They are about one tagging, and go when the record is tagged again."""
ANSWERS = (LABEL, SCORE, *REMARKS)
ANTECEDENT, GOLD_ANTECEDENT = "antecedent", "antecedent_gold"
KEPT_AS = {LABEL: GOLD, ANTECEDENT: GOLD_ANTECEDENT}
"""Where a record keeps the answers that it had before it was first tagged."""
TEXT_NAMES = (TEXT, "sentence", "utterance")
LABEL_NAMES = (GOLD, LABEL, "label", "act", "intent", "class", "category", "tag")
"""In order of preference."""
SCORE_STEPS = 10_000

Record = dict[str, Any]
Columns = Mapping[str, Sequence[str | None]]
"""More fields to add to tagged records. A record has none where the value is None."""
NO_MORE: Columns = MappingProxyType({})


class Entry(NamedTuple):
    """A record with its place, and its text, whichever field that is in."""

    file: str
    line: int
    text: str
    record: Record


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    split_language: str | None = None
    """If set, plain text is running text in this language, to be split into sentences."""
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


def find_field(fields: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The field that has the first of the wanted names, in whatever letter case."""
    fields = list(fields)
    if wanted[0] in fields:
        return wanted[0]
    spelt = {spelling(field): field for field in reversed(fields)}
    return next((spelt[name] for name in map(spelling, wanted) if name in spelt), None)


def no_field(what: str, wanted: Sequence[str], fields: Iterable[str]) -> str:
    found = ", ".join(f"'{field[:40]}'" for field in list(fields)[:20]) or "none"
    return (
        f"no {what} column: looked for {', '.join(map(repr, wanted))} and found {found}; "
        f"name it with --{what}-column"
    )


class Block(ABC):
    """Consecutive records of one file."""

    file: str
    texts: list[str]
    links_audio = False
    """Whether the `audio` of its records is our own account of a link in the file."""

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

    def entries(self) -> Iterator[Entry]:
        for text, (line, record) in zip(self.texts, self.records(), strict=True):
            yield Entry(self.file, line, text, record)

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


class Writer(ABC):
    """Turns tagged blocks into bytes."""

    in_order: ClassVar[bool] = False
    """Whether a block's bytes depend on the blocks before it."""

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        """A writer can do this faster, or keep more, for the blocks of its own format."""
        return self.render_entries(tagged_entries(block, predictions, more))

    @abstractmethod
    def render_entries(self, entries: Iterable[Entry]) -> bytes: ...

    def finish(self, write: Callable[[bytes], object]) -> None:  # noqa: B027
        """Write what had to wait for the last block."""


def relabel(record: Record, answers: Mapping[str, object]) -> Record:
    """The record with new answers. Its first label and antecedent stay, under other names."""
    for name, kept in KEPT_AS.items():
        if name in answers and name in record and kept not in record:
            record = {kept if field == name else field: value for field, value in record.items()}
    record = {**record, **answers}
    for name in REMARKS:
        if name not in answers:
            record.pop(name, None)
    return record


def answer_columns(predictions: Predictions) -> dict[str, list[Any]]:
    """The fields that tagging adds, with None where a record has no value."""
    scores = [None if s == NO_LABEL else s / SCORE_STEPS for s in score_steps(predictions).tolist()]
    columns: dict[str, list[Any]] = {LABEL: predictions.labels, SCORE: scores}
    if predictions.antecedents is not None:
        columns[ANTECEDENT] = [back or None for back in predictions.antecedents.tolist()]
    if predictions.explanations is not None:
        columns[EXPLANATION] = predictions.explanations
    return columns


def tagged_entries(
    block: Block, predictions: Predictions, more: Columns = NO_MORE
) -> Iterator[Entry]:
    columns = {**answer_columns(predictions), **more}
    for (file, line, text, record), *answers in zip(
        block.entries(), *columns.values(), strict=True
    ):
        yield Entry(file, line, text, relabel(record, dict(zip(columns, answers, strict=True))))


def label_field(fields: Iterable[str], options: ReadOptions) -> str | None:
    fields, wanted = list(fields), options.label_names
    if SCORE in fields:  # then LABEL is a model's answer, and any other label is the file's own
        wanted = sorted(wanted, key=lambda name: name == LABEL)
    return find_field(fields, wanted)


def score_steps(predictions: Predictions) -> np.ndarray:
    steps = np.rint(predictions.confidences * SCORE_STEPS).astype(np.int32)
    return np.where(predictions.indices == NO_LABEL, NO_LABEL, steps)


@cache
def written_scores() -> list[bytes]:
    """Each score that `score_steps` can stand for. Looking one up is far faster than formatting."""
    scores = (np.arange(SCORE_STEPS + 1) / SCORE_STEPS).tolist()
    return msgspec.json.Encoder().encode_lines(scores).split()


def score_texts(predictions: Predictions) -> list[str]:
    written = written_scores()
    return ["" if s == NO_LABEL else written[s].decode() for s in score_steps(predictions).tolist()]


def as_text(value: object) -> str:
    """A field's value, for a format that has only text."""
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def one_line(text: str) -> str:
    return " ".join(text.splitlines())
