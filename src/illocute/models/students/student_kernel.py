"""The student's forward pass, compiled.

A convolution is linear in each unit's vector, so a unit's share of every window is multiplied out
once, in eight bits. What is left to do at each position is to add up a few rows.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util import lanes
from illocute._util.compiling import cached
from illocute._util.uncounted import borrowed, on_stack
from illocute.features.ngrams import ORDERS
from illocute.features.units import MAX_UNITS
from illocute.models.dense import BLOCK, dense

WIDTH = 5
REACH = WIDTH // 2
PLACES = 8
"""How far from either end a position is told apart."""
UNFILLED = 0xFFFFFFFF
"""The slot of a unit whose windows are not multiplied out."""
AHEAD = 5
"""How many units before their turn the windows are sent for."""
_FRAMED = MAX_UNITS + 2 + 2 * REACH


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
    """The logits of each text. The windows of its units must have been filled."""
    units, offsets, ngrams = borrowed((units, offsets, ngrams))
    slots, windows, places, phrases, phrase_steps, first, second = borrowed(tables)
    hidden, labels = len(second) - 1, len(phrase_steps)
    logits = np.zeros((len(offsets) - 1, labels), np.float32)
    block, best = min(BLOCK, len(logits)), np.empty(windows.shape[2], np.int16)
    sums = np.empty(labels, np.int32)
    pooled = np.empty((block, windows.shape[2]), np.float32)
    middle = np.empty((block, first.shape[1]), np.float32)
    last = np.empty((block, second.shape[1]), np.float32)
    for start in range(0, len(logits), BLOCK):
        rows = min(BLOCK, len(logits) - start)
        for row in range(rows):
            text = start + row
            _send_for_phrases(offsets[text], offsets[text + 1], ngrams, phrases)
            _pool(units, offsets[text], offsets[text + 1], slots, windows, places, best)
            for k in range(0, len(best), lanes.COUNT):
                lanes.store(pooled, row * len(best) + k, lanes.load(best, k))
            if len(ngrams):
                _add_phrases(offsets[text], offsets[text + 1], ngrams, phrases, sums)
                damping = np.float32(1 / np.sqrt(offsets[text + 1] - offsets[text]))
                for k in range(labels):
                    logits[text, k] = np.float32(sums[k]) * phrase_steps[k] * damping
        dense(pooled, first, middle, rows)
        for row in range(rows):
            for j in range(hidden):
                middle[row, j] = max(middle[row, j], np.float32(0))
        dense(middle, second, last, rows)
        for row in range(rows):
            for k in range(labels):
                logits[start + row, k] += middle[row, uint64(hidden + k)] + last[row, k]
    return logits


@njit(inline="always")
def _pool(
    units: np.ndarray,
    first: int,
    end: int,
    slots: np.ndarray,
    windows: np.ndarray,
    places: np.ndarray,
    best: np.ndarray,
) -> None:
    """Each channel's maximum over one text."""
    count, channels = end - first, uint64(windows.shape[2])
    starts, stride = on_stack(_FRAMED, np.uint64), uint64(WIDTH) * channels
    for i in range(REACH):
        starts[i] = starts[REACH + count + i] = uint64(len(windows) - 1) * stride
    for i in range(count):
        starts[uint64(REACH + i)] = slots[units[uint64(first + i)]] * stride
    best[:] = 0  # starting from zero is the ReLU
    for i in range(count):
        later = slots[units[uint64(min(first + i + AHEAD, len(units) - 1))]] * stride
        place = uint64(min(i, PLACES - 1) * PLACES + min(count - 1 - i, PLACES - 1)) * channels
        for k in range(uint64(0), channels, uint64(lanes.COUNT)):
            total = lanes.load(places, place + k)
            for tap in range(WIDTH):
                lanes.prefetch(windows, later + uint64(WIDTH) * k + uint64(tap * lanes.COUNT))
                at = starts[uint64(i + tap)] + uint64(tap) * channels + k
                total = lanes.add(total, lanes.load(windows, at))
            lanes.store(best, k, lanes.maximum(lanes.load(best, k), total))


@njit(inline="always")
def _send_for_phrases(first: int, end: int, ngrams: np.ndarray, phrases: np.ndarray) -> None:
    for i in range(uint64(first), uint64(min(end, len(ngrams)))):
        for order in range(ORDERS):
            lanes.prefetch(phrases, ngrams[i, order] * uint64(phrases.shape[1]))


@njit(inline="always")
def _add_phrases(
    first: int, end: int, ngrams: np.ndarray, phrases: np.ndarray, sums: np.ndarray
) -> None:
    sums[:] = 0
    for i in range(uint64(first), uint64(end)):
        two, three, four = ngrams[i, 0], ngrams[i, 1], ngrams[i, 2]
        for k in range(phrases.shape[1]):
            sums[k] += phrases[two, k] + phrases[three, k] + phrases[four, k]


class Filling(NamedTuple):
    """What it takes to multiply out the windows of more units."""

    slots: np.ndarray
    rows: np.ndarray
    owners: np.ndarray
    """The unit of each row that is filled."""
    filled: np.ndarray
    taps: np.ndarray
    """As a dense layer."""
    vectors: np.ndarray
    steps: np.ndarray


@cached(nogil=True)
def fill_windows(units: np.ndarray, filling: Filling) -> None:
    """Give each of these units a row of windows. Only one thread at a time may do so."""
    slots, rows, owners, filled, taps, vectors, steps = filling
    before = filled[0]
    for unit in units:
        if slots[unit] == UNFILLED:
            slots[unit], owners[filled[0]] = filled[0], unit
            filled[0] += 1
    for start in range(before, filled[0], BLOCK):
        new = owners[start : min(start + BLOCK, filled[0])]
        inputs = np.empty((len(new), vectors.shape[1]), np.float32)
        sums = np.empty((len(new), rows.shape[1]), np.float32)
        for i in range(len(new)):
            for j in range(vectors.shape[1]):
                inputs[i, j] = vectors[new[i], j]
        dense(inputs, taps, sums, len(new))
        for i in range(len(new)):
            step = steps[new[i]]
            for k in range(rows.shape[1]):
                total = np.rint(sums[i, k] * step)
                rows[start + i, k] = np.int8(min(max(total, np.float32(-127)), np.float32(127)))
