"""Where the parts of each CoNLL-U sentence lie in the bytes, and labels spliced in between them."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit, uint64

from illocute._util.compiling import cached
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.formats.fields import ANTECEDENT, GOLD, LABEL, SCORE, one_line
from illocute.formats.spans import Spans, interleave
from illocute.formats.writing import score_steps, written_scores

SOUND, UNLABELLED, TANGLED = -1, 0, -1
_LABEL, _ANTECEDENT, _NEWDOC = (
    np.frombuffer(name.encode(), np.uint8) for name in (LABEL, ANTECEDENT, "newdoc")
)
_TAB, _CR, _SPACE, _HASH, _EQUALS, _DASH, _DOT, _ZERO, _NINE = b"\t\r #=-.09"
_ENDS = (b"\n", b"\r\n")


class Layout(NamedTuple):
    """An offset for each sentence. Its comments come first, then its tokens, then blank lines."""

    starts: np.ndarray
    tokens: np.ndarray
    gaps: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    """Where the name of its label comment ends; TANGLED if it has our other comments too."""
    lines: np.ndarray
    """How many lines come before it."""
    crlf: np.ndarray
    """1 if its first line ends in CRLF."""


def laid_out(lines: Spans, columns: Sequence[str]) -> tuple[Layout, int]:
    """The layout, and how many lines come before the first faulty one, or SOUND."""
    table = np.zeros((len(Layout._fields), len(lines.ends) // 2 + 1), np.int64)
    count, fault = _survey(*lines, len(columns) - 1, columns[0] == "ID", table)
    return Layout(*table[:, :count]), fault


def comment_values(lines: Spans, layout: Layout, names: Iterable[str], any_case: bool) -> Spans:
    """Of each sentence's first comment with one of these names. With none, the span is 0 to 0."""
    starts, ends = np.zeros((2, len(layout.lines)), np.int64)
    for name in names:
        word = np.frombuffer(name.encode(errors="surrogateescape"), np.uint8)
        _find_values(*lines, layout.lines, word, any_case, starts, ends)
    return Spans(lines.data, starts, ends)


def spliced(data: bytes, layout: Layout, predictions: Predictions) -> bytes:
    """Sentences with no TANGLED label, each with its answer after its comments."""
    content, had_label = np.frombuffer(data, np.uint8), layout.labels != UNLABELLED
    cuts = np.where(had_label, layout.labels, layout.starts)
    names = _comments(LABEL, [one_line(name).encode() for name in predictions.names])

    def in_its_line_end(comments: Spans, indices: np.ndarray) -> Spans:
        return comments.take(np.where(indices == NO_LABEL, -1, 2 * indices + layout.crlf))

    sentences = interleave(
        Spans(content, layout.starts, cuts),
        Spans.of([b"", GOLD.removeprefix(LABEL).encode()]).take(had_label.astype(int)),
        Spans(content, cuts, layout.tokens),
        in_its_line_end(names, predictions.indices),
        in_its_line_end(_scores(), score_steps(predictions)),
        Spans(content, layout.tokens, layout.ends),
    )
    unended = layout.gaps[-1] == layout.ends[-1]
    return data[: layout.starts[0]] + sentences + _ENDS[layout.crlf[-1]] * bool(unended)


def _comments(name: str, values: list[bytes]) -> Spans:
    """Each value with each line end, and last nothing."""
    lead = f"# {name} = ".encode()
    return Spans.of([*(lead + value + end for value in values for end in _ENDS), b""])


@cache
def _scores() -> Spans:
    return _comments(SCORE, written_scores())


@njit(inline="always")
def _past_blanks(line: np.ndarray, at: int) -> int:
    while at < len(line) and (line[at] == _SPACE or line[at] == _TAB):
        at += 1
    return at


@njit(inline="always")
def _past_digits(line: np.ndarray, at: int) -> int:
    while at < len(line) and _ZERO <= line[at] <= _NINE:
        at += 1
    return at


@njit(inline="always")
def _lower(byte: int) -> int:
    return byte | 0x20 if 0x41 <= byte <= 0x5A else byte | 0


@njit(inline="always")
def _has(line: np.ndarray, at: int, word: np.ndarray, any_case: bool) -> bool:
    same = 0
    while same < len(word) and at + same < len(line):
        one, other = line[at + same], word[same]
        if one != other and not (any_case and _lower(one) == _lower(other)):
            break
        same += 1
    return same == len(word)


