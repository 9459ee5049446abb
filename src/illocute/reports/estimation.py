"""Shares of acts, and weighted sums of the shares of groups, with intervals.

A share is the mean over the corpus of what each record's label predicts, plus, with an audit, the
mean error of that prediction in the sample. Without one, a label predicts itself. An interval has
two parts: the score interval of independent observations, and whatever more the clusters vary.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from illocute.reports.cells import ALONE, Cells
from illocute.reports.intervals import TINY, UpperMargin, Z, student, wilson


class Errors(NamedTuple):
    """For each audited record, its true label as a row of 0 and 1, less its prediction."""

    values: np.ndarray
    weight: np.ndarray
    cluster: np.ndarray
    design_effect: float = 1
    """So many records are worth no more than one that is drawn with even chances."""

    def take(self, rows: np.ndarray) -> "Errors":
        return Errors(self.values[rows], self.weight[rows], self.cluster[rows], self.design_effect)


class Domain:
    """A group or the whole corpus. `predicted` has the acts' shares for each label and step."""

    def __init__(self, cells: Cells, predicted: np.ndarray, errors: Errors | None = None) -> None:
        self.cells, self.predicted, self.errors = cells, predicted, errors
        self.size = int(cells.size.sum())
        kinds, places = np.unique(
            cells.label * predicted.shape[1] + cells.step, return_inverse=True
        )
        self._predictions = predicted.reshape(-1, predicted.shape[2])[kinds]
        self._kind, parts = places, np.bincount(places, cells.size) / self.size
        self.share = parts @ self._predictions
        self._deviations = self._predictions - self.share
        self.corpus_variance = parts @ self._deviations**2 / self.size
        # The observations that the interval rests on, about their mean, and how far others may lie.
        if errors:
            self.weights = errors.weight / errors.weight.sum()
            mean = self.weights @ errors.values
            self.share, self.values = self.share + mean, errors.values - mean
            self.ends = -self._predictions.max(0) - mean, 1 - self._predictions.min(0) - mean
            self.worth = min(1 / (self.weights**2).sum(), len(self.weights) / errors.design_effect)
            self.variance = self.corpus_variance + self.weights**2 @ self.values**2
        else:
            self.weights, self.values = parts, self._deviations
            self.ends, self.worth = (-self.share, 1 - self.share), self.size
            self.variance = self.corpus_variance

    @cached_property
    def clusters(self) -> np.ndarray:
        """That of each cell, and then that of each audited record."""
        return np.r_[self.cells.cluster, self.errors.cluster if self.errors else []].astype(int)

    @cached_property
    def cluster_count(self) -> float:
        """How many clusters of equal size the observations are worth.

        A domain that is one cluster, such as a single dialogue, is described as it is.
        """
        cluster, size = self.cells.cluster, self.cells.size
        if (cluster == cluster[0]).all():
            return np.inf
        mass, each = size / self.size, np.full(len(size), 1 / self.size)
        if self.errors:
            cluster, mass, each = self.errors.cluster, self.weights, self.weights
        alone = cluster == ALONE
        sums = np.bincount(np.unique(cluster[~alone], return_inverse=True)[1], mass[~alone])
        return 1 / (sums @ sums + mass[alone] @ each[alone])

    def influences(self, act: int) -> np.ndarray:
        """How far each member of `clusters` pulls the share."""
        own = self._deviations[self._kind, act] * self.cells.size / self.size
        return np.r_[own, self.weights * self.values[:, act]] if self.errors else own

    @cached_property
    def cluster_squares(self) -> np.ndarray:
        return _cluster_squares([(1, self)])

    @cached_property
    def cluster_variance(self) -> np.ndarray:
        count, alone = self.cluster_count, self.clusters == ALONE
        if count == np.inf:
            return self.variance
        if count < 1 + 1e-6:  # all that was audited is from one of several clusters
            return np.ones_like(self.variance)
        sizes = np.r_[self.cells.size, np.ones(len(alone) - len(self.cells.size))][alone]
        acts = range(len(self.share)) if alone.any() else ()
        rest = [self.influences(act)[alone] ** 2 @ (1 / sizes) for act in acts]
        return (self.cluster_squares + (rest or 0)) / (1 - 1 / count)


Terms = Sequence[tuple[float, Domain]]
"""A weighted sum of the shares of domains that have no record in common."""


def _cluster_squares(terms: Terms) -> np.ndarray:
    """For each act, the sum over the clusters of the square of each one's influence."""
    clusters = np.concatenate([domain.clusters for _, domain in terms])
    names, places = np.unique(clusters, return_inverse=True)
    squares = np.zeros(len(terms[0][1].share))
    for act in range(len(squares)):
        pulls = np.concatenate([factor * domain.influences(act) for factor, domain in terms])
        squares[act] = np.bincount(places, pulls) ** 2 @ (names != ALONE)
    return squares


