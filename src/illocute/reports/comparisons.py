"""Differences between groups, trends over years, and the labels that narrower intervals take."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from illocute.data.scheme import spelling
from illocute.reports.estimation import Domain, contrast
from illocute.reports.groups import YEAR, group_key
from illocute.reports.results import AuditPlan, GroupDifference, Trend, group_name

MOST_PAIRED = 6
"""With more values than this, each is compared with the largest only."""
FEWEST_YEARS = 2

Groups = Mapping[tuple[str, ...], Domain]


def year_field(by: Sequence[str]) -> int | None:
    return next((at for at, name in enumerate(by) if spelling(name) == YEAR), None)


def without(values: tuple[str, ...], field: int) -> tuple[str, ...]:
    return values[:field] + values[field + 1 :]


def _series(groups: Groups, field: int) -> Iterator[list[tuple[str, ...]]]:
    """Sets of groups that differ in one field only, and have a value for it."""
    alike = defaultdict(list)
    for values in groups:
        if values[field]:
            alike[group_key(without(values, field))].append(values)
    return iter(alike.values())


def differences(groups: Groups, by: Sequence[str], labels: list[str]) -> list[GroupDifference]:
    """Between groups that differ in one field."""
    pairs: list[tuple[tuple[str, ...], tuple[str, ...]]] = []
    for series in (series for field in range(len(by)) for series in _series(groups, field)):
        if len(series) <= MOST_PAIRED:
            pairs += combinations(series, 2)
        else:
            largest = max(series, key=lambda values: groups[values].size)
            pairs += [(largest, values) for values in series if values != largest]
    return [
        GroupDifference(group_name(second), group_name(first), label, *figures)
        for first, second in pairs
        for found in [contrast([(1, groups[second]), (-1, groups[first])])]
        for label, figures in zip(labels, found.round(6).tolist(), strict=True)
    ]


def trends(groups: Groups, by: Sequence[str], labels: list[str]) -> list[Trend]:
    """By least squares, with each year weighted by its number of utterances."""
    found: list[Trend] = []
    if (field := year_field(by)) is None:
        return found
    for series in (series for series in _series(groups, field) if len(series) >= FEWEST_YEARS):
        years, domains = np.array([int(x[field]) for x in series]), [groups[x] for x in series]
        sizes = np.array([domain.size for domain in domains])
        offsets = years - sizes @ years / sizes.sum()
        slope = contrast(list(zip(sizes * offsets / (sizes @ offsets**2), domains, strict=True)))
        span = group_name(without(series[0], field)), int(years.min()), int(years.max())
        found += [Trend(*span, x, *y) for x, y in zip(labels, slope.round(6).tolist(), strict=True)]
    return found


def plan(
    name: str, domain: Domain, interval: Callable[[float], np.ndarray], width: float
) -> AuditPlan:
    """`interval` gives the acts' intervals for a sample that is so many times as large."""
    audited = len(domain.weights)

    def widest(more: int) -> float:
        return float(np.ptp(interval(1 + more / audited)[:, 1:], 1).max())

    left = domain.size - audited
    more = bisect_left(range(left + 1), True, key=lambda more: widest(more) <= width)
    rounded = min(10 * math.ceil(more / 10), left) if more <= left else None
    return AuditPlan(name, audited, round(widest(0), 6), width, rounded)
