"""A linear support vector machine, for training and for active learning alike.

One label against the rest, with the squared hinge loss, by dual coordinate descent (Hsieh and
colleagues, 2008). All labels are updated in one pass over an example's features.
"""

from typing import NamedTuple

import numpy as np

from illocute._util.compiling import cached

TOLERANCE, MOST_EPOCHS = 0.05, 30


class SparseRows(NamedTuple):
    """Row `i` has `values[offsets[i]:offsets[i + 1]]` in those `columns`."""

    columns: np.ndarray
    values: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of_dense(cls, matrix: np.ndarray) -> "SparseRows":
        rows, width = matrix.shape
        columns = np.tile(np.arange(width, dtype=np.int32), rows)
        return cls(columns, matrix.ravel(), np.arange(rows + 1) * width)

    def beside(self, other: "SparseRows", first_column: int) -> "SparseRows":
        """The same rows, each followed by the other's, whose columns begin at `first_column`."""
        places = np.repeat(self.offsets[1:], np.diff(other.offsets))
        columns = np.insert(self.columns, places, other.columns + first_column)
        values = np.insert(self.values, places, other.values)
        return SparseRows(columns, values, self.offsets + other.offsets)


class Svm(NamedTuple):
    columns: np.ndarray
    """Those that the examples had, in order."""
    weights: np.ndarray
    """A row for each of those, and a column for each label."""
    bias: np.ndarray


def fit_svm(
    features: SparseRows, labels: np.ndarray, costs: np.ndarray, size: int, seed: int = 0
) -> Svm:
    """`costs` weigh each example's errors against large weights. There are `size` labels."""
    used = np.bincount(features.columns) > 0
    columns = (used.cumsum() - 1).astype(np.uint32)[features.columns]
    rows = columns, features.values.astype(np.float32), features.offsets.astype(np.int64)
    weights = np.zeros((used.sum() + 1, size), np.float32)
    duals, rng = np.zeros((len(labels), size), np.float32), np.random.default_rng(seed)
    ridges, scratch = (0.5 / costs).astype(np.float32), np.empty(size, np.float32)
    for _ in range(MOST_EPOCHS):
        order = rng.permutation(len(labels))
        worst = _epoch(order, *rows, labels.astype(np.int64), ridges, duals, weights, scratch)
        if worst < TOLERANCE:
            break
    return Svm(np.flatnonzero(used), weights[:-1], weights[-1])


@cached(nogil=True, fastmath={"contract"}, error_model="numpy")
def _epoch(
    order: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    ridges: np.ndarray,
    duals: np.ndarray,
    weights: np.ndarray,
    changes: np.ndarray,
) -> float:
    """Return the mean of each example's largest gradient. The last row of weights is the bias."""
    size, last, total = len(changes), len(weights) - 1, 0.0
    for row in order:
        curvature, worst = ridges[row] + 1, 0.0
        for k in range(size):
            changes[k] = weights[last, k]
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], values[at]
            curvature += value * value
            for k in range(size):
                changes[k] += value * weights[column, k]
        for k in range(size):
            side = 1 if k == labels[row] else -1
            gradient = side * changes[k] - 1 + ridges[row] * duals[row, k]
            step = max(-gradient / curvature, -duals[row, k])
            duals[row, k] += step
            changes[k] = side * step
            weights[last, k] += side * step
            worst = max(worst, abs(step) * curvature)
        if worst:
            for at in range(offsets[row], offsets[row + 1]):
                column, value = columns[at], values[at]
                for k in range(size):
                    weights[column, k] += value * changes[k]
        total += worst
    return total / len(order)
