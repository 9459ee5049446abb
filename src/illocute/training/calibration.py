"""Making a model's probabilities mean what they say, for a stated class balance."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from illocute.data.predictions import softmax

FACTORS = np.geomspace(0.1, 6, 134)
NEVER = -1000.0
"""The shift of a label with no examples, which a balance would otherwise favour most."""


class Calibration(NamedTuple):
    """Calibrated logits are `logits * factor + shift`."""

    factor: float
    shift: np.ndarray
    shares: np.ndarray
    """The share of each class in text for which they hold."""

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits * self.factor + self.shift)


def calibrate(
    logits: np.ndarray, labels: np.ndarray, counts: np.ndarray, balance: float, learnt: float = 0
) -> Calibration:
    """Fit a temperature to held-out logits, then move the prior from `counts` towards even.

    `learnt` is the balance that the model has from its training: 1 if it had class weights.
    The labels are softened by one imagined error, as in Platt's method, so that a few held-out
    texts that all came out right do not make the model certain of everything.
    """
    seen = counts > 0
    prior = (counts + 0.5) / (counts + 0.5)[seen].sum()
    natural = learnt * np.log(prior)
    logits, labels = logits[seen[labels]], labels[seen[labels]]
    doubt = 1 / (len(labels) + 1)
    targets = (1 - doubt) * np.eye(len(counts))[labels][:, seen] + doubt / seen.sum()

    def loss(step: int) -> float:
        probabilities = softmax((logits * FACTORS[step] + natural)[:, seen].astype(float))
        return -(targets * np.log(probabilities + 1e-300)).sum()

    factor = 1.0
    if len(labels) and seen.sum() > 1:  # the loss is convex, so look for where it starts to rise
        step = bisect_left(range(len(FACTORS) - 1), True, key=lambda i: loss(i + 1) > loss(i))
        factor = float(FACTORS[step])
    shares = seen * prior ** (1 - balance)
    shift = np.where(seen, natural - balance * np.log(prior), NEVER)
    return Calibration(factor, shift, shares / shares.sum())
