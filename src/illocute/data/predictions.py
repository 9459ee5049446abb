"""What a model says about a batch: arrays, seen as a sequence of small objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from typing import Any, NamedTuple, overload

import numpy as np

from illocute.errors import IllocuteError

NO_LABEL = -1


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


class AudioOutcome(NamedTuple):
    """How one record's recording was used, or why it could not be."""

    stage: str | None
    """`text` or `audio`: which gave the label."""
    contour: str | None = None
    fault: str | None = None
    """The recording's name, and why it could not be heard."""
    message: str | None = None
    """The same, after the place of the record."""


NO_AUDIO = AudioOutcome(None)


class Prediction:
    """The label of one utterance. An empty text has no label, no score and no scores."""

    __slots__ = ("_all", "_row", "label")

    def __init__(self, predictions: "Predictions", row: int, label: str | None) -> None:
        self._all, self._row, self.label = predictions, row, label

    @property
    def score(self) -> float | None:
        """The probability of the label."""
        if self.label is None:
            return None
        return self._all.probabilities.item(self._row, self._all.indices.item(self._row))

    @property
    def scores(self) -> dict[str, float]:
        """The probability of every label."""
        if self.label is None:
            return {}
        return dict(zip(self._all.names, self._all.probabilities[self._row].tolist(), strict=True))

    @property
    def explanation(self) -> str | None:
        """Why it got its label, if `tag` was asked to explain."""
        return None if self._all.explanations is None else self._all.explanations[self._row]

    @property
    def antecedent(self) -> int | None:
        """For a fragment, how many utterances back stands the one that it builds on."""
        found = self._all.antecedents
        return None if found is None else found.item(self._row) or None

    @property
    def resolved(self) -> str | None:
        """For a fragment, the sentence that it stands for, if `tag` was asked to resolve."""
        return None if self._all.resolved is None else self._all.resolved[self._row]

    @property
    def stage(self) -> str | None:
        """For a record with audio, from a model that listens: whether `text` or `audio` decided."""
        return self._audio_outcome.stage

    @property
    def contour(self) -> str | None:
        """The final intonation, if that decided."""
        return self._audio_outcome.contour

    @property
    def audio_error(self) -> str | None:
        """Why the recording could not be heard, if it was needed."""
        return self._audio_outcome.message

    @property
    def _audio_outcome(self) -> AudioOutcome:
        return (
            self._all.audio_outcomes[self._row] if self._all.audio_outcomes else None
        ) or NO_AUDIO

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Prediction):
            return False
        return (self.scores, self.antecedent) == (other.scores, other.antecedent)

    def __repr__(self) -> str:
        more = f", antecedent={self.antecedent}" if self.antecedent else ""
        return (
            f"Prediction(label={self.label!r}, score={self.score and round(self.score, 4)}{more})"
        )


