"""Bytes in any common encoding as UTF-8. chardet names the encoding; a close call is refused."""

import re
from collections.abc import Iterator

from illocute.errors import warn

WINDOWS = tuple(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258)))
RARE = {"mac-roman": 0.8, "cp850": 0.8}
"""Their weights. In English with a pound sign, chardet finds them as likely as cp1252."""
LEGACY = (*WINDOWS, *RARE, "gb18030", "big5hkscs", "euc_jis_2004", "iso8859-2", "koi8-r")
UNICODE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
LEAD, LEAST_CONFIDENCE = 1.1, 0.02
"""Of several readings, the best must be this many times as likely as the next, and this likely."""
SAMPLE_BYTES, MOST_AHEAD = 1 << 15, 16 << 20
_STRETCH = re.compile(rb'[^\x00-\x1f<>"]+')
"""Text between tags, quotes and tabs. No character of several bytes has one of those in it."""
_BEYOND_ASCII, _CONTROL = re.compile(rb"[\x80-\xff]+"), re.compile("[\x80-\x9f]")


def of(file: str, ahead: list[bytes], rest: Iterator[bytes]) -> str:
    """The encoding of an input, or a UnicodeError if that is unclear.

    `ahead` holds its first piece that is not ASCII, and takes any more that must be read.
    """
    if _is_utf8(ahead[0]):
        return "utf-8"
    found = size = 0
    for piece in rest:
        ahead.append(piece)
        found, size = found + len(_telling(piece)), size + len(piece)
        if found > SAMPLE_BYTES or size > MOST_AHEAD:
            break
    sample = _telling(b"".join(ahead))
    return "utf-8" if _is_utf8(sample) else _likeliest(file, sample[:SAMPLE_BYTES])


def wide(head: bytes) -> str:
    """UTF-16 or UTF-32, for a start with their mark or with zero bytes."""
    import chardet

    found = chardet.detect(head[:SAMPLE_BYTES], compat_names=False)["encoding"]
    return found if found in UNICODE else "utf-8"


def _telling(data: bytes) -> bytes:
    """The stretches of text that are not plain ASCII."""
    return b"".join(text + b"\n" for text in _STRETCH.findall(data) if not text.isascii())


def _is_utf8(data: bytes) -> bool:
    """Stray bytes are allowed, for the reader to point at: other encodings seldom make UTF-8."""
    if _is_valid(data):
        return True
    runs = _BEYOND_ASCII.findall(data)
    return 10 * sum(map(len, filter(_is_valid, runs))) >= sum(map(len, runs))


def _is_valid(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _likeliest(file: str, sample: bytes) -> str:
    import chardet

    matches = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=LEGACY
    )
    scores = {n: m["confidence"] * RARE.get(n, 1) for m in matches if (n := m["encoding"])}
    readings: dict[str, str] = {}
    for name in sorted(scores, key=scores.__getitem__, reverse=True):
        if not _CONTROL.search(text := sample.decode(name, "replace")):
            readings.setdefault(text, name)
    best, second, *_ = *map(scores.__getitem__, readings.values()), 0.0, 0.0
    if len(readings) != 1 and best < max(LEAST_CONFIDENCE, LEAD * second):
        choices = [f"{name} ('{_excerpt(text)}')" for text, name in list(readings.items())[:3]]
        cause = " or ".join(choices) or "no text at all"
        cause = f"not UTF-8, and its encoding is unclear: it may be {cause}"
        raise UnicodeError(f"{cause}; name it with --encoding")
    name = next(iter(readings.values()))
    warn(f"{file}: not UTF-8, so it is read as {name}; if that is wrong, pass --encoding")
    return name


def _excerpt(text: str) -> str:
    at = next((at for at, character in enumerate(text) if not character.isascii()), 0)
    return " ".join(text[max(at - 10, 0) : at + 20].split())


def check_writable(output: str, text: str) -> None:
    """Name the characters that would not be read back from a line of a text file."""
    if "\0" in text or "\ufeff" in text:
        warn(f"a text has a zero byte or a byte-order mark, which may not survive in {output}")
