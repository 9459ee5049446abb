"""Each unit's share of the windows of a student's convolution."""

import threading
from typing import NamedTuple

import numpy as np

from illocute._util import lanes
from illocute.models.students.student_kernel import UNFILLED, WIDTH, multiply_out

CACHE_LINE = 64
MULTIPLIED: dict[str, tuple[type, str]] = {"windows": (np.int8, "units width channels")}
FACTORED: dict[str, tuple[type, str]] = {
    "vectors": (np.int8, "units vector"),
    "vector_steps": (np.float32, "units"),
    "taps": (np.float32, "vector width channels"),
}
_filling = threading.Lock()


class Factors(NamedTuple):
    """A unit's windows are its vector, times its step, times the taps."""

    vectors: np.ndarray
    vector_steps: np.ndarray
    taps: np.ndarray


class Windows:
    """Row `slots[unit]` of `table` is a unit's. The last row stands for what is outside the text.

    From factors, a row is multiplied out when its unit is first met. So a large vocabulary is
    small on disk, quick to load, and in memory only as far as it is used.
    """

    def __init__(self, stored: Factors | np.ndarray) -> None:
        self._stored, self._filled = stored, 0
        if isinstance(stored, Factors):
            self._taps = padded(stored.taps)
            self.table = aligned((len(stored.vectors) + 1, *self._taps.shape[1:]), np.int8)
            self.slots = np.full(len(stored.vectors), UNFILLED, np.uint32)
        else:
            self.table = padded(stored)
            self._stored = self.table[..., : stored.shape[2]]
            self.slots = np.arange(len(stored) - 1, dtype=np.uint32)

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "Windows":
        return cls(
            arrays["windows"]
            if "windows" in arrays
            else Factors(*map(arrays.__getitem__, FACTORED))
        )

    def __reduce__(self) -> tuple[type, tuple[Factors | np.ndarray]]:
        return type(self), (self._stored,)

    def arrays(self) -> dict[str, np.ndarray]:
        stored = self._stored
        return stored._asdict() if isinstance(stored, Factors) else {"windows": stored}

    def fill(self, units: np.ndarray) -> None:
        """Give each of these units a row."""
        vectors, steps, _ = self._stored
        with _filling:
            new = np.unique(units[self.slots[units] == UNFILLED])
            first, width = self._filled, WIDTH * self.table.shape[2]
            self._filled += len(new)
            rows = self.table[first : self._filled].reshape(-1, width)
            multiply_out(vectors[new], steps[new], self._taps.reshape(-1, width), rows)
            self.slots[new] = np.arange(first, self._filled)


def aligned(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """Zeros that start on a cache line, so that no row straddles more lines than it must."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    room = np.zeros(size + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    return room[start : start + size].view(dtype).reshape(shape)


def padded(array: np.ndarray, multiple: int = lanes.COUNT) -> np.ndarray:
    """An aligned copy, with zeros that make its last axis a multiple of this."""
    *others, size = array.shape
    copy = aligned((*others, size + -size % multiple), array.dtype)
    copy[..., :size] = array
    return copy
