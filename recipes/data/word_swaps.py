"""Swapping words for others of their class, so that what is learnt of one noun holds for all."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import spacy

OPEN_CLASSES = {"NN", "NNS", "NNP", "JJ", "RB", "VB", "VBD", "VBG", "VBN", "VBZ"}
COMMONEST = 300
"""So many words are left alone, since they carry the grammar."""
SEEN = 8
_WORD = re.compile(r"(?<![\w'])[a-z]{3,}(?![\w'])")


def word_classes(texts: list[str], kept: Iterable[str], tagger: str) -> dict[str, str]:
    """The Penn Treebank tag of each word that nearly always has the same, and is not `kept`."""
    counts: Counter[str] = Counter()
    sample = []
    for text in reversed(texts):
        words = _WORD.findall(text.lower())
        sample += [text] * any(counts[word] < SEEN for word in words)
        counts.update(words)
    tags = defaultdict(Counter)
    for document in spacy.load(tagger, enable=["tok2vec", "tagger"]).pipe(sample):
        for token in document:
            tags[token.lower_][token.tag_] += 1
    fixed = set(_WORD.findall(" ".join(kept).lower())) | dict(counts.most_common(COMMONEST)).keys()
    return {
        word: tag
        for word in sorted(counts.keys() - fixed)
        for tag, count in tags[word].most_common(1)
        if tag in OPEN_CLASSES
        and count >= 0.75 * tags[word].total()
        and (tag != "RB" or word.endswith("ly"))
    }


class Swapper:
    def __init__(self, classes: dict[str, str], share: float) -> None:
        self._classes, self._share, self._words = classes, share, defaultdict(list)
        for word, tag in classes.items():
            self._words[tag].append(word)

    def __call__(self, texts: list[str], seeds: np.random.Generator) -> list[str]:
        """A word gets the same stand-in in all the turns, so an echo stays an echo."""
        rng, chosen = random.Random(seeds.random()), {}

        def swap(found: re.Match[str]) -> str:
            word = found[0]
            if word in self._classes and word not in chosen:
                swapped = rng.random() < self._share
                chosen[word] = rng.choice(self._words[self._classes[word]]) if swapped else word
            return chosen.get(word, word)

        return [_WORD.sub(swap, text.lower()) for text in texts]
