"""What all formats share: blocks of records, the field names, and the writer's protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import msgspec
import numpy as np

from illocute.predictions import NO_LABEL, Predictions
from illocute.scheme import Scheme, spelling

TEXT, LABEL, SCORE, GOLD = "text", "speech_act", "speech_act_score", "speech_act_gold"
TEXT_NAMES = (TEXT, "sentence", "utterance")
LABEL_NAMES = (GOLD, LABEL, "label", "act", "intent", "class", "category", "tag")
"""In order of preference."""
SCORE_STEPS = 10_000

Record = dict[str, Any]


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


Parse = Callable[[], Block]
"""A block still to be parsed. Readers yield these, so that any thread can do the work."""


class Writer(ABC):
    """Turns tagged blocks into bytes."""

    in_order: ClassVar[bool] = False
    """Whether a block's bytes depend on the blocks before it."""

    @abstractmethod
    def render(self, block: Block, predictions: Predictions) -> bytes: ...


def relabel(record: Record, label: object, score: object) -> Record:
    """The record with a new label. Its first label is kept for good, as GOLD."""
    if LABEL in record and GOLD not in record:
        record = {GOLD if name == LABEL else name: value for name, value in record.items()}
    return {**record, LABEL: label, SCORE: score}


def tagged_records(block: Block, predictions: Predictions) -> Iterator[tuple[int, Record]]:
    scores = (score_steps(predictions) / SCORE_STEPS).tolist()
    for (line, record), label, score in zip(
        block.records(), predictions.labels, scores, strict=True
    ):
        yield line, relabel(record, label, None if label is None else score)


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
