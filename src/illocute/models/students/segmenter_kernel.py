"""The forward pass of the segmenter's network for sentences, compiled: an LSTM in each direction,
and a judge of each gap."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute._util.lanes import CACHE_LINE
from illocute.features.gap_clues import LENGTHS, LONGEST_SPAN, unit_of
from illocute.features.gap_rules import CLOSING, JUDGE
from illocute.features.gaps import CLOSES, HAS_EMOJI, NO_MARK, OPENS, SPACED, Words
from illocute.features.units import Vocabulary
from illocute.features.words import QUESTION, UNSPACED

_AROUND = CLOSES | OPENS | HAS_EMOJI
_ABBREVIATIONS = (UNSPACED + 1) * LENGTHS
_MARKS = _ABBREVIATIONS + CLOSING + 1
_SURROUNDINGS = _MARKS + 2 * (QUESTION - NO_MARK + 1)
CLUES, CLUES_A_WORD = _SURROUNDINGS + _AROUND + 1, 4
_FAST = {"fastmath": {"reassoc", "contract", "nsz", "arcp", "nnan"}, "error_model": "numpy"}


class SentenceWeights(NamedTuple):
    vectors: np.ndarray
    vector_steps: np.ndarray
    clues: np.ndarray
    style: np.ndarray
    """What is added to every word's vector."""
    inputs: np.ndarray
    recurrent: np.ndarray
    gate_bias: np.ndarray
    """The gates are in PyTorch's order: input, forget, cell, output."""
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    """Less the threshold, so that a gap is cut if its score is positive."""


@njit(forceinline=True)
def _clues(words: Words, abbreviations: np.ndarray, word: int) -> tuple[Any, ...]:
    """The rows of `clues` for a word's shape, and for the gap after it."""
    length, traits = min(words.ends[word] - words.starts[word], LENGTHS), words.traits[word]
    return (
        np.int64(words.kinds[word]) * LENGTHS + length - 1,
        _ABBREVIATIONS + np.int64(abbreviations[word]),
        _MARKS + 2 * (np.int64(words.marks[word]) - NO_MARK) + (traits & SPACED != 0),
        _SURROUNDINGS + np.int64(traits & _AROUND),
    )


@cached(nogil=True)
def inputs_of(
    codes: np.ndarray,
    words: Words,
    abbreviations: np.ndarray,
    vocabulary: Vocabulary,
    whole: np.ndarray,
) -> np.ndarray:
    """For training: each word's unit and clues. Unless it is `whole`, only its ending is read."""
    found = np.empty((len(whole), 1 + CLUES_A_WORD), np.int32)
    for word in range(len(found)):
        start, end = words.starts[word], words.ends[word]
        found[word, 0] = unit_of(codes, start, end, vocabulary, whole[word])
        for k, clue in enumerate(_clues(words, abbreviations, word)):
            found[word, 1 + k] = clue
    return found


@njit(forceinline=True, **_FAST)
def _tanh(value: np.float32) -> np.float32:
    """A Padé approximant, which the compiler can vectorise. It is off by at most 0.0001."""
    f = np.float32
    x = min(max(value, f(-4.97)), f(4.97))
    s = x * x
    above = f(135135) + s * (f(17325) + s * (f(378) + s))
    return x * above / (f(135135) + s * (f(62370) + s * (f(3150) + s * f(28))))


@njit(forceinline=True, **_FAST)
def _sigmoid(value: np.float32) -> np.float32:
    return np.float32(0.5) + np.float32(0.5) * _tanh(np.float32(0.5) * value)


