"""The student's forward pass, compiled.

A convolution is linear in each unit's vector, so a unit's share of every window is multiplied out
once, in eight bits. What is left to do at each position is to add up a few rows.
"""

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute.features.units import MAX_UNITS

WIDTH = 5
REACH = WIDTH // 2
PLACES = 8
"""How far from either end a position is told apart."""
UNFILLED = 0xFFFFFFFF
"""The slot of a unit whose windows are not multiplied out."""
_REORDER = {"reassoc", "contract", "nsz"}


@cached(nogil=True, fastmath=_REORDER)
def forward(
    units: np.ndarray,
    offsets: np.ndarray,
    ngrams: np.ndarray,
    slots: np.ndarray,
    windows: np.ndarray,
    places: np.ndarray,
    phrases: np.ndarray,
    phrase_steps: np.ndarray,
    hidden: np.ndarray,
    hidden_bias: np.ndarray,
    output: np.ndarray,
    output_bias: np.ndarray,
) -> np.ndarray:
    """The logits of each text, or of none if a unit has no row in `windows` yet.

    `docs/model-format.md` describes the arrays.
    """
    for unit in units:
        if slots[unit] == UNFILLED:
            return np.empty((0, len(output)), np.float32)
    # Flat arrays and unsigned indices keep the innermost loops free of everything but vector work.
    channels, all_windows, all_places = uint64(windows.shape[2]), windows.ravel(), places.ravel()
    outside, stride = uint64(len(windows) - 1), uint64(WIDTH) * channels
    logits = np.empty((len(offsets) - 1, len(output)), np.float32)
    rows = np.full(MAX_UNITS + 2 + 2 * REACH, outside * stride, np.uint64)
    best, sums = np.empty(channels, np.int16), np.empty(len(output), np.int32)
    features = np.empty(output.shape[1], np.float32)
    pooled = hidden.shape[1]
    for text in range(len(logits)):
        first, count = offsets[text], offsets[text + 1] - offsets[text]
        for i in range(count):
            rows[REACH + i] = slots[units[uint64(first + i)]] * stride
        for i in range(REACH):
            rows[REACH + count + i] = outside * stride

        sums[:] = 0
        for i in range(uint64(first), uint64(first + count if len(ngrams) else 0)):
            two, three, four = ngrams[i, 0], ngrams[i, 1], ngrams[i, 2]
            for k in range(phrases.shape[1]):
                sums[k] += phrases[two, k] + phrases[three, k] + phrases[four, k]

        best[:] = 0  # starting from zero is the ReLU
        for i in range(count):
            place = uint64(min(i, PLACES - 1) * PLACES + min(count - 1 - i, PLACES - 1)) * channels
            a = rows[i]
            b = rows[i + 1] + channels
            c = rows[i + 2] + uint64(2) * channels
            d = rows[i + 3] + uint64(3) * channels
            e = rows[i + 4] + uint64(4) * channels
            for k in range(channels):
                left = all_windows[a + k] + all_windows[b + k] + all_windows[c + k]
                right = all_windows[d + k] + all_windows[e + k] + all_places[place + k]
                best[k] = max(best[k], np.int16(left + right))

        for k in range(channels):
            features[k] = best[k]
        damping = np.float32(1 / np.sqrt(count))
        for j in range(0, len(hidden), 4):
            for k, total in enumerate(_four_dots(hidden, j, features)):
                if j + k < len(hidden):
                    features[pooled + j + k] = max(total + hidden_bias[j + k], np.float32(0))
        for j in range(0, len(output), 4):
            for k, total in enumerate(_four_dots(output, j, features)):
                if j + k < len(output):
                    remembered = np.float32(sums[j + k]) * phrase_steps[j + k] * damping
                    logits[text, j + k] = total + output_bias[j + k] + remembered
    return logits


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


@njit(fastmath=_REORDER, forceinline=True)
def _four_dots(matrix: np.ndarray, row: int, vector: np.ndarray) -> tuple[np.float32, ...]:
    """Four rows at once hide the latency of each other's additions."""
    last = len(matrix) - 1
    a, b = uint64(row), uint64(min(row + 1, last))
    c, d = uint64(min(row + 2, last)), uint64(min(row + 3, last))
    w = x = y = z = np.float32(0)
    for k in range(matrix.shape[1]):
        w += matrix[a, k] * vector[k]
        x += matrix[b, k] * vector[k]
        y += matrix[c, k] * vector[k]
        z += matrix[d, k] * vector[k]
    return w, x, y, z
