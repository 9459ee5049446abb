"""XML, read without external entities and written without the characters that it forbids."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from illocute.errors import InputError, first_line
from illocute.formats.streams import Source

SAFE: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": False,
}
"""For lxml's parsers. libxml2 then also limits nesting, a text's size and entities' growth.

Leave `collect_ids` alone: with it off, libxml2 loads an external DTD in spite of `load_dtd`.
"""

_DECLARED = re.compile(rb"""(\s*<\?xml[^>]*?encoding\s*=\s*["'])([\w.-]+)""")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class XmlSource(Source):
    """Follows a declared encoding, unless it is Unicode or the bytes are plainly UTF-8."""

    def pieces(self) -> Iterator[bytes]:
        pieces = super().pieces()
        head = next(pieces, b"")
        declared = _DECLARED.match(head)
        name = declared[2].decode().lower() if declared else "utf-8"
        plainly = not head.isascii() and "\ufffd" not in head.decode(errors="replace")[:-1]
        if not (self.encoding or plainly or name.startswith("utf")):
            try:
                "".encode(name)
            except LookupError as error:
                raise InputError(self.name, 1, f"unknown encoding '{name}'") from error
            self.encoding = "cp949" if codecs.lookup(name).name == "euc_kr" else name
        yield head
        yield from pieces


def as_utf8(head: bytes) -> bytes:
    """The start of a document that has been recoded, with a declaration that says so."""
    declared = _DECLARED.match(head)
    if declared and declared[2].upper() != b"UTF-8":
        head = declared[1] + b"UTF-8" + head[declared.end() :]
    return head.lstrip() if head.lstrip().startswith(b"<?xml") else head


@contextmanager
def well_formed(file: str, lines_before: int = 0) -> Iterator[None]:
    """Turn lxml's complaint into ours."""
    try:
        yield
    except SyntaxError as error:
        cause = re.sub(r",? (?:line \d+|use XML_PARSE_HUGE|see xmlCtxt|try XML_).*", "", error.msg)
        cause += "; external entities are never read" if "Entity '" in cause else ""
        line = max(error.lineno or 1, 1) + lines_before
        raise InputError(
            file, line, f"cannot be read as XML: {first_line(Exception(cause))}"
        ) from error


def permitted(text: str) -> str:
    """The text with a space for each control character, which XML has no way to write."""
    return _FORBIDDEN.sub(" ", text)
