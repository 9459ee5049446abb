"""The writer's protocol, and a model's answers as the fields that writers add."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.formats.base import Block, Entry, ReadOptions
from illocute.formats.catalogue import Format
from illocute.formats.fields import ANTECEDENT, EXPLANATION, LABEL, SCORE
from illocute.formats.spans import Spans
from illocute.formats.true_labels import relabel

SCORE_STEPS = 10_000

Columns = Mapping[str, Sequence[str | None]]
"""More fields to add to tagged records. A record has none where the value is None."""
NO_MORE: Columns = MappingProxyType({})


class Output(NamedTuple):
    """What a writer is made for."""

    format: Format
    target: str
    options: ReadOptions
    input_formats: set[str]


class Writer(ABC):
    """Turns tagged blocks into bytes."""

    in_order: ClassVar[bool] = False
    """Whether a block's bytes depend on the blocks before it."""
    resumes = True
    """Whether a run that is interrupted can go on from the bytes that were written."""

    @classmethod
    def for_output(cls, output: Output) -> "Writer":
        return cls()

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        """A writer can do this faster, or keep more, for the blocks of its own format."""
        return self.render_entries(tagged_entries(block, predictions, more))

    @abstractmethod
    def render_entries(self, entries: Iterable[Entry]) -> bytes: ...

    def finish(self, write: Callable[[bytes], object]) -> None:  # noqa: B027
        """Write what had to wait for the last block."""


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


def score_steps(predictions: Predictions) -> np.ndarray:
    steps = np.rint(predictions.confidences * SCORE_STEPS).astype(np.int32)
    return np.where(predictions.indices == NO_LABEL, NO_LABEL, steps)


@cache
def written_scores() -> list[bytes]:
    """Each score that `score_steps` can stand for. Looking one up is far faster than formatting."""
    scores = (np.arange(SCORE_STEPS + 1) / SCORE_STEPS).tolist()
    return msgspec.json.Encoder().encode_lines(scores).split()


def answer_spans(
    predictions: Predictions, field: Callable[[str, object], str], end: str
) -> list[Spans]:
    """What to put after each record: its answers, as `field` writes a name and a value, and `end`.

    Each value is written once, and then looked up.
    """
    labels = Spans.of([field(LABEL, name).encode() for name in (*predictions.names, None)])
    backs = predictions.antecedents
    after = end * (backs is None)
    scores = _scores(field(SCORE, msgspec.Raw(b"%b")) + after, field(SCORE, None) + after)
    columns = [labels.take(predictions.indices), scores.take(score_steps(predictions))]
    if backs is not None:
        ends = [field(ANTECEDENT, back or None) + end for back in range(backs.max(initial=0) + 1)]
        columns.append(Spans.of([text.encode() for text in ends]).take(backs))
    return columns


@lru_cache(8)
def _scores(pattern: str, none: str) -> Spans:
    return Spans.of([*map(pattern.encode().__mod__, written_scores()), none.encode()])


def score_texts(predictions: Predictions) -> list[str]:
    written = written_scores()
    return ["" if s == NO_LABEL else written[s].decode() for s in score_steps(predictions).tolist()]
