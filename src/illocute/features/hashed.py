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
KINDS = EDGES, WORDS, SHORT_RUNS, LONG_RUNS = 1, 2, 4, 8
"""What to take: how a text starts and ends, its words and their pairs, its runs of one to three
letters, and those of four."""
_MOST_IN_A_ROW = _SLOTS = 16 * LONGEST
_GAP, _SYLLABLE, _SYLLABLES, _FINALS = 32, 0xAC00, 11172, 28


def hashed(texts: Packed, characters: np.ndarray, kinds: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct buckets of all texts, and where each text's begin."""
    return _hashed(texts.codes, texts.starts, texts.ends, characters, kinds)


def shares(offsets: np.ndarray) -> np.ndarray:
    """The value of each text's buckets, which gives them a length of 1 together."""
    return 1 / np.sqrt(np.maximum(offsets[1:] - offsets[:-1], 1), dtype=np.float32)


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
    buckets, offsets = np.empty(_MOST_IN_A_ROW, np.int32), np.zeros(len(starts) + 1, np.int64)
    letters, words = np.empty(3 * LONGEST + 2, np.int64), np.empty(LONGEST + 1, np.uint64)
    keys, met = np.empty(_MOST_IN_A_ROW, np.uint64), np.zeros(_SLOTS, np.int64)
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
        for i in range(size if kinds & SHORT_RUNS else 0):
            key = seeds[6]
            for letter in letters[i : min(i + 3, size)]:
                keys[count] = key = mix(key, letter)
                count += 1
        for i in range(size - 3 if kinds & LONG_RUNS else 0):
            head, rest = letters[i] << 21 | letters[i + 1], letters[i + 2] << 21 | letters[i + 3]
            keys[np.uint64(count)] = mix(mix(seeds[7], head), rest)
            count += 1
        if filled + count > len(buckets):
            buckets = np.concatenate((buckets, buckets))
        for key in keys[:count]:
            bucket = np.int64(key >> np.uint64(64 - BITS))
            entry, slot = row + 1 << BITS | bucket, np.uint64(bucket & _SLOTS - 1)
            while met[slot] >> BITS > row and met[slot] != entry:  # earlier rows' slots are free
                slot = (slot + np.uint64(1)) % np.uint64(_SLOTS)
            if met[slot] != entry:
                met[slot], buckets[np.uint64(filled)], filled = entry, bucket, filled + 1
        offsets[row + 1] = filled
    return buckets[:filled], offsets
