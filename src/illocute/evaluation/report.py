"""An evaluation as text. The tables read well in a terminal, and are Markdown too."""

import unicodedata
from collections.abc import Sequence

from illocute.evaluation.metrics import Evaluation

TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
    "weighted_f1": "weighted F1",
}


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(3, *map(_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    padded = (
        (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in cells
    )
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return (
        f"{value:,}" if isinstance(value, int) else " ".join(str(value).split()).replace("|", r"\|")
    )


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def summary_table(result: Evaluation) -> str:
    baseline = result.majority_baseline
    rows = [
        (
            title,
            getattr(result, name),
            "{:.3f} to {:.3f}".format(*result.intervals[name]),
            getattr(baseline, name),
        )
        for name, title in TITLES.items()
    ]
    return table(["", "score", "95% interval", f"majority baseline ({baseline.label})"], rows)


def report(result: Evaluation) -> str:
    skipped = f" ({result.skipped:,} more had no text or no usable label)" if result.skipped else ""
    classes = [
        (name, c.precision, c.recall, c.f1, c.support) for name, c in result.per_class.items()
    ]
    confusion = [
        (name, *row) for name, row in zip(result.labels, result.confusion_matrix, strict=True)
    ]
    return "\n\n".join(
        [
            f"{result.count:,} texts{skipped}; calibration error {result.calibration_error:.3f}",
            summary_table(result),
            table(["label", "precision", "recall", "F1", "support"], classes),
            "Confusion matrix",
            table(["true / predicted", *result.labels], confusion),
        ]
    )