@dataclass(eq=False, repr=False, slots=True)
class Predictions(Sequence[Prediction]):
    """One prediction for each input, in order, made into an object only when it is asked for."""

    names: Sequence[str]
    probabilities: np.ndarray
    """A row for each input and a column for each name; zeros for an empty text."""
    indices: np.ndarray
    """The column of each row's label, or NO_LABEL."""
    explanations: list[str | None] | None = None
    passed_on: np.ndarray | None = None
    """From a cascade, whether each row went to its second stage."""
    antecedents: np.ndarray | None = None
    """From a model of fragments, how many rows back each row's antecedent is, or 0."""
    audio_outcomes: list[AudioOutcome | None] | None = None
    """From a model that listens, if any row has a recording or needs one."""
    candidates: np.ndarray | None = None
    """The antecedent that each row would have under a label that takes one."""
    resolved: list[str | None] | None = None
    """If asked for, the full sentence that each fragment stands for, where that is clear."""
    dependent: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The labels that take an antecedent."""

    def _columns(self) -> list[Any]:
        return [getattr(self, name) for name in self.__match_args__[1:]]

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """One model's predictions for consecutive batches, as one sequence."""
        columns = zip(*(part._columns() for part in parts), strict=True)
        sizes = list(map(len, parts))
        whole = (_joined(column, sizes) for column in columns)
        return cls(parts[0].names, *whole, dependent=parts[0].dependent)

    def take(self, rows: slice | np.ndarray) -> "Predictions":
        taken = (_taken(column, rows) for column in self._columns())
        return Predictions(self.names, *taken, dependent=self.dependent)

    def under(self, names: Sequence[str], columns: Sequence[int]) -> "Predictions":
        """The same in a wider scheme, where `columns` says which name each of ours has become."""
        if list(columns) == list(range(len(names))):
            return replace(self, names=names)
        probabilities = self.probabilities @ np.eye(len(names), dtype=np.float32)[list(columns)]
        indices = np.where(self.indices == NO_LABEL, NO_LABEL, probabilities.argmax(1))
        return replace(
            self, names=names, probabilities=probabilities, indices=indices.astype(np.int32)
        )

    def without(self, *names: str) -> "Predictions":
        """The likeliest of the other labels, with their probabilities scaled to sum to one.

        A row whose label changes has an antecedent only if its new label takes one.
        """
        for name in set(names) - set(self.names):
            raise IllocuteError(
                f"no label '{name}' to leave out; there are {', '.join(self.names)}"
            )
        kept = np.array([name not in names for name in self.names])
        if not kept.any():
            raise IllocuteError("cannot leave out every label")
        labelled = self.indices != NO_LABEL
        weights = (self.probabilities + np.float32(1e-30)) * kept
        weights *= labelled[:, None] / weights.sum(1, keepdims=True)
        indices = np.where(labelled, weights.argmax(1), NO_LABEL).astype(np.int32)
        if (antecedents := self.antecedents) is not None:
            takes_one = np.array([name in self.dependent for name in self.names])[indices]
            new = 0 if self.candidates is None else self.candidates * takes_one
            antecedents = np.where(indices == self.indices, antecedents, new)
        return replace(self, probabilities=weights, indices=indices, antecedents=antecedents)

    @property
    def labels(self) -> list[str | None]:
        return np.array([*self.names, None], object)[self.indices].tolist()

    @property
    def audio_errors(self) -> list[str]:
        """A message for each recording that was needed and could not be heard."""
        return [
            outcome.message for outcome in self.audio_outcomes or () if outcome and outcome.message
        ]

    @property
    def confidences(self) -> np.ndarray:
        """The probability of each row's label; zero for an empty text."""
        return self.probabilities[np.arange(len(self)), self.indices]

    def __len__(self) -> int:
        return len(self.indices)

    @overload
    def __getitem__(self, index: int) -> Prediction: ...
    @overload
    def __getitem__(self, index: slice) -> "Predictions": ...
    def __getitem__(self, index: int | slice) -> "Prediction | Predictions":
        if isinstance(index, slice):
            return self.take(index)
        column = self.indices.item(index)
        return Prediction(self, index, None if column == NO_LABEL else self.names[column])

    def __iter__(self) -> Iterator[Prediction]:
        labels = chain.from_iterable(self[i : i + 4096].labels for i in range(0, len(self), 4096))
        return map(Prediction, repeat(self), range(len(self)), labels)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:5]))
        return f"Predictions([{shown}{f', ... {len(self) - 5} more' if len(self) > 5 else ''}])"


def _joined(parts: Sequence[Any], sizes: list[int]) -> Any:
    """A batch without a column, as one with no recordings, gets empty values."""
    some = next((part for part in parts if part is not None), None)
    if some is None:
        return None
    sized = zip(parts, sizes, strict=True)
    if isinstance(some, list):
        return list(chain.from_iterable(part or [None] * size for part, size in sized))
    return np.concatenate([np.zeros(n, some.dtype) if part is None else part for part, n in sized])


def _taken(column: Any, rows: slice | np.ndarray) -> Any:
    if isinstance(column, list) and not isinstance(rows, slice):
        return [column[row] for row in rows]
    return None if column is None else column[rows]
