"""Praat's TextGrid, in its long and its short text form.

Praat reads either as a series of numbers and quoted texts, and takes all else for comment. So do
we, since praatio 6.2 drops minus signs and takes a file that is cut short for a whole one, and
pympi 1.71 reads 5e-05 as 5. praatio does the writing.
"""

import re
from collections.abc import Iterator
from itertools import compress
from typing import Any

from praatio.utilities.textgrid_io import getTextgridAsStr

from illocute.errors import InputError, warn
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import Answers, Builder, changes, recording_beside, whole_text
from illocute.formats.streams import Source
from illocute.formats.timed.tier_kinds import label_in
from illocute.formats.timed.tiers import Mark, Tier, TierBlock, chosen, name_unread, owner, tier_for
from illocute.formats.timed.timeline import field_names, on_tiers

INTERVALS, POINTS = "IntervalTier", "TextTier"
_VALUE = re.compile(r'"((?:[^"]++|"")*+)"|(?<![^\s=])([-+.]?\d\S*+)|!.*+')

Grid = dict[str, Any]
"""As praatio has it: `xmin`, `xmax` and `tiers`."""


class _Values:
    def __init__(self, file: str, content: str) -> None:
        self._file, self._content, self._at, self.line = file, content, 0, 1
        self.rest = (found for found in _VALUE.finditer(content) if found.lastindex)

    def error(self, cause: str) -> InputError:
        return InputError(self._file, self.line, cause)

    def _next(self, group: int, what: str) -> str:
        found = next(self.rest, None)
        at = found.start() if found else len(self._content) - 1
        self.line, self._at = self.line + self._content.count("\n", self._at, at), at
        if found is None:
            raise self.error(f"expected {what}, but the file ends")
        if found[group] is None:
            raise self.error(
                f"expected {what}, but found {found[0][:40]!r}; is a quote not doubled?"
            )
        return found[group]

    def text(self) -> str:
        return self._next(1, "a text in quotes").replace('""', '"')

    def number(self) -> float:
        written = self._next(2, "a number")
        if not re.fullmatch(r"[-+]?\d{0,15}(?:\.\d*)?(?:[eE](?:-\d+|\+?\d\d?))?", written):
            raise self.error(f"expected a number, but found '{written[:40]}'")
        return float(written)


def _parsed(file: str, content: str) -> Grid:
    values = _Values(file, content)
    if not re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid"', content):
        raise values.error('not a TextGrid: it must begin with "ooTextFile" and "TextGrid"')
    values.text(), values.text()
    grid: Grid = {"xmin": values.number(), "xmax": values.number(), "tiers": []}
    for _ in range(0 if "<absent>" in content[:200] else int(values.number())):
        if (kind := values.text()) not in (INTERVALS, POINTS):
            raise values.error(f"{kind[:40]!r} is no kind of tier; is a tier's size wrong?")
        tier: Grid = {"class": kind, "name": values.text(), "entries": [], "lines": []}
        tier |= {"xmin": values.number(), "xmax": values.number()}
        for _ in range(int(values.number())):
            times = [values.number() for _ in range(1 + (kind == INTERVALS))]
            tier["entries"].append((*times, values.text()))
            tier["lines"].append(values.line)
        grid["tiers"].append(tier)
    if next(values.rest, None):
        raise values.error("there is more after the last tier; is a size wrong?")
    return grid


