"""ELAN. An utterance's fields are the tiers that depend on its tier, one annotation to one.

A file is amended through lxml: pympi would drop its links to vocabularies and lexicons.
"""

import io
import mimetypes
import os
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import Answers, Builder, changes, limited, recording_beside
from illocute.formats.fields import LABEL
from illocute.formats.markup import XmlSource, as_utf8, permitted
from illocute.formats.streams import Source
from illocute.formats.timed.elan_document import Document
from illocute.formats.timed.tier_kinds import is_nobody, label_in, only_divides
from illocute.formats.timed.tiers import Mark, Tier, TierBlock, chosen, name_unread, owner
from illocute.formats.timed.timeline import field_names, on_tiers


class ElanBlock(TierBlock):
    def __init__(self, document: Document, options: ReadOptions) -> None:
        self._document, self._scheme = document, options.scheme
        tiers, referring = _tiers(document, options)
        tops = [tier for name, tier in tiers.items() if not document.parent_of(name)]
        usual = [
            t for top in tops if not owner(top.name, tiers) for t in _spoken(top, tiers, document)
        ]
        found = chosen(
            document.file,
            usual or [top for top in tops if not top.holds_speech],
            list(tiers.values()),
            options,
        )
        read = {tier.name for tier in found}
        for tier in found:
            for other in tops:
                if other not in found and (name := label_in(other.name)):
                    tier.take(name, other)
                elif owner(other.name, [tier.name]):  # as in a file imported from Praat
                    tier.take(_field_in(other.name, tier.name), other)
                else:
                    continue
                read.add(other.name)
            for child in document.associates(tier.name):
                name, values = _field_in(child, tier.name), referring[child]
                tier.fields[name] = [values.get(mark.id, "") for mark in tier.marks]
                read.add(child)
        unread = [name for name, tier in tiers.items() if name not in read and any(tier.texts)]
        name_unread(document.file, unread, options)
        super().__init__(document.file, found, *_recording(document))

    def amended(self, answers: Answers) -> bytes:
        values: dict[tuple[str, str], dict[str, str]] = {}
        for (tier, at), new in zip(self.rows, changes(self, answers), strict=True):
            for name, value in new.items():
                values.setdefault((tier.name, name), {})[tier.marks[at].id] = value
        for (parent, name), column in values.items():
            child = self._child(parent, name) or self._document.add_tier(name, parent, self._scheme)
            self._document.set_values(child, column)
        for parent in dict.fromkeys(tier.name for tier, _ in self.rows):
            if answers and self._scheme and (labels := self._child(parent, LABEL)):
                self._document.set_menu(labels, self._scheme)
        output = io.BytesIO()  # unlike `join`, it never holds the text twice
        output.writelines(self._document.written())
        return output.getvalue()

    def _child(self, parent: str, field: str) -> str | None:
        children = reversed(self._document.associates(parent))
        return next((child for child in children if _field_in(child, parent) == field), None)


def _field_in(child: str, parent: str) -> str:
    """`gloss` for a tier named `gloss@A`, `A-gloss` or `gloss`."""
    own = rf"^{re.escape(parent)}[-_ .]+|[-_ .]+{re.escape(parent)}$"
    name = child.partition("@")[0] if "@" in child[1:] else re.sub(own, "", child) or child
    return label_in(name) or name


def _times(document: Document) -> dict[str, tuple[float, bool]]:
    """For each slot, its time or else the latest before it, and whether it has one of its own."""
    times, latest = {}, 0.0
    for line, name, written in document.take_slots():
        if (value := written.strip()) and not re.fullmatch(r"[0-9]{1,12}", value):
            cause = f"a time must be a whole number of milliseconds, not '{value[:40]}'"
            raise InputError(document.file, line, cause)
        latest = int(value) / 1000 if value else latest
        times[name] = latest, bool(value)
    return times


def _tiers(
    document: Document, options: ReadOptions
) -> tuple[dict[str, Tier], dict[str, dict[str | None, str]]]:
    """The tiers, and the values of those that go one to one, by the annotation referred to."""
    times, referring = _times(document), {}
    tiers: dict[str, Tier] = {}
    marks: dict[str | None, Mark] = {}
    for name in document.parents_first():
        inherited = tiers[parent].participant if (parent := document.parent_of(name)) else ""
        tier = tiers[name] = Tier(name, [], document.tiers[name].get("PARTICIPANT") or inherited)
        annotations, written = document.take_annotations(name), list[bytes]()
        if whole_span := document.is_associate(name):
            referring[name] = {annotation.parent: annotation.value for annotation in annotations}
        for at, (line, own, value, referred, slots) in enumerate(annotations):
            try:
                if slots is None:
                    _, start, end, _, _, aligned = marks[referred]
                    aligned = aligned and whole_span
                else:
                    (start, begins), (end, ends) = times[slots[0]], times[slots[1]]
                    aligned = begins and ends
            except KeyError as error:
                cause = f"annotation '{own}' refers to {error}, which the file does not have"
                written = written or document.written_annotations(name)
                options.reject(InputError(document.file, line, cause), written[at])
                continue
            marks[own] = Mark(line, start, end, value, own, aligned)
            tier.marks.append(marks[own])
    return {name: tiers[name] for name in document.tiers}, referring