@njit(**_FAST)
def _add_product(
    vectors: np.ndarray, i: int, matrix: np.ndarray, sums: np.ndarray, to: int
) -> None:
    """Add row `i` of `vectors` times the matrix, whose rows come in eights, to row `to`."""
    row, to = uint64(i), uint64(to)
    for eighth in range(len(matrix) // 8):
        j = uint64(8 * eighth)
        j1, j2, j3, j4 = j + uint64(1), j + uint64(2), j + uint64(3), j + uint64(4)
        j5, j6, j7 = j + uint64(5), j + uint64(6), j + uint64(7)
        a, b, c, d = vectors[row, j], vectors[row, j1], vectors[row, j2], vectors[row, j3]
        e, f, g, h = vectors[row, j4], vectors[row, j5], vectors[row, j6], vectors[row, j7]
        for k in range(uint64(matrix.shape[1])):
            low = a * matrix[j, k] + b * matrix[j1, k] + c * matrix[j2, k] + d * matrix[j3, k]
            high = e * matrix[j4, k] + f * matrix[j5, k] + g * matrix[j6, k] + h * matrix[j7, k]
            sums[to, k] += low + high


@njit(**_FAST)
def _read(
    vectors: np.ndarray,
    order: range,
    weights: tuple[np.ndarray, np.ndarray, np.ndarray],
    gates: np.ndarray,
    cell: np.ndarray,
    states: np.ndarray,
) -> None:
    """Run one LSTM over the vectors, and leave its state after each in `states`."""
    (inputs, recurrent, bias), size, before = weights, uint64(len(cell)), -1
    for i in order:
        for k in range(len(bias)):
            gates[uint64(i), k] = bias[k]
        _add_product(vectors, i, inputs, gates, i)
    cell[:] = 0
    for i in order:
        if before >= 0:
            _add_product(states, before, recurrent, gates, i)
        row, before = uint64(i), i
        for k in range(size):
            new = _sigmoid(gates[row, k]) * _tanh(gates[row, size + size + k])
            cell[k] = _sigmoid(gates[row, size + k]) * cell[k] + new
        for k in range(size):
            states[row, k] = _sigmoid(gates[row, size + size + size + k]) * _tanh(cell[k])


@njit
def _aligned(rows: int, columns: int) -> np.ndarray:
    """Room that starts on a cache line, which makes the products a fifth quicker."""
    room = np.empty(rows * columns + CACHE_LINE // 4, np.float32)
    start = -np.int64(room.ctypes.data) % CACHE_LINE // 4
    return room[start : start + rows * columns].reshape((rows, columns))


@cached(nogil=True, **_FAST)
def sentence_scores(
    codes: np.ndarray,
    words: Words,
    rulings: np.ndarray,
    abbreviations: np.ndarray,
    spans: np.ndarray,
    vocabulary: Vocabulary,
    weights: SentenceWeights,
) -> np.ndarray:
    """The score of each gap that is to be judged, and zero for the others."""
    scores, room = np.zeros(len(rulings), np.float32), LONGEST_SPAN
    size, width = weights.recurrent.shape[1], weights.vectors.shape[1]
    vectors, gates = _aligned(room, width), _aligned(room, 4 * size)
    left, right = _aligned(room, size), _aligned(room, size)
    cell, hidden = _aligned(1, size)[0], _aligned(1, len(weights.output))
    meanings, steps, style = weights.vectors, weights.vector_steps, weights.style
    hidden_bias, output = weights.hidden_bias, weights.output
    starts, ends = words.starts, words.ends
    forward = weights.inputs[0], weights.recurrent[0], weights.gate_bias[0]
    backward = weights.inputs[1], weights.recurrent[1], weights.gate_bias[1]
    from_left, from_right, clues = weights.hidden[0], weights.hidden[1], weights.clues
    for low, first, last, high in spans:
        for word in range(low, high):
            unit = uint64(unit_of(codes, starts[word], ends[word], vocabulary, True))
            at, step = uint64(word - low), steps[unit]
            for k in range(width):
                vectors[at, k] = np.float32(meanings[unit, k]) * step + style[k]
            for clue in _clues(words, abbreviations, word):
                for k in range(width):
                    vectors[at, k] += clues[uint64(clue), k]
        _read(vectors, range(0, last + 1 - low, 1), forward, gates, cell, left)
        _read(vectors, range(high - 1 - low, first - low, -1), backward, gates, cell, right)

        for word in range(first, last + 1):
            if rulings[word] == JUDGE:
                for k in range(hidden.shape[1]):
                    hidden[0, k] = hidden_bias[k]
                _add_product(left, word - low, from_left, hidden, 0)
                _add_product(right, word + 1 - low, from_right, hidden, 0)
                total = weights.output_bias[0]
                for k in range(hidden.shape[1]):
                    total += max(hidden[0, k], np.float32(0)) * output[k]
                scores[word] = total
    return scores
