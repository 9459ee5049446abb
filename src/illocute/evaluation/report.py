"""An evaluation as text. The tables read well in a terminal, and are Markdown too."""

import unicodedata
from collections.abc import Mapping, Sequence

from illocute.evaluation.agreement import Agreement
from illocute.evaluation.comparison import Difference
from illocute.evaluation.metrics import Evaluation

TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro-F1",
    "weighted_f1": "weighted F1",
}
SHOWN_DISAGREEMENTS = 50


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
    if value is None:
        return "-"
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


def with_interval(result: Evaluation, figure: str) -> str:
    return "{:.3f} ({:.3f} to {:.3f})".format(getattr(result, figure), *result.intervals[figure])


def differences_table(differences: Sequence[Difference]) -> str:
    rows = [
        (
            f"{d.second} minus {d.first}",
            TITLES[d.figure],
            f"{d.difference:+.3f}",
            "{:+.3f} to {:+.3f}".format(*d.interval),
            f"{d.p_value:.4f}",
        )
        for d in differences
    ]
    return table(["models", "figure", "difference", "95% interval", "p"], rows)


def comparison_report(results: Mapping[str, Evaluation], differences: Sequence[Difference]) -> str:
    scores = [(name, *(with_interval(r, f) for f in TITLES)) for name, r in results.items()]
    return "\n\n".join(
        [
            *(f"## {name}\n\n{report(result)}" for name, result in results.items()),
            "## Comparison",
            table(["model", *TITLES.values()], scores),
            differences_table(differences),
            "p is from a paired permutation test, adjusted for the number of pairs (Holm).",
        ]
    )


def headline(result: Evaluation) -> str:
    skipped = f" ({result.skipped:,} more had no text or no usable label)" if result.skipped else ""
    passed = "" if result.passed_on is None else f"; {result.passed_on:.1%} passed on"
    if result.antecedent_accuracy is not None:
        passed += f"; {result.antecedent_accuracy:.1%} of the antecedents found"
    return (
        f"{result.count:,} texts{skipped}{passed}; calibration error {result.calibration_error:.3f}"
    )


def coverage_section(result: Evaluation) -> list[str]:
    if not result.coverage:
        return []
    header = ["minimum score", "coverage", "accuracy"]
    rows: list[tuple[object, ...]] = [
        (
            f"{row.min_score:g}" + " (its own)" * (0 < row.min_score == result.min_score),
            row.coverage,
            row.accuracy,
            row.refused,
        )
        for row in result.coverage
    ]
    title = "Coverage is the share of the texts that reach a minimum score"
    if result.out_of_scope_auroc is not None:
        header.append("out of scope, turned down")
        title += f"; out-of-scope AUROC {result.out_of_scope_auroc:.3f}"
    return [title, table(header, [row[: len(header)] for row in rows])]


def report(result: Evaluation) -> str:
    classes = [
        (name, c.precision, c.recall, c.f1, c.support) for name, c in result.per_class.items()
    ]
    confusion = [
        (name, *row) for name, row in zip(result.labels, result.confusion_matrix, strict=True)
    ]
    return "\n\n".join(
        [
            headline(result),
            summary_table(result),
            table(["label", "precision", "recall", "F1", "support"], classes),
            *coverage_section(result),
            "Confusion matrix",
            table(["true / predicted", *result.labels], confusion),
        ]
    )


def agreement_report(result: Agreement) -> str:
    kappa = "Cohen's kappa" if result.measure == "cohen" else "Fleiss' kappa"
    figures = [
        (title, getattr(result, name), span and "{:.3f} to {:.3f}".format(*span), count)
        for name, title, count in (
            ("kappa", kappa, result.complete),
            ("alpha", "Krippendorff's alpha", result.count),
            ("observed", "observed agreement", result.count),
        )
        for span in [result.intervals[name]]
    ]
    unmatched = f" ({result.unmatched:,} more have only one)" * bool(result.unmatched)
    parts = [
        f"{result.count:,} items with two or more labels{unmatched}; "
        f"{len(result.disagreements):,} with a disagreement",
        table(["", "score", "95% interval", "items"], figures),
        table(["label", "agreement"], list(result.per_label.items())),
    ]
    if len(result.labellers) > 2:
        pairs = [(pair.first, pair.second, pair.kappa, pair.count) for pair in result.pairs]
        parts.append(table(["one", "other", "Cohen's kappa", "items"], pairs))
    if shown := result.disagreements[:SHOWN_DISAGREEMENTS]:
        rows = [(item.id, *item.labels, _printable(item.text[:80])) for item in shown]
        parts.append(table(["id", *result.labellers, "text"], rows))
    if len(result.disagreements) > len(shown):
        parts.append(f"These are the first {len(shown)} disagreements; --json lists them all.")
    return "\n\n".join(parts)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
