"""The time slots and annotations of an ELAN file, as compressed text: their tree would be huge."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

from illocute.errors import InputError
from illocute.formats.markup import SAFE, well_formed

ROOT, ANNOTATIONS = "ANNOTATION_DOCUMENT", ("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")
AT_ONCE = 2000
"""Elements in a piece of new text."""


class Content:
    """All that stands within one element, in pieces of whole children."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def __bool__(self) -> bool:
        return bool(self._pieces)

    def __iter__(self) -> Iterator[bytes]:
        return map(zlib.decompress, self._pieces)

    def add(self, data: bytes) -> None:
        if data:
            self._pieces.append(zlib.compress(data, 1))

    def extend(self, elements: Iterable[str]) -> None:
        elements = iter(elements)
        while text := "".join(islice(elements, AT_ONCE)):
            self.add(text.encode())

    def strip_end(self) -> None:
        while self._pieces:
            if data := zlib.decompress(self._pieces.pop()).rstrip():
                return self.add(data)
        return None

    def parsed(self) -> Iterator[Any]:
        """Each piece as the children of an element."""
        parser = etree.XMLParser(encoding="utf-8", **SAFE)
        return (etree.fromstring(b"<_>%b</_>" % piece, parser) for piece in self)


class Annotation(NamedTuple):
    line: int
    id: str
    value: str
    parent: str | None
    """The id of the annotation that it refers to."""
    slots: tuple[str, str] | None
    """Those of its start and its end, if it is alignable."""

    @classmethod
    def of(cls, element: Any) -> "Annotation":
        get, value = element.get, (element.findtext("ANNOTATION_VALUE") or "").strip()
        refers = element.tag == "REF_ANNOTATION"
        slots = None if refers else (get("TIME_SLOT_REF1"), get("TIME_SLOT_REF2"))
        return cls(
            element.sourceline, get("ANNOTATION_ID", ""), value, get("ANNOTATION_REF"), slots
        )


class Parsed:
    """A file's tree, from which the content of TIME_ORDER and of each TIER leaves as it is read."""

    def __init__(self, file: str, pieces: Iterable[bytes]) -> None:
        self.contents: defaultdict[Any, Content] = defaultdict(Content)
        self.annotations: defaultdict[Any, list[Annotation]] = defaultdict(list)
        self.slots: list[tuple[int, str, str]] = []
        self.highest_number, head, self._open = 0, b"", None
        tags = ("TIME_ORDER", "TIER")
        parser = etree.XMLPullParser(("start", "end"), tag=tags, encoding="utf-8", **SAFE)
        with well_formed(file):
            for piece in pieces:
                head += piece[: 1000 - len(head)]
                parser.feed(piece)
                self._follow(parser.read_events())
            self.root: Any = parser.close()
            self._follow(parser.read_events())
        if self.root.tag != ROOT:
            raise InputError(file, self.root.sourceline, f"not an ELAN file: no {ROOT}")
        self.crlf = b"\r\n" in head
        last = "HEADER/PROPERTY[@NAME='lastUsedAnnotationId']/text()"
        self._note_numbers(self.root.xpath(f"//@ANNOTATION_ID | {last}"))

    def _follow(self, events: Iterable[tuple[str, Any]]) -> None:
        for event, element in events:
            if len(list(element.iterancestors())) == 1:
                self._open = element if event == "start" else None
                if event == "end":
                    self._take_out(element, element[:])
        if self._open is not None and len(self._open) > 1:
            self._take_out(self._open, self._open[:-1])  # the parser is still at the last

    def _take_out(self, parent: Any, children: list[Any]) -> None:
        holder = etree.Element("_")
        holder.text, parent.text = parent.text, None
        holder.extend(children)
        if parent.tag == "TIER":
            found = list(map(Annotation.of, holder.iter(*ANNOTATIONS)))
            self.annotations[parent] += found
            self._note_numbers(annotation.id for annotation in found)
        else:
            self.slots += [
                (slot.sourceline, slot.get("TIME_SLOT_ID"), slot.get("TIME_VALUE", ""))
                for slot in holder.iterchildren("TIME_SLOT")
            ]
        self.contents[parent].add(inside(holder))

    def _note_numbers(self, ids: Iterable[str]) -> None:
        digits = (name.strip().removeprefix("a") for name in ids)
        numbers = (int(d) for d in digits if d.isdecimal() and len(d) < 18)
        self.highest_number = max(self.highest_number, max(numbers, default=0))


def inside(holder: Any) -> bytes:
    return etree.tostring(holder, encoding="utf-8")[len("<_>") : -len("</_>")]
