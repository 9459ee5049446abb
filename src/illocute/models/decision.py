"""From logits to probabilities and labels, compiled."""

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.data.packed import ASKS, BLANK, PLAIN, STOPS
from illocute.data.predictions import NO_LABEL
from illocute.data.scheme import Scheme


def moves_of(scheme: Scheme) -> np.ndarray:
    """For each way in which a text can end, where each label's probability goes; or no rows."""
    rules = {ASKS: scheme.question_mark, STOPS: scheme.full_stop}
    moves = np.array([scheme.targets(rules.get(ending, {})) for ending in range(max(rules) + 1)])
    return moves if any(rules.values()) else moves[:0]


@cached(nogil=True, error_model="numpy")
def decide(
    logits: np.ndarray,
    endings: np.ndarray,
    moves: np.ndarray,
    probabilities: np.ndarray,
    indices: np.ndarray,
) -> bool:
    """Take the softmax, let the final mark have its say, and pick the likeliest label.

    `moves` comes from `moves_of`. Return whether every text has probabilities.
    """
    labels = logits.shape[1]
    for row in range(len(logits)):
        best, top = 0, logits[row, 0]
        for k in range(labels):
            if logits[row, k] > top:
                best, top = k, logits[row, k]
        indices[row] = NO_LABEL if endings[row] == BLANK else best
        for k in range(labels):
            probabilities[row, k] = logits[row, k] - top
    weights, before = probabilities.reshape(-1), np.empty(labels, np.float32)
    for at in range(len(weights)):
        weights[at] = _exp(weights[at])
    for row in range(len(logits)):
        total = np.float32(0)
        for k in range(labels):
            total += probabilities[row, k]
        if endings[row] == BLANK:
            for k in range(labels):
                probabilities[row, k] = 0
            continue
        if np.isnan(total):
            return False
        if len(moves) and endings[row] != PLAIN:
            for k in range(labels):
                before[k], probabilities[row, k] = probabilities[row, k], 0
            for k in range(labels):
                probabilities[row, moves[endings[row], k]] += before[k]
            for k in range(labels):
                if probabilities[row, k] > probabilities[row, indices[row]]:
                    indices[row] = k
        for k in range(labels):
            probabilities[row, k] = min(probabilities[row, k] / total, np.float32(1))
    return True


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """For x <= 0, within a millionth. Unlike the library's, a loop of these is vectorised."""
    twos = np.rint(x * np.float32(1.442695))
    rest = x - twos * np.float32(0.693359375) + twos * np.float32(2.1219444e-4)
    series = np.float32(1 / 720)
    for term in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(term)
    if not x > -87:
        return np.float32(0) if x <= -87 else x
    return series * np.int32(np.int32(twos) + 127 << 23).view(np.float32)


@cached(nogil=True)
def group(
    probabilities: np.ndarray, indices: np.ndarray, groups: np.ndarray, sums: np.ndarray, fine: bool
) -> None:
    """Fill `sums`, and put the likeliest group in `indices` or, if `fine`, its likeliest label.

    Where a label of another group is likelier than that one, it gets enough of its own group's
    probability to lead. So the two levels agree, and each gives its likeliest label.
    """
    sums[:] = 0
    for row in range(len(indices)):
        top = indices[row]
        if top == NO_LABEL:
            continue
        own, total = probabilities[row], sums[row]
        for k in range(len(groups)):
            total[groups[k]] = min(total[groups[k]] + own[k], np.float32(1))
        winner = int(groups[top])
        for g in range(len(total)):
            winner = g if total[g] > total[winner] else winner
        if not fine:
            indices[row] = winner
        elif groups[top] != winner:
            best = -1
            for k in range(len(groups)):
                if groups[k] == winner and (best < 0 or own[k] > own[best]):
                    best = k
            lead = own[top] + (total[winner] - own[top]) / np.float32(100)
            rest = (total[winner] - lead) / (total[winner] - own[best])
            for k in range(len(groups)):
                own[k] *= rest if groups[k] == winner else 1
            own[best], indices[row] = lead, best
