"""The short windows of a dialogue that a network is trained on, and their augmentation."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from illocute.data.utterances import NOBODY
from illocute.features.characters import without_marks
from illocute.training.settings import DialogueSettings
from illocute.training.shards import DialogueShard

WINDOW = 32

Retype = Callable[[list[str], np.random.Generator], list[str]]
"""Writes some consecutive turns as another transcriber might have."""


class Window(NamedTuple):
    """The rows from `start` to `end`, in a dialogue that runs from `first` to `last`."""

    first: int
    start: int
    end: int
    last: int

    @property
    def size(self) -> int:
        return self.end - self.start


def windows(shard: DialogueShard, rng: np.random.Generator) -> list[Window]:
    """Shuffled windows that have labels."""
    changes = np.flatnonzero(np.diff(shard.dialogues)) + 1
    bounds = [0, *changes.tolist(), len(shard.texts)]
    labelled = shard.targets.any(1) | (shard.hints >= 0)
    found = []
    for first, last in pairwise(bounds):
        cuts = [first, *range(first + int(rng.integers(1, WINDOW + 1)), last, WINDOW), last]
        cuts = cuts if last - first > WINDOW else [first, last]
        found += [Window(first, a, b, last) for a, b in pairwise(cuts) if labelled[a:b].any()]
    return [found[i] for i in rng.permutation(len(found))]


def batches(windows: list[Window], turns: int) -> list[list[Window]]:
    """The windows in groups of about so many turns, be their dialogues long or short."""
    starts = np.cumsum([0, *(window.size for window in windows[:-1])])
    cuts = np.flatnonzero(np.diff(starts // turns, prepend=-1)).tolist()
    return [windows[start:end] for start, end in pairwise([*cuts, len(windows)])]


def augmented(
    shard: DialogueShard,
    window: Window,
    settings: DialogueSettings,
    retype: Retype | None,
    rng: np.random.Generator,
) -> DialogueShard:
    """A window with the turns around it, at times without its punctuation or speakers."""
    first, start, end, last = window
    before = min(settings.back, start - first)
    part = shard.part(start - before, min(end + settings.ahead, last))
    rows = np.arange(len(part.texts))
    context = (rows < before) | (rows >= before + end - start)
    part.targets[context], part.antecedents[context], part.hints[context] = 0, 0, -1
    if rng.random() < settings.nameless:
        part.speakers[:] = NOBODY
    texts = retype(part.texts, rng) if retype else part.texts
    if rng.random() < settings.bare:
        texts = [_bare(text, rng.random() < 0.8) or text for text in texts]
    return part._replace(texts=texts)


def _bare(text: str, apostrophes: bool) -> str:
    """Recognisers leave out marks, but most of them write "don't"."""
    return "'".join(map(without_marks, text.split("'"))) if apostrophes else without_marks(text)
