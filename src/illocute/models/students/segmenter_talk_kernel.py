"""The forward pass of the segmenter's network for talk, compiled.

It is quasi-recurrent (Bradbury and colleagues, 2017): a convolution gives the gates of a memory in
each direction. As in the students, the convolution is a sum of rows that are looked up.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64
from numba.cpython.unsafe.numbers import trailing_zeros

from illocute._util import lanes
from illocute._util.compiling import cached
from illocute._util.lanes import CACHE_LINE
from illocute.features.gap_clues import LONGEST_SPAN, PUNCTUATED
from illocute.features.gap_rules import JUDGE
from illocute.features.gaps import NO_MARK
from illocute.features.units import END, START
from illocute.models.dense import dense
from illocute.models.students.student_kernel import WIDTH

STATE, LOCAL, HIDDEN = 24, 32, 32
CHANNELS, FEATURES = 4 * STATE + LOCAL, 2 * STATE + LOCAL
"""The channels say what the two memories take in, what holds for this gap alone, and how much the
memories keep. The first two of these become the features."""
AHEAD = 3
"""The window of a gap has this many words after it."""
_ROW = WIDTH * CHANNELS


class TalkWeights(NamedTuple):
    channel_steps: np.ndarray
    channel_bias: np.ndarray
    hidden: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    """Less the threshold. Of the two outputs, the second judges the gaps with no mark in a text
    that has some: there, an act ends only if it is broken off."""


@njit(forceinline=True)
def _add(table: np.ndarray, slot: int, sums: np.ndarray, place: int) -> None:
    """A row of the table has a word's share of WIDTH gaps in a row, the earliest first."""
    row, to = uint64(slot) * uint64(_ROW), uint64(place * CHANNELS)
    for k in range(uint64(_ROW)):
        sums[to + k] += table[row + k]


@njit(forceinline=True)
def _remember(features: np.ndarray, keeps: np.ndarray, gap: int, before: int, start: int) -> None:
    here, there = uint64(gap), uint64(before)
    for k in range(uint64(start), uint64(start + STATE)):
        features[here, k] += keeps[here, k] * (features[there, k] - features[here, k])


@cached(nogil=True, fastmath={"reassoc", "contract", "nsz", "nnan"})
def talk_scores(
    units: np.ndarray,
    clues: np.ndarray,
    marks: np.ndarray,
    rulings: np.ndarray,
    spans: np.ndarray,
    slots: np.ndarray,
    table: np.ndarray,
    first_clue: int,
    weights: TalkWeights,
) -> np.ndarray:
    """The score of each gap that is to be judged, and zero for the others."""
    steps, bias, layer, output, output_bias = weights
    scores, zero = np.zeros(len(units), np.float32), np.float32(0)
    sums = np.empty((LONGEST_SPAN + 3 + WIDTH) * CHANNELS, np.int16)
    features = np.empty((LONGEST_SPAN, FEATURES), np.float32)
    keeps = np.empty((LONGEST_SPAN, 2 * STATE), np.float32)
    hidden = np.empty((LONGEST_SPAN, HIDDEN), np.float32)
    for span in range(len(spans)):
        low, first, last, high = spans[span, 0], spans[span, 1], spans[span, 2], spans[span, 3]
        gaps = high - low - 1
        for k in range(uint64((gaps + 3 + WIDTH) * CHANNELS)):
            sums[k] = 0
        _add(table, slots[START], sums, 0)
        for word in range(low, high):
            later = uint64(slots[units[min(word + 4, len(units) - 1)]]) * uint64(_ROW)
            for k in range(0, _ROW, CACHE_LINE):
                lanes.prefetch(table, later + uint64(k))
            _add(table, slots[units[word]], sums, word - low + 1)
            bits = clues[word]
            while bits:
                _add(table, slots[first_clue + trailing_zeros(bits)], sums, word - low + 1)
                bits &= bits - 1
        for beyond in range(AHEAD - 1):
            _add(table, slots[END], sums, gaps + 2 + beyond)

        for gap in range(uint64(gaps)):
            at = (gap + uint64(AHEAD + 1)) * uint64(CHANNELS)
            for k in range(uint64(FEATURES)):
                features[gap, k] = max(np.float32(sums[at + k]) * steps[k] + bias[k], zero)
            for k in range(uint64(2 * STATE)):
                j = k + uint64(FEATURES)
                keep = np.float32(sums[at + j]) * steps[j] + bias[j]
                keeps[gap, k] = min(max(keep, zero), np.float32(1))
        for gap in range(1, gaps):
            _remember(features, keeps, gap, gap - 1, 0)
            _remember(features, keeps, gaps - 1 - gap, gaps - gap, STATE)

        dense(features, layer, hidden, gaps)
        for word in range(first, last + 1):
            if rulings[word] == JUDGE:
                which = uint64(clues[word] >> PUNCTUATED & (marks[word] == NO_MARK))
                total = output_bias[which]
                for k in range(HIDDEN):
                    total += max(hidden[uint64(word - low), k], zero) * output[which, k]
                scores[word] = total
    return scores
