"""The learning curve of a project: whether more labels still help."""

import math
from collections.abc import Collection, Mapping

import msgspec
import numpy as np

from illocute.annotation.assignment import ROUND
from illocute.annotation.project import RANDOM_SHARE
from illocute.evaluation.comparison import compare
from illocute.evaluation.metrics import score
from illocute.training.active import fit_linear
from illocute.training.pool import Pool

FEWEST_TESTED, FEWEST_TRAINED, POINTS = 10, 10, 8
ENOUGH_TESTED, ENOUGH_AT_THE_TOP, TOP = 100, 30, 0.97
"""Random items that a flat curve needs. Fewer do if its macro-F1 has little room left to rise."""
SLIGHT = 0.03
"""The curve is flat if doubling the labels has surely gained less macro-F1 than this."""


class Point(msgspec.Struct):
    labels: int
    accuracy: float
    macro_f1: float
    interval: tuple[float, float]
    """Of the macro-F1."""


class Curve(msgspec.Struct):
    tested: int
    points: list[Point] = []
    gain: float | None = None
    """In macro-F1, from the later half of the labels."""
    gain_interval: tuple[float, float] | None = None
    trend: str = "unclear"
    """Or "rising", or "flat"."""
    needed: int | None = None
    """While it is unclear, about how many more labels it takes to tell."""
    left: int | None = None
    """In a project, how many items are still on offer."""


def learning_curve(pool: Pool, labels: Mapping[int, str], random: Collection[int]) -> Curve:
    """Learn from more and more of the chosen items, in their order, and test on the random ones."""
    names, pool = pool.scheme.names, pool.without_start()  # a trained model has only the labels
    usable = np.array([(row, names.index(x)) for row, x in labels.items() if x in names], int)
    rows, gold = usable.reshape(-1, 2).T
    tested = np.isin(rows, list(random))
    curve, total = Curve(int(tested.sum())), int((~tested).sum())
    curve.needed = _labels_for(ENOUGH_AT_THE_TOP, curve.tested, total)
    if curve.tested < FEWEST_TESTED:
        return curve
    train, test, predicted = pool.features(rows[~tested]), pool.features(rows[tested]), {}
    for size in (total * step // POINTS for step in range(1, POINTS + 1)):
        if size >= FEWEST_TRAINED and (
            model := fit_linear(pool, train[:size], gold[~tested][:size])
        ):
            probabilities = model.probabilities(test)
            predicted[size] = probabilities.argmax(1)
            found = score(names, gold[tested], predicted[size], probabilities.max(1))
            curve.points.append(
                Point(size, found.accuracy, found.macro_f1, found.intervals["macro_f1"])
            )
    if total // 2 in predicted:
        differences = compare(
            gold[tested], {"half": predicted[total // 2], "all": predicted[total]}
        )
        gain = next(found for found in differences if found.figure == "macro_f1")
        curve.gain, curve.gain_interval = gain.difference, gain.interval
        (low, high), at_the_top = gain.interval, curve.points[-1].macro_f1 >= TOP
        enough = ENOUGH_AT_THE_TOP if at_the_top else ENOUGH_TESTED
        if low > 0:
            curve.trend, curve.needed = "rising", None
        elif (high < SLIGHT or at_the_top) and curve.tested >= enough:
            curve.trend, curve.needed = "flat", None
        else:  # the interval must shrink to clear one of the two limits, and does so as a root
            excess = (high - low) / 2 / max(gain.difference, SLIGHT - gain.difference)
            wanted = enough if at_the_top else max(enough, curve.tested * excess**2)
            curve.needed = _labels_for(wanted, curve.tested, total)
    return curve


def _labels_for(wanted: float, tested: int, taught: int) -> int:
    """How many more labels, in whole rounds, bring the random items up to `wanted`."""
    share = tested / (tested + taught) if tested else RANDOM_SHARE
    return ROUND * max(1, math.ceil((wanted - tested) / share / ROUND))
