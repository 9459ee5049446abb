"""What a linear model sees of a text, in training and in active learning."""

from collections.abc import Mapping

import numpy as np

from illocute.data.packed import Packed
from illocute.features.hashed import KINDS, hashed, shares
from illocute.training.settings import Blend
from illocute.training.svm import SparseRows


def weights_of(blend: Blend) -> dict[int, float]:
    weights = blend.edges, blend.words, blend.short_runs, blend.long_runs
    return dict(zip(KINDS, weights, strict=True))


def hashed_rows(texts: Packed, characters: np.ndarray, weights: Mapping[int, float]) -> SparseRows:
    """The buckets of each kind, with values whose length is that kind's weight."""
    rows = SparseRows.of_dense(np.empty((len(texts.starts), 0), np.float32))
    for kind, weight in weights.items():
        if weight:
            buckets, offsets = hashed(texts, characters, kind)
            values = np.repeat(weight * shares(offsets), np.diff(offsets))
            rows = rows.beside(SparseRows(buckets, values, offsets), 0)
    return rows


def rarity(rows: SparseRows) -> np.ndarray:
    """Each column's inverse document frequency, scaled to keep the rows about as long."""
    counts = np.bincount(rows.columns)
    weights = np.log(len(rows.offsets) / (counts + 1).astype(np.float32)).clip(0) + 1
    return weights / np.sqrt(np.average(weights**2, weights=counts), dtype=np.float32)
