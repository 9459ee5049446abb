"""What a model's label and score predict of the true act, as learnt from the audited records."""

import numpy as np

from illocute.reports.cells import SCORE_STEPS, Cells, scores_of
from illocute.reports.estimation import Errors

PRIOR_RECORDS, PRIOR_SPREAD = 1.0, 0.25
"""How firmly a label's level and its slope on the score are held to those of a calibrated model."""
FEWEST_IN_STRATUM, RAKING_ROUNDS = 5, 10


def fit(
    corpus: Cells, sample: Cells, true: np.ndarray, acts: int, labels: int
) -> tuple[np.ndarray, Errors]:
    """Labels × steps × acts of predicted shares, and the error on each audited record.

    A sample's `size` is each record's weight. The first `acts` labels are the acts themselves.
    Each label gets a ridge regression on the score. A record's error is that of the regression
    without it, so that a close fit to a small sample does not pass for a good model.
    """
    truth, scores = np.eye(acts)[true], scores_of(np.arange(SCORE_STEPS))
    usual = (sample.size @ truth / sample.size.sum() * len(true) + 1 / acts) / (len(true) + 1)
    predicted, errors = np.empty((labels, SCORE_STEPS, acts)), np.empty_like(truth)
    for label in range(labels):
        own, rows = np.arange(acts) == label, sample.label == label
        others = np.where(own, 0, usual)
        sure = scores[:, None] * own.any()
        prior = sure * own + (1 - sure) * others / max(others.sum(), 1e-9)
        steps = sample.step[rows]
        centre = scores[steps].mean() if len(steps) else 0
        design = np.c_[np.ones(SCORE_STEPS), scores - centre]
        seen, misses = design[steps], truth[rows] - prior[steps]
        inverse = np.linalg.inv(seen.T @ seen + np.diag([PRIOR_RECORDS, PRIOR_SPREAD]))
        fitted = prior + design @ inverse @ seen.T @ misses
        leverage = (seen @ inverse * seen).sum(1, keepdims=True)
        held_out = truth[rows] - (truth[rows] - fitted[steps]) / (1 - leverage)
        predicted[label], errors[rows] = _as_shares(fitted), truth[rows] - _as_shares(held_out)
    return predicted, Errors(errors, _raked(corpus, sample), sample.cluster)


def _as_shares(rows: np.ndarray) -> np.ndarray:
    return rows.clip(1e-9) / rows.clip(1e-9).sum(1, keepdims=True)


def _raked(corpus: Cells, sample: Cells) -> np.ndarray:
    """Weights under which each group and each label is as common as in the corpus.

    That mends a sample that was drawn from them at unequal rates. Those with few audited records
    are taken together.
    """
    margins = []
    for whole, drawn in ((corpus.group, sample.group), (corpus.label, sample.label)):
        large = np.bincount(drawn, minlength=whole.max() + 1) >= FEWEST_IN_STRATUM
        stratum = np.cumsum(large) * large
        margins.append((stratum[drawn], np.bincount(stratum[whole], corpus.size)))
    weights = sample.size.astype(float)
    for strata, sizes in margins[::-1] * RAKING_ROUNDS:
        weights *= sizes[strata] / np.bincount(strata, weights)[strata]
    return weights
