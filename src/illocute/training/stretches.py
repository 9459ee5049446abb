"""Transcripts to learn from, and the varied stretches of them that a network is shown."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from illocute.data.utterances import NOBODY, Turns, Utterances
from illocute.features.characters import without_marks
from illocute.formats.examples import Examples
from illocute.training.settings import DialogueSettings

STRETCH = 32

Retype = Callable[[list[str], np.random.Generator], list[str]]
"""Writes some consecutive turns as another transcriber might have."""


class Transcript(NamedTuple):
    """Turns in their order. Those without a label are there as context."""

    texts: list[str]
    speakers: np.ndarray
    dialogues: np.ndarray
    targets: np.ndarray
    """For each turn, a probability for each label, times the weight of that turn."""
    antecedents: np.ndarray
    """How many rows back, or 0."""
    hints: np.ndarray
    """A label from some other set, to learn as a second task, or -1."""

    @classmethod
    def of(cls, examples: Examples) -> "Transcript":
        turns, rows, backs = examples.in_context
        batch, targets = Utterances.of(turns), np.zeros((len(turns), len(examples.counts)), "f4")
        targets[rows, examples.labels] = 1
        antecedents = np.bincount(rows, backs, len(turns)).astype(int)
        return cls(batch.texts, *batch.turns, targets, antecedents, np.full(len(turns), -1))

    @property
    def turns(self) -> Turns:
        return Turns(self.speakers, self.dialogues)

    def part(self, start: int, end: int) -> "Transcript":
        return Transcript(self.texts[start:end], *(a[start:end].copy() for a in self[1:]))

    @classmethod
    def joined(cls, parts: list["Transcript"]) -> "Transcript":
        """No dialogue goes on from one part into the next."""
        texts, speakers, numbers, *labels = zip(*parts, strict=True)
        starts = np.concatenate([np.diff(own, prepend=own[:1] - 1) != 0 for own in numbers])
        dialogues = starts.cumsum(dtype=np.int32)
        whole = [text for part in texts for text in part]
        return cls(whole, np.concatenate(speakers), dialogues, *map(np.concatenate, labels))


def spans(transcript: Transcript, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
    """Shuffled stretches with something to learn in them, each inside its dialogue's bounds."""
    changes = np.flatnonzero(np.diff(transcript.dialogues)) + 1
    bounds = [0, *changes.tolist(), len(transcript.texts)]
    taught = transcript.targets.any(1) | (transcript.hints >= 0)
    found = []
    for first, last in pairwise(bounds):
        cuts = [first, *range(first + int(rng.integers(1, STRETCH + 1)), last, STRETCH), last]
        cuts = cuts if last - first > STRETCH else [first, last]
        found += [(first, a, b, last) for a, b in pairwise(cuts) if taught[a:b].any()]
    return [found[i] for i in rng.permutation(len(found))]


def varied(
    transcript: Transcript,
    span: tuple[int, int, int, int],
    settings: DialogueSettings,
    retype: Retype | None,
    rng: np.random.Generator,
) -> Transcript:
    """A stretch with the turns around it, at times without its punctuation or speakers."""
    first, start, end, last = span
    before = min(settings.back, start - first)
    part = transcript.part(start - before, min(end + settings.ahead, last))
    rows = np.arange(len(part.texts))
    untaught = (rows < before) | (rows >= before + end - start)
    part.targets[untaught], part.antecedents[untaught], part.hints[untaught] = 0, 0, -1
    if rng.random() < settings.nameless:
        part.speakers[:] = NOBODY
    texts = retype(part.texts, rng) if retype else part.texts
    if rng.random() < settings.bare:
        texts = [_bare(text, rng.random() < 0.8) or text for text in texts]
    return part._replace(texts=texts)


def _bare(text: str, apostrophes: bool) -> str:
    """Recognisers leave out marks, but most of them write "don't"."""
    return "'".join(map(without_marks, text.split("'"))) if apostrophes else without_marks(text)
