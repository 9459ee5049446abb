"""What a report on a corpus holds. Its JSON has the same fields."""

from collections.abc import Iterable

import msgspec


def group_name(values: Iterable[str]) -> str:
    return ", ".join(value or "(none)" for value in values)


class Estimate(msgspec.Struct):
    """A share with its 95% interval."""

    share: float
    low: float
    high: float


class Act(msgspec.Struct):
    label: str
    count: int
    counted: Estimate
    corrected: Estimate | None = None


class Group(msgspec.Struct):
    values: tuple[str, ...]
    """One for each field of `by`; empty where the records have none."""
    total: int
    acts: list[Act]
    audited: int = 0

    @property
    def name(self) -> str:
        return group_name(self.values)


class GroupDifference(msgspec.Struct):
    """An act's share in a group, less that in another."""

    group: str
    minus: str
    label: str
    difference: float
    low: float
    high: float


class Trend(msgspec.Struct):
    """The slope of a straight line through an act's shares in the years from first to last."""

    group: str
    first: int
    last: int
    label: str
    per_year: float
    low: float
    high: float


class AuditPlan(msgspec.Struct):
    """How many `more` audited records would narrow all of a group's intervals to `wanted`."""

    group: str
    audited: int
    widest: float
    wanted: float
    more: int | None
    """None if the corpus is too small, or has too few clusters."""


class Transition(msgspec.Struct):
    label: str
    next: str
    count: int
    share: float
    """Of all that follows the label."""
    by_another: int
    """How many of the count another speaker said."""


class Example(msgspec.Struct):
    label: str
    text: str
    score: float | None


class CorpusReport(msgspec.Struct):
    files: list[str]
    note: str
    intervals: str
    """What the intervals allow for."""
    by_model: int
    """How many of the labels are known to be a model's."""
    unlabelled: int
    by: list[str]
    whole: Group
    groups: list[Group]
    differences: list[GroupDifference]
    trends: list[Trend]
    plan: list[AuditPlan]
    transitions: list[Transition]
    examples: list[Example]

    @property
    def labels(self) -> list[str]:
        return [act.label for act in self.whole.acts]

    @property
    def is_corrected(self) -> bool:
        return self.whole.acts[0].corrected is not None

    def best(self, act: Act) -> Estimate | None:
        """None for a group that an audit did not reach."""
        return act.corrected if self.is_corrected else act.counted