def _variance(terms: Terms) -> np.ndarray:
    """Cluster-robust, and raised for its own uncertainty, so that `Z` gives the interval.

    It is at least that of independent records, and at most that of one record for each cluster.
    """
    least = np.sum([factor**2 * domain.variance for factor, domain in terms], 0)
    clustered = [(factor, domain) for factor, domain in terms if domain.cluster_count < np.inf]
    if not clustered:
        return least
    total, noise, most = least, TINY**2, least
    for factor, domain in clustered:
        own, share = factor**2 * domain.cluster_variance, domain.share.clip(0, 1)
        if domain.errors:  # the audited clusters may lack an act that the others have
            share = (share * domain.cluster_count + 1) / (domain.cluster_count + 2)
        total = total + own - factor**2 * domain.variance
        noise = noise + own**2 / max(domain.cluster_count - 1, TINY)
        most = most + factor**2 * (share * (1 - share) / domain.cluster_count - domain.variance)
    if clustered[1:]:  # domains that share clusters vary together
        apart = np.sum([factor**2 * domain.cluster_squares for factor, domain in clustered], 0)
        shared = _cluster_squares(clustered) - apart
        total, most = (total + shared).clip(0), most + shared.clip(0)
    raised = total * (student(total**2 / noise) / Z) ** 2  # Satterthwaite's degrees of freedom
    return np.maximum(least, np.minimum(raised, most))


class Margins:
    """How far the truth may lie below and above a weighted sum of shares."""

    def __init__(self, terms: Terms) -> None:
        self._scale = sum(abs(factor) for factor, _ in terms)
        weights = np.concatenate([abs(x) / self._scale * domain.weights for x, domain in terms])
        values = np.concatenate([np.sign(factor) * domain.values for factor, domain in terms])
        ends = np.array([np.sign(x) * end for x, domain in terms for end in domain.ends])
        self._worth = self._scale**2 / sum(factor**2 / domain.worth for factor, domain in terms)
        self._sides = [UpperMargin(x * values, weights, (x * ends).max(0)) for x in (-1, 1)]
        covered = self._scale**2 * (weights @ values**2) / self._worth
        corpus = np.sum([x**2 * d.corpus_variance * bool(d.errors) for x, d in terms], 0)
        self.further = np.maximum(_variance(terms) - covered, corpus)
        """The variance that independent observations do not account for."""

    def independent(self, growth: float = 1) -> np.ndarray:
        """Below and above, with a sample that is so many times as large."""
        return self._scale * np.stack([side(self._worth * growth) for side in self._sides], -1)


def counted_share(domain: Domain) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval, and for each act the number of independent records that it is for."""
    worth = domain.size * (domain.variance + TINY**2) / (_variance([(1, domain)]) + TINY**2)
    return wilson(domain.share.clip(0, 1), worth), worth


class AuditedShare:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._margins = domain, Margins([(1, domain)])

    @cached_property
    def _lasting(self) -> np.ndarray:
        """The part of the further variance that is the corpus's own, and no sample can lessen."""
        own = _variance([(1, Domain(self._domain.cells, self._domain.predicted))])
        return np.minimum(own, self._margins.further)

    def interval(self, growth: float = 1) -> np.ndarray:
        """Acts × share, low and high, as it is or with a sample so many times as large."""
        share, variance = self._domain.share.clip(0, 1), self._margins.further + TINY**2
        if growth != 1:
            variance = self._lasting + (variance - self._lasting) / growth
        least = np.sqrt(variance).clip(0, 0.5)  # a share that varies is not quite 0 or 1
        inner = share.clip(least, 1 - least)
        further = abs(wilson(inner, inner * (1 - inner) / variance)[:, 1:] - inner[:, None])
        margins = np.hypot(self._margins.independent(growth), further)
        ends = (share[:, None] + margins * (-1, 1)).clip(0, 1)
        return np.c_[np.clip(share / share.sum(), *ends.T), ends]


def contrast(terms: Terms) -> np.ndarray:
    """Acts × the weighted sum, low and high."""
    terms = [(factor, domain) for factor, domain in terms if factor]
    found, value = Margins(terms), np.sum([x * domain.share.clip(0, 1) for x, domain in terms], 0)
    margins = np.hypot(found.independent(), Z * np.sqrt(found.further)[:, None])
    possible = sum(min(x, 0) for x, _ in terms), sum(max(x, 0) for x, _ in terms)
    return np.c_[value, (value[:, None] + margins * (-1, 1)).clip(*possible)]
