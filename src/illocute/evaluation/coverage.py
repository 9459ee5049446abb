"""What a minimum score gains in accuracy, and what it costs in texts that get no label."""

from collections.abc import Sequence

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL
from illocute.models.base import Model

MIN_SCORES = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)


class Coverage(msgspec.Struct, omit_defaults=True):
    min_score: float
    coverage: float
    """The share of the texts that still get a label."""
    accuracy: float | None
    """Among those."""
    refused: float | None = None
    """The share of the out-of-scope texts that get none."""


def scores_of(model: Model, texts: Sequence[str]) -> np.ndarray:
    """The score of each text that is not empty, whatever the model's own minimum."""
    if not texts:
        return np.empty(0)
    found = model.tag(texts, min_score=0)
    return found.confidences[found.indices != NO_LABEL]


def coverage_curve(
    right: np.ndarray, scores: np.ndarray, outside: np.ndarray, own_minimum: float
) -> list[Coverage]:
    return [
        Coverage(
            limit,
            float(kept.mean()),
            float(right[kept].mean()) if kept.any() else None,
            float((outside < limit).mean()) if len(outside) else None,
        )
        for limit in sorted({*MIN_SCORES, own_minimum})
        for kept in [scores >= limit]
    ]


def auroc(inside: np.ndarray, outside: np.ndarray) -> float:
    """The chance that a text in scope scores higher than one out of scope. A tie counts half."""
    ordered = np.sort(outside)
    below = ordered.searchsorted(inside, "left") + ordered.searchsorted(inside, "right")
    return float(below.mean() / (2 * len(outside)))
