"""Reports as single HTML files, with no script and nothing to fetch."""

import math
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import jinja2
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.scheme import spelling
from illocute.evaluation.comparison import Difference
from illocute.evaluation.metrics import Evaluation
from illocute.evaluation.report import TITLES, headline
from illocute.formats.examples import Examples
from illocute.reports import tables
from illocute.reports.counting import LONGEST_EXAMPLE
from illocute.reports.groups import YEAR
from illocute.reports.summary import CorpusReport, Group

LABELS_DRAWN, GROUPS_DRAWN, GROUPS_LISTED = 12, 24, 200
SMALLEST_YEAR = 20
"""The interval of a year with fewer utterances would flatten the rest of the chart."""
COLOURS = ("#1f625c", "#b4501e", "#4a56b8", "#8a7300")
"""Of the lines over the years. With more lines than these, the groups are drawn as bars."""
ERRORS_SHOWN = 25


class Mistake(NamedTuple):
    text: str
    true: str
    given: str
    score: float
    place: str


class Line(NamedTuple):
    name: str
    colour: str
    years: dict[int, Group]


def _lines(summary: CorpusReport) -> list[Line]:
    """If the groups are by year, a line for each value of the other fields."""
    if YEAR not in (by := list(map(spelling, summary.by))):
        return []
    found: dict[str, dict[int, Group]] = {}
    for group in summary.groups:
        others = list(group.values)
        if (year := others.pop(by.index(YEAR))) and group.total >= SMALLEST_YEAR:
            name = ", ".join(value or "(none)" for value in others)
            found.setdefault(name, {})[int(year)] = group
    if len(found) > len(COLOURS) or max(map(len, found.values()), default=0) < 3:
        return []
    return [Line(name, c, found[name]) for name, c in zip(found, COLOURS, strict=False)]


def _round_up(share: float) -> float:
    """Where an axis can end so that its middle is a round number too."""
    unit = 10.0 ** math.floor(math.log10(max(share, 0.001)))
    return next(unit * step for step in (1, 2, 3, 4, 5, 6, 8, 10) if unit * step >= share - 1e-9)


def _render(template: str, **values: object) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("illocute.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"f": format, "round_up": _round_up}
    return pages.get_template(template).render(values)


def stats_page(summary: CorpusReport, parts: Sequence[str]) -> str:
    """Charts have room for the largest groups and the most frequent labels."""
    acts, groups = summary.whole.acts, summary.groups
    drawn = sorted(np.argsort([-act.count for act in acts], stable=True)[:LABELS_DRAWN].tolist())
    largest = np.argsort([-group.total for group in groups], stable=True)
    lines = _lines(summary)
    pairs = {(x.label, x.next): x for x in summary.transitions}
    names = [acts[at].label for at in drawn]
    return _render(
        "stats.html",
        summary=summary,
        parts=parts,
        tables=tables,
        smallest_year=SMALLEST_YEAR,
        drawn=drawn,
        names=names,
        lines=lines,
        dated=[group for line in lines for group in line.years.values()],
        groups=[groups[at] for at in sorted(largest[:GROUPS_DRAWN])],
        listed=[groups[at] for at in sorted(largest[:GROUPS_LISTED])],
        after={
            title: [[getattr(pairs.get((a, b)), count, 0) for b in summary.labels] for a in names]
            for title, count in (("Whoever speaks", "count"), ("Another speaker", "by_another"))
        },
    )


def surest_errors(found: Predictions, examples: Examples) -> list[Mistake]:
    wrong = np.flatnonzero((found.indices != examples.labels) & (found.indices != NO_LABEL))
    scores, said = found.confidences, examples.utterances
    return [
        Mistake(
            said[row].text[:LONGEST_EXAMPLE],
            found.names[examples.labels[row]],
            found.names[found.indices[row]],
            scores.item(row),
            f"{PurePath(said[row].file).name}:{said[row].line}",
        )
        for row in wrong[np.argsort(-scores[wrong], stable=True)][:ERRORS_SHOWN]
    ]


def evaluation_page(
    results: Mapping[str, Evaluation],
    said: Mapping[str, Predictions],
    examples: Examples,
    differences: Sequence[Difference] = (),
) -> str:
    return _render(
        "evaluation.html",
        files=list(dict.fromkeys(PurePath(x.file).name for x in examples.utterances)),
        results=results,
        errors={name: surest_errors(found, examples) for name, found in said.items()},
        differences=differences,
        titles=TITLES,
        headline=headline,
    )
