"""Seeded ways to choose and divide rows."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numba import njit

from illocute._util.compiling import cached


def numbered(values: Iterable[Hashable]) -> np.ndarray:
    """The values as numbers from 0, equal where the values are."""
    numbers: dict[Hashable, int] = {}
    return np.fromiter((numbers.setdefault(value, len(numbers)) for value in values), np.int64)


def linked(*keys: np.ndarray) -> np.ndarray:
    """A group for each row, such that rows with any key in common have the same group."""
    parents = np.arange(len(keys[0]))
    for column in keys:
        _, firsts, places = np.unique(column, return_index=True, return_inverse=True)
        _join(parents, firsts[places])
    return np.unique(parents, return_inverse=True)[1]


def partition(
    groups: np.ndarray, labels: np.ndarray, shares: Sequence[float], seed: int
) -> np.ndarray:
    """A part for each row: groups stay whole, and each label divides as near the shares as it can.

    Groups are dealt out, the largest first, to the part that is shortest of their labels.
    """
    sizes = np.bincount(groups)
    turns = np.random.default_rng(seed).permutation(len(sizes))
    order = np.lexsort((turns[groups], -sizes[groups]))
    parts = np.empty(len(groups), np.int64)
    held = np.zeros((len(shares), labels.max(initial=0) + 1))
    parts[order] = _deal(groups[order], labels[order], np.array(shares, float), held)
    return parts


def evened(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Sorted rows, `count` of each label. None is repeated until all of its label are in."""
    order = np.random.default_rng(seed).permutation(len(labels))
    order = order[np.argsort(labels[order], kind="stable")]
    classes = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return np.sort(np.concatenate([np.resize(rows, count) for rows in classes]))


@njit(inline="always")
def _top(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@cached()
def _join(parents: np.ndarray, partners: np.ndarray) -> None:
    for row in range(len(parents)):
        own, other = _top(parents, row), _top(parents, partners[row])
        parents[max(own, other)] = min(own, other)
    for row in range(len(parents)):
        parents[row] = _top(parents, row)


@cached()
def _deal(
    groups: np.ndarray, labels: np.ndarray, shares: np.ndarray, held: np.ndarray
) -> np.ndarray:
    parts, totals = np.empty(len(groups), np.int64), np.zeros(len(shares))
    start = 0
    while start < len(groups):
        end = start + 1
        while end < len(groups) and groups[end] == groups[start]:
            end += 1
        # How much the group would add to each part's sum of squared counts, over its share.
        best, least = 0, np.inf
        for part in range(len(shares)):
            growth = 1e-9 * totals[part]  # so that rare labels do not all go to the first part
            for label in labels[start:end]:
                growth += held[part, label] + 0.5
                held[part, label] += 1
            for label in labels[start:end]:
                held[part, label] -= 1
            if growth / shares[part] < least:
                best, least = part, growth / shares[part]
        for label in labels[start:end]:
            held[best, label] += 1
        totals[best] += end - start
        parts[start:end], start = best, end
    return parts
