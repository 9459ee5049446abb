"""A report as tables: to read, or as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import structs

from illocute.evaluation.report import table
from illocute.formats.formulas import inert
from illocute.reports.results import (
    AuditPlan,
    CorpusReport,
    Estimate,
    Example,
    Group,
    GroupDifference,
    Transition,
    Trend,
)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")
_ROWS = {
    "differences": GroupDifference,
    "trends": Trend,
    "plan": AuditPlan,
    "transitions": Transition,
    "examples": Example,
}
WHOLE = "(all)"


class ReportTable(NamedTuple):
    title: str
    header: list[str]
    rows: Sequence[Sequence[object]]


def printable(text: str) -> str:
    """A corpus must not be able to send commands to a terminal, or to break a figure's XML."""
    return _CONTROL.sub("\ufffd", text)


def percent(estimate: Estimate | None) -> str:
    if not estimate:
        return "-"
    return f"{estimate.share:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"


def _points(value: float, low: float, high: float, digits: int) -> str:
    return "{:+.{d}f} ({:+.{d}f} to {:+.{d}f})".format(100 * value, 100 * low, 100 * high, d=digits)


def headline(report: CorpusReport) -> str:
    more = f" ({report.unlabelled:,} more had no label)" if report.unlabelled else ""
    return f"{report.whole.total:,} utterances{more}. {report.note} {report.intervals}"


def compared(report: CorpusReport) -> str:
    """Which shares the differences and trends are of."""
    return "corrected" if report.whole.audited else "as counted"


def shares(report: CorpusReport, groups: Sequence[Group] = ()) -> ReportTable:
    """Those of the groups, or else of the whole corpus."""
    header = [*report.by * bool(groups), "label", "count", "share (95% interval)"]
    rows = [
        (
            *(value or "(none)" for value in group.values),
            act.label,
            f"{act.count:,}",
            *map(percent, [act.counted, *[act.corrected] * report.is_corrected]),
        )
        for group in groups or [report.whole]
        for act in group.acts
    ]
    return ReportTable("", header + ["corrected"] * report.is_corrected, rows)


def differences(report: CorpusReport) -> ReportTable:
    return ReportTable(
        f"Differences in percentage points, {compared(report)}",
        ["group", "minus", "label", "difference (95% interval)"],
        [
            (x.group, x.minus, x.label, _points(x.difference, x.low, x.high, 1))
            for x in report.differences
        ],
    )


def trends(report: CorpusReport) -> ReportTable:
    return ReportTable(
        f"Trends in percentage points a year, {compared(report)}",
        ["group", "years", "label", "change (95% interval)"],
        [
            (
                x.group or WHOLE,
                f"{x.first}–{x.last}",
                x.label,
                _points(x.per_year, x.low, x.high, 2),
            )
            for x in report.trends
        ],
    )


def plan(report: CorpusReport) -> ReportTable:
    wanted = f"{100 * report.plan[0].wanted:g}" if report.plan else ""
    return ReportTable(
        f"More labels, for intervals at most {wanted} percentage points wide",
        ["group", "audited", "widest interval", "more labels"],
        [
            (
                x.group or WHOLE,
                f"{x.audited:,}",
                f"{100 * x.widest:.1f}",
                "needs a larger corpus" if x.more is None else f"{x.more:,}",
            )
            for x in report.plan
        ],
    )


def transitions(report: CorpusReport) -> ReportTable:
    return ReportTable(
        "Transitions, as counted",
        ["label", "next", "count", "share", "by another speaker"],
        [(x.label, x.next, x.count, f"{x.share:.1%}", x.by_another) for x in report.transitions],
    )


def examples(report: CorpusReport) -> ReportTable:
    rows = [(x.label, x.score or "", x.text) for x in report.examples]
    return ReportTable("Typical examples", ["label", "score", "text"], rows)


def as_text(report: CorpusReport, parts: Sequence[str]) -> str:
    tables = []
    if "shares" in parts:
        tables += [shares(report), *[shares(report, report.groups)] * bool(report.by)]
    others = (differences, trends, plan, transitions, examples)
    tables += [make(report) for name, make in zip(_ROWS, others, strict=True) if name in parts]
    sections = [x for t in tables if t.rows for x in (t.title, table(t.header, t.rows)) if x]
    return printable("\n\n".join([headline(report), *sections])) + "\n"


def as_csv(report: CorpusReport, part: str, separator: str = ",") -> str:
    if part != "shares":
        rows = map(structs.astuple, getattr(report, part))
        return csv_lines([_ROWS[part].__struct_fields__, *rows], separator)
    header = [*report.by, "label", "count", "total", "share", "low", "high"]
    header += ["corrected", "corrected_low", "corrected_high"] * report.is_corrected
    header += ["audited"] * bool(report.whole.audited)
    cells = (
        (
            *(*group.values, act.label, act.count, group.total, *structs.astuple(act.counted)),
            *(structs.astuple(act.corrected) if act.corrected else [None] * 3),
            group.audited,
        )[: len(header)]
        for group in report.groups or [report.whole]
        for act in group.acts
    )
    return csv_lines([header, *cells], separator)


def csv_lines(rows: Iterable[Sequence[object]], separator: str) -> str:
    written = io.StringIO()
    cells = ((inert(x) if isinstance(x, str) else x for x in row) for row in rows)
    csv.writer(written, delimiter=separator).writerows(cells)
    return written.getvalue()
