"""Pool-based active learning: which utterances to label next."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError, needs_extra
from illocute.models.base import Model
from illocute.training.pool import (
    START_WEIGHT,
    TEXT_COLUMNS,
    Pool,
    candidates,
    text_features,
    word_limit,
)
from illocute.training.shards import label_texts
from illocute.training.strategies import STRATEGIES
from illocute.training.svm import SparseRows, fit_svm
from illocute.training.uncertainty import most_doubted

with needs_extra("web", "Active learning"):
    from scipy import sparse

SHORTLIST, SHORTLIST_USES = 60_000, 20
"""From a larger pool, batches are chosen within a sample this large, which serves so many."""
CONSIDERED = 10
"""For each place in a batch, how many texts are compared for likeness."""
ALIKE = 0.65
"""The cosine above which two texts are near-duplicates."""
SHARPNESS = 3.0
"""Turns the margins of a support vector machine into rough log-probabilities."""
COST = 0.3
"""Low enough for the class weights to count, even though chosen texts are all hard ones."""
TRUST = 3.0
"""How many labels of each class the start model's answer is worth."""


class Linear(NamedTuple):
    """A linear model over the columns that its examples had."""

    columns: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def probabilities(self, features: sparse.csr_array) -> np.ndarray:
        weights = np.zeros((features.shape[1], len(self.bias)), np.float32)
        weights[self.columns] = self.weights
        return softmax(SHARPNESS * (features @ weights + self.bias))


def fit_linear(pool: Pool, features: sparse.csr_array, labels: np.ndarray) -> Linear | None:
    """A support vector machine that weighs all classes alike; None with fewer than two.

    For each label of the start model, it also gets an example with that label's score and no text.
    """
    size, known = len(pool.scheme.labels), [at for at, x in enumerate(pool.known) if x is not None]
    names, named = label_texts(pool.scheme, labels)
    described = text_features(Utterances(names).packed)
    described.resize(len(names), features.shape[1])
    features, labels = sparse.vstack([features, described], "csr"), np.r_[labels, named]
    counts = np.bincount(labels, minlength=size)
    weights = len(labels) / (np.count_nonzero(counts) * counts[labels])
    if known:
        shape = len(pool.known), features.shape[1]
        start_scores = sparse.eye_array(*shape, k=shape[1] - shape[0], format="csr")
        features = sparse.vstack([features, START_WEIGHT * start_scores[known]], "csr", np.float32)
        labels = np.r_[labels, [pool.known[at] for at in known]]
        weights = np.r_[weights, [TRUST] * len(known)]
    if len(classes := np.unique(labels)) < 2:
        return None
    rows = SparseRows(features.indices, features.data, features.indptr)
    svm = fit_svm(rows, labels, COST * weights, size)
    return Linear(
        svm.columns, svm.weights, np.where(np.isin(range(size), classes), svm.bias, -np.inf)
    )


class ActiveLearner:
    """Chooses batches from strings or records, which it knows by their index.

    It offers only the given `rows`: by default the distinct texts or, for a scheme of fragments,
    the likely fragments. The other items serve as context.
    """

    def __init__(
        self,
        items: Iterable[Any],
        scheme: Scheme,
        strategy: str = STRATEGIES[0],
        *,
        start: Model | None = None,
        rows: np.ndarray | None = None,
        seed: int = 0,
    ) -> None:
        if strategy not in STRATEGIES:
            raise IllocuteError(
                f"unknown strategy '{strategy}'; choose from {', '.join(STRATEGIES)}"
            )
        self.pool, self.strategy = Pool(items, scheme, start), strategy
        if rows is None:
            rows = candidates(self.pool.batch.details, scheme, word_limit(scheme))
        self._rows, self._rng = np.asarray(rows), np.random.default_rng(seed)
        self._shortlist: tuple[np.ndarray, sparse.csr_array] | None = None
        self._uses = 0
        self.teach({})

    def teach(self, labels: Mapping[int, str]) -> None:
        """Learn afresh from all the labels so far. A label outside the scheme teaches nothing."""
        find = {name: self.pool.scheme.find(name) for name in set(labels.values())}
        usable = {row: find[name] for row, name in labels.items() if find[name] is not None}
        rows, indices = np.fromiter(usable, int), np.fromiter(usable.values(), int)
        self._labelled = list(labels)
        self._counts = np.bincount(indices, minlength=len(self.pool.scheme.labels))
        self.model = fit_linear(self.pool, self.pool.features(rows), indices)

    def predict(self, rows: Iterable[int]) -> list[str | None]:
        """The likeliest label of each; None until the learner knows two labels."""
        chosen = np.fromiter(rows, int)
        if self.model is None:
            return [None] * len(chosen)
        best = self.model.probabilities(self.pool.features(chosen)).argmax(1)
        return [self.pool.scheme.names[index] for index in best]

    def select(self, count: int, without: Collection[int] = ()) -> list[int]:
        """Up to `count` items that have no label and are not in `without`, the best first."""
        taken = np.fromiter([*self._labelled, *without], int)
        if self.strategy == "random":
            return self._rng.permutation(np.setdiff1d(self._rows, taken))[:count].tolist()
        rows, features = self._shortlisted(taken)
        free = np.flatnonzero(~np.isin(rows, taken))
        if self.model is None:
            order = self._rng.permutation(free)
        else:
            probabilities = self.model.probabilities(features)[free]
            order = free[most_doubted(probabilities, self._counts, self.strategy)]
        order = order[: CONSIDERED * count]
        return rows[order[_varied(features[order][:, :TEXT_COLUMNS], count)]].tolist()

    def _shortlisted(self, taken: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        self._uses += 1
        if self._shortlist and len(self._rows) > SHORTLIST:
            used_up = 2 * np.isin(self._shortlist[0], taken).sum() >= len(self._shortlist[0])
            self._shortlist = (
                None if used_up or self._uses % SHORTLIST_USES == 0 else self._shortlist
            )
        if self._shortlist is None:
            rows = self._rng.permutation(self._rows)
            if len(rows) > SHORTLIST:
                rows = rows[~np.isin(rows, taken)][:SHORTLIST]
            self._shortlist = rows, self.pool.features(rows)
        return self._shortlist


def _varied(features: sparse.csr_array, count: int) -> np.ndarray:
    """The first `count` rows, where one that is much like an earlier choice goes to the back."""
    if not features.shape[0]:
        return np.empty(0, int)
    products = (features @ features.T).toarray()
    alike = products > ALIKE * np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    passed_over = np.zeros(len(alike), bool)
    for row in range(len(alike)):
        if not passed_over[row]:
            passed_over[row + 1 :] |= alike[row, row + 1 :]
    return np.argsort(passed_over, kind="stable")[:count]
