"""Whether two models differ on one test set by more than chance."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.evaluation.metrics import RESAMPLES, Evaluation, Figures, figures_of, interval, judge
from illocute.formats.examples import Examples
from illocute.models.base import Model

PERMUTATIONS, AT_ONCE = 10_000, 1000


class Difference(msgspec.Struct):
    """The second model's figure minus the first's."""

    first: str
    second: str
    figure: str
    difference: float
    interval: tuple[float, float]
    p_value: float
    """From a paired permutation test, two-sided; by Holm's method, for all pairs on this figure."""


class ModelComparison(NamedTuple):
    models: dict[str, Evaluation]
    differences: list[Difference]
    predictions: dict[str, Predictions]
    examples: Examples

    @classmethod
    def of(
        cls,
        said: dict[str, Predictions],
        examples: Examples,
        seed: int,
        models: Mapping[str, Model],
        out_of_scope: Sequence[str],
    ) -> "ModelComparison":
        """The differences are over the texts that all have labelled."""
        results = {x: judge(said[x], examples, seed, models.get(x), out_of_scope) for x in said}
        seen = np.all([found.indices != NO_LABEL for found in said.values()], 0)
        columns = {name: found.indices[seen] for name, found in said.items()}
        return cls(results, compare(examples.labels[seen], columns, seed), said, examples)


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

    def gaps(kept: np.ndarray, swapped: np.ndarray) -> np.ndarray:
        """Draws × figures."""
        before, after = (
            figures_of(np.r_[true, true], np.r_[one, other], np.c_[weights], size)
            for weights in ((kept, swapped), (swapped, kept))
        )
        return np.stack([after[figure] - before[figure] for figure in before], 1)

    (observed,) = gaps(counts[None], 0 * counts[None])
    drawn = rng.multinomial(len(gold), counts / len(gold), RESAMPLES)
    resampled = gaps(drawn, 0 * drawn)
    swaps = (
        rng.binomial(counts, 0.5, (AT_ONCE, len(counts))) for _ in range(PERMUTATIONS // AT_ONCE)
    )
    by_chance = np.concatenate([gaps(counts - swapped, swapped) for swapped in swaps])
    p_values = ((abs(by_chance) >= abs(observed) - 1e-12).sum(0) + 1) / (PERMUTATIONS + 1)
    return {
        figure: (observed.item(i), interval(resampled[:, i]), p_values.item(i))
        for i, figure in enumerate(Figures.__struct_fields__)
    }