def _spoken(tier: Tier, tiers: dict[str, Tier], document: Document) -> list[Tier]:
    """A tier that only divides the recording, or numbers its parts, has its text further down."""
    if document.has_menu(tier.name) and tier.name != tier.participant:
        return []
    if not (tier.holds_speech and only_divides(tier.name, tier.texts)):
        return [tier] if tier.holds_speech else []
    children = [tiers[name] for name in document.children(tier.name) if not document.is_ours(name)]
    below = {child.name: _spoken(child, tiers, document) for child in children}
    worded = [t for name in below for t in below[name] if not only_divides(t.name, t.texts)]
    # Of the tiers that go one to one with it, the first is taken for the words, and not a gloss.
    ones = [t for t in worded if t.name in below and document.is_associate(t.name)]
    ones.sort(key=lambda t: not re.search(r"(?i)(?<![a-z])(?:te?xt|tx|orth|transcr)", t.name))
    for child in ones[:1]:
        is_named = not (is_nobody(tier.name) or any(tier.texts) or "@" in child.name)
        child.participant = child.participant or tier.name * (is_named and tier.name in child.name)
    is_speaker = tier.participant or is_nobody(tier.name) or document.children(tier.name)
    stays = any(tier.texts) or (is_speaker and not children)
    return ones[:1] or worded or [tier] * bool(stays)


def _recording(document: Document) -> tuple[str | None, float]:
    """The first linked file that is there, sound before video, and the time at which it starts."""
    links: list[tuple[str, float]] = []
    media = document.root.findall("HEADER/MEDIA_DESCRIPTOR")
    for medium in sorted(media, key=lambda m: not m.get("MIME_TYPE", "").startswith("audio")):
        origin = medium.get("TIME_ORIGIN", "")
        offset = int(origin) / 1000 if re.fullmatch(r"[0-9]{1,12}", origin) else 0
        relative, absolute = (_path(medium.get(n, "")) for n in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
        paths = relative, PurePosixPath(absolute or relative).name, absolute
        links += [(name, offset) for path in paths if path for name in (path, unquote(path))]
    folder = Path(document.file).parent
    there = [link for link in links if os.path.isfile(folder / link[0])]  # noqa: PTH113
    if not there and (beside := recording_beside(document.file)):
        return beside, 0
    return next(iter(there or links), (None, 0))


def _path(url: str) -> str:
    """Of a file on another machine, only the name counts."""
    path = re.sub(r"^file:(?://(?=/))?(?:/(?=[A-Za-z]:|\.))?", "", url.replace("\\", "/"))
    remote = path.startswith("//") or "://" in path
    return PurePosixPath(path).name if remote else path.removeprefix("./")


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    chunks = XmlSource(source.path, source.encoding).chunks(lambda data: data.rfind(b">") + 1)
    pieces = limited(source, (chunk.data for chunk in chunks))
    document = Document(source.name, chain([as_utf8(next(pieces, b""))], pieces))
    yield ready(ElanBlock(document, options))


def build(builder: Builder) -> Iterator[bytes]:
    from pympi import Elan

    tiers, recording = on_tiers(builder, 3, lambda text: permitted(text).strip())
    eaf = Elan.Eaf(author="")
    eaf.properties.clear()
    if tiers:
        eaf.remove_tier("default")
    if recording:
        kind = mimetypes.guess_type(recording)[0] or "unknown"
        address = Path(os.path.abspath(builder.folder / recording)).as_uri()  # noqa: PTH100
        near = recording if recording.startswith("../") else f"./{recording}"
        eaf.add_linked_file(address, permitted(near), kind)
    for name, turns in tiers.items():
        eaf.add_tier(name, part=permitted(turns[0].speaker) or None)
    document = Document(builder.name, [Elan.to_string(eaf).encode()])
    ids = document.add_annotations(
        {name: [(t.start, t.end, t.text) for t in turns] for name, turns in tiers.items()}
    )
    for tier, turns in tiers.items():
        for name in field_names(turns):
            values = {a: t.fields.get(name, "") for a, t in zip(ids[tier], turns, strict=True)}
            document.set_values(document.add_tier(name, tier, builder.options.scheme), values)
    yield from document.written()
