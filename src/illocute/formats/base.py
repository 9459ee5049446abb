"""What all formats share: blocks of records, the field names, and the writer's protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from illocute.predictions import NO_LABEL, Predictions
from illocute.scheme import Scheme, spelling
from illocute.utterances import SENTIMENT, TOKENS, Utterance

TEXT, LABEL, SCORE, GOLD = "text", "speech_act", "speech_act_score", "speech_act_gold"
EXPLANATION = "speech_act_explanation"
ANSWERS = (LABEL, SCORE, EXPLANATION)
TEXT_NAMES = (TEXT, "sentence", "utterance")
LABEL_NAMES = (GOLD, LABEL, "label", "act", "intent", "class", "category", "tag")
"""In order of preference."""
SCORE_STEPS = 10_000

Record = dict[str, Any]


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

    @property
    def text_names(self) -> Sequence[str]:
        return [self.text_column] if self.text_column else TEXT_NAMES

    @property
    def label_names(self) -> Sequence[str]:
        return [self.label_column] if self.label_column else LABEL_NAMES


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

    @abstractmethod
    def records(self) -> Iterator[tuple[int, Record]]:
        """Each record with its line number."""

    @abstractmethod
    def written(self) -> list[str]:
        """Each record as it stands in the file, ready to follow any other."""

    @property
    def head(self) -> str:
        """What a file of these records must begin with."""
        return ""

    def entries(self) -> Iterator[Entry]:
        for text, (line, record) in zip(self.texts, self.records(), strict=True):
            yield Entry(self.file, line, text, record)

    def utterances(self, raw: bool) -> list[Utterance]:
        found = self._utterances()
        if raw:
            for utterance in found:
                utterance.tokens = utterance.sentiment = ""
        return found

    def items(self, detailed: bool, raw: bool) -> list[str] | list[Utterance]:
        """What to give a model: bare texts are faster, if it reads no more."""
        return self.utterances(raw) if detailed else self.texts

    def _utterances(self) -> list[Utterance]:
        found = []
        for file, line, text, record in self.entries():
            names = _detail_fields(tuple(record))
            tokens, sentiment, name = (as_text(record.get(name)) for name in names)
            found.append(Utterance(text, tokens, sentiment, name, file, line))
        return found


@lru_cache(256)
def _detail_fields(fields: tuple[str, ...]) -> list[str]:
    return [find_field(fields, [name]) or name for name in (TOKENS, SENTIMENT, "id")]


Parse = Callable[[], Block]
"""A block still to be parsed. Readers yield these, so that any thread can do the work."""


class Writer(ABC):
    """Turns tagged blocks into bytes."""

    in_order: ClassVar[bool] = False
    """Whether a block's bytes depend on the blocks before it."""

    def render(self, block: Block, predictions: Predictions) -> bytes:
        """A writer can do this faster, or keep more, for the blocks of its own format."""
        return self.render_entries(tagged_entries(block, predictions))

    @abstractmethod
    def render_entries(self, entries: Iterable[Entry]) -> bytes: ...


def relabel(record: Record, *answers: object) -> Record:
    """The record with new ANSWERS, or the first two of them. Its first label stays, as GOLD."""
    if LABEL in record and GOLD not in record:
        record = {GOLD if name == LABEL else name: value for name, value in record.items()}
    record = {**record, **dict(zip(ANSWERS, answers, strict=False))}
    if len(answers) < len(ANSWERS):
        record.pop(EXPLANATION, None)  # it explains an earlier label
    return record


def tagged_entries(block: Block, predictions: Predictions) -> Iterator[Entry]:
    scores = [None if s == NO_LABEL else s / SCORE_STEPS for s in score_steps(predictions).tolist()]
    reasons = [] if predictions.explanations is None else [predictions.explanations]
    for (file, line, text, record), *answers in zip(
        block.entries(), predictions.labels, scores, *reasons, strict=True
    ):
        yield Entry(file, line, text, relabel(record, *answers))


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
