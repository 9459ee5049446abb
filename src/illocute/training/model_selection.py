"""Choosing among learners by how they do on held-out examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
    accuracy: float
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
    return Trial(learner, model, logits, float((probabilities.argmax(1) == labels).mean()), loss)


def comparison(trials: Sequence[Trial], chosen: Learner) -> str:
    """For the card, what was chosen and why. It is empty if there was no choice."""
    if len(trials) < 2:
        return ""
    rows = [(one.learner.name, one.accuracy, float(one.loss)) for one in trials]
    return (
        f"Cross-validation chose {chosen.name}, for the lowest Brier score.\n\n"
        f"{table(['learner', 'accuracy', 'Brier score'], rows)}\n\n"
    )
