"""What a model says about a batch: arrays, seen as a sequence of small objects."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import overload

import numpy as np

NO_LABEL = -1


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

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction) and self.scores == other.scores

    def __repr__(self) -> str:
        return f"Prediction(label={self.label!r}, score={self.score and round(self.score, 4)})"


class Predictions(Sequence[Prediction]):
    """One prediction for each input, in order, made into an object only when it is asked for."""

    def __init__(
        self,
        names: Sequence[str],
        probabilities: np.ndarray,
        indices: np.ndarray,
        explanations: list[str | None] | None = None,
        passed_on: np.ndarray | None = None,
    ) -> None:
        self.names = names
        self.probabilities = probabilities
        """A row for each input and a column for each name; zeros for an empty text."""
        self.indices = indices
        """The column of each row's label, or NO_LABEL."""
        self.explanations = explanations
        self.passed_on = passed_on
        """From a cascade, whether each row went to its second stage."""

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """One model's predictions for consecutive batches, as one sequence."""
        first = parts[0]
        return cls(
            first.names,
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.indices for part in parts]),
            first.explanations and [text for part in parts for text in part.explanations or ()],
            None if first.passed_on is None else np.r_[*(part.passed_on for part in parts)],
        )

    def under(self, names: Sequence[str], columns: Sequence[int]) -> "Predictions":
        """The same in a wider scheme, where `columns` says which name each of ours has become."""
        probabilities = self.probabilities @ np.eye(len(names), dtype=np.float32)[list(columns)]
        indices = np.where(self.indices == NO_LABEL, NO_LABEL, probabilities.argmax(1))
        return Predictions(
            names, probabilities, indices.astype(np.int32), self.explanations, self.passed_on
        )

    @property
    def labels(self) -> list[str | None]:
        return np.array([*self.names, None], object)[self.indices].tolist()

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
            return Predictions(
                self.names,
                self.probabilities[index],
                self.indices[index],
                self.explanations and self.explanations[index],
                None if self.passed_on is None else self.passed_on[index],
            )
        column = self.indices[index]
        return Prediction(self, index, None if column == NO_LABEL else self.names[column])

    def __iter__(self) -> Iterator[Prediction]:
        labels = chain.from_iterable(self[i : i + 4096].labels for i in range(0, len(self), 4096))
        return map(Prediction, repeat(self), range(len(self)), labels)

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:5]))
        return f"Predictions([{shown}{f', ... {len(self) - 5} more' if len(self) > 5 else ''}])"
