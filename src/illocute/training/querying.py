"""Spending a teacher's budget in rounds, on the texts that the student doubts."""

import heapq
from collections.abc import Iterable, Iterator

import numpy as np

from illocute._util.paths import Paths
from illocute._util.storage import key_of
from illocute.data.normalisation import tidy
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.errors import IllocuteError, warn
from illocute.features.characters import wording
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples
from illocute.formats.folders import files_in
from illocute.training.language_model import LanguageModel
from illocute.training.learners.base import Learner
from illocute.training.uncertainty import most_doubted

ROUNDS = 5
MOST_CANDIDATES = 100_000


def candidates(pool: Paths, options: ReadOptions, gold: Iterable[Examples], seed: int) -> list[str]:
    """A sample of the pool's distinct texts that have no true label, in a seeded order."""
    barred = {wording(text) for examples in gold for text in examples.texts}
    sample: dict[int, str] = {}
    for text in filter(None, map(tidy, _texts(pool, options))):
        if wording(text) not in barred:
            sample[key_of((seed, text))] = text
        if len(sample) > 2 * MOST_CANDIDATES:
            sample = dict(heapq.nsmallest(MOST_CANDIDATES, sample.items()))
    return [text for _, text in heapq.nsmallest(MOST_CANDIDATES, sample.items())]


def _texts(pool: Paths, options: ReadOptions) -> Iterator[str]:
    for file in files_in(pool, options.format):
        for parse in registry.read(file, options):
            yield from parse().texts


def query(
    teacher: LanguageModel, student: Learner, texts: list[str], gold: Examples, seed: int
) -> tuple[list[str], Predictions]:
    """The texts that the teacher was asked about, in this run or an earlier one, and its answers.

    The first round takes the texts as they come. Before each later one, the student learns from
    the answers so far, the true labels and the scheme's definitions.
    """
    asked, each_round = teacher.answered(texts), -(-teacher.budget // ROUNDS)

    def answers() -> tuple[list[str], Predictions]:
        chosen = [texts[row] for row in np.flatnonzero(asked)]
        return chosen, teacher.tag(chosen)

    while (left := teacher.budget - asked.sum()) > 0 and len(rest := np.flatnonzero(~asked)):
        if len(rest) > left:
            if asked.sum() >= each_round:
                known = _examples(*answers(), gold)
                said = student.fit(known, seed).tag([texts[row] for row in rest], min_score=0)
                rest = rest[most_doubted(said.probabilities, known.counts)]
            rest = rest[: min(left, each_round - asked.sum() % each_round)]
        teacher.tag([texts[row] for row in rest])
        asked[rest] = True
    chosen, found = answers()
    if missing := int((found.indices == NO_LABEL).sum()):
        warn(f"{teacher.name} gave no label for {missing:,} of {len(chosen):,} texts")
    given = {*filter(None, found.labels), *(gold.scheme.names[label] for label in gold.labels)}
    if len(given) == 1:
        raise IllocuteError(
            f"{teacher.name} gave every text the label '{given.pop()}'; "
            "try fuller definitions, some examples, a larger budget or another model"
        )
    return chosen, found


def _examples(texts: list[str], found: Predictions, gold: Examples) -> Examples:
    """With a label's definition as its example, the student can look for a label not yet seen."""
    rows, labels = np.flatnonzero(found.indices != NO_LABEL), gold.scheme.labels
    defined = [f"{label.name.replace('_', ' ')} {label.definition}" for label in labels]
    return Examples(
        gold.scheme,
        [*(texts[row] for row in rows), *gold.texts, *defined],
        np.r_[found.indices[rows], gold.labels, : len(labels)],
    )
