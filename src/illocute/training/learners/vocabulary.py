"""Learning a student's vocabulary from the texts that it will be trained on."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import tokenizers

from illocute.features.characters import character_table, words_of
from illocute.features.units import RESERVED, WORD_START, Vocabulary

MAX_PIECE = 20
MAX_PARTS = 24
MOST_REPEATS = 300
PIECES_A_SHARER = 10_000
"""In a large vocabulary, a run counts if one piece in this many has it."""


def learn_vocabulary(
    texts: Sequence[str], punctuation: bool, size: int
) -> tuple[Vocabulary, list[str]]:
    """Every character that recurs, and frequent longer pieces up to about `size` in all.

    Hangul syllables and ideographs are never joined: each says enough by itself, and joining
    them hides the endings.
    """
    table = character_table(punctuation)
    words = words_of(texts, table)
    pieces = single_characters(words)

    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(WORD_START)
    narrow = (word for word in words if all(unicodedata.east_asian_width(c) != "W" for c in word))
    tokenizer.train_from_iterator(
        (" ".join([word] * min(words[word], MOST_REPEATS)) for word in narrow),
        tokenizers.trainers.BpeTrainer(
            vocab_size=size, min_frequency=3, max_token_length=MAX_PIECE, show_progress=False
        ),
    )
    pieces |= {piece for piece in tokenizer.get_vocab() if len(piece.lstrip(WORD_START)) > 1}
    return Vocabulary.of_pieces(table, pieces)


def single_characters(words: Counter[str]) -> set[str]:
    """The pieces of one character that recur in these words."""
    singles: Counter[str] = Counter()
    for word, count in words.items():
        for piece in (WORD_START + word[0], *word[1:]):
            singles[piece] += count
    return {piece for piece, count in singles.items() if count > 1} | {WORD_START + "0"}


def shared_parts(pieces: Sequence[str]) -> np.ndarray:
    """For each unit, the numbers of the letter runs that it shares with others, padded with 0.

    Through these, a rare word learns from words with the same ending, and a Hangul syllable
    from syllables with the same jamo. They cost nothing at tagging time.
    """
    runs = [sorted(_letter_runs(piece)) for piece in pieces]
    counts = Counter(run for own in runs for run in own)
    fewest = max(3, len(pieces) // PIECES_A_SHARER)
    numbers: dict[str, int] = {}
    parts = np.zeros((RESERVED + len(pieces), MAX_PARTS), np.int64)
    for unit, own in enumerate(runs, RESERVED):
        shared = [numbers.setdefault(run, len(numbers) + 1) for run in own if counts[run] >= fewest]
        parts[unit, : len(shared)] = shared[:MAX_PARTS]
    return parts


def _letter_runs(piece: str) -> set[str]:
    letters = unicodedata.normalize("NFD", piece)
    sizes = (1, 2, 3, 4) if len(piece.removeprefix(WORD_START)) == 1 else (3, 4)
    runs = {letters[i : i + size] for size in sizes for i in range(len(letters) - size + 1)}
    return runs | {letters[-size:] + " " for size in (1, 2, 3)}
