"""scikit-learn estimators. `X` is a sequence of texts, as for its text vectorisers."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

import illocute
from illocute.data.fields import DIALOGUE
from illocute.data.predictions import NO_LABEL
from illocute.data.scheme import Label, Scheme
from illocute.data.utterances import Utterances, as_list
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.loader import DEFAULT_MODEL


def _probabilities(model: Model, X: Iterable[Any]) -> np.ndarray:
    """An empty text gets even ones. Rows get shuffled, so only records can share a dialogue."""
    items = as_list(X)
    if any(model.context_window):
        records = (x if isinstance(x, Mapping) else {"text": x} for x in items)
        items = [{DIALOGUE: f"row {row}", **record} for row, record in enumerate(records)]
    found = model.tag(items, min_score=0)
    weights = found.probabilities.astype(float) + (found.indices == NO_LABEL)[:, None]
    return weights / weights.sum(1, keepdims=True)


class _OfTexts(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class SpeechActClassifier(ClassifierMixin, _OfTexts):
    """Trains as `illocute.train` does or, given a `model`, stands for that one and learns nothing.

    `balance` runs from 0, for the classes' natural shares, to 1, for equal ones.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        balance: float = 0.0,
        random_state: Any = 0,
    ) -> None:
        self.model, self.balance, self.random_state = model, balance, random_state

    def fit(self, X: Iterable[Any], y: Any = None) -> Self:
        if self.model is None:
            return self._train(as_list(X), column_or_1d(y, warn=True))
        self.model_ = illocute.load(self.model)
        self.classes_, self._columns = np.unique(self.model_.labels, return_index=True)
        if y is not None and (strange := set(column_or_1d(y).tolist()) - set(self.classes_)):
            labels = ", ".join(self.classes_)
            raise ValueError(f"y has {min(map(repr, strange))}, but the labels are {labels}")
        return self

    def _train(self, items: list[Any], y: np.ndarray) -> Self:
        check_consistent_length(items, y)
        check_classification_targets(y)
        if not 0 <= self.balance <= 1:
            raise ValueError(f"balance must be from 0 to 1, not {self.balance}")
        classes, labels = np.unique(y, return_inverse=True)
        scheme = Scheme("custom", tuple(Label(str(name)) for name in classes))
        examples = Examples(scheme, Utterances.of(items).texts, labels)
        seed = self.random_state
        seed = seed if isinstance(seed, int) else check_random_state(seed).randint(1 << 31)
        said = examples.select([bool(text.strip()) for text in examples.texts])
        self.model_ = illocute.train(said, balance=self.balance, seed=seed)
        self.classes_, self._columns = classes, np.arange(len(classes))
        return self

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        check_is_fitted(self)
        return _probabilities(self.model_, X)[:, self._columns]

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]


class SpeechActFeatures(TransformerMixin, _OfTexts):
    """A model's probabilities, as features for another task."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL) -> None:
        self.model = model

    def fit(self, X: object = None, y: object = None) -> Self:
        self.model_ = illocute.load(self.model)
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        check_is_fitted(self)
        return _probabilities(self.model_, X)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.model_.labels, object)
