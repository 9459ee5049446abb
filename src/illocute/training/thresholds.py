"""Choosing the score under which a model gives no label."""

from collections.abc import Sequence

import numpy as np

from illocute.errors import IllocuteError
from illocute.evaluation.coverage import scores_of
from illocute.training.card import Trained, add_remark

AUTO = "auto"
KEPT = 0.95
"""With no out-of-scope texts to go by, the share of right answers that keep their label."""


def check_min_score(min_score: float | str | None) -> None:
    number = isinstance(min_score, int | float) and 0 <= min_score <= 1
    if not (number or min_score in (None, AUTO)):
        raise IllocuteError(f"the minimum score must be {AUTO} or from 0 to 1, not '{min_score}'")


def best_threshold(right: np.ndarray, outside: np.ndarray) -> float:
    """From the scores of right answers and of out-of-scope texts. Both groups count equally."""
    if not len(outside):
        return float(np.quantile(right, 1 - KEPT, method="lower"))
    scores = np.unique(np.r_[0, right, outside])
    limits = (scores[1:] + scores[:-1]) / 2
    lost, refused = (np.sort(own).searchsorted(limits) / len(own) for own in (right, outside))
    return float(limits[np.argmax(refused - lost)])


def store_threshold(
    trained: Trained, min_score: float | str | None, out_of_scope: Sequence[str]
) -> None:
    """Give the model its minimum score, and say in its card what that costs and gains."""
    model, right = trained.model, trained.right_scores
    outside = scores_of(model, out_of_scope)
    if min_score is None or isinstance(min_score, str):
        if not len(right):
            raise IllocuteError(
                "no held-out example came out right, so no minimum score can be chosen; "
                "give more examples, or a number"
            )
        min_score = np.floor(1000 * best_threshold(right, outside)) / 1000
    model.min_score = limit = float(min_score)
    said = f"A text that scores under {limit:g} gets no label."
    if len(right):
        said += f" That takes away {(right < limit).mean():.0%} of the right held-out answers."
    if len(outside):
        said += (
            f" It turns down {(outside < limit).sum():,} of {len(outside):,} out-of-scope texts."
        )
    add_remark(model, said)
