"""More texts for a student to learn from."""

import random
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from illocute.features.characters import MARK, role, without_marks

PUNCTUATED_SHARE = 0.02
BARE_WEIGHT = 0.5
SURE_WEIGHT = 0.03
_UNSPACED = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u9fff"
_ATTACHED = "".join(c for c in map(chr, range(0xE01, 0x3100)) if unicodedata.category(c)[0] == "M")
_WORD = re.compile(rf" ?(?:(?:[{_UNSPACED}][{_ATTACHED}]*){{1,2}}[^\w ]*|[^ {_UNSPACED}]+)")
"""With the space before it. In a script without spaces, any two letters stand for a word."""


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


def spaced_words(text: str) -> list[str]:
    """Parts that can be joined as they are, in any order."""
    return _WORD.findall(" " + " ".join(text.split()))


def splice(texts: Sequence[str], count: int, seed: int, part: int | None = None) -> list[str]:
    """Up to `count` new texts, each the first words of one text and the last words of another.

    They show a teacher's view of combinations that the real texts lack. Most are joined after
    words that end alike, which tends to keep them grammatical. `part` limits the words that come
    from either text.
    """
    rng = random.Random(seed)
    worded = list(map(spaced_words, texts))
    seams = [(words, at) for words in worded for at in range(1, len(words))]
    starts = [(words, at) for words, at in seams if not part or at <= part]
    ends = [(words, at) for words, at in seams if not part or len(words) - at <= part]
    alike = defaultdict(list)
    for words, at in starts:
        alike[_ending(words[at - 1])].append((words, at))
    spliced: dict[str, None] = {}
    for _ in range(count if seams else 0):
        (end, at), chance = rng.choice(ends), rng.random()
        start, stop = rng.choice((chance < 0.7 and alike[_ending(end[at - 1])]) or starts)
        spliced["".join(start[: stop if chance < 0.9 else 0] + end[at:]).lstrip()] = None
    known = set(texts)
    return [text for text in spliced if text not in known]


def _ending(word: str) -> str:
    return unicodedata.normalize("NFD", word.lstrip())[-3:]


def doubtful(texts: list[str], probabilities: np.ndarray, count: int, seed: int) -> list[str]:
    """Draw `count` texts, favouring those that a fast model is unsure of: a teacher is slow."""
    doubt = 1 - probabilities.max(1) + SURE_WEIGHT
    order = np.argsort(np.random.default_rng(seed).exponential(size=len(texts)) / doubt)
    return [texts[row] for row in order[:count]]
