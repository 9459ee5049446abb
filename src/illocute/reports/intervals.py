"""Score intervals: Wilson's for a share, and its like for the mean of any bounded values."""

from statistics import NormalDist

import numpy as np

from illocute.evaluation.metrics import CONFIDENCE

Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
TINY = 1e-12
CONTINUITY = 0.5
"""Of one observation's weight. Without it, the short side falls short for a handful of events."""
_OFFSETS = np.r_[0, np.geomspace(2e-3, 2e3, 63)]
_VALUES_AT_ONCE = 1 << 20
_T_TERMS = (
    Z,
    (Z**3 + Z) / 4,
    (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
    (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    1.405,  # the rest of the series at one degree of freedom
)


def wilson(share: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    """With a last axis of share, low and high."""
    spread = Z**2 / size
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return np.stack([share, np.clip(low, 0, share), np.clip(high, share, 1)], -1)


def student(degrees: np.ndarray) -> np.ndarray:
    """What takes the place of `Z` for so many degrees of freedom, by Fisher's expansion."""
    return np.polyval(_T_TERMS[::-1], 1 / np.maximum(degrees, 0.01))


class UpperMargin:
    """How far above its weighted mean the true mean of each column of values may lie.

    It is the highest mean of any distribution up to `top` that Pearson's test would not reject.
    Such a distribution may have values that were never seen, so the margin is sound for rare
    events. For values of 0 and 1, it is Wilson's. It is found as the minimum of the dual problem.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray, top: np.ndarray) -> None:
        below = np.maximum(top, values.max(0)) - values
        parts = np.array_split(_OFFSETS, min(1 + below.size * 64 // _VALUES_AT_ONCE, 64))
        self._roots = np.concatenate([weights @ np.sqrt(x[:, None, None] + below) for x in parts])
        self._means = _OFFSETS[:, None] + weights @ below
        self._variance = weights @ (below - weights @ below) ** 2

    def __call__(self, size: float) -> np.ndarray:
        """For a sample that is worth so many independent observations."""
        margin = (self._means - self._roots**2 / (1 + Z**2 / size)).min(0)
        normal = Z * np.sqrt(self._variance / size)
        return margin + (normal - margin).clip(0, CONTINUITY / size)
