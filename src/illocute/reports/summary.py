"""From a corpus's counts to the figures that a report shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import partial
from itertools import starmap
from pathlib import PurePath
from typing import TypeVar

import msgspec
import numpy as np

from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import spelling
from illocute.errors import IllocuteError
from illocute.features.characters import wording
from illocute.reports import shares
from illocute.reports.correction import Correction
from illocute.reports.counting import Counts, SampledText
from illocute.reports.groups import in_order

READABLE = 120
"""Characters. A longer text is an example only for want of others."""

T = TypeVar("T")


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

    @property
    def best(self) -> Estimate:
        return self.corrected or self.counted

    @property
    def axis_end(self) -> float:
        """How far an axis must go to show it."""
        return max(self.best.high, self.counted.share)


class Group(msgspec.Struct):
    values: tuple[str, ...]
    """One for each field of `by`; empty where the records have none."""
    total: int
    acts: list[Act]

    @property
    def name(self) -> str:
        return ", ".join(value or "(none)" for value in self.values)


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
    by_model: int
    """How many of the labels are known to be a model's."""
    unlabelled: int
    by: list[str]
    whole: Group
    groups: list[Group]
    transitions: list[Transition]
    examples: list[Example]

    @property
    def labels(self) -> list[str]:
        return [act.label for act in self.whole.acts]

    @property
    def is_corrected(self) -> bool:
        return self.whole.acts[0].corrected is not None


def summarise(
    corpus: Counts,
    correction: Correction | None = None,
    known: Sequence[str] = (),
    examples: int = 3,
    seed: int = 0,
) -> CorpusReport:
    """`known` labels come first and in their order, even those that the corpus lacks."""
    confusions = correction.confusions if correction else None
    used: Counter[str] = Counter()
    for key, count in corpus.labels.items():
        used[key[0]] += count
    names = [*(confusions.labels if confusions else known), *dict(used.most_common())]
    labels, column = _merged(names, map(spelling, names))
    if confusions and (strange := labels[len(confusions.labels) :]):
        raise IllocuteError(
            f"{', '.join(corpus.files)}: the label '{strange[0][:60]}' is not among those of the "
            f"confusions: {', '.join(confusions.labels)}"
        )
    keys = list(dict.fromkeys(key[1:] for key in corpus.labels))
    keys.sort(key=lambda values: list(map(in_order, values)))
    values, row = _merged(keys, (tuple(evenly_spelt(x).casefold() for x in key) for key in keys))
    counts = np.zeros((1 + len(values), len(labels)), int)
    for key, count in corpus.labels.items():
        counts[[0, 1 + row[key[1:]]], column[key[0]]] += count
    counts = counts if corpus.grouping.by else counts[:1]

    figures = [shares.counted(counts)]
    if confusions:
        figures.append(shares.corrected(counts, np.array(confusions.counts), seed))
    groups = list(map(partial(_group, labels), [(), *values], counts, *figures))
    samples: dict[int, list[SampledText]] = defaultdict(list)
    for label, sample in corpus.samples.items():
        samples[column[label]] += sample
    return CorpusReport(
        [PurePath(file).name for file in corpus.files],
        _note(corpus, correction),
        corpus.by_model,
        corpus.unlabelled,
        corpus.grouping.by,
        groups[0],
        groups[1:],
        _transitions(corpus, labels, column),
        [x for at, label in enumerate(labels) for x in _typical(label, samples[at])[:examples]],
    )


def _note(corpus: Counts, correction: Correction | None) -> str:
    """Whose labels were counted."""
    others = corpus.labels.total() - corpus.by_model
    if correction:
        return f"The labels are {'taken as ' * bool(others)}a model's. {correction.note}"
    if not others:
        return "These are the shares of a model's labels, with its errors."
    if not corpus.by_model:
        return "The labels are the files' own, and are taken as true."
    return (
        f"{corpus.by_model:,} labels are a model's, with its errors; {others:,} are taken as true."
    )


def _merged(names: Collection[T], keys: Iterable[Hashable]) -> tuple[list[T], dict[T, int]]:
    """The first name with each key, and for every name the place of that one."""
    places: dict[Hashable, tuple[int, T]] = {}
    found = {
        x: places.setdefault(key, (len(places), x))[0] for x, key in zip(names, keys, strict=True)
    }
    return [name for _, name in places.values()], found


def _group(
    labels: list[str], values: tuple[str, ...], counts: np.ndarray, *figures: np.ndarray
) -> Group:
    estimates = (starmap(Estimate, rows.round(6).tolist()) for rows in figures)
    return Group(
        tuple(map(evenly_spelt, values)),
        counts.sum().item(),
        list(map(Act, labels, counts.tolist(), *estimates)),
    )


def _transitions(corpus: Counts, labels: list[str], column: dict[str, int]) -> list[Transition]:
    counts = np.zeros((len(labels), len(labels), 2), int)
    for (one, other, changed), count in corpus.pairs.items():
        counts[column[one], column[other], int(changed)] += count
    both = counts.sum(2)
    following = (both / both.sum(1, keepdims=True).clip(1)).round(6)
    return [
        Transition(
            labels[i], labels[j], both.item(i, j), following.item(i, j), counts.item(i, j, 1)
        )
        for i, j in np.argwhere(both)
    ]


def _typical(label: str, sample: list[SampledText]) -> list[Example]:
    """The wordings that recur most, and among equals those that the model is surest of."""
    alike = defaultdict(list)
    for said in sorted(sample):
        if text := evenly_spelt(said.text):
            alike[wording(text) or text].append(Example(label, text, _score_in(said.score) or None))
    surest = [(max(x, key=lambda example: example.score or 0), len(x)) for x in alike.values()]
    surest.sort(key=lambda x: (len(x[0].text) > READABLE, -x[1], -(x[0].score or 0)))
    return [example for example, _ in surest]


def _score_in(written: str) -> float:
    """A spreadsheet may have given it a decimal comma. Zero if it is no probability."""
    try:
        number = float(written.replace(",", "."))
    except ValueError:
        return 0
    return number if 0 <= number <= 1 else 0
