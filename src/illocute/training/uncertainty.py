"""Uncertainty sampling: the order in which to ask a person or a language model for labels."""

import numpy as np

HEAD_START = 5
"""Added to the count of each class, so that one with no labels does not take the whole batch."""


def most_doubted(
    probabilities: np.ndarray, counts: np.ndarray, strategy: str = "margin"
) -> np.ndarray:
    """All the rows. The classes take turns to offer one; a class with lower `counts`, more often.

    By `margin`, a class offers the text that it most narrowly wins or loses, so a rare class that
    is seldom predicted still gets texts. By `entropy`, it offers the flattest of those it wins.
    """
    logs = np.log(probabilities + 1e-30)
    best, (second, first) = logs.argmax(1), np.sort(logs)[:, -2:].T
    negative_entropy, turns = (probabilities * logs).sum(1), np.full(len(logs), np.inf)
    for label, count in enumerate(counts):
        if strategy == "entropy":
            own = np.flatnonzero(best == label)
            order = own[np.argsort(negative_entropy[own], kind="stable")]
        else:
            margins = first - np.where(best == label, second, logs[:, label])
            order = np.argsort(margins, kind="stable")
        waits = (np.arange(len(order)) + 0.5) * (count + HEAD_START)
        turns[order] = np.minimum(turns[order], waits)
    return np.argsort(turns, kind="stable")
