"""The table that says what each character is, and what it is read as.

A student stores its own copy, so a newer Unicode database cannot change its answers.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

import numpy as np
from numba import njit

from illocute.data.normalisation import evenly_spelt

LETTER, SPACE, MARK, IGNORED = 0, 1, 2, 3
ROLE_BITS = 2
ROLE = (1 << ROLE_BITS) - 1
SIZE = 0x10000
"""Beyond this, emoji take the role of SYMBOLS and all other code points are letters."""
SYMBOLS = 0xFFFD
LONE_JAMO = range(0x3131, 0x318F)
"""Korean writes laughter and tears with these, much as emoji are used."""
OPTIONAL_POINTS = [*range(0x5B0, 0x5BE), 0x5C1, 0x5C2, 0x640, *range(0x64B, 0x653)]
"""The vowel points of Hebrew and Arabic, which most writers leave out, and the tatweel."""
_LIKE = dict(zip("؟。।۔،、ςيىك", "?...,,σییک", strict=True))
"""Marks that other scripts use for ours, and letters that are typed for one another."""


def role(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category == "Cc":
        return SPACE
    if category in ("Cf", "Cs") or 0xFE00 <= ord(character) <= 0xFE0F:
        return IGNORED
    return MARK if category[0] in "PS" or ord(character) in LONE_JAMO else LETTER


def without_marks(text: str) -> str:
    """The text as a speech recogniser writes it: words and spaces only."""
    return " ".join("".join(map(_unmarked, text)).split())


@cache
def _unmarked(character: str) -> str:
    return {LETTER: character, IGNORED: ""}.get(role(character), " ")


def wording(text: str) -> str:
    """What two texts share if they differ only in case, spacing, marks or composition."""
    return without_marks(evenly_spelt(text)).lower()


def _folded(character: str) -> str:
    if character.isdecimal():
        return "0"
    if character in "“”„«»":
        return '"'
    if character in "‘’":
        return "'"
    if character in _LIKE:
        return _LIKE[character]
    if 0xFF01 <= ord(character) <= 0xFF5E:
        character = unicodedata.normalize("NFKC", character)
    return character.lower()[0]


@cache
def character_table(punctuation: bool) -> np.ndarray:
    """For each code point, its folded form above its role. Marks are spaces if not wanted."""
    roles = np.array([role(chr(code)) for code in range(SIZE)], np.uint32)
    if not punctuation:
        roles[roles == MARK] = SPACE
    roles[OPTIONAL_POINTS] = IGNORED
    return (
        np.array([ord(_folded(chr(code))) for code in range(SIZE)], np.uint32) << ROLE_BITS | roles
    )


def words_of(texts: Sequence[str], table: np.ndarray) -> Counter[str]:
    return Counter(chain.from_iterable(folded_words(texts, table)))


def folded_words(texts: Sequence[str], table: np.ndarray) -> Iterator[list[str]]:
    """The words and marks of each text, as the table folds them."""
    reading = {}
    for code in map(ord, set().union(*texts)):
        entry = int(entry_of.py_func(code, table))
        folded = chr(entry >> ROLE_BITS)
        reading[code] = {LETTER: folded, MARK: f" {folded} ", SPACE: " ", IGNORED: ""}[entry & ROLE]
    return (text.translate(reading).split() for text in texts)


@njit(inline="always")
def entry_of(code: int, table: np.ndarray) -> int:
    if code < SIZE:
        return table[code]
    return code << ROLE_BITS | (table[SYMBOLS] & ROLE if code >> 12 == 0x1F else LETTER)
