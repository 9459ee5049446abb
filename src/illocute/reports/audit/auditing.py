"""From a sample's matched rows to the model's errors in each group, and what to say of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from illocute.data.scheme import Scheme
from illocute.errors import IllocuteError, warn
from illocute.reports.audit import regression
from illocute.reports.audit.matching import Matches
from illocute.reports.audit.sample import DRAW, Sample
from illocute.reports.cells import Cells
from illocute.reports.estimation import AuditedShare, Domain

SUSPECT_AGREEMENT = 100
"""From so many rows on, it is unlikely that a person agrees with a model on all."""
FEW_CLUSTERS = 10
MISSED_RECORDS, MISSED_DEVIATIONS = 7, 4
"""A sample that misses so much more of the corpus than chance explains was not drawn from all."""


class Audit(NamedTuple):
    whole: Domain
    groups: list[Domain | None]
    """None for a group without an audited record."""
    outside: float
    """The share of the corpus in groups that the sample was not drawn from."""
    note: str

    def intervals(self, domain: Domain, share: AuditedShare, growth: float = 1) -> np.ndarray:
        """What lies outside the sample's reach may have any act."""
        found, outside = share.interval(growth), self.outside * (domain is self.whole)
        return found * (1, 1 - outside, 1 - outside) + (0, 0, outside)


def true_labels(matches: Matches, given: Sequence[str], scheme: Scheme | None) -> list[str]:
    """Each row's label. One that is an alias of a label of the corpus gets that name."""
    scheme = scheme or Scheme.knowing(given, None)
    names = {scheme.find(label): label for label in given} if scheme else {}

    def named(label: str) -> str:
        if not scheme or (index := scheme.find(label)) is None:
            return label
        return names.get(index, scheme.names[index])

    return [named(row.label) for row in matches.rows]


def audit(
    sample: Sample,
    unmatched: int,
    groups: list[Cells],
    drawn: Cells,
    true: np.ndarray,
    acts: int,
) -> Audit:
    """`drawn` has a cell for each audited record, with its weight. Label `acts` stands for none."""
    corpus = Cells(*map(np.concatenate, zip(*groups, strict=True)))
    worth = drawn.size.sum() ** 2 / (drawn.size**2).sum()
    if missed := _missed(corpus.label, corpus.size, drawn.label, worth):
        raise IllocuteError(
            f"{sample.name}: this is no random sample of the corpus, since it lacks labels that "
            f"{missed:.0%} of the records were given; {DRAW}"
        )
    if len(true) >= SUSPECT_AGREEMENT and (true == drawn.label).all():
        warn(
            f"{sample.name}: all {len(true):,} labels are those of the corpus; "
            "if they came from the model, they cannot correct it"
        )
    predicted, errors = regression.fit(corpus, drawn, true, acts, acts + 1)
    errors = errors._replace(design_effect=sample.design_effect)
    rows = [np.flatnonzero(drawn.group == cells.group[0]) for cells in groups]
    domains = [
        Domain(cells, predicted, errors.take(own)) if len(own) else None
        for cells, own in zip(groups, rows, strict=True)
    ]
    outside = _missed(corpus.group, corpus.size, drawn.group, worth)
    clusters = len(np.unique(drawn.cluster))
    remarks = [
        (True, f"Corrected by an audit of {len(true):,} of them, in {sample.name}."),
        (sample.unlabelled, f"{sample.unlabelled:,} more rows have no label."),
        (unmatched, f"{unmatched:,} more match no record."),
        (
            None in domains,
            f"No utterance was audited in {domains.count(None):,} of the {len(groups):,} groups, "
            "so those have no corrected shares.",
        ),
        (
            outside,
            f"They are {outside:.0%} of the corpus, which widens the intervals of the whole.",
        ),
        (
            clusters < min(FEW_CLUSTERS, len(np.unique(corpus.cluster))),
            f"The sample is from only {clusters} of the clusters, which widens the intervals.",
        ),
        (
            sample.design_effect > 2,
            "A project offers each text once, and this corpus repeats its texts, which widens the "
            f"intervals; for narrower ones, {DRAW}.",
        ),
    ]
    note = " ".join(remark for applies, remark in remarks if applies)
    return Audit(Domain(corpus, predicted, errors), domains, outside, note)


def _missed(kinds: np.ndarray, sizes: np.ndarray, drawn: np.ndarray, worth: float) -> float:
    """The share of the corpus in kinds that were never drawn, or 0 if chance can explain it."""
    shares = np.bincount(kinds, sizes) / sizes.sum()
    unseen, chance = np.delete(shares, drawn).sum(), (1 - shares) ** worth
    excess, deviation = unseen - shares @ chance, np.sqrt(shares**2 @ (chance * (1 - chance)))
    return float(unseen) * bool(excess > max(MISSED_RECORDS / worth, MISSED_DEVIATIONS * deviation))
