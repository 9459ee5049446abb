"""The tree of an ELAN file, and the changes to it that keep it valid under EAF 2.7 to 3.0."""

import re
import secrets
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, count
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from illocute.data.scheme import Scheme
from illocute.errors import InputError
from illocute.formats.fields import LABEL
from illocute.formats.markup import permitted
from illocute.formats.timed.elan_content import ANNOTATIONS, Annotation, Content, Parsed, inside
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


def _labels(menu: Any) -> list[str]:
    return menu.xpath("CV_ENTRY_ML/CVE_VALUE[1]/text()")


class Document:
    def __init__(self, file: str, pieces: Iterable[bytes]) -> None:
        self.file, self._parsed = file, Parsed(file, pieces)
        self.root, self._contents = self._parsed.root, self._parsed.contents
        self._numbers = count(self._parsed.highest_number + 1)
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

    def has_menu(self, tier: str) -> bool:
        """Whether its values are picked from a list, as codes are and speech is not."""
        kind = self._types.get(self.tiers[tier].get("LINGUISTIC_TYPE_REF"))
        return kind is not None and bool(kind.get("CONTROLLED_VOCABULARY_REF"))

    def children(self, tier: str) -> list[str]:
        return self._children.get(tier, [])

    def associates(self, tier: str) -> list[str]:
        return list(filter(self.is_associate, self.children(tier)))

    def take_slots(self) -> list[tuple[int, str, str]]:
        """The line, id and value of each time slot. They are given once, to save memory."""
        slots, self._parsed.slots = self._parsed.slots, []
        return slots

    def take_annotations(self, tier: str) -> list[Annotation]:
        """Likewise."""
        return self._parsed.annotations.pop(self.tiers[tier], [])

    def written_annotations(self, tier: str) -> list[bytes]:
        holders = self._contents[self.tiers[tier]].parsed()
        return [etree.tostring(found) for holder in holders for found in holder.iter(*ANNOTATIONS)]

    def add_tier(self, field: str, parent: str, scheme: Scheme | None) -> str:
        """A tier for a field, with a menu of the scheme's labels if it is to hold those."""
        name = permitted(tier_for(field, parent))
        while name in self.tiers:
            name += "_"
        kind = self._type_for(scheme if field == LABEL else None)
        attributes = {"LINGUISTIC_TYPE_REF": kind, "PARENT_REF": parent, "TIER_ID": name}
        if participant := self.tiers[parent].get("PARTICIPANT"):
            attributes["PARTICIPANT"] = participant
        self._enter(name, self._add("TIER", attributes))
        return name

    def set_menu(self, tier: str, scheme: Scheme) -> None:
        """Give a tier of labels the menu of the scheme that they are now from."""
        self.tiers[tier].set("LINGUISTIC_TYPE_REF", self._type_for(scheme))
        used = {other.get("LINGUISTIC_TYPE_REF") for other in self.tiers.values()}
        for kind in [
            k for k in self._types if str(k).startswith(f"{_OUR_TYPE} ") and k not in used
        ]:
            self.root.remove(self._types.pop(kind))
            if not self.root.xpath("*[@CONTROLLED_VOCABULARY_REF=$kind]", kind=kind):
                for menu in self.root.xpath("CONTROLLED_VOCABULARY[@CV_ID=$kind]", kind=kind):
                    self.root.remove(menu)

    def _type_for(self, scheme: Scheme | None) -> str:
        """Our type of tier, with the scheme's menu where the file's version has such menus."""
        scheme = scheme if self.root.get("VERSION", "") >= "2.8" else None
        kind = permitted(f"{_OUR_TYPE} {scheme.name}" if scheme else _OUR_TYPE)
        menus = self._by("CONTROLLED_VOCABULARY", "CV_ID")
        while scheme and kind in menus and _labels(menus[kind]) != [*map(permitted, scheme.names)]:
            kind += "_"  # another scheme of the same name
        if kind not in self._types:
            self._types[kind] = self._add_type(kind, scheme)
        return kind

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
    def _referred_to(self) -> set[str]:
        trees = chain([self.root], *(content.parsed() for content in self._contents.values()))
        paths = "//@ANNOTATION_REF | //@REF1 | //@REF2 | //@REFS"
        return {name for tree in trees for names in tree.xpath(paths) for name in names.split()}

    def add_annotations(
        self, tiers: dict[str, list[tuple[float, float, str]]]
    ) -> dict[str, list[str]]:
        """Fill the tiers of a new file with spans and texts, and return the annotations' ids."""
        times = [round(time * 1000) for spans in tiers.values() for s in spans for time in s[:2]]
        order, slots = sorted(range(len(times)), key=times.__getitem__), [0] * len(times)
        for slot, at in enumerate(order, 1):
            slots[at] = slot
        self._append(
            self.root.find("TIME_ORDER"),
            (f'<TIME_SLOT TIME_SLOT_ID="ts{slots[at]}" TIME_VALUE="{times[at]}"/>' for at in order),
        )
        ids = {tier: [f"a{next(self._numbers)}" for _ in spans] for tier, spans in tiers.items()}
        links = map('TIME_SLOT_REF1="ts{}" TIME_SLOT_REF2="ts{}"'.format, slots[::2], slots[1::2])
        for tier, spans in tiers.items():
            own = zip(ids[tier], spans, links, strict=False)
            written = (self._annotation("ALIGNABLE", name, link, s[2]) for name, s, link in own)
            self._append(self.tiers[tier], written)
        return ids

    def set_values(self, tier: str, values: dict[str, str]) -> None:
        """Give annotations of the parent tier these values. An empty one takes the old away."""
        kept, present = Content(), set[str]()
        for holder in self._contents[self.tiers[tier]].parsed():
            olds = {old.get("ANNOTATION_REF"): old for old in holder.iter(*ANNOTATIONS)}
            for parent in olds.keys() & values.keys():
                self._set_value(olds[parent], values[parent])
            present.update(olds)
            etree.indent(holder, self._step, level=1)
            kept.add(inside(holder).rstrip())
        self._contents[self.tiers[tier]] = kept
        new = {p: next(self._numbers) for p, value in values.items() if value and p not in present}
        written = (
            self._annotation("REF", f"a{number}", f"ANNOTATION_REF={quoteattr(p)}", values[p])
            for p, number in new.items()
        )
        self._append(self.tiers[tier], written)
        for counter in self.root.iterfind("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']"):
            counter.text = str(max(new.values(), default=counter.text))

    def _set_value(self, annotation: Any, value: str) -> None:
        if not value and annotation.get("ANNOTATION_ID") not in self._referred_to:
            (outer := annotation.getparent()).getparent().remove(outer)
            return
        annotation.attrib.pop("CVE_REF", None)
        del annotation[:]
        etree.SubElement(annotation, "ANNOTATION_VALUE").text = permitted(value)

    def _annotation(self, kind: str, name: str, links: str, value: str) -> str:
        text = escape(permitted(value), {"\r": "&#13;"})
        outer, middle, inner = ("\n" + self._step * level for level in (2, 3, 4))
        return (
            f'<ANNOTATION>{middle}<{kind}_ANNOTATION ANNOTATION_ID="{name}" {links}>'
            f"{inner}<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
            f"{middle}</{kind}_ANNOTATION>{outer}</ANNOTATION>"
        )

    def _append(self, parent: Any, elements: Iterable[str]) -> None:
        content = self._contents[parent]
        content.strip_end()
        content.extend(f"\n{self._step * 2}{element}" for element in elements)
        content.add(f"\n{self._step}".encode() * bool(content))

    def written(self) -> Iterator[bytes]:
        """A comment keeps the place of each element's content while the tree is written."""
        place, filled = secrets.token_hex(8), [x for x in self._contents.items() if x[1]]
        for number, (parent, _) in enumerate(filled):
            parent[:] = [etree.Comment(f"{place} {number}")]
        tree = etree.tostring(self.root.getroottree(), encoding="UTF-8")
        first, *rest = re.split(rb"<!--%b (\d+)-->" % place.encode(), tree)
        pairs = zip(rest[::2], rest[1::2], strict=True)
        body = chain.from_iterable(chain(filled[int(n)][1], [after]) for n, after in pairs)
        for data in chain([b'<?xml version="1.0" encoding="UTF-8"?>\n', first], body, [b"\n"]):
            yield data.replace(b"\n", b"\r\n") if self._parsed.crlf else data
