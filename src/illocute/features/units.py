"""Cutting texts into units: words, parts of words and marks from a vocabulary.

Each word is cut from the left into the longest pieces that the vocabulary has. A mark is always
a unit by itself, whatever spaces surround it. Training and tagging both use `cut`.
"""

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64
from numba.extending import intrinsic

from illocute._util.compiling import cached
from illocute._util.uncounted import borrowed, on_stack
from illocute.data.normalisation import MAX_CHARACTERS
from illocute.data.packed import Packed
from illocute.features.characters import IGNORED, LETTER, MARK, ROLE, ROLE_BITS, entry_of

UNKNOWN, START, END = 0, 1, 2
RESERVED = 3
MAX_UNITS = 96
"""Of a text with more units, the first and last half of this many are read."""
WORD_START = "▁"
"""Written before a piece that begins a word, and before every mark."""

_AT_START, _INSIDE = np.uint64(0x243F6A8885A308D3), np.uint64(0x13198A2E03707344)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_BUCKET = 32
_ENTRIES = MAX_CHARACTERS + 1
_MAX_PIECE = 32
MAX_WIDE_PIECE = 4
"""The longest piece that begins with kana, an ideograph or a Hangul syllable."""
VOCABULARY_LAYOUT = {
    "characters": (np.uint32, "code_points"),
    "keys": (np.uint64, "pieces"),
    "longest": (np.int64, "one"),
}


class Vocabulary(NamedTuple):
    """Pieces, known by their hashes. Unit `RESERVED + i` is the piece with the hash `keys[i]`."""

    characters: np.ndarray
    keys: np.ndarray
    buckets: np.ndarray
    """A key's top bits give it a place, and a bucket has 32 places. Its low half has a bit for each
    place that is taken, and its high half counts the keys in the buckets before it."""
    longest: int

    @classmethod
    def of_keys(cls, characters: np.ndarray, keys: np.ndarray, longest: int) -> "Vocabulary":
        count = len(keys) // 2 + 1
        bucket, bit = _place.py_func(keys, count)
        buckets = np.bincount(bucket.astype(np.int64) + 1, minlength=count + 1)[:-1]
        buckets = buckets.cumsum(dtype=np.uint64) << np.uint64(_BUCKET)
        np.bitwise_or.at(buckets, bucket, bit)
        return cls(characters, keys, buckets, max(1, min(longest, _MAX_PIECE)))

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Vocabulary":
        """From the arrays that `arrays` gives, and that VOCABULARY_LAYOUT describes."""
        characters, keys, longest = map(arrays.__getitem__, VOCABULARY_LAYOUT)
        return cls.of_keys(characters, keys, longest.item())

    def arrays(self) -> dict[str, np.ndarray]:
        longest = np.array([self.longest], np.int64)
        return {"characters": self.characters, "keys": self.keys, "longest": longest}

    @classmethod
    def of_pieces(
        cls, characters: np.ndarray, pieces: Iterable[str]
    ) -> tuple["Vocabulary", list[str]]:
        """A vocabulary of folded pieces, and those pieces in the order of their units."""
        by_key = dict(sorted((_key(piece), piece) for piece in pieces))
        longest = max(len(piece.removeprefix(WORD_START)) for piece in by_key.values())
        keys = np.fromiter(by_key, np.uint64, len(by_key))
        return cls.of_keys(characters, keys, longest), list(by_key.values())

    @property
    def size(self) -> int:
        return RESERVED + len(self.keys)

    def cut(self, texts: Packed) -> tuple[np.ndarray, np.ndarray]:
        """The units of all texts, each from START to END, and where each text's units begin."""
        room = min(len(texts.codes), MAX_UNITS * len(texts.starts)) + 2 * len(texts.starts)
        units, offsets = np.empty(room, np.uint32), np.empty(len(texts.starts) + 1, np.int64)
        cut_into(texts.codes, texts.starts, texts.ends, *self, units, offsets)
        return units[: offsets[-1]], offsets


@njit(inline="always")
def mix(key: np.uint64, value: int) -> np.uint64:
    """Extend a hash by one value. Use the top bits of the result."""
    return (key ^ key >> np.uint64(29) ^ np.uint64(value)) * _MULTIPLIER


