"""What the segmenter's networks are shown: each word's unit and clues, and which words to read."""

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute.features.gap_rules import CLOSING, JUDGE, UNLISTED
from illocute.features.gaps import CLOSES, CUTTABLE, HAS_EMOJI, NO_MARK, OPENS, SPACED, Words
from illocute.features.units import UNKNOWN, Vocabulary, find
from illocute.features.words import ENDINGS, POINT, QUESTION, UNSPACED, key_of

MARGIN = 12
"""How many words are read on either side of the gaps to be judged."""
_WINDOW = 256
LONGEST_SPAN = _WINDOW + 2 * MARGIN
LENGTHS = 5
"""Longer words have the shape of those with this many letters."""
_REPEAT_REACH, _MARK_REACH = 8, 40
_USUAL = SPACED | CUTTABLE
_TRAITS = CLOSES | OPENS | HAS_EMOJI | _USUAL

# The first bit of each group of clues in talk. The traits of the gap come before them all.
_KIND = _TRAITS.bit_length()
_MARK = _KIND + UNSPACED
_LENGTH = _MARK + QUESTION - NO_MARK
_ABBREVIATION = _LENGTH + LENGTHS
_REPEATS = _ABBREVIATION + CLOSING
_IS_REPEATED = _REPEATS + _REPEAT_REACH
PUNCTUATED = _IS_REPEATED + _REPEAT_REACH
"""A sentence ends in a mark near this word, so that the lack of one says something."""
TALK_CLUES = PUNCTUATED + 1


@njit(forceinline=True)
def unit_of(codes: np.ndarray, start: int, end: int, vocabulary: Vocabulary, whole: bool) -> int:
    """Unless the word is to be read `whole` and is known, the unit of its ending."""
    table, keys, buckets, _ = vocabulary
    unit = find(key_of(codes, start, end, table, 0), keys, buckets) if whole else UNKNOWN
    last = ENDINGS
    while unit == UNKNOWN and last:
        unit, last = find(key_of(codes, start, end, table, last), keys, buckets), last - 1
    return unit


@cached(nogil=True)
def units_of(codes: np.ndarray, words: Words, vocabulary: Vocabulary, whole: bool) -> np.ndarray:
    starts, ends, units = words.starts, words.ends, np.empty(len(words.starts), np.int32)
    for word in range(len(units)):
        units[word] = unit_of(codes, starts[word], ends[word], vocabulary, whole)
    return units


@njit(forceinline=True)
def _bit(group: int, value: int) -> int:
    """The value zero is the usual one, and has no bit."""
    return (1 << int(value) >> 1) << group


@cached(nogil=True)
def talk_clues(words: Words, abbreviations: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each word, a bit for each way in which it or the gap after it is unusual.

    A word that is said again soon is one such: a speaker who breaks off often starts anew with it.
    """
    offsets, starts, ends, kinds, _, marks, traits = words
    clues = np.empty(len(units), np.int64)
    for row in range(len(offsets) - 1):
        first, punctuated_to = offsets[row], -1
        for word in range(first, offsets[row + 1]):
            at = uint64(word)
            found = (traits[at] ^ _USUAL) & _TRAITS | _bit(_KIND, kinds[at])
            found |= _bit(_MARK, marks[at] - NO_MARK) | _bit(_ABBREVIATION, abbreviations[at])
            if marks[at] == POINT:
                found |= _bit(_LENGTH, min(ends[at] - starts[at], LENGTHS))
            if marks[at] >= POINT and traits[at] & CUTTABLE and abbreviations[at] == UNLISTED:
                for before in range(max(first, punctuated_to + 1, word - _MARK_REACH), word):
                    clues[uint64(before)] |= 1 << PUNCTUATED
                punctuated_to = word + _MARK_REACH
            for back in range(1, min(_REPEAT_REACH, word - first) + 1):
                if units[uint64(word - back)] == units[at]:
                    clues[uint64(word - back)] |= _bit(_IS_REPEATED, back)
                    found |= _bit(_REPEATS, back)
                    break
            clues[at] = found | (word <= punctuated_to) << PUNCTUATED
    return clues


@cached(nogil=True)
def spans_to_read(offsets: np.ndarray, rulings: np.ndarray) -> np.ndarray:
    """Rows of four words: the first to read, the first and last whose gaps are to be judged, and
    the one after the last to read. No span is longer than LONGEST_SPAN."""
    spans, count = np.empty((len(offsets) + len(rulings) // (2 * MARGIN), 4), np.int64), 0
    for row in range(len(offsets) - 1):
        first, end = offsets[row], offsets[row + 1]
        while first < end:
            if rulings[first] != JUDGE:
                first += 1
                continue
            last = word = first
            while word < min(end, first + _WINDOW, last + 2 * MARGIN):
                last, word = word if rulings[word] == JUDGE else last, word + 1
            low, high = max(offsets[row], first - MARGIN), min(end, last + 1 + MARGIN)
            spans[count] = low, first, last, high
            first, count = last + 1, count + 1
    return spans[:count]
