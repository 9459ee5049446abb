"""Shares with intervals: as counted, and as they would be without a model's known errors."""

import numpy as np

from illocute._util.progress import progress
from illocute.evaluation.metrics import CONFIDENCE
from illocute.reports.intervals import wilson

DRAWS, ROUNDS = 400, 100
CELLS_AT_ONCE = 256
"""Groups times labels. More would not stay in the cache."""
_TINY = np.float32(1e-9)


def counted(counts: np.ndarray) -> np.ndarray:
    """From groups × labels, the same with a last axis of share, low and high, by Wilson."""
    total = counts.sum(-1, keepdims=True)
    return wilson(counts / total, total)


def corrected(counts: np.ndarray, confusions: np.ndarray, seed: int = 0) -> np.ndarray:
    """The same for the true shares under which these confusions best explain the counts.

    The interval comes from redrawing both the counts and the confusions. It is never narrower
    than if the true labels had been counted.
    """
    rng, size = np.random.default_rng(seed), len(confusions)
    known = confusions + np.eye(size) / 2  # a label that was never tested is taken at its word
    usual = known.sum(1)
    rates = np.concatenate([[known], _redrawn(known + 0.5 / size, rng)])
    starts = np.concatenate([[usual], usual * rng.exponential(size=(DRAWS, size))])[:, None]
    parts = np.array_split(counts, range(step := max(CELLS_AT_ONCE // size, 1), len(counts), step))
    found = []
    with progress("correcting", "groups", len(counts)) as advance:
        for part in parts:
            # The same draws for each group, so that its figures do not depend on the others.
            drawn = [_redrawn(row + 1 / size, np.random.default_rng([seed, 1])) for row in part]
            seen = np.concatenate([[part], np.stack(drawn, 1)])
            shares = _likeliest(*map(_normal, (seen, rates, starts)))
            result = counted(shares[0] * part.sum(1, keepdims=True))
            low, high = np.quantile(shares[1:], [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], 0)
            result[..., 1] = np.minimum(result[..., 1], low)
            result[..., 2] = np.maximum(result[..., 2], high)
            found.append(result)
            advance(len(part))
    return np.concatenate(found)


def _redrawn(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Once each row is scaled to sum to one, these are draws from a Dirichlet distribution."""
    return rng.standard_gamma(counts, (DRAWS, *counts.shape))


def _normal(weights: np.ndarray) -> np.ndarray:
    return (weights / weights.sum(-1, keepdims=True)).astype(np.float32) + _TINY


def _likeliest(seen: np.ndarray, rates: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Expectation-maximisation. Unlike the inverse of the rates, it gives no share below zero."""
    back = np.ascontiguousarray(rates.mT)
    for _ in range(ROUNDS):
        shares = shares * ((seen / (shares @ rates)) @ back) + _TINY
    return shares.astype(float)
