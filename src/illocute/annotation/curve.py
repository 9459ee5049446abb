"""The learning curve of a project: whether more labels still help."""

from collections.abc import Collection, Mapping

import msgspec
import numpy as np

from illocute.evaluation.comparison import compare
from illocute.evaluation.metrics import score
from illocute.training.active import fit_linear
from illocute.training.pool import Pool

FEWEST_TESTED, FEWEST_TRAINED, POINTS = 10, 10, 8
ENOUGH_TESTED = 100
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


def learning_curve(pool: Pool, labels: Mapping[int, str], random: Collection[int]) -> Curve:
    """Learn from more and more of the chosen items, in their order, and test on the random ones."""
    names, pool = pool.scheme.names, pool.without_start()  # a trained model has only the labels
    usable = np.array([(row, names.index(x)) for row, x in labels.items() if x in names], int)
    rows, gold = usable.reshape(-1, 2).T
    tested = np.isin(rows, list(random))
    curve, total = Curve(int(tested.sum())), int((~tested).sum())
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
        if gain.interval[0] > 0:
            curve.trend = "rising"
        elif gain.interval[1] < SLIGHT and curve.tested >= ENOUGH_TESTED:
            curve.trend = "flat"
    return curve
