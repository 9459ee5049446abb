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
    return Neighbours(*find_neighbours(*turns, endings, back, ahead, 0))


@cached(nogil=True)
def find_neighbours(
    speakers: np.ndarray,
    dialogues: np.ndarray,
    endings: np.ndarray,
    back: int,
    ahead: int,
    since: int,
) -> tuple[np.ndarray, np.ndarray]:
    """For the turns from `since` on."""
    neighbours = np.full((len(endings) - since, back + ahead), ABSENT, np.int32)
    relations = np.zeros(neighbours.shape, np.uint8)
    for own, row in enumerate(range(since, len(endings))):
        for slot, end, step in ((0, back, -1), (back, back + ahead, 1)):
            other = row + step
            while slot < end and 0 <= other < len(endings) and abs(other - row) <= FARTHEST:
                if dialogues[other] != dialogues[row]:
                    break
                if endings[other] != BLANK:
                    one, two = speakers[row], speakers[other]
                    neighbours[own, slot] = other
                    relations[own, slot] = UNTOLD if min(one, two) == NOBODY else one != two
                    slot += 1
                other += step
    return neighbours, relations


def echoes_of(
    units: np.ndarray, offsets: np.ndarray, salience: np.ndarray, neighbours: np.ndarray, back: int
) -> np.ndarray:
    """What each turn repeats of each earlier one. `salience` says how much each unit counts."""
    return find_echoes(units, offsets, salience, neighbours, back, new_trace(salience))


def new_trace(salience: np.ndarray) -> np.ndarray:
    """For each unit, the last row that had it, and a bit for that row and each row before it."""
    return np.zeros((len(salience), 2), np.uint32)


@cached(nogil=True)
def find_echoes(
    units: np.ndarray,
    offsets: np.ndarray,
    salience: np.ndarray,
    neighbours: np.ndarray,
    back: int,
    trace: np.ndarray,
) -> np.ndarray:
    """For all the turns or the last one, as `neighbours` are. The trace is left as it was found."""
    echoes, count = np.zeros((len(neighbours), back, ECHOES), np.float32), len(offsets) - 1
    finals = np.zeros(count, np.uint32)
    first = since = count - len(neighbours)
    for slot in range(back if since else 0):
        first = first if neighbours[0, slot] == ABSENT else neighbours[0, slot]
    one, two = np.float32(1), np.float32(2)
    for row in range(first, count):
        own, slots, total = row - since, back * (row >= since), np.float32(0)
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            unit = units[i]
            weight = salience[unit]
            if weight <= 0:
                continue
            seen = np.int64(trace[unit, 1]) << min(row - trace[unit, 0], 32) & 0xFFFFFFFF
            trace[unit, 0], trace[unit, 1], finals[row] = row, seen | 1, unit
            if seen & 1:  # a word that the turn says again counts once
                continue
            total += weight
            for slot in range(slots if seen else 0):
                other = neighbours[own, slot]
                if other != ABSENT:
                    echoes[own, slot, 1] += weight * np.float32(seen >> (row - other) & 1)
        for slot in range(slots if total else 0):
            other, shared = neighbours[own, slot], echoes[own, slot, 1]
            if other != ABSENT:
                new, final = max(total - shared, np.float32(0)), finals[other]
                echoes[own, slot, 0] = two * shared / total
                echoes[own, slot, 1] = two * shared / (shared + one)
                echoes[own, slot, 2] = two * new / (new + one)
                echoes[own, slot, 3] = salience[final] * np.float32(trace[final, 0] == row)
    for i in range(np.uint64(offsets[first]), np.uint64(offsets[count])):
        trace[units[i], 0] = trace[units[i], 1] = 0
    return echoes
