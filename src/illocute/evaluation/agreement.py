"""How far labellers agree beyond chance, and what most of them say."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from illocute.errors import IllocuteError
from illocute.evaluation.metrics import RESAMPLES, interval

T = TypeVar("T", bound=Hashable)
MISSING = -1


class Rated(msgspec.Struct):
    id: str
    text: str
    labels: list[str | None]
    """One for each labeller; None from one who gave it none."""


class Pair(msgspec.Struct):
    first: str
    second: str
    count: int
    kappa: float | None


class Agreement(msgspec.Struct):
    """A figure is None where it is undefined: for no items, or if only one label is in use."""

    measure: str
    """Whose kappa: "cohen" for two labellers, "fleiss" for more."""
    kappa: float | None
    """Over the `complete` items."""
    alpha: float | None
    """Krippendorff's, for nominal labels, over all `count` items."""
    observed: float
    """The share of pairs of labels that are alike, averaged over the items."""
    intervals: dict[str, tuple[float, float] | None]
    count: int
    """The items with at least two labels."""
    complete: int
    """Those with a label from every labeller."""
    unmatched: int
    """The items with only one label, which count in no figure."""
    labellers: list[str]
    pairs: list[Pair]
    per_label: dict[str, float]
    """If one labeller gave an item this label, the chance that another did too."""
    disagreements: list[Rated]


def majority(votes: Iterable[T]) -> T | None:
    """What has more votes than anything else; None for a tie."""
    top = Counter(votes).most_common(2)
    return top[0][0] if len(top) == 1 or (top and top[0][1] > top[1][1]) else None


def agree(labellers: Sequence[str], items: Sequence[Rated], seed: int = 0) -> Agreement:
    given = [len(item.labels) - item.labels.count(None) for item in items]
    shared = [item for item, count in zip(items, given, strict=True) if count > 1]
    if not shared:
        raise IllocuteError(f"no item has a label from two of {', '.join(labellers)}")
    names = sorted({label for item in shared for label in item.labels if label is not None})
    number = {None: MISSING} | {name: at for at, name in enumerate(names)}
    rows = [[number[label] for label in item.labels] for item in shared]
    # Items with the same labels are alike, so it is enough to resample their counts.
    patterns, counts = np.unique(rows, axis=0, return_counts=True)
    table, rng = _Table.of(patterns, len(names)), np.random.default_rng(seed)
    drawn = (rng.multinomial(len(rows), counts / len(rows)) for _ in range(RESAMPLES))
    samples = np.array([table.figures(weights) for weights in drawn]).T
    kappa, alpha, observed = table.figures(counts)

    pairs = []
    for one, other in combinations(range(len(labellers)), 2):
        both = _Table.of(patterns[:, [one, other]], len(names))
        if count := int(counts @ both.complete):
            pairs.append(
                Pair(labellers[one], labellers[other], count, _or_none(both.kappa(counts)))
            )
    others = table.given[:, None] - 1
    specific = counts @ (table.votes * (table.votes - 1) / others) / (counts @ table.votes)
    return Agreement(
        measure="cohen" if len(labellers) == 2 else "fleiss",
        kappa=_or_none(kappa),
        alpha=_or_none(alpha),
        observed=observed,
        intervals={
            name: interval(defined) if len(defined := column[~np.isnan(column)]) else None
            for name, column in zip(("kappa", "alpha", "observed"), samples, strict=True)
        },
        count=len(shared),
        complete=int(counts @ table.complete),
        unmatched=given.count(1),
        labellers=list(labellers),
        pairs=pairs,
        per_label=dict(zip(names, specific.tolist(), strict=True)),
        disagreements=[item for item in shared if len(set(item.labels) - {None}) > 1],
    )


class _Table(NamedTuple):
    """A row for each pattern of labels. Its methods take the number of items with each."""

    patterns: np.ndarray
    votes: np.ndarray
    given: np.ndarray
    complete: np.ndarray
    alike: np.ndarray

    @classmethod
    def of(cls, patterns: np.ndarray, size: int) -> "_Table":
        votes = (patterns[..., None] == np.arange(size)).sum(1).astype(float)
        given = votes.sum(1)
        alike = (votes * (votes - 1)).sum(1) / (given * (given - 1)).clip(1)
        return cls(patterns, votes, given, given == patterns.shape[1], alike)

    def figures(self, weights: np.ndarray) -> tuple[float, float, float]:
        return self.kappa(weights), self.alpha(weights), float(weights @ self.alike / weights.sum())

    def kappa(self, weights: np.ndarray) -> float:
        if not (weights := weights * self.complete).any():
            return np.nan
        weights = weights / weights.sum()
        # Cohen expects each labeller to keep their own shares of the labels; Fleiss pools them.
        one = other = weights @ self.votes / self.patterns.shape[1]
        if self.patterns.shape[1] == 2:
            one, other = (np.bincount(c.clip(0), weights, len(one)) for c in self.patterns.T)
        return _beyond_chance(weights @ self.alike, one @ other)

    def alpha(self, weights: np.ndarray) -> float:
        totals = weights @ self.votes
        size = totals.sum()
        chance = totals @ (totals - 1) / (size * (size - 1))
        return _beyond_chance(weights * self.given @ self.alike / size, chance)


def _beyond_chance(observed: float, chance: float) -> float:
    return float((observed - chance) / (1 - chance)) if chance < 1 - 1e-12 else np.nan


def _or_none(figure: float) -> float | None:
    return None if np.isnan(figure) else figure
