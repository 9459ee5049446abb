"""Whether two models differ on one test set by more than chance."""

from collections.abc import Mapping
from itertools import combinations

import msgspec
import numpy as np

from illocute.evaluation.metrics import RESAMPLES, Figures, interval, summary

PERMUTATIONS = 10_000


class Difference(msgspec.Struct):
    """The second model's figure minus the first's."""

    first: str
    second: str
    figure: str
    difference: float
    interval: tuple[float, float]
    p_value: float
    """From a paired permutation test, two-sided; by Holm's method, for all pairs on this figure."""


def compare(gold: np.ndarray, answers: Mapping[str, np.ndarray], seed: int = 0) -> list[Difference]:
    """Test each pair of models, given their answers for the same texts."""
    found = [
        Difference(first, second, figure, *result)
        for first, second in combinations(answers, 2)
        for figure, result in _paired(gold, answers[first], answers[second], seed).items()
    ]
    for figure in Figures.__struct_fields__:
        family = sorted((d for d in found if d.figure == figure), key=lambda d: d.p_value)
        floor = 0.0
        for rank, difference in enumerate(family):
            difference.p_value = floor = min(
                1, max(floor, (len(family) - rank) * difference.p_value)
            )
    return found


def _paired(
    gold: np.ndarray, first: np.ndarray, second: np.ndarray, seed: int
) -> dict[str, tuple[float, tuple[float, float], float]]:
    """Texts with the same label and answers are alike, so it is enough to draw their counts."""
    (true, one, other), counts = np.unique([gold, first, second], axis=1, return_counts=True)
    size, rng = max(true.max(), one.max(), other.max()) + 1, np.random.default_rng(seed)
    cells = np.r_[true * size + one, true * size + other]

    def gap(kept: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        before, after = (
            summary(np.bincount(cells, weights, size * size).reshape(size, size))
            for weights in (np.r_[kept, swapped], np.r_[swapped, kept])
        )
        return np.array([after[figure] - before[figure] for figure in before])

    none = np.zeros_like(counts)
    observed = gap(counts, none)
    drawn = (rng.multinomial(len(gold), counts / len(gold)) for _ in range(RESAMPLES))
    resampled = np.array([gap(kept, none) for kept in drawn])
    swaps = (rng.binomial(counts, 0.5) for _ in range(PERMUTATIONS))
    by_chance = np.array([gap(counts - swapped, swapped) for swapped in swaps])
    p_values = ((abs(by_chance) >= abs(observed) - 1e-12).sum(0) + 1) / (PERMUTATIONS + 1)
    return {
        figure: (observed.item(i), interval(resampled[:, i]), p_values.item(i))
        for i, figure in enumerate(Figures.__struct_fields__)
    }
