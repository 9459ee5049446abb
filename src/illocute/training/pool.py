"""The unlabelled utterances that active learning chooses from, as rows of numbers."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

import numpy as np

from illocute.data.normalisation import evenly_spelt
from illocute.data.packed import Packed
from illocute.data.scheme import Scheme, spelling
from illocute.data.utterances import NOBODY, Utterance, Utterances, as_list
from illocute.errors import needs_extra
from illocute.features.characters import without_marks
from illocute.features.context import ABSENT, OTHER, neighbours_of
from illocute.features.hashed import BITS, EDGES, WORDS
from illocute.features.vectors import bundled_vectors
from illocute.models.base import Model
from illocute.training.linear_features import hashed_rows, weights_of
from illocute.training.settings import Blend

with needs_extra("web", "Active learning"):
    from scipy import sparse

FRAGMENT_WORDS = 7
BLEND = Blend(vectors=0.55, edges=0.6)
"""It leans to how a text starts and ends, since acts often differ only in the order of words."""
CONTEXT_WEIGHT, START_WEIGHT = 0.3, 1.0
LOOKS_BACK, ECHO_STEPS = 4, 4
TEXT_COLUMNS = 1 << BITS
"""The first columns, which have the words and letters of the text."""


def word_limit(scheme: Scheme) -> int:
    """For a scheme of fragments and `none`, the most words of a likely fragment; else 0."""
    others = {spelling(label.name) for label in scheme.labels if not label.antecedent}
    return FRAGMENT_WORDS if others <= {"none"} else 0


def candidates(turns: Iterable[Utterance], scheme: Scheme, most_words: int = 0) -> np.ndarray:
    """The rows worth a label: not empty, not a repeat, and no longer than `most_words` if given."""
    distinct, firsts = np.unique(repeat_keys(turns, scheme, most_words), return_index=True)
    return np.sort(firsts[distinct != 0])


def repeat_keys(turns: Iterable[Utterance], scheme: Scheme, most_words: int = 0) -> np.ndarray:
    """A number for each turn, which its repeats share. It is 0 if the turn is not worth a label.

    In a dialogue, a text is a repeat only if the one before it is too. A fragment needs one.
    """
    dependent, fragments = any(scheme.dependent), bool(word_limit(scheme))

    def keys() -> Iterator[int]:
        before, dialogue = "", ""
        for row, turn in enumerate(turns):
            text = evenly_spelt(turn.text).casefold()
            before, dialogue = before if turn.dialogue == dialogue else "", turn.dialogue
            long = most_words and sum(map(bool, map(without_marks, text.split()))) > most_words
            if long or not (text or turn.audio) or (fragments and not before):
                yield 0
            else:
                yield hash((text, (dependent or turn.speaker) and before, turn.audio and row))
            before = text or before

    return np.fromiter(keys(), np.int64)


class Pool:
    """Strings or records, in the order in which they were said.

    The probabilities that a `start` model gives them are features too, whatever its labels.
    """

    def __init__(self, items: Iterable[Any], scheme: Scheme, start: Model | None = None) -> None:
        items = as_list(items)
        self.batch, self.scheme = Utterances.of(items), scheme
        self.start_scores = (
            start.tag(items, threads=1, min_score=0).probabilities if start else None
        )
        self.known = [scheme.find(name) for name in start.labels] if start else []
        """For each of that model's labels, the scheme's label of the same name."""
        self._around: tuple[np.ndarray, np.ndarray] | None = None
        if any(scheme.dependent) or (self.batch.turns.speakers != NOBODY).any():
            visible = np.fromiter((bool(text.strip()) for text in self.batch.texts), np.uint8)
            self._around = neighbours_of(self.batch.turns, visible, LOOKS_BACK, 0)

    def without_start(self) -> "Pool":
        pool = copy(self)
        pool.start_scores, pool.known = None, []
        return pool

    def features(self, rows: np.ndarray) -> sparse.csr_array:
        """Columns for the text, then for its context, and last for the start model's scores."""
        own = text_features(self._packed(rows))
        parts = [own]
        if self._around:
            neighbours, relations = (column[rows] for column in self._around)
            reply = np.take_along_axis(neighbours, (relations == OTHER).argmax(1)[:, None], 1)
            words = self._hashed(rows, {WORDS: 1})
            for before in (neighbours[:, 0], reply[:, 0]):
                echo = (words * self._hashed(before, {WORDS: 1})).sum(1)
                step = np.ceil(np.sqrt(echo).clip(0, 1) * ECHO_STEPS).astype(int)
                edges = self._hashed(before, {EDGES: CONTEXT_WEIGHT})
                parts += edges, _one_hot(step, ECHO_STEPS + 1)
            parts.append(_one_hot(relations[:, 0], 3))
        if self.start_scores is not None:
            parts.append(sparse.csr_array(START_WEIGHT * self.start_scores[rows]))
        return sparse.hstack(parts, "csr", np.float32) if parts[1:] else own

    def _packed(self, rows: np.ndarray) -> Packed:
        texts = [self.batch.texts[row] if row != ABSENT else "" for row in rows.tolist()]
        return Utterances(texts).packed

    def _hashed(self, rows: np.ndarray, weights: dict[int, float]) -> sparse.csr_array:
        return _hashed(self._packed(rows), weights)


def text_features(texts: Packed) -> sparse.csr_array:
    """As in the linear model of `train`: the hashed buckets, and then the vector."""
    meanings = sparse.csr_array(BLEND.vectors * bundled_vectors().vectors.embed(texts))
    return sparse.hstack([_hashed(texts, weights_of(BLEND)), meanings], "csr", np.float32)


def _hashed(texts: Packed, weights: dict[int, float]) -> sparse.csr_array:
    characters = bundled_vectors().vectors.vocabulary.characters
    columns, values, offsets = hashed_rows(texts, characters, weights)
    shape = len(offsets) - 1, TEXT_COLUMNS
    return sparse.csr_array((values, columns, offsets.astype(np.int32)), shape)


def _one_hot(values: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array(CONTEXT_WEIGHT * np.eye(size, dtype=np.float32)[values])
