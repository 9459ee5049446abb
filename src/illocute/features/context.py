"""What a turn has to do with the turns around it. Training and tagging share this."""

from typing import NamedTuple

import numpy as np

from illocute._util.compiling import cached
from illocute.data.packed import BLANK
from illocute.data.utterances import NOBODY, Turns

FARTHEST = 16
"""Empty records are passed over, but no neighbour lies more records away than this."""
ABSENT = -1
SAME, OTHER, UNTOLD, RELATIONS = 0, 1, 2, 3
ECHOES = 4
"""The share of a turn that repeats the other; how much does; how much is new; if the end does."""


class Neighbours(NamedTuple):
    """A row for each turn, and a slot for each earlier turn, then each later one, nearest first."""

    rows: np.ndarray
    """The row of the turn in each slot, or ABSENT."""
    relations: np.ndarray


def neighbours_of(turns: Turns, endings: np.ndarray, back: int, ahead: int) -> Neighbours:
    return Neighbours(*find_neighbours(*turns, endings, back, ahead))


@cached(nogil=True)
def find_neighbours(
    speakers: np.ndarray, dialogues: np.ndarray, endings: np.ndarray, back: int, ahead: int
) -> tuple[np.ndarray, np.ndarray]:
    neighbours = np.full((len(endings), back + ahead), ABSENT, np.int32)
    relations = np.zeros(neighbours.shape, np.uint8)
    for row in range(len(endings)):
        for slot, end, step in ((0, back, -1), (back, back + ahead, 1)):
            other = row + step
            while slot < end and 0 <= other < len(endings) and abs(other - row) <= FARTHEST:
                if dialogues[other] != dialogues[row]:
                    break
                if endings[other] != BLANK:
                    one, two = speakers[row], speakers[other]
                    neighbours[row, slot] = other
                    relations[row, slot] = UNTOLD if min(one, two) == NOBODY else one != two
                    slot += 1
                other += step
    return neighbours, relations


@cached(nogil=True)
def echoes_of(
    units: np.ndarray, offsets: np.ndarray, salience: np.ndarray, neighbours: np.ndarray, back: int
) -> np.ndarray:
    """What each turn repeats of each earlier one. `salience` says how much each unit counts."""
    echoes = np.zeros((len(neighbours), back, ECHOES), np.float32)
    # For each unit, the last row that had it, and a bit for that row and each row before it.
    latest, history = np.zeros(len(salience), np.int32), np.zeros(len(salience), np.uint32)
    finals = np.zeros(len(neighbours), np.uint32)
    one, two = np.float32(1), np.float32(2)
    for row in range(len(neighbours)):
        total = np.float32(0)
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            unit = units[i]
            weight = salience[unit]
            if weight <= 0:
                continue
            seen = np.int64(history[unit]) << min(row - latest[unit], 32) & 0xFFFFFFFF
            latest[unit], history[unit], finals[row] = row, seen | 1, unit
            if seen & 1:  # a word that the turn says again counts once
                continue
            total += weight
            for slot in range(back if seen else 0):
                other = neighbours[row, slot]
                if other != ABSENT:
                    echoes[row, slot, 1] += weight * np.float32(seen >> (row - other) & 1)
        for slot in range(back if total else 0):
            other, shared = neighbours[row, slot], echoes[row, slot, 1]
            if other != ABSENT:
                new, final = max(total - shared, np.float32(0)), finals[other]
                echoes[row, slot, 0] = two * shared / total
                echoes[row, slot, 1] = two * shared / (shared + one)
                echoes[row, slot, 2] = two * new / (new + one)
                echoes[row, slot, 3] = salience[final] * np.float32(latest[final] == row)
    return echoes
