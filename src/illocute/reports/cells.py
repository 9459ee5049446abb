"""A corpus as counts of records that are alike in group, cluster, label and score."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

MOST_CELLS, FEWEST_CLUSTER_BITS = 500_000, 4
SCORE_STEPS = 11
"""Step 0 is for no score, and the others for the tenths."""
ALONE = 0
"""The cluster of a record that has none, and is independent of all others."""
_SHAPE = (1 << 14, 1 << 10, SCORE_STEPS, 1 << 33)
"""Of the group, the label, the step of the score and the cluster."""


class Cells(NamedTuple):
    group: np.ndarray
    label: np.ndarray
    step: np.ndarray
    cluster: np.ndarray
    size: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Cells":
        return Cells(*(column[rows] for column in self))


@lru_cache(1 << 14)
def score_in(written: str) -> float:
    """A spreadsheet may have given it a decimal comma. Zero if it is no probability."""
    try:
        number = float(written.replace(",", "."))
    except ValueError:
        return 0
    return number if 0 <= number <= 1 else 0


def steps_of(scores: np.ndarray) -> np.ndarray:
    return np.ceil(scores * (SCORE_STEPS - 1)).astype(int)


def scores_of(steps: np.ndarray) -> np.ndarray:
    """The middle of each step. A label without a score is taken to be sure."""
    return np.where(steps > 0, (steps - 0.5) / (SCORE_STEPS - 1), 1)


def cluster_number(name: str) -> int:
    # A checksum alone is linear, so that its last bits would follow those of numbered names.
    return 1 + (crc32(name.encode(errors="replace")) * 0x9E3779B97F4A7C15 >> 32 & 0xFFFFFFFF)


class CellCounter:
    """Past `MOST_CELLS`, clusters are merged at random, which leaves their variance unbiased."""

    def __init__(self) -> None:
        self._keys = self._sizes = np.zeros(0, np.int64)
        self._waiting: list[np.ndarray] = []
        self._bits = 32

    @property
    def is_merged(self) -> bool:
        return self._bits < 32

    def add(self, columns: Iterable[np.ndarray]) -> None:
        """Count records, given as the first four columns of `Cells`."""
        self._waiting.append(np.ravel_multi_index(tuple(columns), _SHAPE))
        if sum(map(len, self._waiting)) > max(MOST_CELLS, len(self._keys)):
            self._gather()

    def merged(self, clusters: np.ndarray) -> np.ndarray:
        """The clusters that these have become part of."""
        return np.where(clusters == ALONE, ALONE, 1 + (clusters - 1) % (1 << self._bits))

    def cells(self) -> Cells:
        self._gather()
        group, label, step, cluster = np.unravel_index(self._keys, _SHAPE)
        return Cells(group, label, step, cluster, self._sizes)

    def _gather(self) -> None:
        keys = np.concatenate([self._keys, *self._waiting])
        sizes = np.r_[self._sizes, np.ones(len(keys) - len(self._sizes), np.int64)]
        while True:
            clusters = keys % _SHAPE[-1]
            keys, places = np.unique(keys - clusters + self.merged(clusters), return_inverse=True)
            sizes = np.bincount(places, sizes).astype(np.int64)
            if len(keys) <= MOST_CELLS or self._bits == FEWEST_CLUSTER_BITS:
                break
            self._bits = min(self._bits, MOST_CELLS.bit_length()) - 1
        self._keys, self._sizes, self._waiting = keys, sizes, []
