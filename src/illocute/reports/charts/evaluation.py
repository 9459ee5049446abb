"""The charts of an evaluation, each with all its models side by side."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from illocute.evaluation.metrics import Evaluation
from illocute.evaluation.report import TITLES
from illocute.reports.charts.parts import (
    dots,
    fitted,
    in_percent,
    largest,
    legend,
    matrices,
    panels,
    row_panels,
    selection,
    series_style,
)
from illocute.reports.charts.rendering import SOFT, Chart
from illocute.reports.intervals import wilson

MOST_LABELS = 60

Results = Mapping[str, Evaluation]


def charts(results: Results) -> dict[str, Chart]:
    first = next(iter(results.values()))
    counts = np.sum([result.confusion_matrix for result in results.values()], 0)
    used = counts.sum(0) + counts.sum(1)
    drawn = [at for at in largest(used.tolist(), MOST_LABELS) if used[at]]
    fewer = selection(len(drawn), int(np.count_nonzero(used)), "most frequent labels")
    return {
        "scores": Chart(
            "Scores",
            f"Lines are 95% intervals. The baseline always says {first.majority_baseline.label}.",
            partial(_scores, results),
        ),
        "labels": Chart(
            "Labels", "Lines are 95% Wilson intervals." + fewer, partial(_labels, results, drawn)
        ),
        "confusions": Chart(
            "Confusion matrix",
            "A row for each true label, with the share of it that got each predicted one." + fewer,
            partial(_confusions, results, drawn),
        ),
        "coverage": Chart(
            "Accuracy against coverage",
            "Each point is a minimum score: the share of the texts that reach it, and how many of "
            "those are right.",
            partial(_coverage, results),
        ),
    }


def _scores(results: Results) -> Figure:
    first = next(iter(results.values()))
    figure, (axes,) = row_panels([f"n = {first.count:,}"], list(TITLES.values()), len(results))
    dots(
        axes,
        [np.array([(getattr(r, x), *r.intervals[x]) for x in TITLES]) for r in results.values()],
    )
    baseline = [getattr(first.majority_baseline, name) for name in TITLES]
    axes.plot(baseline, range(len(TITLES)), "x", color=SOFT, markersize=4)
    axes.set_xlim(0, 1)
    legend(figure, axes.lines, [*results, "baseline"])
    return figure


def _labels(results: Results, drawn: list[int]) -> Figure:
    first = next(iter(results.values()))
    labels = [first.labels[at] for at in drawn]
    sizes = (f" (n = {first.per_class[label].support:,})" for label in labels)
    names = list(map(str.__add__, fitted(labels), sizes))
    figure, grid = row_panels(["precision", "recall"], names, len(results))
    for axes, axis in zip(grid, (0, 1), strict=True):
        series = []
        for matrix in (np.array(result.confusion_matrix) for result in results.values()):
            total = np.where(matrix.sum(axis), matrix.sum(axis), np.nan)
            series.append(wilson(matrix.diagonal() / total, total)[drawn])
        dots(axes, series)
        axes.set_xlim(0, 1)
    legend(figure, grid[0].lines, list(results))
    return figure


def _confusions(results: Results, drawn: list[int]) -> Figure:
    labels = next(iter(results.values())).labels
    order = drawn + sorted(set(range(len(labels))) - set(drawn))
    counts = {name: np.array(x.confusion_matrix)[drawn][:, order] for name, x in results.items()}
    return matrices(counts, [labels[at] for at in drawn], ("true", "predicted"))


def _coverage(results: Results) -> Figure:
    figure, (axes,) = panels([""], 1, 2.2)
    for at, result in enumerate(results.values()):
        points = [(x.coverage, x.accuracy) for x in result.coverage if x.accuracy is not None]
        axes.plot(*zip(*points, strict=True), linewidth=1.2, **series_style(at))
    axes.set(xlim=(0, 1), xlabel="coverage", ylabel="accuracy")
    axes.set_ylim(*np.clip(axes.get_ylim(), 0, 1))
    axes.grid()
    in_percent(axes, "x", most=6)
    in_percent(axes, "y")
    legend(figure, axes.lines, list(results))
    return figure
