"""The part of a dialogue model that compares a turn with its neighbours, compiled."""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute._util.uncounted import borrowed
from illocute.features.context import ABSENT
from illocute.models.dense import BLOCK, dense, widened

_ZERO = np.float32(0)
NEVER = -1e4
DENSE_LAYERS = 5


class ContextWeights(NamedTuple):
    """`docs/model-format.md` describes the arrays. The last row of a dense layer is its bias."""

    roles: np.ndarray
    scene: np.ndarray
    pointer: np.ndarray
    focus: np.ndarray
    verdict: np.ndarray
    slots: np.ndarray
    echoes: np.ndarray
    appeal: np.ndarray

    def widened(self) -> "ContextWeights":
        """As `compare` needs them."""
        return ContextWeights(*map(widened, self[:DENSE_LAYERS]), *self[DENSE_LAYERS:])


def compare(
    summaries: np.ndarray,
    neighbours: np.ndarray,
    relations: np.ndarray,
    echoes: np.ndarray,
    weights: ContextWeights,
) -> tuple[np.ndarray, np.ndarray]:
    """Each turn's logits, widened, and each earlier neighbour's chance to be its antecedent."""
    roles = np.empty((len(summaries), weights.roles.shape[1]), np.float32)
    return compare_latest(summaries, neighbours, relations, echoes, weights, roles)


@cached(nogil=True, fastmath={"contract"})
def compare_latest(
    summaries: np.ndarray,
    neighbours: np.ndarray,
    relations: np.ndarray,
    echoes: np.ndarray,
    weights: ContextWeights,
    roles: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The last rows of `roles` are filled for these turns. Any others are of earlier turns."""
    neighbours, relations, echoes, weights = borrowed((neighbours, relations, echoes, weights))
    (count, summary), pair = summaries.shape, len(weights.appeal)
    hidden, back, block = len(weights.pointer) - 1, echoes.shape[1], min(BLOCK, count)
    summaries = np.maximum(summaries, _ZERO)
    logits, shares = _empty(count, weights.verdict.shape[1]), np.zeros((count, back), np.float32)
    # The inputs of `scene`, of `focus` and of `verdict`, for one block of turns.
    first = _empty(block, len(weights.scene) - 1)
    middle = _empty(block, max(hidden + pair, weights.scene.shape[1]))
    last = _empty(block, summary + hidden)
    pointers, focus = _empty(block, weights.pointer.shape[1]), _empty(block, weights.focus.shape[1])

    dense(summaries, weights.roles, roles[len(roles) - count :], count)
    for start in range(0, count, BLOCK):
        rows = min(BLOCK, count - start)
        for i in range(rows):
            for k in range(summary):
                first[i, k] = last[i, k] = summaries[start + i, k]
        _pair(roles, neighbours, relations, echoes, weights, start, rows, first)
        dense(first, weights.scene, middle, rows)
        for i in range(rows):
            for k in range(hidden):
                middle[i, k] = max(middle[i, k], _ZERO)
        dense(middle, weights.pointer, pointers, rows)
        for i in range(rows):
            row, earlier = start + i, 0
            while earlier < back and neighbours[row, earlier] != ABSENT:
                earlier += 1
            _attend(first, summary, earlier, weights.appeal, pointers, middle, hidden, i)
            for slot in range(earlier):
                shares[row, slot] = pointers[i, slot]
        dense(middle, weights.focus, focus, rows)
        for i in range(rows):
            for k in range(uint64(hidden)):
                last[i, uint64(summary) + k] = max(focus[i, k], _ZERO) + middle[i, k]
        dense(last, weights.verdict, logits[start:], rows)
    return logits, shares


@cached(nogil=True)
def rule_out_orphans(logits: np.ndarray, neighbours: np.ndarray, dependent: np.ndarray) -> None:
    """Nothing can build on a turn that is not there."""
    for row in range(len(logits)):
        for k in range(logits.shape[1] if neighbours[row, 0] == ABSENT else 0):
            logits[row, k] += np.float32(NEVER * dependent[k])


@njit(inline="always")
def _empty(rows: int, columns: int) -> np.ndarray:
    return np.empty((rows, columns), np.float32)


@njit(fastmath={"contract"})
def _pair(
    roles: np.ndarray,
    neighbours: np.ndarray,
    relations: np.ndarray,
    echoes: np.ndarray,
    weights: ContextWeights,
    start: int,
    rows: int,
    first: np.ndarray,
) -> None:
    """Fill the end of each row of `first` with what its turn makes of each neighbour."""
    slots, echo, pair = weights.slots, weights.echoes, uint64(len(weights.appeal))
    for i in range(rows):
        row, own = start + i, len(roles) - len(neighbours) + start + i
        for slot in range(len(slots)):
            at = uint64(first.shape[1]) - uint64(len(slots) - slot) * pair
            other, relation = neighbours[row, slot], relations[row, slot]
            if other == ABSENT:
                for k in range(pair):
                    first[i, at + k] = _ZERO
                continue
            a = b = c = d = _ZERO
            if slot < echoes.shape[1]:
                a, b = echoes[row, slot, 0], echoes[row, slot, 1]
                c, d = echoes[row, slot, 2], echoes[row, slot, 3]
            for k in range(pair):
                total = roles[own, k] + roles[other, pair + k] + slots[slot, relation, k]
                total += a * echo[0, k] + b * echo[1, k] + c * echo[2, k] + d * echo[3, k]
                first[i, at + k] = max(total, _ZERO)


@njit(fastmath={"contract", "reassoc", "nsz"}, forceinline=True)
def _attend(
    first: np.ndarray,
    summary: int,
    earlier: int,
    appeal: np.ndarray,
    pointers: np.ndarray,
    middle: np.ndarray,
    hidden: int,
    i: int,
) -> None:
    """Turn the pointers into shares, and put the earlier turns' weighted mean after the scene."""
    top, total, pair = np.float32(-np.inf), _ZERO, uint64(len(appeal))
    for slot in range(earlier):
        at, score = uint64(summary) + uint64(slot) * pair, pointers[i, slot]
        for k in range(pair):
            score += appeal[k] * first[i, at + k]
        pointers[i, slot], top = score, max(top, score)
    for slot in range(earlier):
        pointers[i, slot] = np.exp(pointers[i, slot] - top)
        total += pointers[i, slot]
    for k in range(pair):
        middle[i, uint64(hidden) + k] = _ZERO
    for slot in range(earlier):
        at, share = uint64(summary) + uint64(slot) * pair, pointers[i, slot] / total
        pointers[i, slot] = share
        for k in range(pair):
            middle[i, uint64(hidden) + k] += share * first[i, at + k]
