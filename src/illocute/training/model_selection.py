"""Choosing among learners by how they do on held-out examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from illocute.evaluation.metrics import summary
from illocute.evaluation.report import table
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.calibration import calibrate
from illocute.training.learners.base import Learner


class Trial(NamedTuple):
    learner: Learner
    model: Model
    """From the last split."""
    logits: np.ndarray
    """For the held-out examples of all the splits."""
    figures: dict[str, float]
    loss: float
    """The Brier score after calibration. On few examples, it is far steadier than accuracy."""


def trial(learner: Learner, splits: Sequence[tuple[Examples, Examples]], seed: int) -> Trial:
    parts = []
    for training, held_out in splits:
        model = learner.fit(training, seed)
        parts.append(learner.logits(model, held_out))
    logits = np.vstack(parts, dtype=float)
    labels = np.concatenate([held_out.labels for _, held_out in splits])
    calibration = calibrate(logits, labels, learner.data(training).counts, 0, learner.balance)
    probabilities = calibration.probabilities(logits)
    loss = ((probabilities - np.eye(logits.shape[1])[labels]) ** 2).sum(1).mean()
    size = logits.shape[1]
    confusion = np.bincount(labels * size + probabilities.argmax(1), minlength=size * size)
    return Trial(learner, model, logits, summary(confusion.reshape(size, size)), float(loss))


def best_of(trials: Sequence[Trial]) -> Trial:
    """The lowest loss wins, unless a preferred learner has the higher macro-F1."""
    best = min(trials, key=lambda one: one.loss)
    finalists = [one for one in trials if one.learner.preferred and one is not best]
    return max([best, *finalists], key=lambda one: one.figures["macro_f1"])


def comparison(trials: Sequence[Trial], chosen: Learner) -> str:
    """For the card, what was chosen and why. It is empty if there was no choice."""
    if len(trials) < 2:
        return ""
    rows = [
        (one.learner.name, one.figures["accuracy"], one.figures["macro_f1"], one.loss)
        for one in trials
    ]
    return (
        f"Cross-validation chose {chosen.name}.\n\n"
        f"{table(['learner', 'accuracy', 'macro-F1', 'Brier score'], rows)}\n\n"
    )
