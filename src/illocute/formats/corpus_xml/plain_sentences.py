"""Reading the sentences that are only a run of simple tokens, in compiled code.

A tree of tokens takes lxml longer than all the rest of tagging, so the parser is not given these.
Whatever is not plainly well formed, or needs more of `corpus_xml.words`, is left to it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.formats.corpus_xml.sentences import spelt_out

_OPEN, _CLOSE, _SLASH, _EQUALS, _QUOTE, _AMPERSAND, _SPACE, _TAB, _FEED, _RETURN = b'<>/="& \t\n\r'
MOST_ATTRIBUTES, LONGEST_NAME = 64, 200


def _number(name: bytes) -> int:
    """As `_name` gives it: exact up to seven bytes."""
    return int.from_bytes(name)


_W, _TOKEN, _TAIL, _C5, _JOIN, _XMLNS = map(_number, b"w token _tail c5 join xmlns".split())
_ENTITIES = np.array([_number(name) for name in (b"amp", b"lt", b"gt", b"quot", b"apos")])
_MEANT = np.frombuffer(b"&<>\"'", np.uint8)
_IN_NAME = np.array([bytes([byte]).isalnum() or byte in b"_-." for byte in range(256)])


class PlainSentences(NamedTuple):
    texts: list[str]
    """For each sentence; empty if it is not plain."""
    rest: bytes
    """What the parser must still read. Of the plain sentences' tokens, only line breaks remain."""


def plain_sentences(data: bytes, starts: list[int], unit: str, parsed: int) -> PlainSentences:
    """`starts` has the end of each sentence's start tag. The parser has had `parsed` bytes."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return PlainSentences([""] * len(starts), data[parsed:])
    padded, closing = (np.frombuffer(x, np.uint8) for x in (data + bytes(4), f"</{unit}>".encode()))
    texts, rest = _read(padded, len(data), np.array(starts, np.int64), closing, parsed)
    lines = spelt_out([texts.tobytes().decode()]).replace("\t", " ").split("\n")
    return PlainSentences(lines[:-1], rest.tobytes())


@njit
def _name(data: np.ndarray, at: int) -> tuple[int, int]:
    """Where a name ends, and a number that is the same for equal names; -1 if there is none."""
    start, number = at, 0
    while _IN_NAME[data[at]]:
        number = (number << 8 | data[at]) if at - start < 7 else (number * 31 + data[at]) | 1 << 62
        at += 1
    is_name = data[start] > 0x39 and 0 < at - start < LONGEST_NAME
    return at, (number & 0x7FFFFFFFFFFFFFFF if is_name else -1)


@njit
def _after_spaces(data: np.ndarray, at: int) -> int:
    while data[at] == _SPACE or data[at] == _FEED or data[at] == _TAB or data[at] == _RETURN:
        at += 1
    return at


@njit
def _entity(data: np.ndarray, at: int) -> tuple[int, int]:
    """The place of a predefined entity's semicolon and its character, which is 0 for any other."""
    at, name = _name(data, at + 1)
    for which in range(len(_ENTITIES)):
        if name == _ENTITIES[which] and data[at] == 0x3B:
            return at, np.int64(_MEANT[which])  # type: ignore[return-value]
    return at, 0


@njit
def _is_odd(data: np.ndarray, at: int) -> bool:
    """Whether a space past ASCII begins here, or a character that XML forbids."""
    code = np.int64(data[at]) << 16 | np.int64(data[at + 1]) << 8 | np.int64(data[at + 2])
    return (
        code >> 8 in (0xC285, 0xC2A0)  # type: ignore[return-value]
        or 0xE28080 <= code <= 0xE2808A
        or code in (0xE19A80, 0xE280A8, 0xE280A9, 0xE280AF, 0xE2819F, 0xE38080, 0xEFBFBE, 0xEFBFBF)
    )


@njit
def _attributes(data: np.ndarray, at: int, names: np.ndarray) -> tuple[int, bool]:
    """Where a token's start tag ends, or -1 if it is not plain; and whether it has a `_tail`."""
    count, tail = 0, False
    while data[at] == _SPACE and count < len(names):
        at, name = _name(data, at + 1)
        if name in (-1, _C5, _JOIN, _XMLNS) or data[at] != _EQUALS or data[at + 1] != _QUOTE:
            return -1, False
        for other in range(count):
            if names[other] == name:
                return -1, False
        names[count] = name
        count, at = count + 1, at + 2
        tail |= name == _TAIL and data[at] != _QUOTE
        while data[at] != _QUOTE:
            byte = np.int64(data[at])
            if byte == _AMPERSAND:
                at, byte = _entity(data, at)
            elif byte == _OPEN or (byte == 0xEF and _is_odd(data, at)):
                byte = 0  # type: ignore[assignment]
            if byte < _SPACE:
                return -1, False
            at += 1
        at += 1
    return (at + 1 if data[at] == _CLOSE else -1), tail


@njit
def _words(
    data: np.ndarray, at: int, texts: np.ndarray, size: int, names: np.ndarray
) -> tuple[int, int]:
    """Add a sentence's words to `texts`. Return where its tokens end, or -1, and the new size.

    A tab stands for a `_tail`. With none in the sentence, a space follows each word.
    """
    first, tails, at = size, False, _after_spaces(data, at)
    while data[at] == _OPEN and data[at + 1] != _SLASH:
        at, name = _name(data, at + 1)
        at, tail = _attributes(data, at, names)
        if at < 0 or name not in (_W, _TOKEN) or data[at] == _OPEN:
            return -1, first
        while data[at] != _OPEN:
            byte = np.int64(data[at])
            if byte == _AMPERSAND:
                at, byte = _entity(data, at)
            elif byte == _CLOSE or (byte >= 0xC2 and _is_odd(data, at)):
                byte = 0  # type: ignore[assignment]
            if byte <= _SPACE:
                return -1, first
            texts[size] = byte
            at, size = at + 1, size + 1
        end, closed = _name(data, at + 2)
        if data[at + 1] != _SLASH or closed != name or data[end] != _CLOSE:
            return -1, first
        texts[size] = _TAB if tail else _SPACE
        at, size, tails = _after_spaces(data, end + 1), size + 1, tails or tail
    if size == first:
        return -1, first
    last, size = size - 1, first
    for place in range(first, last):
        texts[size] = texts[place]
        size += not (tails and texts[place] == _SPACE)
    return at, size


@cached(nogil=True)
def _read(
    data: np.ndarray, length: int, starts: np.ndarray, closing: np.ndarray, parsed: int
) -> tuple[np.ndarray, np.ndarray]:
    """A line of text for each sentence, and the rest. Zeros after `length` end every loop."""
    texts, rest = np.empty(length, np.uint8), np.empty(length, np.uint8)
    names, size, kept, at = np.empty(MOST_ATTRIBUTES, np.int64), 0, 0, parsed
    for start in starts:
        end, longer = _words(data, start, texts, size, names)
        plain = end >= 0 and data[start - 2] != _SLASH
        for place in range(len(closing)):
            plain = plain and data[end + place] == closing[place]
        size = longer if plain else size
        texts[size] = _FEED
        size += 1
        if plain and start >= at:
            for place in range(at, end):
                rest[kept] = data[place]
                kept += place < start or data[place] == _FEED
            at = end
    for place in range(at, length):
        rest[kept + place - at] = data[place]
    return texts[:size], rest[: kept + length - at]
