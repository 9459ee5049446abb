"""Words as the segmenter reads them: where they are, how they are shaped, and which unit each is.

A word is a run of letters and digits or, in a script without spaces, one character. The
segmenter stores its own table of characters, so a newer Unicode database cannot change its cuts.
"""

import unicodedata

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.features.characters import IGNORED as IGNORED_ROLE
from illocute.features.characters import LONE_JAMO, OPTIONAL_POINTS, SIZE, role
from illocute.features.characters import SPACE as SPACE_ROLE
from illocute.features.units import mix

# The kinds of character. Those up to UNSPACED begin a word, and are also the kinds of word.
LOWER, UPPER, DIGIT, CASELESS, HANGUL, WIDE, UNSPACED, COMBINING, IGNORED = range(9)
SPACE, NEWLINE, OPENER, CLOSER, OPENING_QUOTE, QUOTE, EMOJI, OTHER = range(9, 17)
DASH, COLON, SEMICOLON, COMMA, POINT, STOP, ELLIPSIS, EXCLAMATION, QUESTION = range(17, 26)
KIND_BITS = 5
ENDINGS = 3
"""An unknown word is read as its last letters: this many, or as many as have a unit."""

_MARKS = {
    NEWLINE: "\n\u2028\u2029",
    OPENER: "¿¡•",
    OPENING_QUOTE: "“‘«‹",
    QUOTE: "\"'”’»›`´＂",
    EMOJI: "~～^",
    COLON: ":：",
    SEMICOLON: ";；؛\u037e",
    COMMA: ",，、،､",
    POINT: ".．",
    STOP: "。｡।॥۔։።။។",
    ELLIPSIS: "…‥⋯",
    EXCLAMATION: "!！‼❗❕",
    QUESTION: "?？؟⁇⁈⁉‽፧❓❔",
}
_RANGES = {
    HANGUL: [range(0x1100, 0x1200), range(0xAC00, 0xD7A4)],
    WIDE: [range(0x3005, 0x3008), range(0x3041, 0x3100), range(0x3400, 0xA000)],
    UNSPACED: [range(0xE00, 0xF00), range(0x1000, 0x10A0), range(0x1780, 0x1800)],
}
_PICTURES = [*range(0x231A, 0x2400), *range(0x2600, 0x27C0), *range(0x2B00, 0x2C00), *LONE_JAMO]
_ACCENTS = range(0x300, 0x370)
_SEED = np.uint64(0x452821E638D01377)


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if (plain := role(character)) in (SPACE_ROLE, IGNORED_ROLE):
        return SPACE if plain == SPACE_ROLE else IGNORED
    if category[0] in "LN" and category not in ("Ll", "Lu", "Lt", "Nd"):
        found = (k for k, ranges in _RANGES.items() if any(ord(character) in r for r in ranges))
        return next(found, CASELESS)
    if category[0] == "M":
        return COMBINING
    kinds = {"Ll": LOWER, "Lu": UPPER, "Lt": UPPER, "Nd": DIGIT}
    return (kinds | {"Ps": OPENER, "Pe": CLOSER, "Pd": DASH}).get(category, OTHER)


def _folded(character: str) -> str:
    """Accents are dropped, so that it does not matter how they are composed."""
    base, *accents = list(unicodedata.normalize("NFD", character))
    plain = base if all(ord(accent) in _ACCENTS for accent in accents) else character
    return "0" if character.isdecimal() else plain.casefold()[0]


def kind_table() -> np.ndarray:
    """For each code point, its folded form above its kind."""
    characters = [chr(code) for code in range(SIZE)]
    kinds = np.array(list(map(_kind, characters)), np.uint32)
    kinds[_PICTURES] = EMOJI
    kinds[[*_ACCENTS, *OPTIONAL_POINTS]] = IGNORED
    for kind, marks in _MARKS.items():
        kinds[list(map(ord, marks))] = kind
    return np.array([ord(_folded(c)) for c in characters], np.uint32) << KIND_BITS | kinds


@njit(forceinline=True)
def kind_of(code: int, table: np.ndarray) -> int:
    if code < SIZE:
        return int(table[code] & (1 << KIND_BITS) - 1)
    if code >> 12 == 0x1F:
        return EMOJI
    return IGNORED if code >> 16 == 0xE else WIDE if code >> 17 == 1 else CASELESS


@njit(forceinline=True)
def end_of_word(codes: np.ndarray, at: int, end: int, table: np.ndarray) -> tuple[int, int]:
    """Where the word that begins at `at` ends, and its kind. Any capital makes it UPPER."""
    kind = kind_of(codes[at], table)
    at += 1
    while at < end:
        found = kind_of(codes[at], table)
        if found > IGNORED or (found < COMBINING and max(kind, found) >= WIDE):
            break
        if found == HANGUL or (found == UPPER and kind == LOWER):
            kind = found
        at += 1
    return at, kind


@njit(forceinline=True)
def key_of(codes: np.ndarray, start: int, end: int, table: np.ndarray, last: int) -> np.uint64:
    """The hash of a folded word or, if `last` is not zero, of that many letters at its end."""
    key, count = mix(_SEED, last), 0
    for at in range(end - 1, start - 1, -1):
        code = codes[at]
        if kind_of(code, table) != IGNORED:
            key = mix(key, table[code] >> KIND_BITS if code < SIZE else code)
            count += 1
            if count == last:
                break
    return key


@cached(nogil=True)
def keys_of(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, table: np.ndarray, last: int
) -> np.ndarray:
    keys = np.empty(len(starts), np.uint64)
    for word in range(len(keys)):
        keys[word] = key_of(codes, starts[word], ends[word], table, last)
    return keys
