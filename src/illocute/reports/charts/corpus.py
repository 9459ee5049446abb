"""The charts of a report on a corpus."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from msgspec import structs

from illocute.reports import tables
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
from illocute.reports.charts.rendering import COLOURS, INK, PALE, SOFT, Chart
from illocute.reports.comparisons import without, year_field
from illocute.reports.groups import group_key
from illocute.reports.results import Act, CorpusReport, Group, group_name

MOST_PANELS, MOST_ROWS, MOST_BARS = 12, 24, 40
FEW_CONTRASTS = 2
"""So few differences or trends get a panel each, with a row for each act."""
SMALLEST_YEAR, FEWEST_YEARS = 20, 3
"""The interval of a year with fewer utterances would flatten the rest of the chart."""


def charts(report: CorpusReport) -> dict[str, list[Chart]]:
    """For each part of the report. The last of a part is its main one."""
    acts = largest([act.count for act in report.whole.acts], MOST_PANELS)
    fewer = selection(len(acts), len(report.labels), "most frequent labels")
    bars = largest([act.count for act in report.whole.acts], MOST_BARS)
    caption = "Lines are 95% intervals." + selection(len(bars), len(report.labels), "most frequent")
    found = {"shares": [Chart("Shares", caption, partial(_whole, report, bars))]}
    title = f"By {' and '.join(report.by)}"
    if lines := _lines(report):
        caption = "Bands are 95% intervals. Each act has its own scale."
        if sum(map(len, lines.values())) < len(report.groups):
            audited = ", some audited," * bool(report.whole.audited)
            caption += f" Only years with {SMALLEST_YEAR} utterances or more{audited} are drawn."
        found["shares"] += [Chart(title, caption + fewer, partial(_years, report, acts, lines))]
    elif report.groups:
        groups = [report.groups[at] for at in largest([x.total for x in report.groups], MOST_ROWS)]
        caption = "Lines are 95% intervals." + selection(len(groups), len(report.groups), "largest")
        found["shares"] += [Chart(title, caption + fewer, partial(_groups, report, acts, groups))]
    for part, unit in (("differences", "percentage points"), ("trends", "points a year")):
        if count := len(getattr(report, part)) // len(report.labels):
            caption = "Lines are 95% intervals." + selection(MOST_ROWS, count, "first") + fewer
            draw = partial(_contrasts, report, acts, part, unit)
            found[part] = [Chart(part.capitalize(), caption, draw)]
    if report.transitions:
        caption = "Each row shows what follows an act in the same dialogue, as counted." + fewer
        found["transitions"] = [Chart("What comes next", caption, partial(_next, report, acts))]
    return found


def _figures(report: CorpusReport, acts: Sequence[Act]) -> np.ndarray:
    """Rows of share, low and high. They are NaN where an audit did not reach."""
    return np.array([structs.astuple(x) if x else [np.nan] * 3 for x in map(report.best, acts)])


def _share_title(report: CorpusReport) -> str:
    whose = "corrected share" if report.is_corrected else "share"
    model = ", as a model labels them" * bool(report.by_model and not report.is_corrected)
    return f"{whose} of the utterances{model}, with 95% intervals"


def _size(group: Group, audit: bool) -> str:
    return f"n = {group.total:,}" + f", {group.audited:,} audited" * audit


def _bars(report: CorpusReport, axes: Axes, acts: Sequence[Act]) -> list:
    """Draw them, and return what a legend would show."""
    (share, low, high), rows = _figures(report, acts).T, np.arange(len(acts))
    drawn: list = [axes.barh(rows, np.nan_to_num(share), 0.62, color=PALE)]
    axes.hlines(rows, low, high, color=INK, linewidth=1)
    if report.is_corrected:
        # Above the bar: on the line, it would pass for the middle of that interval.
        counted = np.array([act.counted.share for act in acts])
        drawn += axes.plot(counted, rows - 0.33, "v", color=COLOURS[1], markersize=4, clip_on=False)
    in_percent(axes, "x", most=3 if len(axes.figure.axes) > 3 else 5)
    return drawn


def _finished(report: CorpusReport, figure: Figure, drawn: list) -> Figure:
    figure.axes[0].set_xlim(0, min(figure.axes[0].get_xlim()[1], 1))
    figure.supxlabel(_share_title(report))
    if report.is_corrected:
        legend(figure, drawn, ["corrected", "as counted"])
    return figure


def _whole(report: CorpusReport, acts: list[int]) -> Figure:
    names = fitted([report.labels[at] for at in acts])
    figure, (axes,) = row_panels([_size(report.whole, bool(report.whole.audited))], names)
    return _finished(report, figure, _bars(report, axes, [report.whole.acts[at] for at in acts]))


def _groups(report: CorpusReport, acts: list[int], groups: list[Group]) -> Figure:
    names = [
        f"{name}\n{_size(group, bool(report.whole.audited))}"
        for name, group in zip(fitted([group.name for group in groups]), groups, strict=True)
    ]
    figure, grid = row_panels([report.labels[at] for at in acts], names)
    for axes, at in zip(grid, acts, strict=True):
        drawn = _bars(report, axes, [group.acts[at] for group in groups])
    return _finished(report, figure, drawn)


def _lines(report: CorpusReport) -> dict[str, dict[int, Group]]:
    """If the groups are by year, a line for each value of the other fields, if those are few."""
    if (field := year_field(report.by)) is None:
        return {}
    names: dict[tuple[str, ...], str] = {}
    found: dict[str, dict[int, Group]] = {}
    for group in report.groups:
        if group.values[field] and group.total >= SMALLEST_YEAR and report.best(group.acts[0]):
            others = without(group.values, field)
            name = names.setdefault(group_key(others), group_name(others))
            found.setdefault(name, {})[int(group.values[field])] = group
    fits = len(found) <= len(COLOURS) and max(map(len, found.values()), default=0) >= FEWEST_YEARS
    return found if fits else {}


def _years(report: CorpusReport, acts: list[int], lines: dict[str, dict[int, Group]]) -> Figure:
    figure, grid = panels([report.labels[at] for at in acts], 2 if len(acts) < 5 else 3, 1.8)
    for axes, at in zip(grid, acts, strict=True):
        for line, groups in enumerate(lines.values()):
            share, low, high = _figures(report, [x.acts[at] for x in groups.values()]).T
            axes.fill_between(list(groups), low, high, color=COLOURS[line], alpha=0.16, linewidth=0)
            axes.plot(list(groups), share, linewidth=1.2, **series_style(line))
        axes.set_ylim(0, min(axes.get_ylim()[1], 1))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.ticklabel_format(axis="x", useOffset=False)
        axes.grid(axis="y")
        in_percent(axes, "y")
    figure.supxlabel(_share_title(report))
    sizes = [sum(group.total for group in groups.values()) for groups in lines.values()]
    names = [f"{name or 'all'} (n = {size:,})" for name, size in zip(lines, sizes, strict=True)]
    legend(figure, grid[0].lines, names)
    return figure


def _contrasts(report: CorpusReport, acts: list[int], part: str, unit: str) -> Figure:
    size = len(report.labels)
    found = getattr(report, part)[: MOST_ROWS * size]
    values = np.array([structs.astuple(x)[-3:] for x in found]).reshape(-1, size, 3)
    known = list(dict.fromkeys(y for x in found for y in (x.group, getattr(x, "minus", x.group))))
    short = dict(zip(known, fitted([name or tables.WHOLE for name in known]), strict=True))
    names = [
        short[x.group]
        + (f"\n{x.first}–{x.last}" if part == "trends" else f"\nminus {short[x.minus]}")
        for x in found[::size]
    ]
    labels, values = [report.labels[at] for at in acts], values[:, acts]
    if len(names) <= FEW_CONTRASTS:
        figure, grid = row_panels(names, fitted(labels))
    else:
        (figure, grid), values = row_panels(labels, names), values.swapaxes(0, 1)
    for axes, rows in zip(grid, values, strict=True):
        axes.axvline(0, color=SOFT, linewidth=0.8)
        dots(axes, [rows])
        in_percent(axes, "x", "", 5)
    figure.supxlabel(f"{unit}, {tables.compared(report)}, with 95% intervals")
    return figure


def _next(report: CorpusReport, acts: list[int]) -> Figure:
    place = {label: at for at, label in enumerate(report.labels)}
    counts = np.zeros((2, len(place), len(place)), int)
    for x in report.transitions:
        counts[:, place[x.label], place[x.next]] = x.count, x.by_another
    order = acts + sorted(set(place.values()) - set(acts))
    shown = {
        f"{title} (n = {own.sum():,})": own[acts][:, order]
        for title, own in zip(("whoever speaks", "another speaker"), counts, strict=True)
        if own.any()
    }
    return matrices(shown, [report.labels[at] for at in acts], ("act", "next act"))
