"""A summary as tables: to read, or as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from msgspec import structs

from illocute.evaluation.report import table
from illocute.formats.formulas import inert
from illocute.reports.summary import CorpusReport, Estimate, Example, Group, Transition

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def percent(estimate: Estimate) -> str:
    return f"{estimate.share:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"


def headline(summary: CorpusReport) -> str:
    more = f" ({summary.unlabelled:,} more had no label)" if summary.unlabelled else ""
    return f"{summary.whole.total:,} utterances{more}. {summary.note}"


def share_rows(groups: Iterable[Group]) -> list[tuple[object, ...]]:
    return [
        (
            *(value or "(none)" for value in group.values),
            act.label,
            f"{act.count:,}",
            *(percent(estimate) for estimate in (act.counted, act.corrected) if estimate),
        )
        for group in groups
        for act in group.acts
    ]


def share_header(summary: CorpusReport) -> list[str]:
    return ["label", "count", "share (95% interval)", *["corrected"] * summary.is_corrected]


def as_text(summary: CorpusReport, parts: Sequence[str]) -> str:
    sections = [headline(summary)]
    if "shares" in parts:
        sections.append(table(share_header(summary), share_rows([summary.whole])))
        if summary.by:
            header = [*summary.by, *share_header(summary)]
            sections.append(table(header, share_rows(summary.groups)))
    if "transitions" in parts:
        pairs = [
            (x.label, x.next, x.count, f"{x.share:.1%}", x.by_another) for x in summary.transitions
        ]
        header = ["label", "next", "count", "share", "by another speaker"]
        sections += "Transitions, as counted", table(header, pairs)
    if "examples" in parts:
        texts = [(x.label, x.score or "", x.text) for x in summary.examples]
        sections += "Typical examples", table(["label", "score", "text"], texts)
    # A corpus must not be able to send commands to a terminal.
    return _CONTROL.sub("\ufffd", "\n\n".join(sections)) + "\n"


def as_csv(summary: CorpusReport, part: str, separator: str = ",") -> str:
    rows: list[Sequence[object]]
    if part == "shares":
        header = [*summary.by, "label", "count", "total", "share", "low", "high"]
        header += ["corrected", "corrected_low", "corrected_high"] * summary.is_corrected
        rows = [header] + [
            (*group.values, act.label, act.count, group.total, *structs.astuple(act.counted))
            + (structs.astuple(act.corrected) if act.corrected else ())
            for group in summary.groups or [summary.whole]
            for act in group.acts
        ]
    else:
        kind = Transition if part == "transitions" else Example
        rows = [kind.__struct_fields__, *map(structs.astuple, getattr(summary, part))]
    written = io.StringIO()
    cells = ((inert(x) if isinstance(x, str) else x for x in row) for row in rows)
    csv.writer(written, delimiter=separator).writerows(cells)
    return written.getvalue()
