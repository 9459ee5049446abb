"""Reading the dependency tree in a sentence's CoNLL-U token lines, in compiled code."""

import numpy as np
from numba import njit, uint64

ID, FORM, LEMMA, UPOS, FEATS, HEAD, DEPREL, COLUMNS = 0, 1, 2, 3, 5, 6, 7, 10

SOUND, UNPARSED, BAD_LINE, BAD_NUMBER, BAD_HEAD, NO_ROOT, TWO_ROOTS, CYCLE = range(8)
FAULTS = {
    BAD_LINE: "token line {} does not have 10 tab-separated columns",
    BAD_NUMBER: "the word that should be number {} has another number",
    BAD_HEAD: "broken tree: the head of word {} is not a word of the sentence",
    NO_ROOT: "no root: none of its words has the head 0",
    TWO_ROOTS: "broken tree: word {} is a second root",
    CYCLE: "broken tree: the heads above word {} run in a circle",
}


@njit(inline="always")
def _number(data: np.ndarray, start: int, end: int) -> int:
    """The digits as a number, or -1 if there is anything else."""
    value = 0 if 0 < end - start < 10 else -1
    for at in range(start, end):
        if value < 0 or not 0x30 <= data[at] <= 0x39:
            return -1
        value = 10 * value + int(data[at]) - 0x30
    return value


@njit(inline="always")
def read_tree(
    data: np.ndarray, start: int, end: int, cells: np.ndarray, heads: np.ndarray
) -> tuple[int, int, int]:
    """Return a fault or SOUND, the number of the word at fault or of the root, and the word count.

    Column `c` of word `w`, from 1, is then `data[cells[w, c] : cells[w, c + 1] - 1]`, and its head
    is `heads[w, 0]`. Multiword tokens and empty nodes are not words.
    """
    count = column = parsed = 0
    cells[1, 0] = start
    for at in range(uint64(start), uint64(end)):
        if data[at] > 10 or data[at] < 9:
            continue
        word, column = count + 1, column + 1
        if (data[at] == 10) != (column == COLUMNS):
            if column == 1 and data[cells[word, 0]] in (0x0A, 0x0D, 0x23):  # blank, or a comment
                column, cells[word, 0] = 0, at + 1
                continue
            return BAD_LINE, word, count
        cells[word, column] = at + 1
        if column == COLUMNS:
            number = _number(data, cells[word, ID], cells[word, ID + 1] - 1)
            if number >= 0:
                if number != word:
                    return BAD_NUMBER, word, count
                heads[word, 0] = _number(data, cells[word, HEAD], cells[word, HEAD + 1] - 1)
                heads[word, 1] = 0
                parsed += data[cells[word, HEAD]] != 0x5F
                count = word
            column, cells[count + 1, 0] = 0, at + 1
    if not parsed:
        return UNPARSED, 0, count

    root = 0
    for word in range(1, count + 1):
        if not 0 <= heads[word, 0] <= count:
            return BAD_HEAD, word, count
        if heads[word, 0] == 0:
            if root:
                return TWO_ROOTS, word, count
            root = word
    if not root:
        return NO_ROOT, 0, count
    for word in range(1, count + 1):  # the second column holds the first word that climbed past
        above = word
        while above and not heads[above, 1]:
            heads[above, 1] = word
            above = heads[above, 0]
        if above and heads[above, 1] == word:
            return CYCLE, word, count
    return SOUND, root, count
