"""Each unit's share of the windows of a student's convolution."""

import threading
from typing import NamedTuple

import numpy as np

from illocute._util.lanes import aligned, padded
from illocute.models.students.student_kernel import UNFILLED, Filling, fill_windows

MULTIPLIED: dict[str, tuple[type, str]] = {"windows": (np.int8, "units width channels")}
FACTORED: dict[str, tuple[type, str]] = {
    "vectors": (np.int8, "units vector"),
    "vector_steps": (np.float32, "units"),
    "taps": (np.float32, "vector width channels"),
}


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
        self._stored, self.lock = stored, threading.Lock()
        if isinstance(stored, Factors):
            vectors, steps, taps = stored.vectors, stored.vector_steps, padded(stored.taps)
            self.table = aligned((len(vectors) + 1, *taps.shape[1:]), np.int8)
            self.slots = np.full(len(vectors), UNFILLED, np.uint32)
        else:
            self.table = padded(stored)
            self._stored = self.table[..., : stored.shape[2]]
            self.slots = np.arange(len(stored) - 1, dtype=np.uint32)
            vectors, steps = np.empty((0, 0), np.int8), np.empty(0, np.float32)
            taps = np.empty(0, np.float32)
        rows = self.table.reshape(len(self.table), -1)
        layer = aligned((len(taps) + 1, rows.shape[1]), np.float32)
        layer[:-1] = taps.reshape(-1, rows.shape[1])
        owners, filled = np.empty(len(vectors), np.uint32), np.zeros(1, np.int64)
        factors = map(np.ascontiguousarray, (vectors, steps))
        self.filling = Filling(self.slots, rows, owners, filled, layer, *factors)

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
        with self.lock:
            fill_windows(units, self.filling)
