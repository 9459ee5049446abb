"""One pass over a corpus, in bounded memory: its labels by group and in pairs, and samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from illocute.errors import IllocuteError, InputError, warn
from illocute.formats.base import ReadOptions
from illocute.formats.fields import SOURCE_FILE
from illocute.models.base import Model
from illocute.reports.audit.matching import Matcher
from illocute.reports.cells import CellCounter, score_in, steps_of
from illocute.reports.groups import Clustering, Grouping
from illocute.reports.labelling import LabelledBlock, columns_of, labelled_blocks

MAX_GROUPS = 10_000
SAMPLE = 1000
"""Texts kept of each label, to choose typical ones from."""
LONGEST_EXAMPLE = 300
_NEXT_SENTENCE = re.compile(r"\w{4}[.!?] +\S+ \S|[。！？]\w")


class SampledText(NamedTuple):
    key: float
    """A random number. The texts with the lowest are the sample."""
    text: str
    score: str


class Counts:
    """Labels and groups are as the files spell them. A `matcher` is shown every record."""

    def __init__(
        self,
        options: ReadOptions,
        grouping: Grouping,
        clustering: Clustering,
        matcher: Matcher | None = None,
        seed: int = 0,
    ) -> None:
        self.grouping, self.clustering, self.matcher = grouping, clustering, matcher
        self.files: Sequence[str] = ()
        self.cells = CellCounter()
        self.labels: dict[str, int] = {"": 0}
        self.groups: dict[tuple[str, ...], int] = {}
        """Each with its number in the cells."""
        self.pairs: Counter[tuple[str, str, bool]] = Counter()
        """By label, next label and whether another speaker says the next."""
        self.samples: dict[str, list[SampledText]] = defaultdict(list)
        self.by_model = 0
        """How many of the labels a model gave."""
        self.conversational = False
        """Whether any record names its speaker or its dialogue."""
        self._options, self._rng = options, np.random.default_rng(seed)
        self._last = ("", "", "")

    def read(self, files: Sequence[str], model: Model | None = None) -> None:
        """Count the labels that the model gives or, with no model, those that the files have."""
        self.files, file = files, None
        for found in labelled_blocks(files, self._options, model):
            if file != (file := found.block.file):
                self._last = ("", "", "")
            self._add(found)
        if len(self.labels) == 1:
            raise IllocuteError(
                f"{', '.join(files)}: no record has a {'text' if model else 'label'}"
            )
        self.grouping.require_values()
        self.clustering.require_values()
        self._warn_of_paragraphs()

    def _add(self, found: LabelledBlock) -> None:
        (block, labels, scores, by_model), is_turn = found, found.is_turn
        names = [
            *self._options.voice_names,
            SOURCE_FILE,
            *self.grouping.fields,
            *self.clustering.fields,
        ]
        columns = columns_of(block, names + (self.matcher.fields if self.matcher else []))
        self.by_model += by_model

        groups = zip(*self.grouping.values(block, columns), strict=True)
        numbers = [
            _numbered(groups if self.grouping.by else [()] * len(labels), self.groups),
            _numbered(labels, self.labels),
            steps_of(np.array(list(map(score_in, scores)) if self.matcher else [0] * len(labels))),
            self.clustering.numbers(block, columns),
        ]
        if len(self.groups) > MAX_GROUPS:
            cause = f"--by gives more than the limit of {MAX_GROUPS:,} groups"
            raise InputError(block.file, None, cause)
        kept = np.array(is_turn, bool)
        self.cells.add(column[kept] for column in numbers)
        if self.matcher:
            self.matcher.add(block.texts, columns, np.stack(numbers, 1), is_turn)

        speakers, dialogues = map(columns.__getitem__, self._options.voice_names)
        self.conversational |= any(speakers) or any(dialogues)
        places = map(str.__add__, dialogues, columns[SOURCE_FILE])
        voices = zip(labels, map(str.casefold, speakers), places, strict=True)
        self._add_pairs([self._last, *compress(voices, is_turn)])
        self._sample(*(list(compress(column, labels)) for column in (labels, block.texts, scores)))

    def _add_pairs(self, turns: list[tuple[str, str, str]]) -> None:
        for (one, other), count in Counter(pairwise(turns)).items():
            if one[0] and other[0] and one[2] == other[2]:
                changed = bool(one[1] and other[1] and one[1] != other[1])
                self.pairs[one[0], other[0], changed] += count
        self._last = turns[-1]

    def _sample(self, labels: list[str], texts: list[str], scores: list[str]) -> None:
        """Each text gets a random key, and those with the lowest are kept."""
        samples, keys = self.samples, self._rng.random(len(labels)).tolist()
        limits = {x: samples[x][-1].key if len(samples[x]) == SAMPLE else 1 for x in set(labels)}
        for row in compress(
            range(len(keys)), map(float.__lt__, keys, map(limits.__getitem__, labels))
        ):
            samples[labels[row]].append(
                SampledText(keys[row], texts[row][:LONGEST_EXAMPLE], scores[row])
            )
        for label in limits:
            samples[label] = sorted(samples[label])[:SAMPLE]

    def _warn_of_paragraphs(self) -> None:
        texts = [said.text for sample in self.samples.values() for said in sample]
        if self.by_model and 2 * sum(bool(_NEXT_SENTENCE.search(x)) for x in texts) > len(texts):
            warn(
                "most records seem to have several sentences, and each counts as one utterance; "
                "to count sentences, first cut them with 'illocute tag --split'"
            )


def _numbered(values: Iterable[Hashable], numbers: dict[Any, int]) -> np.ndarray:
    values = list(values)
    for value in dict.fromkeys(values):
        numbers.setdefault(value, len(numbers))
    return np.fromiter(map(numbers.__getitem__, values), int, len(values))
