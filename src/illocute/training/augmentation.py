"""More texts for a student to learn from."""

from collections.abc import Sequence

import numpy as np

from illocute.features.characters import MARK, role, without_marks

PUNCTUATED_SHARE = 0.02
BARE_WEIGHT = 0.5


def is_punctuated(texts: Sequence[str]) -> bool:
    """Whether enough texts have marks for a model to learn what they mean."""
    marks = {character for character in set().union(*texts) if role(character) == MARK}
    return sum(not marks.isdisjoint(text) for text in texts) > PUNCTUATED_SHARE * len(texts)


def with_bare_copies(texts: list[str], targets: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Add each text as a speech recogniser would write it, with the label of the original."""
    bare = [without_marks(text) for text in texts]
    rows = [row for row, text in enumerate(bare) if text and text != texts[row]]
    return texts + [bare[row] for row in rows], np.concatenate(
        [targets, BARE_WEIGHT * targets[rows]]
    )


def splice(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Up to `count` new texts, each the first words of one text and the last words of another.

    They show a teacher's view of combinations that no real text in the pool has.
    """
    rng = np.random.default_rng(seed)
    worded = [words for text in texts if len(words := text.split()) > 1]
    spliced: dict[str, None] = {}
    for first, second in rng.integers(len(worded), size=(count, 2)) if worded else ():
        start, end = worded[first], worded[second]
        words = start[: rng.integers(len(start))] + end[rng.integers(1, len(end)) :]
        spliced[" ".join(words)] = None
    known = set(texts)
    return [text for text in spliced if text not in known]