@njit(inline="always")
def is_wide(code: int) -> bool:
    return 0x3041 <= code <= 0x9FFF or 0xAC00 <= code <= 0xD7A3


def mixed(key: np.uint64, values: Iterable[int]) -> int:
    """`mix` for many values, outside compiled code."""
    with np.errstate(over="ignore"):
        return int(reduce(mix.py_func, values, key))


def _key(piece: str) -> int:
    seed = _AT_START if piece.startswith(WORD_START) else _INSIDE
    return mixed(seed, map(ord, piece.removeprefix(WORD_START)))


@njit(inline="always")
def _place(key: Any, buckets: int) -> tuple[Any, Any]:
    """The bucket, and the bit in it."""
    scaled = (key >> np.uint64(32)) * np.uint64(buckets)
    return scaled >> np.uint64(32), np.uint64(1) << (scaled >> np.uint64(27) & np.uint64(31))


@intrinsic
def _bits_set(_: Any, number: Any) -> Any:
    return uint64(uint64), lambda _, builder, __, arguments: builder.ctpop(*arguments)


@njit(inline="always")
def find(key: np.uint64, keys: np.ndarray, buckets: np.ndarray) -> int:
    """Most keys that are missing are known to be so from their bucket alone."""
    at, bit = _place(key, len(buckets))
    bucket = buckets[at]
    if not bucket & bit:
        return UNKNOWN
    i = (bucket >> uint64(_BUCKET)) + _bits_set(bucket & bit - uint64(1))
    while keys[i] < key and i + uint64(1) < uint64(len(keys)):  # keys can share a place
        i += uint64(1)
    return RESERVED + int(np.int64(i)) if keys[i] == key else UNKNOWN


@cached(nogil=True)
def cut_into(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    characters: np.ndarray,
    keys: np.ndarray,
    buckets: np.ndarray,
    longest: int,
    units: np.ndarray,
    offsets: np.ndarray,
) -> None:
    entries, found = on_stack(_ENTRIES, np.uint32), on_stack(MAX_CHARACTERS, np.uint32)
    prefixes = on_stack(_MAX_PIECE, np.uint64)
    codes, characters, keys, buckets = borrowed((codes, characters, keys, buckets))
    filled = offsets[0] = 0
    for row in range(len(starts)):
        text = codes[starts[row] : min(ends[row], starts[row] + MAX_CHARACTERS)]
        length = 0
        for i in range(len(text)):
            entry = entry_of(text[i], characters)
            entries[np.uint64(length)] = entry
            length += entry & ROLE != IGNORED
        entries[length] = IGNORED  # ends the last word

        count = at = 0
        seed = _AT_START
        while at < length:
            role = entries[np.uint64(at)] & ROLE
            if role != LETTER:
                if role == MARK:
                    key = mix(_AT_START, entries[np.uint64(at)] >> ROLE_BITS)
                    found[np.uint64(count)] = find(key, keys, buckets)
                    count += 1
                at += 1
                seed = _AT_START
                continue
            key, size = seed, 0
            most = (
                min(longest, MAX_WIDE_PIECE)
                if is_wide(entries[np.uint64(at)] >> ROLE_BITS)
                else longest
            )
            while size < most and entries[np.uint64(at + size)] & ROLE == LETTER:
                key = mix(key, entries[np.uint64(at + size)] >> ROLE_BITS)
                prefixes[np.uint64(size)] = key
                size += 1
            unit = find(key, keys, buckets)
            while unit == UNKNOWN and size > 1:
                size -= 1
                unit = find(prefixes[np.uint64(size - 1)], keys, buckets)
            found[np.uint64(count)] = unit
            count += 1
            at += size
            seed = _INSIDE

        kept = min(count, MAX_UNITS)
        units[filled] = START
        for i in range(kept):
            units[np.uint64(filled + 1 + i)] = found[
                np.uint64(i if i < MAX_UNITS // 2 else i + count - kept)
            ]
        units[filled + kept + 1] = END
        filled += kept + 2
        offsets[row + 1] = filled
