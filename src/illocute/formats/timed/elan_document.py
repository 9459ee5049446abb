"""The tree of an ELAN file, and the changes to it that keep it valid under EAF 2.7 to 3.0."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any

from lxml import etree

from illocute.data.scheme import Scheme
from illocute.errors import InputError
from illocute.formats.fields import LABEL
from illocute.formats.markup import SAFE, permitted, well_formed
from illocute.formats.timed.tiers import tier_for

ASSOCIATION = "Symbolic_Association"
_OUR_TYPE = "illocute"
_ORDER = (
    "LICENSE",
    "HEADER",
    "TIME_ORDER",
    "TIER",
    "LINGUISTIC_TYPE",
    "LOCALE",
    "LANGUAGE",
    "CONSTRAINT",
    "CONTROLLED_VOCABULARY",
)


class Document:
    def __init__(self, file: str, data: bytes) -> None:
        with well_formed(file):
            self.root: Any = etree.fromstring(data, etree.XMLParser(encoding="utf-8", **SAFE))
        if self.root.tag != "ANNOTATION_DOCUMENT":
            raise InputError(file, self.root.sourceline, "not an ELAN file: no ANNOTATION_DOCUMENT")
        self.file, self._crlf = file, b"\r\n" in data[:1000]
        self._step = "".join(c for c in (self.root.text or "").rpartition("\n")[2] if c in " \t")
        self._types = self._by("LINGUISTIC_TYPE", "LINGUISTIC_TYPE_ID")
        self.tiers: dict[str, Any] = {}
        self._children: dict[str, list[str]] = {}
        for tier in self.root.iterfind("TIER"):
            if (name := tier.get("TIER_ID", "")) in self.tiers or not name:
                raise InputError(file, tier.sourceline, f"a tier needs a name of its own: '{name}'")
            self._enter(name, tier)

    def _enter(self, name: str, tier: Any) -> None:
        self.tiers[name] = tier
        self._children.setdefault(self.parent_of(name), []).append(name)

    def _by(self, tag: str, key: str) -> dict[str, Any]:
        return {element.get(key): element for element in self.root.iterfind(tag)}

    def parent_of(self, tier: str) -> str:
        return self.tiers[tier].get("PARENT_REF", "")

    def parents_first(self) -> list[str]:
        names = list(self._children.get("", ()))
        for name in names:
            names += self._children.get(name, ())
        for name in self.tiers.keys() - names:
            cause = f"the tier '{name}' depends on '{self.parent_of(name)}', which is not above it"
            raise InputError(self.file, self.tiers[name].sourceline, cause)
        return names

    def is_associate(self, tier: str) -> bool:
        kind = self._types.get(self.tiers[tier].get("LINGUISTIC_TYPE_REF"))
        return kind is not None and kind.get("CONSTRAINTS") == ASSOCIATION

    def is_ours(self, tier: str) -> bool:
        return self.tiers[tier].get("LINGUISTIC_TYPE_REF", "").startswith(_OUR_TYPE)

    def associates(self, tier: str) -> list[str]:
        return list(filter(self.is_associate, self._children.get(tier, ())))

    def annotations(self, tier: str) -> Iterator[Any]:
        return self.tiers[tier].iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION")

    def add_tier(self, field: str, parent: str, scheme: Scheme | None) -> str:
        """A tier for a field, with a menu of the scheme's labels if it is to hold those."""
        name = permitted(tier_for(field, parent))
        while name in self.tiers:
            name += "_"
        labels = scheme if field == LABEL and self.root.get("VERSION", "") >= "2.8" else None
        kind = permitted(f"{_OUR_TYPE} {labels.name}" if labels else _OUR_TYPE)
        if kind not in self._types:
            self._types[kind] = self._add_type(kind, labels)
        attributes = {"LINGUISTIC_TYPE_REF": kind, "PARENT_REF": parent, "TIER_ID": name}
        if participant := self.tiers[parent].get("PARTICIPANT"):
            attributes["PARTICIPANT"] = participant
        self._enter(name, self._add("TIER", attributes))
        return name

    def _add_type(self, kind: str, scheme: Scheme | None) -> Any:
        attributes = {"CONSTRAINTS": ASSOCIATION, "GRAPHIC_REFERENCES": "false"}
        attributes |= {"LINGUISTIC_TYPE_ID": kind, "TIME_ALIGNABLE": "false"}
        if ASSOCIATION not in self._by("CONSTRAINT", "STEREOTYPE"):
            description = "1-1 association with a parent annotation"
            self._add("CONSTRAINT", {"DESCRIPTION": description, "STEREOTYPE": ASSOCIATION})
        if scheme and kind not in self._by("CONTROLLED_VOCABULARY", "CV_ID"):
            if "und" not in self._by("LANGUAGE", "LANG_ID"):
                self._add("LANGUAGE", {"LANG_ID": "und", "LANG_LABEL": "undetermined (und)"})
            menu = self._add("CONTROLLED_VOCABULARY", {"CV_ID": kind})
            for number, label in enumerate(scheme.labels):
                entry = etree.SubElement(menu, "CV_ENTRY_ML", CVE_ID=f"cveid{number}")
                value = etree.SubElement(entry, "CVE_VALUE", LANG_REF="und")
                value.set("DESCRIPTION", permitted(label.definition))
                value.text = permitted(label.name)
            etree.indent(menu, self._step, level=1)
        menus = {"CONTROLLED_VOCABULARY_REF": kind} if scheme else {}
        return self._add("LINGUISTIC_TYPE", attributes | menus)

    def _add(self, tag: str, attributes: dict[str, str]) -> Any:
        """A new element, at the place that the schema gives its kind."""
        earlier = next(self.root.iterchildren(*_ORDER[: _ORDER.index(tag) + 1], reversed=True))
        element = etree.Element(tag, attributes)
        element.tail, earlier.tail = earlier.tail, "\n" + self._step
        earlier.addnext(element)
        return element

    @cached_property
    def _numbers(self) -> Iterator[int]:
        used = self.root.xpath(
            "//@ANNOTATION_ID | HEADER/PROPERTY[@NAME='lastUsedAnnotationId']/text()"
        )
        digits = (name.strip().removeprefix("a") for name in used)
        return count(1 + max((int(d) for d in digits if d.isdecimal() and len(d) < 18), default=0))

    @cached_property
    def _referred_to(self) -> set[str]:
        found = self.root.xpath("//@ANNOTATION_REF | //@REF1 | //@REF2 | //@REFS")
        return {name for names in found for name in names.split()}

    def set_values(self, tier: str, values: dict[str, str]) -> None:
        """Give annotations of the parent tier these values. An empty one takes the old away."""
        element, last = self.tiers[tier], None
        present = {old.get("ANNOTATION_REF"): old for old in self.annotations(tier)}
        for parent, value in values.items():
            annotation = present.get(parent)
            if annotation is None and not value:
                continue
            if annotation is None:
                last, outer = next(self._numbers), etree.SubElement(element, "ANNOTATION")
                names = {"ANNOTATION_ID": f"a{last}", "ANNOTATION_REF": parent}
                annotation = etree.SubElement(outer, "REF_ANNOTATION", names)
            elif not value and annotation.get("ANNOTATION_ID") not in self._referred_to:
                (outer := annotation.getparent()).getparent().remove(outer)
                continue
            annotation.attrib.pop("CVE_REF", None)
            del annotation[:]
            etree.SubElement(annotation, "ANNOTATION_VALUE").text = permitted(value)
        etree.indent(element, self._step, level=1)
        for counter in self.root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            counter.text = str(last or counter.text)

    def written(self) -> bytes:
        tree = etree.tostring(self.root.getroottree(), encoding="UTF-8")
        data = b'<?xml version="1.0" encoding="UTF-8"?>\n' + tree + b"\n"
        return data.replace(b"\n", b"\r\n") if self._crlf else data
