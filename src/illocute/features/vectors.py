"""Static vectors for the pieces of words. Their sum over a text says roughly what it means."""

from functools import cache
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from numba import uint64

from illocute._util.compiling import cached
from illocute.data.packed import Packed
from illocute.data.scheme import BUNDLED
from illocute.features.units import RESERVED, Vocabulary

FILE = BUNDLED / "vectors" / "vectors.safetensors"


class PieceVectors(NamedTuple):
    """A unit's vector is its row of `table`, in 8 bits, times its number in `steps`."""

    vocabulary: Vocabulary
    table: np.ndarray
    steps: np.ndarray
    squares: np.ndarray
    """The squared length of each vector, before any projection."""

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "PieceVectors":
        return cls(Vocabulary.of(arrays), *(arrays[name] for name in cls._fields[1:]))

    def arrays(self) -> dict[str, np.ndarray]:
        return self.vocabulary.arrays() | dict(zip(self._fields[1:], self[1:], strict=True))

    def embed(self, texts: Packed) -> np.ndarray:
        """Each text's sum of vectors, over the length that it would have if they were unrelated."""
        units, offsets = self.vocabulary.cut(texts)
        lengths = np.sqrt(np.add.reduceat(self.squares[units], offsets[:-1]) + np.float32(1e-12))
        sums = np.zeros((len(lengths), self.table.shape[1]), np.float32)
        add_rows(units.view(np.int32), offsets, self.table, self.steps, 1 / lengths, sums)
        return sums

    def projected(self, axes: np.ndarray) -> "PieceVectors":
        table, steps = in_eight_bits(self.table @ axes.astype(np.float32) * self.steps[:, None])
        return self._replace(table=table, steps=steps)

    def only(self, kept: np.ndarray) -> "PieceVectors":
        """`kept` is a mask of the units."""
        characters, keys, _, longest = self.vocabulary
        rows = np.r_[:RESERVED, RESERVED + np.flatnonzero(kept[RESERVED:])]
        vocabulary = Vocabulary.of_keys(characters, keys[kept[RESERVED:]], longest)
        return PieceVectors(vocabulary, self.table[rows], self.steps[rows], self.squares[rows])


class BundledVectors(NamedTuple):
    vectors: PieceVectors
    groups: np.ndarray
    """A number for each unit's script. The pieces of English have one of their own."""


@cache
def bundled_vectors() -> BundledVectors:
    arrays = safetensors.numpy.load_file(FILE)
    return BundledVectors(PieceVectors.of(arrays), arrays["groups"])


def in_eight_bits(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and for each row the step that they count."""
    steps = (np.abs(rows).max(1) / 127).astype(np.float32)
    return np.rint(rows / steps.clip(1e-30)[:, None]).astype(np.int8, order="C"), steps


def unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-12)[:, None]


@cached(nogil=True, fastmath={"contract"})
def add_rows(
    rows: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    steps: np.ndarray,
    factors: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add each text's span of `rows` of an 8-bit table to its sums, times its factor.

    A negative row is passed over.
    """
    width, cells, totals = uint64(table.shape[1]), table.reshape(-1), sums.reshape(-1)
    room = 3
    for text in range(len(factors)):
        room = max(room, offsets[text + 1] - offsets[text] + 3)
    firsts, scales = np.zeros(room, np.uint64), np.zeros(room, np.float32)
    for text in range(len(factors)):
        out, count = uint64(text) * uint64(sums.shape[1]), 0
        for at in range(uint64(offsets[text]), uint64(offsets[text + 1])):
            row = uint64(max(rows[at], 0))
            firsts[count], scales[count] = row * width, factors[text] * steps[row]
            count += rows[at] >= 0
        scales[count] = scales[count + 1] = scales[count + 2] = 0
        for i in range(0, count, 4):  # four at once hide each other's waits for memory
            a, b, c, d = firsts[i], firsts[i + 1], firsts[i + 2], firsts[i + 3]
            w, x, y, z = scales[i], scales[i + 1], scales[i + 2], scales[i + 3]
            for k in range(width):
                left = w * np.float32(cells[a + k]) + x * np.float32(cells[b + k])
                right = y * np.float32(cells[c + k]) + z * np.float32(cells[d + k])
                totals[out + k] += left + right
