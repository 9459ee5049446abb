"""A batch of texts as arrays of code points, for compiled code."""

from typing import NamedTuple

import numpy as np

from illocute._util.code_points import is_invisible, may_compose, may_trail
from illocute._util.compiling import cached
from illocute.data.normalisation import MAX_CHARACTERS, tidy

BLANK, PLAIN, ASKS, STOPS = 0, 1, 2, 3
"""How a text ends: with nothing visible, no final mark, a question mark, or another final mark."""
UNTIDY = 4


class Packed(NamedTuple):
    """Texts as code points in normal form C: text `i` is `codes[starts[i]:ends[i]]`."""

    codes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    endings: np.ndarray


def code_points_of(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The code points of all the texts, and how many each has."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.fromiter(map(len, texts), np.int64, len(texts))


def pack(codes: np.ndarray, lengths: np.ndarray) -> Packed:
    """Only the few texts that need it are tidied one by one."""
    packed = _surveyed(codes, lengths, True)
    untidy = (packed.endings == UNTIDY).nonzero()[0]
    if not len(untidy):
        return packed
    spans = (packed.codes[packed.starts[i] : packed.ends[i]] for i in untidy.tolist())
    texts = [tidy(span.tobytes().decode("utf-32-le", "surrogatepass")) for span in spans]
    tidied = _surveyed(*code_points_of(texts), False)
    packed.starts[untidy] = tidied.starts + len(packed.codes)
    packed.ends[untidy] = tidied.ends + len(packed.codes)
    packed.endings[untidy] = tidied.endings
    codes = np.concatenate([packed.codes, tidied.codes])
    codes.flags.writeable = False  # as they came, so that the kernels compile only once
    return packed._replace(codes=codes)


def _surveyed(codes: np.ndarray, lengths: np.ndarray, find_untidy: bool) -> Packed:
    packed = Packed(codes, np.empty_like(lengths), lengths, np.empty(len(lengths), np.uint8))
    survey(*packed, find_untidy)
    return packed


@cached(nogil=True)
def survey(
    codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, endings: np.ndarray, find_untidy: bool
) -> None:
    """Turn the lengths in `ends` into spans, and see how each text ends."""
    position = 0
    for row in range(len(starts)):
        text = codes[position : position + ends[row]]
        starts[row] = position
        position += len(text)
        ends[row] = position
        untidy = len(text) > MAX_CHARACTERS
        for i in range(len(text)):
            untidy |= may_compose(text[i])
        if untidy and find_untidy:
            endings[row] = UNTIDY
            continue
        endings[row] = BLANK
        for i in range(len(text) - 1, -1, -1):
            c = np.int64(text[i])
            greek = c == 0x3B and (0x386 <= text[max(i - 1, 0)] <= 0x3CE)
            if greek or c in (0x3F, 0xFF1F, 0x61F, 0x2047, 0x2048, 0x2049, 0x2753, 0x2754):
                endings[row] = ASKS
                break
            if not is_invisible(c):
                stops = c in (0x21, 0x2E, 0x589, 0x6D4, 0x964, 0x2026, 0x3002, 0xFF01, 0xFF0E)
                endings[row] = STOPS if stops or endings[row] == STOPS else PLAIN
                if not may_trail(c):
                    break
