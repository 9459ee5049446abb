"""Hashed words and runs of letters, for a linear model that must learn in a moment."""

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.data.packed import Packed
from illocute.features.characters import IGNORED, MARK, ROLE, ROLE_BITS, SPACE, entry_of
from illocute.features.units import mix

BITS = 20
LONGEST = 256
"""Of a longer text, the first and last half of this many characters are read."""
EDGES, WORDS, LETTERS = 1, 2, 4
"""What to take: how a text starts and ends, its words and their pairs, its runs of letters."""
_MOST_IN_A_ROW = 32 * LONGEST
_GAP, _SYLLABLE, _SYLLABLES, _FINALS = 32, 0xAC00, 11172, 28


def hashed(texts: Packed, characters: np.ndarray, kinds: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct buckets of all texts, and where each text's begin."""
    return _hashed(texts.codes, texts.starts, texts.ends, characters, kinds)


@njit(inline="always")
def _spelt(text: np.ndarray, characters: np.ndarray, letters: np.ndarray) -> int:
    """Folded, with a gap around each word and mark. A Hangul syllable's coda stands apart."""
    letters[0], size = _GAP, 1
    for i in range(min(len(text), LONGEST)):
        at = i if i < LONGEST // 2 else i + max(len(text) - LONGEST, 0)
        entry = entry_of(text[at], characters)
        role, code = entry & ROLE, np.int64(entry >> ROLE_BITS)
        if role in (SPACE, MARK) and letters[size - 1] != _GAP:
            letters[size], size = _GAP, size + 1
        if role in (SPACE, IGNORED):
            continue
        final = (code - _SYLLABLE) % _FINALS if 0 <= code - _SYLLABLE < _SYLLABLES else 0
        letters[size], size = code - final, size + 1
        if final or role == MARK:
            letters[size], size = final or _GAP, size + 1
    letters[size] = _GAP
    return size + (letters[size - 1] != _GAP)


@cached(nogil=True)
def _hashed(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    characters: np.ndarray,
    kinds: int,
) -> tuple[np.ndarray, np.ndarray]:
    buckets, offsets = np.empty(_MOST_IN_A_ROW, np.int32), np.zeros(len(starts) + 1, np.int32)
    letters, words = np.empty(3 * LONGEST + 2, np.int64), np.empty(LONGEST + 1, np.uint64)
    keys, last_in = np.empty(_MOST_IN_A_ROW, np.uint64), np.zeros(1 << BITS, np.int32)
    seeds = np.array([mix(np.uint64(0), kind + 1) for kind in range(8)])
    filled = 0
    for row in range(len(starts)):
        size = _spelt(codes[starts[row] : ends[row]], characters, letters)
        length, count, key = 0, 0, seeds[0]
        for letter in letters[1:size]:
            key = mix(key, letter)
            if letter == _GAP:
                words[length], length, key = key, length + 1, seeds[0]
        if kinds & EDGES:
            first, last, tail = seeds[1], seeds[2], seeds[3]
            for i in range(min(length, 3)):
                first, last = mix(first, words[i]), mix(last, words[length - 1 - i])
                keys[count], keys[count + 1], count = first, last, count + 2
            for i in range(min(size - 1, 6)):
                keys[count] = tail = mix(tail, letters[size - 2 - i])
                count += 1
            keys[count] = mix(seeds[4], min(length, 5 + length // 5))
            count += 1
        for i in range(length if kinds & WORDS else 0):
            keys[count] = words[i]
            keys[count + 1] = mix(mix(seeds[5], words[i]), words[max(i - 1, 0)]) if i else words[i]
            count += 2
        for i in range(size if kinds & LETTERS else 0):
            key = seeds[6]
            for letter in letters[i : min(i + 4, size)]:
                keys[count] = key = mix(key, letter)
                count += 1
        if filled + count > len(buckets):
            buckets = np.concatenate((buckets, buckets))
        for key in keys[:count]:
            bucket = key >> np.uint64(64 - BITS)
            if last_in[bucket] <= row:
                last_in[bucket], buckets[filled], filled = row + 1, bucket, filled + 1
        offsets[row + 1] = filled
    return buckets[:filled], offsets
