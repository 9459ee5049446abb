"""From a corpus's counts to the figures that a report shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property, partial
from itertools import repeat, starmap
from pathlib import PurePath
from typing import TypeVar

import numpy as np

from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import Scheme, spelling
from illocute.errors import IllocuteError, warn
from illocute.features.characters import wording
from illocute.reports import comparisons, shares
from illocute.reports.audit.auditing import Audit, audit, true_labels
from illocute.reports.cells import ALONE, SCORE_STEPS, Cells, score_in
from illocute.reports.correction import Correction
from illocute.reports.counting import Counts, SampledText
from illocute.reports.estimation import AuditedShare, Domain, counted_share
from illocute.reports.groups import group_key, in_order
from illocute.reports.results import (
    Act,
    AuditPlan,
    CorpusReport,
    Estimate,
    Example,
    Group,
    Transition,
    group_name,
)

READABLE = 120
"""Characters. A longer text is an example only for want of others."""

T = TypeVar("T")


class Summary:
    """A corpus's counts, with each label and each group under one name.

    The labels of the `scheme` come first and in their order, even those that the corpus lacks.
    """

    def __init__(
        self, corpus: Counts, correction: Correction | None = None, scheme: Scheme | None = None
    ) -> None:
        self._corpus, self._correction, cells = corpus, correction, corpus.cells.cells()
        sizes = np.bincount(cells.label, cells.size, len(corpus.labels)).astype(int)
        self._unlabelled, self._total = sizes.item(0), sizes[1:].sum().item()
        used = Counter({label: sizes[at] for label, at in corpus.labels.items() if label})
        known = correction.confusions.labels if correction else scheme.names if scheme else ()
        given = [*known, *dict(used.most_common())]
        self._matches = corpus.matcher.matches() if corpus.matcher else None
        self._true = true_labels(self._matches, given, scheme) if self._matches else []
        names = [*given, *dict(Counter(self._true).most_common())]
        self.labels, self._column = _merged(names, map(spelling, names))
        self._check_labels(len(known), len(set(map(spelling, given))))

        keys = sorted(corpus.groups, key=lambda values: list(map(in_order, values)))
        values, row = _merged(keys, map(group_key, keys))
        self._values = corpus.grouping.named(values)
        self._group_of = np.array([row[key] for key in corpus.groups])
        self._label_of = np.array([self._column.get(x, len(self.labels)) for x in corpus.labels])
        cells = self._renumbered(cells)
        self._cells = cells.take(np.argsort(cells.group, stable=True))

    def _check_labels(self, known: int, given: int) -> None:
        if self._correction and (strange := self.labels[known:]):
            raise IllocuteError(
                f"{', '.join(self._corpus.files)}: the label '{strange[0][:60]}' is not among "
                f"those of the confusions: {', '.join(self.labels[:known])}"
            )
        if self._corpus.matcher and (new := self.labels[given:]):
            warn(
                f"{self._corpus.matcher.sample.name}: no record of the corpus was given "
                f"{', '.join(repr(label[:40]) for label in new[:10])}; each counts as an act of "
                "its own, so mend any that is misspelt"
            )

    def _renumbered(self, cells: Cells) -> Cells:
        return cells._replace(group=self._group_of[cells.group], label=self._label_of[cells.label])

    @cached_property
    def _counted(self) -> list[Domain]:
        """The whole corpus, and then each group that has a label."""
        acts = len(self.labels)
        itself = np.repeat(np.eye(acts)[:, None], SCORE_STEPS, 1)
        cells = self._cells.take(self._cells.label < acts)
        groups = _by_group(cells) if self._corpus.grouping.by else []
        return [Domain(own, itself) for own in (cells, *groups)]

    @cached_property
    def _audit(self) -> Audit | None:
        if not (self._matches and self._corpus.matcher):
            return None
        group, label, step, cluster = self._matches.records.T
        weights = np.array([row.weight for row in self._matches.rows])
        drawn = Cells(group, label, step, self._corpus.cells.merged(cluster), weights)
        return audit(
            self._corpus.matcher.sample,
            self._matches.unmatched,
            _by_group(self._cells),
            self._renumbered(drawn),
            np.array([self._column[label] for label in self._true]),
            len(self.labels),
        )

    def report(
        self, parts: Collection[str], examples: int, width: float, seed: int = 0
    ) -> CorpusReport:
        """The shares, and of the other lists those among the `parts`."""
        corpus, by = self._corpus, self._corpus.grouping.by
        values = [(), *(self._values[domain.cells.group[0]] for domain in self._counted[1:])]
        domains: Sequence[Domain | None] = self._counted
        if self._audit:
            own = {x.cells.group[0]: x for x in self._audit.groups if x}
            domains = [self._audit.whole, *(own.get(x.cells.group[0]) for x in self._counted[1:])]
        groups, plan = self._groups(values, domains, width, seed)
        compared = {key: x for key, x in zip(values[1:], domains[1:], strict=True) if x}
        return CorpusReport(
            [PurePath(file).name for file in corpus.files],
            self._note(),
            self._clusters(),
            corpus.by_model,
            self._unlabelled,
            by,
            groups[0],
            groups[1:],
            comparisons.differences(compared, by, self.labels) if "differences" in parts else [],
            comparisons.trends(compared, by, self.labels) if "trends" in parts else [],
            plan if "plan" in parts else [],
            self._transitions() if "transitions" in parts else [],
            self._examples(examples) if "examples" in parts else [],
        )

    def _groups(
        self,
        values: list[tuple[str, ...]],
        domains: Sequence[Domain | None],
        width: float,
        seed: int,
    ) -> tuple[list[Group], list[AuditPlan]]:
        counted, worth = map(np.array, zip(*map(counted_share, self._counted), strict=True))
        sizes = np.array([[domain.size] for domain in self._counted])
        counts = (counted[..., 0] * sizes).round().astype(int)
        corrected: list[np.ndarray | None] = [None] * len(values)
        audited, plan = [0] * len(values), []
        if self._correction:
            known = np.array(self._correction.confusions.counts)
            effective = counted[..., 0] * worth.min(1, keepdims=True)
            corrected = list(shares.corrected(effective, known, seed))
        for at, domain in enumerate(domains):
            if self._audit and domain:
                interval = partial(self._audit.intervals, domain, AuditedShare(domain))
                corrected[at], audited[at] = interval(), len(domain.weights)
                plan.append(comparisons.plan(group_name(values[at]), domain, interval, width))
        return list(map(self._group, values, counts, counted, corrected, audited)), plan

    def _group(
        self,
        values: tuple[str, ...],
        counts: np.ndarray,
        counted: np.ndarray,
        corrected: np.ndarray | None,
        audited: int,
    ) -> Group:
        plain, mended = (
            repeat(None) if rows is None else starmap(Estimate, rows.round(6).tolist())
            for rows in (counted, corrected)
        )
        acts = starmap(Act, zip(self.labels, counts.tolist(), plain, mended, strict=False))
        return Group(values, counts.sum().item(), list(acts), audited)

    def _note(self) -> str:
        """Whose labels were counted."""
        by_model = self._corpus.by_model
        others = self._total - by_model
        if correction := self._correction or self._audit:
            return f"The labels are {'taken as ' * bool(others)}a model's. {correction.note}"
        if not others:
            return "These are the shares of a model's labels, with its errors."
        if not by_model:
            return "The labels are the files' own, and are taken as true."
        return f"{by_model:,} labels are a model's, with its errors; {others:,} are taken as true."

    def _clusters(self) -> str:
        clusters = np.unique(self._cells.cluster)
        if len(clusters) < 2:
            return "The 95% intervals take the utterances as independent."
        count = f"{'over ' * self._corpus.cells.is_merged}{(clusters != ALONE).sum():,}"
        fields = " or ".join(self._corpus.clustering.used)
        return f"The 95% intervals allow for clustering by {fields} ({count} clusters)."

    def _transitions(self) -> list[Transition]:
        labels, column = self.labels, self._column
        counts = np.zeros((len(labels), len(labels), 2), int)
        for (one, other, changed), count in self._corpus.pairs.items():
            counts[column[one], column[other], int(changed)] += count
        both = counts.sum(2)
        following = (both / both.sum(1, keepdims=True).clip(1)).round(6)
        return [
            Transition(
                labels[i], labels[j], both.item(i, j), following.item(i, j), counts.item(i, j, 1)
            )
            for i, j in np.argwhere(both)
        ]

    def _examples(self, most: int) -> list[Example]:
        samples: dict[int, list[SampledText]] = defaultdict(list)
        for label, sample in self._corpus.samples.items():
            samples[self._column[label]] += sample
        return [x for at, own in enumerate(self.labels) for x in _typical(own, samples[at])[:most]]


def _by_group(cells: Cells) -> list[Cells]:
    """They are in the order of their groups."""
    starts = np.flatnonzero(np.diff(cells.group, prepend=-1)).tolist()
    return [cells.take(slice(a, b)) for a, b in zip(starts, [*starts[1:], None], strict=True)]


def _merged(names: Collection[T], keys: Iterable[Hashable]) -> tuple[list[T], dict[T, int]]:
    """The first name with each key, and for every name the place of that one."""
    places: dict[Hashable, tuple[int, T]] = {}
    found = {
        x: places.setdefault(key, (len(places), x))[0] for x, key in zip(names, keys, strict=True)
    }
    return [name for _, name in places.values()], found


def _typical(label: str, sample: list[SampledText]) -> list[Example]:
    """The wordings that recur most, and among equals those that the model is surest of."""
    alike = defaultdict(list)
    for said in sorted(sample):
        if text := evenly_spelt(said.text):
            alike[wording(text) or text].append(Example(label, text, score_in(said.score) or None))
    surest = [(max(x, key=lambda example: example.score or 0), len(x)) for x in alike.values()]
    surest.sort(key=lambda x: (len(x[0].text) > READABLE, -x[1], -(x[0].score or 0)))
    return [example for example, _ in surest]
