"""The gaps between words: what stands in each, and where it would be cut."""

from typing import NamedTuple

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.features.words import (
    CLOSER,
    COLON,
    COMMA,
    DASH,
    ELLIPSIS,
    EMOJI,
    HANGUL,
    NEWLINE,
    OPENER,
    OPENING_QUOTE,
    OTHER,
    POINT,
    QUESTION,
    QUOTE,
    SEMICOLON,
    SPACE,
    STOP,
    UNSPACED,
    WIDE,
    end_of_word,
    kind_of,
)

NO_MARK = OTHER
CLOSES, OPENS, HAS_EMOJI, SPACED, CUTTABLE, ENDS_LINE, ENDS_PARAGRAPH = (1 << i for i in range(7))
"""The traits of a gap. ENDS_LINE is for a line too short to have been wrapped."""
_SHORT_LINE = 40
_GREEK_REACH = 40
"""A semicolon within this many characters of a Greek word is a question mark."""


class Words(NamedTuple):
    """The words of some texts, each with the gap after it. Places count through all the texts."""

    offsets: np.ndarray
    """Where each text's words begin."""
    starts: np.ndarray
    ends: np.ndarray
    kinds: np.ndarray
    cuts: np.ndarray
    """Where the next part would begin: after closing quotes and emoji, before opening quotes."""
    marks: np.ndarray
    """The kind of the strongest mark before that place."""
    traits: np.ndarray


def words_in(codes: np.ndarray, lengths: np.ndarray, table: np.ndarray) -> Words:
    types = (np.int64, np.int64, np.uint8, np.int64, np.uint8, np.uint8)
    offsets, columns = (
        np.zeros(len(lengths) + 1, np.int64),
        [np.empty(len(codes), t) for t in types],
    )
    _scan(codes, lengths, table, offsets, *columns)
    return Words(offsets, *(column[: offsets[-1]] for column in columns))


@njit(forceinline=True)
def _face(codes: np.ndarray, at: int, end: int, table: np.ndarray) -> int:
    """The length of the emoticon that begins here, such as :-) or <3, or else zero."""
    eyes = codes[at]
    if eyes != 0x3A and not 0x3B <= eyes <= 0x3D:
        return 0
    mouth = at + 1 + (at + 1 < end and codes[at + 1] == 0x2D)
    if mouth >= end or (mouth + 1 < end and kind_of(codes[mouth + 1], table) <= UNSPACED):
        return 0
    code = np.int64(codes[mouth])
    found = code == 0x33 if eyes == 0x3C else code in (0x28, 0x29, 0x44, 0x50, 0x70)
    return mouth + 1 - at if found else 0


@njit
def _extent(
    codes: np.ndarray, at: int, end: int, table: np.ndarray, quoting: bool
) -> tuple[int, int, int, bool, bool]:
    """Of the gap at `at`: its end, its cut, its line breaks, whether it has a space, and whether
    a straight double quote is open after it."""
    after_space, opening, breaks, ended = -1, -1, 0, False
    while at < end and kind_of(codes[at], table) > UNSPACED:
        kind = kind_of(codes[at], table)
        size, loose = _face(codes, at, end, table), after_space == at
        if codes[at] == 0x22:
            quoting = not quoting
            kind = OPENING_QUOTE if quoting else QUOTE
        if kind in (SPACE, NEWLINE):
            if after_space < 0:  # what touches the word before stays with it, as “ does in German
                opening = -1
            after_space, breaks = at + 1, breaks + (kind == NEWLINE)
        elif size or kind in (CLOSER, EMOJI) or kind >= POINT:
            opening, ended = -1, True
        elif opening < 0 and (
            kind == OPENER
            or (kind == OPENING_QUOTE and (loose or after_space < 0))
            or (kind == DASH and loose and ended)
        ):
            opening = at
        at += max(size, 1)
    cut = at if after_space < 0 else after_space
    if at == end:
        cut = end
    elif opening >= 0:
        cut = min(cut, opening)
    return at, cut, breaks, after_space >= 0, quoting


@njit
def _contents(
    codes: np.ndarray, at: int, cut: int, table: np.ndarray, greek: bool
) -> tuple[int, int]:
    """The strongest mark before the cut, and the traits of what stands there."""
    mark, traits = NO_MARK, 0
    while at < cut:
        kind, size = kind_of(codes[at], table), _face(codes, at, cut, table)
        if size or kind == EMOJI:
            traits |= HAS_EMOJI
        elif kind in (CLOSER, QUOTE, OPENING_QUOTE):
            traits |= CLOSES
        elif kind == SEMICOLON and greek:
            mark = QUESTION
        elif kind == mark == POINT:
            mark = ELLIPSIS
        elif COLON <= kind <= COMMA:  # the sentence goes on, as after "etc.,"
            mark = kind
        else:
            mark = max(mark, kind)
        at += max(size, 1)
    return mark, traits


@cached(nogil=True)
def _scan(
    codes: np.ndarray,
    lengths: np.ndarray,
    table: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    kinds: np.ndarray,
    cuts: np.ndarray,
    marks: np.ndarray,
    traits: np.ndarray,
) -> None:
    word = end = 0
    for row in range(len(lengths)):
        line, end, greek, in_address = end, end + lengths[row], -_GREEK_REACH, False
        at, _, _, _, quoting = _extent(codes, line, end, table, np.bool_(False))
        while at < end:
            gap, kind = end_of_word(codes, at, end, table)
            starts[word], ends[word], kinds[word] = at, gap, kind
            if 0x386 <= codes[at] < 0x400 and gap > at + 1:
                greek = gap
            if gap + 1 < end and codes[gap] == 0x20 and kind_of(codes[gap + 1], table) <= UNSPACED:
                at = cuts[word] = gap + 1
                marks[word], traits[word], in_address = NO_MARK, SPACED | CUTTABLE, False
                word += 1
                continue

            at, cut, breaks, spaced, quoting = _extent(codes, gap, end, table, quoting)
            mark, found = _contents(codes, gap, cut, table, gap - greek < _GREEK_REACH)
            found |= OPENS * (cut < at)
            in_address &= not spaced and kind < HANGUL
            if spaced or at == end:
                found |= SPACED | CUTTABLE
            elif mark == STOP or (kind == WIDE and kind_of(codes[at], table) == WIDE):
                found |= CUTTABLE
            elif mark > POINT or found & HAS_EMOJI or (mark == POINT and HANGUL <= kind <= WIDE):
                found |= CUTTABLE * (not in_address)
            elif at > gap:
                in_address |= mark == POINT or codes[at - 1] == 0x2F
                if mark <= DASH:  # an apostrophe or a hyphen reads as the space that may replace it
                    mark, found = NO_MARK, SPACED
            if breaks:
                found |= ENDS_PARAGRAPH if breaks > 1 else ENDS_LINE * (gap - line < _SHORT_LINE)
                line = at
            cuts[word], marks[word], traits[word] = cut, mark, found
            word += 1
        offsets[row + 1] = word