@njit(inline="always")
def _value_at(line: np.ndarray, at: int, name: np.ndarray, any_case: bool) -> int:
    """Where the value starts if this name and an equals sign stand here, or else 0."""
    if not _has(line, at, name, any_case):
        return 0
    at = _past_blanks(line, at + len(name))
    if at == len(line) or line[at] != _EQUALS:
        return 0
    return at + 1 + (at + 1 < len(line) and line[at + 1] == _SPACE)


@njit(inline="always")
def _is_token(line: np.ndarray, wanted_tabs: int, numbered: bool) -> bool:
    at = _past_digits(line, 0)
    if 0 < at < len(line) and (line[at] == _DASH or line[at] == _DOT):
        past = _past_digits(line, at + 1)
        at = past if past > at + 1 else at
    tabs = np.int32(0)  # a narrow count takes more bytes at a time
    for i in range(len(line)):
        tabs = np.int32(tabs + (line[i] == _TAB))
    if not numbered:
        return tabs == wanted_tabs and not _is_blank(line)
    return 0 < at < len(line) and tabs == wanted_tabs and line[at] == _TAB


@njit(inline="always")
def _is_blank(line: np.ndarray) -> bool:
    at = 0
    while at < len(line) and (line[at] == _SPACE or line[at] == _TAB or line[at] == _CR):
        at += 1
    return at == len(line)


@cached(nogil=True)
def _survey(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    tabs: int,
    numbered: bool,
    table: np.ndarray,
) -> tuple[int, int]:
    """Fill in a row of the table for each field of Layout. Return the count and the fault."""
    count = at = 0
    while at < len(ends) and _is_blank(data[starts[at] : ends[at]]):
        at += 1
    while at < len(ends):
        first, label = at, UNLABELLED
        while at < len(ends) and data[starts[at]] == _HASH:
            line = data[starts[at] : ends[at]]
            if _has(line, _past_blanks(line, 1), _ANTECEDENT, False):
                label = TANGLED
            for i in range(len(line) - len(_LABEL) + 1):
                if line[i] == _LABEL[0] and _has(line, i, _LABEL, False):
                    named = i == _past_blanks(line, 1) and _value_at(line, i, _LABEL, False) > 0
                    label = starts[at] + i + len(_LABEL) if named and not label else TANGLED
            at += 1
        tokens = at
        while at < len(ends) and _is_token(data[starts[at] : ends[at]], tabs, numbered):
            at += 1
        gap = at
        while at < len(ends) and _is_blank(data[starts[at] : ends[at]]):
            at += 1
        if gap == at < len(ends):
            return count, at
        for field, line_number in enumerate((first, tokens, gap, at)):
            table[field, count] = starts[line_number] if line_number < len(ends) else len(data)
        crlf = np.int64(data[ends[first] - 1] == _CR)
        for field, number in enumerate((label, first, crlf), 4):
            table[field, count] = number
        count += 1
    return count, SOUND


@cached(nogil=True)
def _find_values(
    data: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    first_lines: np.ndarray,
    name: np.ndarray,
    any_case: bool,
    value_starts: np.ndarray,
    value_ends: np.ndarray,
) -> None:
    """Set each sentence's span, unless it has one on an earlier line."""
    for row, at in enumerate(first_lines):
        while (
            at < len(ends) and data[starts[at]] == _HASH and not 0 < value_starts[row] < starts[at]
        ):
            start, end = _past_blanks(data, starts[at] + 1), ends[at]
            if data[start] | 0x20 == name[0] | 0x20:  # which spares most lines the rest
                value = _value_at(data[start:end], 0, name, any_case)
                if value:
                    value_starts[row], value_ends[row] = start + value, end - (data[end - 1] == _CR)
            at += 1


@cached(nogil=True)
def mentions_newdoc(data: np.ndarray) -> bool:
    """With no early exit, this takes many bytes at a time, and a tenth as long as `in`."""
    found = False
    for at in range(len(data) - len(_NEWDOC) + 1):
        here = True
        for i in range(len(_NEWDOC)):
            here &= data[uint64(at + i)] == _NEWDOC[i]
        found |= here
    return found
