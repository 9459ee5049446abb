"""What spelling alone settles about the gaps between words. The segmenter judges the rest.

Above all, a written sentence is never cut. That is one that starts with a capital, or in a script
that has none, and ends in a mark.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.features.gaps import (
    CLOSES,
    CUTTABLE,
    ENDS_LINE,
    ENDS_PARAGRAPH,
    HAS_EMOJI,
    NO_MARK,
    OPENS,
    SPACED,
    Words,
)
from illocute.features.words import (
    COLON,
    DIGIT,
    ELLIPSIS,
    HANGUL,
    LOWER,
    POINT,
    STOP,
    UNSPACED,
    UPPER,
    key_of,
)

KEEP, JUDGE, CUT = 0, 1, 2
UNLISTED, LEADING, NUMBERING, CLOSING, HESITATION = range(5)
"""An abbreviation never ends a sentence (Mr.), or is one only before a number (No.), or may end
a sentence (etc.). A hesitation (um) shows that a sentence is talk."""
_LONG_WORD = 6
"""A word of this many small letters is taken to be no abbreviation, unless it is listed."""
_RUN_ON = 80
"""So many words without any mark are no written sentence, however they begin and end."""
_MOST_DOTTED = 6
_LAST_CONSONANTS = 28


class Listed(NamedTuple):
    """The hashes of abbreviations and hesitations, in order, and which of those each is."""

    listed_keys: np.ndarray
    listed_kinds: np.ndarray


@njit(forceinline=True)
def _listed_as(key: np.uint64, listed: Listed) -> int:
    at = min(int(np.searchsorted(listed.listed_keys, key)), len(listed.listed_keys) - 1)
    return listed.listed_kinds[at] if listed.listed_keys[at] == key else UNLISTED


@njit
def _abbreviation(
    codes: np.ndarray, words: Words, word: int, first: int, table: np.ndarray, listed: Listed
) -> int:
    """What the word before a point is. Letters with points between them may end a sentence."""
    start = word
    while start > max(first, word - _MOST_DOTTED) and (
        words.marks[start - 1] == POINT and not words.traits[start - 1] & CUTTABLE
    ):
        start -= 1
    kind = _listed_as(key_of(codes, words.starts[start], words.ends[word], table, 0), listed)
    if kind == UNLISTED and start < word and words.kinds[word] != DIGIT:
        return CLOSING if words.ends[word] - words.starts[word] <= 2 else UNLISTED
    return UNLISTED if kind == HESITATION else kind


@njit(forceinline=True)
def _is_initial(words: Words, word: int, opening: int) -> bool:
    """Whether it is a letter with a point, as in J. K. Rowling or z. B."""
    alone = word >= opening and words.ends[word] - words.starts[word] == 1
    return alone and words.kinds[word] <= UPPER and words.marks[word] == POINT


@njit(forceinline=True)
def _at_final_mark(words: Words, word: int, abbreviation: int, opening: int, talk: bool) -> int:
    """`opening` is the first word of the sentence."""
    mark, following, traits = words.marks[word], words.kinds[word + 1], words.traits[word]
    length = words.ends[word] - words.starts[word]
    if abbreviation == LEADING or (abbreviation != UNLISTED and following == DIGIT):
        return KEEP
    if following == LOWER:
        shortened = abbreviation == CLOSING or (mark == POINT and length == 1)
        goes_on = shortened or mark in (ELLIPSIS, NO_MARK) or traits & (CLOSES | OPENS) != 0
        return KEEP if words.kinds[opening] != LOWER and goes_on else JUDGE
    if _is_initial(words, word, opening) and (
        _is_initial(words, word + 1, opening)
        or (_is_initial(words, word - 1, opening) and words.traits[word - 1] & SPACED != 0)
    ):
        return KEEP
    in_name = word > opening and words.kinds[word - 1] == words.kinds[word] == following == UPPER
    if talk and in_name and words.marks[word - 1] == NO_MARK and _is_initial(words, word, opening):
        return KEEP  # the talk that the network learnt from has no capitals
    if traits & CLOSES or mark == ELLIPSIS or mark < POINT:
        return JUDGE
    if mark == POINT:
        long = words.kinds[word] == LOWER and length >= _LONG_WORD
        return CUT if long and following == UPPER and abbreviation == UNLISTED else JUDGE
    return CUT if mark == STOP or traits & SPACED or words.kinds[word] >= HANGUL else JUDGE


@njit
def _ends_korean_sentence(codes: np.ndarray, words: Words, word: int) -> bool:
    """Whether it ends in -ㅆ어, -ㅆ어요 or -ㅂ니다, which join no clause to the next.

    The sentence does go on in "did you or did you not", where the next word is 안 or 못.
    """
    end = words.ends[word] - (codes[words.ends[word] - 1] == ord("요"))
    if end - words.starts[word] < 3 or codes[words.starts[word + 1]] in (ord("안"), ord("못")):
        return False
    if codes[end - 1] == ord("어"):
        return _closes_like(codes[end - 2], ord("었")) and codes[end - 2] != ord("있")
    formal = codes[end - 2] == ord("니") and codes[end - 1] == ord("다")
    return formal and _closes_like(codes[end - 3], ord("습"))


@njit(forceinline=True)
def _closes_like(code: int, syllable: int) -> bool:
    """Whether it is a Hangul syllable with the same last consonant."""
    return ord("가") <= code <= ord("힣") and (np.int64(code) - syllable) % _LAST_CONSONANTS == 0


@njit
def _is_written(
    codes: np.ndarray,
    words: Words,
    first: int,
    last: int,
    table: np.ndarray,
    listed: Listed,
    talk: bool,
) -> bool:
    """Whether these words are a written sentence."""
    if words.kinds[first] in (LOWER, UNSPACED) or words.marks[last] < COLON:
        return False
    unmarked = 0
    for word in range(first, last + 1):
        unmarked = unmarked + 1 if words.marks[word] == NO_MARK else 0
        start, end = words.starts[word], words.ends[word]
        hesitates = (
            talk
            and end - start <= 3
            and _listed_as(key_of(codes, start, end, table, 0), listed) == HESITATION
        )
        if hesitates or unmarked >= _RUN_ON:
            return False
    return True


@cached(nogil=True)
def rulings_on(
    codes: np.ndarray, words: Words, table: np.ndarray, listed: Listed, talk: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For the gap after each word, KEEP, JUDGE or CUT; and which abbreviation the word is."""
    rulings, abbreviations = np.zeros((2, len(words.starts)), np.uint8)
    marks, traits, kinds = words.marks, words.traits, words.kinds
    for row in range(len(words.offsets) - 1):
        first, last = words.offsets[row], words.offsets[row + 1] - 1
        for word in range(first, last + 1):
            ends = word == last or traits[word] & ENDS_PARAGRAPH != 0
            if marks[word] == POINT and traits[word] & (CUTTABLE | CLOSES) == CUTTABLE:
                abbreviations[word] = _abbreviation(codes, words, word, first, table, listed)
            if ends:
                rulings[word] = KEEP if word == last else CUT
            elif traits[word] & CUTTABLE and (marks[word] >= POINT or traits[word] & HAS_EMOJI):
                rulings[word] = _at_final_mark(words, word, abbreviations[word], first, talk)
                ends = rulings[word] != KEEP and kinds[word + 1] != LOWER and marks[word] >= POINT
            if not ends:
                continue
            written = _is_written(codes, words, first, word, table, listed, talk)
            for inner in range(first, word):
                if traits[inner] & CUTTABLE and marks[inner] < POINT and not rulings[inner]:
                    new_line = traits[inner] & ENDS_LINE and kinds[inner + 1] != LOWER
                    rulings[inner] = JUDGE if new_line or not written else KEEP
                    # One word more may be an afterthought, and a quotation's verb follows it.
                    plain = marks[inner] == NO_MARK and not traits[inner] & CLOSES
                    if kinds[inner] == HANGUL and plain and not written and inner + 1 < word:
                        rulings[inner] += _ends_korean_sentence(codes, words, inner)
            first = word + 1
    return rulings, abbreviations
