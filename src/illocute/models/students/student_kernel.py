"""The student's forward pass, compiled.

A convolution is linear in each unit's vector, so a unit's share of every window is multiplied out
once, in eight bits. What is left to do at each position is to add up a few rows.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util import lanes
from illocute._util.compiling import cached
from illocute.features.ngrams import ORDERS
from illocute.features.units import MAX_UNITS
from illocute.models.dense import BLOCK, dense

WIDTH = 5
REACH = WIDTH // 2
PLACES = 8
"""How far from either end a position is told apart."""
UNFILLED = 0xFFFFFFFF
"""The slot of a unit whose windows are not multiplied out."""
AHEAD = 16
"""How many units before their turn the phrases are sent for."""


class Tables(NamedTuple):
    """The arrays of `docs/model-format.md`, with the channels padded to whole `lanes`."""

    slots: np.ndarray
    windows: np.ndarray
    places: np.ndarray
    phrases: np.ndarray
    phrase_steps: np.ndarray
    first: np.ndarray
    """A dense layer from the channels to the hidden units, and after those to the logits."""
    second: np.ndarray
    """From the hidden units to the rest of the logits."""


@cached(nogil=True)
def forward(
    units: np.ndarray, offsets: np.ndarray, ngrams: np.ndarray, tables: Tables
) -> np.ndarray:
    """The logits of each text, or of none if a unit has no row of windows yet."""
    slots, windows, places, phrases, phrase_steps, first, second = tables
    hidden, labels, stride = len(second) - 1, len(phrase_steps), uint64(windows[0].size)
    starts = np.empty(len(units), np.uint64)
    for i in range(len(units)):
        if slots[units[i]] == UNFILLED:
            return np.empty((0, labels), np.float32)
        starts[i] = slots[units[i]] * stride

    logits = np.empty((len(offsets) - 1, labels), np.float32)
    block, scratch = min(BLOCK, len(logits)), np.empty((2, MAX_UNITS + 2 + 2 * REACH), np.uint64)
    pooled = np.empty((block, windows.shape[2]), np.float32)
    middle = np.empty((block, first.shape[1]), np.float32)
    last = np.empty((block, second.shape[1]), np.float32)
    for start in range(0, len(logits), BLOCK):
        rows = min(BLOCK, len(logits) - start)
        for row in range(rows):
            text = start + row
            _pool(starts, offsets[text], offsets[text + 1], windows, places, scratch, pooled, row)
        dense(pooled, first, middle, rows)
        for row in range(rows):
            for j in range(hidden):
                middle[row, j] = max(middle[row, j], np.float32(0))
        dense(middle, second, last, rows)
        for row in range(rows):
            for k in range(labels):
                logits[start + row, k] = middle[row, uint64(hidden + k)] + last[row, k]
    if len(ngrams):
        _add_phrases(offsets, ngrams, phrases, phrase_steps, logits)
    return logits


@njit(inline="always")
def _pool(
    starts: np.ndarray,
    first: int,
    end: int,
    windows: np.ndarray,
    places: np.ndarray,
    scratch: np.ndarray,
    pooled: np.ndarray,
    row: int,
) -> None:
    """Each channel's maximum over one text. `starts` says where each unit's windows begin."""
    count, channels = end - first, uint64(windows.shape[2])
    stride = uint64(WIDTH) * channels
    for i in range(REACH):
        scratch[0, i] = scratch[0, REACH + count + i] = uint64(len(windows) - 1) * stride
    for i in range(count):
        scratch[0, uint64(REACH + i)] = starts[uint64(first + i)]
        scratch[1, i] = (
            uint64(min(i, PLACES - 1) * PLACES + min(count - 1 - i, PLACES - 1)) * channels
        )
    for k in range(uint64(0), channels, uint64(lanes.COUNT)):
        best = lanes.zeros()  # starting from zero is the ReLU
        for i in range(count):
            later = starts[uint64(min(end + i, len(starts) - 1))] + k  # in the next text
            total = lanes.load(places, scratch[1, i] + k)
            for tap in range(WIDTH):
                lanes.prefetch(windows, later + uint64(tap) * channels)
                at = scratch[0, uint64(i + tap)] + uint64(tap) * channels + k
                total = lanes.add(total, lanes.load(windows, at))
            best = lanes.maximum(best, total)
        lanes.store(pooled, uint64(row) * channels + k, best)


@njit(inline="always")
def _add_phrases(
    offsets: np.ndarray,
    ngrams: np.ndarray,
    phrases: np.ndarray,
    steps: np.ndarray,
    logits: np.ndarray,
) -> None:
    sums = np.empty(len(steps), np.int32)
    for text in range(len(logits)):
        sums[:] = 0
        for i in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            two, three, four = ngrams[i, 0], ngrams[i, 1], ngrams[i, 2]
            for order in range(ORDERS):
                later = ngrams[min(i + uint64(AHEAD), uint64(len(ngrams) - 1)), order]
                lanes.prefetch(phrases, later * uint64(len(steps)))
            for k in range(phrases.shape[1]):
                sums[k] += phrases[two, k] + phrases[three, k] + phrases[four, k]
        damping = np.float32(1 / np.sqrt(offsets[text + 1] - offsets[text]))
        for k in range(len(steps)):
            logits[text, k] += np.float32(sums[k]) * steps[k] * damping


@cached(nogil=True, fastmath={"contract"})
def multiply_out(
    vectors: np.ndarray, steps: np.ndarray, taps: np.ndarray, windows: np.ndarray
) -> None:
    """Fill a row of `windows` for each vector. The sums keep their order, so they never vary."""
    sums = np.empty(taps.shape[1], np.float32)
    for row in range(len(vectors)):
        sums[:] = 0
        for j in range(len(taps)):
            value = np.float32(vectors[row, j])
            for k in range(len(sums)):
                sums[k] += value * taps[j, k]
        for k in range(len(sums)):
            total = np.rint(sums[k] * steps[row])
            windows[row, k] = np.int8(min(max(total, np.float32(-127)), np.float32(127)))
