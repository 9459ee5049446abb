"""A student's vocabulary and first vectors, from an encoder with a SentencePiece tokenizer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from illocute.data.utterances import Utterances
from illocute.features.characters import character_table, folded_words, words_of
from illocute.features.units import MAX_WIDE_PIECE, RESERVED, WORD_START, Vocabulary, is_wide
from illocute.training.learners.vocabulary import MAX_PIECE, single_characters


class PretrainedUnits(NamedTuple):
    vocabulary: Vocabulary
    pieces: list[str]
    vectors: np.ndarray
    """A row for each unit."""


def main_components(vectors: np.ndarray, count: int) -> np.ndarray:
    """With unit variance on average, and after a row of zeros for each reserved unit."""
    vectors = vectors - vectors.mean(0)
    _, axes = np.linalg.eigh(vectors.T @ vectors)
    reduced = vectors @ axes[:, -count:]
    return np.pad(reduced / (reduced.std() + 1e-9), ((RESERVED, 0), (0, 0))).astype(np.float32)


def pretrained_units(
    tokens: Sequence[str], vectors: np.ndarray, texts: Sequence[str], first_words: int, size: int
) -> PretrainedUnits:
    """The encoder's tokens, as far as the texts have their letters, with `size` numbers for each.

    Tokens that differ only in case become one piece. The commonest `first_words` with which the
    texts begin are added whole, since a sentence's first word says the most of its act.
    """
    table = character_table(True)
    letters = single_characters(words_of(texts, table))
    known = {piece[-1] for piece in letters}
    rows = defaultdict(list)
    for row, (token, words) in enumerate(zip(tokens, folded_words(tokens, table), strict=True)):
        starts = token.startswith(WORD_START)
        if len(words := words[starts:]) == 1 and _fits(word := words[0]) and known >= {*word}:
            alone = WORD_START + word in letters and word not in letters  # as a mark is
            rows[WORD_START * (starts or alone) + word].append(row)
    own = {piece: vectors[found].mean(0) for piece, found in rows.items()}
    zeros = np.zeros_like(vectors[0])
    for piece in letters - own.keys():
        own[piece] = own.get(piece[-1], own.get(WORD_START + piece, zeros))

    firsts = Counter(
        next((word for word in words[:2] if len(word) > 1), "")
        for words in folded_words(texts, table)
    )
    new = [w for w, _ in firsts.most_common() if w and _fits(w) and WORD_START + w not in own]
    new = [word for word in new if not is_wide.py_func(ord(word[0]))][:first_words]
    vocabulary, pieces = Vocabulary.of_pieces(table, own)
    known_vectors = np.stack([zeros] * RESERVED + [own[piece] for piece in pieces])
    units, offsets = vocabulary.cut(Utterances(new).packed)
    for word, start, end in zip(new, offsets, offsets[1:], strict=False):
        parts = known_vectors[units[start + 1 : end - 1]]
        own[WORD_START + word] = parts.sum(0) / np.sqrt(len(parts))

    vocabulary, pieces = Vocabulary.of_pieces(table, own)
    reduced = main_components(np.stack([own[piece] for piece in pieces], dtype=np.float32), size)
    return PretrainedUnits(vocabulary, pieces, reduced)


def _fits(word: str) -> bool:
    return len(word) <= (MAX_WIDE_PIECE if is_wide.py_func(ord(word[0])) else MAX_PIECE)