class GridBlock(TierBlock):
    def __init__(self, file: str, content: str, options: ReadOptions) -> None:
        self._grid, self._long = _parsed(file, content), "xmin" in content[:200]
        tiers: dict[Tier, Grid] = {}
        for own in self._grid["tiers"]:
            if own["class"] == INTERVALS:
                rows = zip(own["lines"], own["entries"], strict=True)
                marks = [Mark(line, start, end, text.strip()) for line, (start, end, text) in rows]
                tiers[Tier(own["name"], marks)] = own
        names = [tier.name for tier in tiers]
        usual = [tier for tier in tiers if not owner(tier.name, names)]
        worded = [tier for tier in usual if any(mark.text for mark in tier.marks)]
        described = {owner(name, names) for name in names}
        usual = [tier for tier in usual if tier in worded or tier.name in described]
        found = chosen(file, usual, list(tiers), options)
        self._fields: dict[str, dict[str, Grid]] = {}
        for tier in found:
            if tier.name in self._fields:
                cause = f"two tiers are named {tier.name!r}; give each a name of its own"
                raise InputError(file, None, cause)
            shared = {n: o for o in tiers if o not in found and (n := label_in(o.name))}
            fields = {o.name.partition("@")[0]: o for o in tiers if owner(o.name, [tier.name])}
            for name, other in fields.items():
                tier.take(name, other)
            kept = [any(row) for row in zip([m.text for m in tier.marks], *tier.fields.values())]  # noqa: B905
            tier.marks = list(compress(tier.marks, kept))
            for name, other in (shared | fields).items():
                tier.take(name, other)
            self._fields[tier.name] = {name: tiers[other] for name, other in fields.items()}
        read = {own["name"] for fields in self._fields.values() for own in fields.values()}
        read |= {name for name in names if label_in(name)}
        filled = (
            t["name"] for t in self._grid["tiers"] if any(e[-1].strip() for e in t["entries"])
        )
        name_unread(file, [n for n in filled if n not in read and n not in self._fields], options)
        super().__init__(file, found, recording_beside(file))

    def amended(self, answers: Answers) -> bytes:
        altered: dict[tuple[Tier, str], list[str]] = {}
        for (tier, at), new in zip(self.rows, changes(self, answers), strict=True):
            for name, value in new.items():
                if (tier, name) not in altered:
                    altered[tier, name] = list(tier.fields.get(name, [""] * len(tier.marks)))
                altered[tier, name][at] = value
        for (tier, name), values in altered.items():
            old = self._fields[tier.name].get(name)
            self._grid["tiers"] = [own for own in self._grid["tiers"] if own is not old]
            if any(values):
                entries = [(m.start, m.end, v) for m, v in zip(tier.marks, values, strict=True)]
                self._grid["tiers"].append(_tier(tier_for(name, tier.name), entries, self._grid))
        return _written(self._grid, self._long)


def _tier(name: str, entries: list[tuple[float, float, str]], grid: Grid) -> Grid:
    """Praat wants no gap in a tier. (praatio would fill those of the other tiers too.)"""
    filled, at = [], grid["xmin"]
    for start, end, text in entries:
        filled += [(at, start, "")] * (at < start) + [(start, end, text.replace("\0", " "))]
        at = end
    filled += [(at, grid["xmax"], "")] * (at < grid["xmax"])
    return {**grid, "class": INTERVALS, "name": name.replace("\0", " "), "entries": filled}


def _written(grid: Grid, long: bool) -> bytes:
    return getTextgridAsStr(grid, "long_textgrid" if long else "short_textgrid", False).encode()


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    yield ready(GridBlock(source.name, whole_text(source).replace("\r\n", "\n"), options))


def _held(text: str) -> str:
    return re.sub(r"\r\n?", "\n", re.sub("[\0\ufeff]", " ", text)).strip()


def build(builder: Builder) -> Iterator[bytes]:
    tiers, _ = on_tiers(builder, 9, _held)
    if empty := sum(not (turn.text or turn.fields) for turns in tiers.values() for turn in turns):
        warn(f"{builder.name}: in a TextGrid an empty record is a pause, so {empty:,} are left out")
    grid: Grid = {"xmin": 0, "xmax": max((turns[-1].end for turns in tiers.values()), default=1)}
    made = []
    for tier, turns in (tiers or {"text": []}).items():
        made.append(_tier(tier, [(turn.start, turn.end, turn.text) for turn in turns], grid))
        for name in field_names(turns):
            entries = [(turn.start, turn.end, turn.fields.get(name, "")) for turn in turns]
            made.append(_tier(tier_for(name, tier), entries, grid))
    yield _written(grid | {"tiers": made}, True)
