"""Every figure that we report, computed from a confusion matrix."""

from collections.abc import Sequence

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.errors import IllocuteError
from illocute.evaluation.coverage import Coverage, auroc, coverage_curve, scores_of
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.confusions import Confusions

RESAMPLES = 2000
CONFIDENCE = 0.95
CALIBRATION_BINS = 10


class Figures(msgspec.Struct):
    accuracy: float
    balanced_accuracy: float
    macro_f1: float
    weighted_f1: float


class Baseline(Figures):
    """The figures for always answering the test set's most frequent label."""

    label: str


class ClassFigures(msgspec.Struct):
    precision: float
    recall: float
    f1: float
    support: int


class Evaluation(Figures, omit_defaults=True):
    count: int
    skipped: int
    calibration_error: float
    intervals: dict[str, tuple[float, float]]
    """For each figure of the summary, its 95% percentile bootstrap interval."""
    majority_baseline: Baseline
    per_class: dict[str, ClassFigures]
    labels: list[str]
    confusion_matrix: list[list[int]]
    """A row for each true label and a column for each predicted one, in the order of `labels`."""
    passed_on: float | None = None
    """For a cascade, the share of the texts that went to its second stage."""
    antecedent_accuracy: float | None = None
    """The share of the known antecedents that were found. A fragment that was missed has none."""
    coverage: list[Coverage] = []
    """For several minimum scores. The other figures count the likeliest label of every text."""
    min_score: float = 0.0
    """The model's own."""
    out_of_scope_auroc: float | None = None

    def confusions(self, source: str = "held-out labelled texts") -> Confusions:
        return Confusions(source=source, labels=self.labels, counts=self.confusion_matrix)


def answers(model: Model, examples: Examples, live: bool = False) -> Predictions:
    """What a model says about the examples, in the columns of their scheme, however unsure."""
    scheme = examples.scheme
    if any(scheme.find(name) is None for name in model.labels):
        raise IllocuteError(
            "the examples have other labels than the model; read them with its scheme"
        )
    if any(model.context_window):
        turns, rows, _ = examples.in_context
        own = model.tag(turns, live=live, min_score=0).take(rows)
    else:
        detailed = model.reads_details or model.listens
        own = model.tag(examples.utterances if detailed else examples.texts, min_score=0)
    return own.under(scheme.names, scheme.columns(model.labels))


def evaluate(
    model: Model,
    examples: Examples,
    seed: int = 0,
    live: bool = False,
    out_of_scope: Sequence[str] = (),
) -> Evaluation:
    """Score a model on examples that were read with its scheme."""
    return judge(answers(model, examples, live), examples, seed, model, out_of_scope)


def judge(
    predictions: Predictions,
    examples: Examples,
    seed: int = 0,
    model: Model | None = None,
    out_of_scope: Sequence[str] = (),
) -> Evaluation:
    """If the predictions are one `model`'s, it also scores the texts that are out of scope."""
    seen = predictions.indices != NO_LABEL
    if not seen.any():
        raise IllocuteError("none of the texts has anything visible in it")
    result = score(
        predictions.names,
        examples.labels[seen],
        predictions.indices[seen],
        predictions.confidences[seen],
        skipped=examples.skipped + int((~seen).sum()),
        seed=seed,
    )
    right, scores = (predictions.indices == examples.labels)[seen], predictions.confidences[seen]
    outside = scores_of(model, out_of_scope) if model else np.empty(0)
    result.min_score = float(model.min_score) if model else 0.0
    result.coverage = coverage_curve(right, scores, outside, result.min_score)
    result.out_of_scope_auroc = auroc(scores, outside) if len(outside) else None
    if predictions.passed_on is not None:
        result.passed_on = float(predictions.passed_on[seen].mean())
    if predictions.antecedents is not None and (true := examples.in_context.antecedents).any():
        result.antecedent_accuracy = float((predictions.antecedents == true)[true > 0].mean())
    return result


def score(
    names: Sequence[str],
    gold: np.ndarray,
    predicted: np.ndarray,
    confidences: np.ndarray,
    skipped: int = 0,
    seed: int = 0,
) -> Evaluation:
    size = len(names)
    confusion = np.bincount(gold * size + predicted, minlength=size * size).reshape(size, size)
    support = confusion.sum(1)
    majority = np.zeros_like(confusion)
    majority[:, support.argmax()] = support
    columns = (*_per_class(*_margins(confusion)), support)
    per_class = zip(*(column.tolist() for column in columns), strict=True)
    return Evaluation(
        **summary(confusion),
        count=len(gold),
        coverage=[],
        skipped=skipped,
        calibration_error=calibration_error(gold == predicted, confidences),
        intervals=_intervals(confusion, seed),
        majority_baseline=Baseline(**summary(majority), label=names[support.argmax()]),
        per_class={name: ClassFigures(*row) for name, row in zip(names, per_class, strict=True)},
        labels=list(names),
        confusion_matrix=confusion.tolist(),
    )


def calibration_error(right: np.ndarray, confidences: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum(confidences * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def _margins(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return confusion.diagonal(), confusion.sum(1), confusion.sum(0)


def _per_class(right: np.ndarray, support: np.ndarray, claimed: np.ndarray) -> list[np.ndarray]:
    return [
        right / claimed.clip(1),
        right / support.clip(1),
        2 * right / (support + claimed).clip(1),
    ]


def _figures(right: np.ndarray, support: np.ndarray, claimed: np.ndarray) -> dict[str, np.ndarray]:
    """The last axis is the label. As in scikit-learn, one that does not occur is in no mean."""
    _, recall, f1 = _per_class(right, support, claimed)
    return {
        "accuracy": right.sum(-1) / support.sum(-1),
        "balanced_accuracy": recall.sum(-1) / np.count_nonzero(support, -1),
        "macro_f1": f1.sum(-1) / np.count_nonzero(support + claimed, -1),
        "weighted_f1": (f1 * support).sum(-1) / support.sum(-1),
    }


def summary(confusion: np.ndarray) -> dict[str, float]:
    return {name: float(value) for name, value in _figures(*_margins(confusion)).items()}


def figures_of(
    true: np.ndarray, said: np.ndarray, counts: np.ndarray, size: int
) -> dict[str, np.ndarray]:
    """For each row of `counts`, which says how many texts have each pair of labels."""
    rows, columns, counts = np.eye(size)[true], np.eye(size)[said], counts.astype(float)
    return _figures(counts @ (rows * columns), counts @ rows, counts @ columns)


def _intervals(confusion: np.ndarray, seed: int) -> dict[str, tuple[float, float]]:
    """Resampling the texts is the same as drawing the cells of the matrix from a multinomial."""
    rng, count, (true, said) = np.random.default_rng(seed), confusion.sum(), confusion.nonzero()
    drawn = rng.multinomial(count, confusion[true, said] / count, RESAMPLES)
    samples = figures_of(true, said, drawn, len(confusion))
    return {name: interval(values) for name, values in samples.items()}


def interval(samples: Sequence[float] | np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(samples, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return low, high
