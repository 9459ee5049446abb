"""The short windows of a dialogue that a network is trained on, and their augmentation."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from illocute.data.utterances import NOBODY
from illocute.features.characters import without_marks
from illocute.training.settings import DialogueSettings
from illocute.training.shards import DialogueShard

WINDOW = 32

Retype = Callable[[list[str], np.random.Generator], list[str]]
"""Writes some consecutive turns as another transcriber might have."""


def windows(shard: DialogueShard, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
    """Shuffled windows that have labels: (the dialogue's start, start, end, the dialogue's end)."""
    changes = np.flatnonzero(np.diff(shard.dialogues)) + 1
    bounds = [0, *changes.tolist(), len(shard.texts)]
    labelled = shard.targets.any(1) | (shard.hints >= 0)
    found = []
    for first, last in pairwise(bounds):
        cuts = [first, *range(first + int(rng.integers(1, WINDOW + 1)), last, WINDOW), last]
        cuts = cuts if last - first > WINDOW else [first, last]
        found += [(first, a, b, last) for a, b in pairwise(cuts) if labelled[a:b].any()]
    return [found[i] for i in rng.permutation(len(found))]


def augmented(
    shard: DialogueShard,
    window: tuple[int, int, int, int],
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
