"""What ELAN and TextGrid share: which tiers hold utterances, and which say something of them.

A field of the utterances on the tier `A` has the tier `field@A`.
"""

from bisect import bisect_right
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from illocute.errors import InputError, warn
from illocute.formats.base import ReadOptions
from illocute.formats.documents import said
from illocute.formats.fields import TEXT, Record
from illocute.formats.timed.tier_kinds import is_for_speech, is_nobody, label_in
from illocute.formats.timed.timed_block import TimedBlock


class Mark(NamedTuple):
    """An annotation or an interval."""

    line: int
    start: float
    end: float
    text: str
    id: str = ""
    aligned: bool = True
    """If not, its times are only good for putting it in order."""


@dataclass(eq=False)
class Tier:
    name: str
    marks: list[Mark]
    participant: str = ""
    fields: dict[str, list[str]] = field(default_factory=dict)
    """Each has a value for every mark."""

    @property
    def speaker(self) -> str:
        name = self.name.partition("@")[2] or self.name
        return self.participant or ("" if is_nobody(name) else name)

    @property
    def texts(self) -> list[str]:
        return [mark.text for mark in self.marks]

    @property
    def holds_speech(self) -> bool:
        return self.name == self.participant or is_for_speech(self.name, self.texts)

    def take(self, name: str, other: "Tier") -> None:
        """Make a field of another tier: each of its marks goes to the one that holds its middle."""
        order = sorted(range(len(self.marks)), key=lambda at: self.marks[at].start)
        starts, values = [self.marks[at].start for at in order], [""] * len(order)
        for mark in other.marks:
            before = bisect_right(starts, middle := (mark.start + mark.end) / 2)
            if mark.text and before and middle <= self.marks[at := order[before - 1]].end:
                values[at] = f"{values[at]} {mark.text}".lstrip()
        self.fields[name] = values


def tier_for(name: str, tier: str) -> str:
    return f"{name.replace('@', '_')}@{tier}"


def owner(name: str, names: Container[str]) -> str | None:
    """The tier that this one holds a field of."""
    other = name.partition("@")[2]
    return other if other and other in names else None


def _quoted(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join([repr(name[:40]) for name in names[:40]] + ["..."] * (len(names) > 40))


def name_unread(file: str, names: Sequence[str], options: ReadOptions) -> None:
    """Warn of the tiers that gave neither utterances nor fields, unless the user chose."""
    if names and not options.tiers:
        tiers = f"tier{'s' * (len(names) > 1)} {_quoted(names)}"
        warn(f"{file}: passed over the {tiers}; --tier chooses the tiers to read")


def chosen(file: str, usual: list[Tier], tiers: list[Tier], options: ReadOptions) -> list[Tier]:
    """The tiers that were asked for, or else those of the usual that seem to be speech."""
    names = _quoted(tier.name for tier in tiers) or "none"
    asked = {
        name: [t for t in tiers if t.name == name]
        or [t for t in tiers if fnmatchcase(t.name.casefold(), name.casefold())]
        for name in options.tiers
    }
    if asked and not any(asked.values()):
        raise InputError(file, None, f"no tier '{options.tiers[0]}'; there are {names}")
    for name in (name for name, found in asked.items() if not found):
        warn(f"{file}: no tier '{name}'; there are {names}")
    if asked:
        return [tier for tier in tiers if any(tier in found for found in asked.values())]
    usual = [tier for tier in usual if tier.marks]
    found = [tier for tier in usual if tier.holds_speech] or [
        tier
        for tier in usual
        if not label_in(tier.name) and any(" " in mark.text for mark in tier.marks)
    ]
    if usual and not found:
        cause = f"no tier seems to hold utterances; name one with --tier: {names}"
        raise InputError(file, None, cause)
    return found


class TierBlock(TimedBlock):
    """The utterances of some tiers, in the order in which they began."""

    def __init__(
        self, file: str, tiers: Sequence[Tier], audio: str | None, offset: float = 0
    ) -> None:
        rows = [(tier, at) for tier in tiers for at in range(len(tier.marks))]
        self.rows = sorted(rows, key=lambda row: row[0].marks[row[1]][1:3])
        records: list[tuple[int, Record]] = []
        for tier, at in self.rows:
            line, start, end, text, name, aligned = tier.marks[at]
            span = (round(start + offset, 9), round(end + offset, 9)) if aligned else None
            record = ({"id": name} if name else {}) | said(file, text, tier.speaker, span, audio)
            fields = {
                f"tier_{n}" if n == TEXT else n: v[at] for n, v in tier.fields.items() if v[at]
            }
            records.append((line, record | fields))
        super().__init__(file, records)
