"""Which group and which cluster a record belongs to: by its fields, year, site, file or folder."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import PurePath
from urllib.parse import urlsplit

import numpy as np

from illocute.data.fields import DIALOGUE, SPEAKER, dialogue_in, speaker_in
from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import spelling
from illocute.errors import IllocuteError
from illocute.formats.base import Block, ReadOptions
from illocute.formats.fields import SOURCE_FILE
from illocute.reports.cells import ALONE, cluster_number

YEAR, SITE, FILE, FOLDER = "year", "site", "file", "folder"
DATE_NAMES = (YEAR, "date", "datefrom", "datetime", "timestamp", "created_at", "created")
DATE_NAMES_IN_XML = ("text_date", "text_datefrom")
SITE_NAMES = (SITE, "url", "text_url", "thread_url")
THREAD, NO_CLUSTERS = "thread", "none"
THREAD_NAMES = (THREAD, "thread_id")
"""Each in order of preference."""
_EPOCH = re.compile(r"(\d{9}|1\d{9})(\d{3})?(\.\d+)?")
_YEAR = re.compile(r"(?<![\d+])(1\d{3}|20\d\d)(\d{4}|\d{10})?(?!\d)")


def year_of(date: str) -> str:
    """From a date with a year of four digits, in any order, or from Unix time. Else empty."""
    if seconds := _EPOCH.fullmatch(date):
        return str(datetime.fromtimestamp(int(seconds[1]), UTC).year)
    return found[1] if (found := _YEAR.search(date)) else ""


def site_of(address: str) -> str:
    """The host of a web address, without `www.`. Else empty."""
    with suppress(ValueError):
        parts = urlsplit(address if "//" in address else f"//{address}")
        return (parts.hostname or "").removeprefix("www.")
    return ""


def in_order(value: str) -> tuple[bool, list[str]]:
    """A key that sorts `s9` before `s10`, and the empty value last."""
    parts = re.split(r"(\d+)", evenly_spelt(value).casefold())
    return not value, [part.zfill(30) if part.isdecimal() else part for part in parts]


class Grouping:
    def __init__(
        self, by: Iterable[str], options: ReadOptions, date_column: str | None = None
    ) -> None:
        self.by = list({spelling(name): name for name in by}.values())
        renamed: dict[str, tuple[str, ...]] = {
            SPEAKER: options.voice_names[:1],
            DIALOGUE: options.voice_names[1:],
            SITE: SITE_NAMES,
            THREAD: THREAD_NAMES,
            FILE: (FILE, SOURCE_FILE),
            FOLDER: (FOLDER, SOURCE_FILE),
        }
        renamed[YEAR] = (date_column,) if date_column else DATE_NAMES + DATE_NAMES_IN_XML
        self._sources = {name: renamed.get(spelling(name), (name,)) for name in self.by}
        self.fields = [field for fields in self._sources.values() for field in fields]
        """Those that `values` needs."""
        self._unseen = set(self.by)
        self._present: dict[str, None] = {}
        self._has_own_folders = False

    def values(self, block: Block, columns: Mapping[str, list[str]]) -> list[list[str]]:
        """A column for each name. A record that lacks the field has the empty string."""
        found = {
            name: _values(spelling(name), [columns[field] for field in fields], block.file)
            for name, fields in self._sources.items()
        }
        self._unseen -= {name for name, values in found.items() if any(values)}
        self._has_own_folders |= any(columns.get(FOLDER, ()))
        if self._unseen and not self._present:
            self._present = fields_of(block)
        return list(found.values())

    def named(self, groups: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
        """As a report shows them: folders go without the path that they all share."""
        columns = [list(map(evenly_spelt, column)) for column in zip(*groups, strict=True)]
        for name, column in zip(self.by, columns, strict=True):
            if spelling(name) == FOLDER and not self._has_own_folders:
                paths = [PurePath(folder).parts for folder in column]
                shared = len(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
                column[:] = ("/".join(path[shared:]) or "." for path in paths)
        return list(zip(*columns, strict=True)) or [()]

    def require_values(self, option: str = "--by") -> None:
        for name in sorted(self._unseen):
            fields = ", ".join(f"'{field[:40]}'" for field in islice(self._present, 20))
            lack = f"no record has a value for '{name}'"
            if spelling(name) == YEAR:
                lack = "no record has a date with a year of four digits (see --date-column)"
            more = f"; {YEAR}, {SITE}, {FILE} and {FOLDER} need no field of that name"
            more *= spelling(name) not in (YEAR, SITE)
            raise IllocuteError(f"{option} {name}: {lack}; the fields are {fields}{more}")


class Clustering:
    """Records that are not independent: those with one value of a named field.

    With none named, they are those of one dialogue, or else thread, or else speaker, in one file.
    """

    def __init__(self, name: str | None, options: ReadOptions) -> None:
        names = [name] if name else [DIALOGUE, THREAD, SPEAKER]
        self._grouping = Grouping([] if name == NO_CLUSTERS else names, options)
        self._is_named, self.fields = bool(name), [*self._grouping.fields, SOURCE_FILE]
        self.used: dict[str, None] = {}
        """The names that have given a record its cluster."""

    def numbers(self, block: Block, columns: Mapping[str, list[str]]) -> np.ndarray:
        found = np.full(len(block.texts), ALONE)
        for name, values in zip(
            self._grouping.by, self._grouping.values(block, columns), strict=True
        ):
            if any(values) and (free := found == ALONE).any():
                spelt = speaker_in if spelling(name) == SPEAKER else dialogue_in
                in_file = not self._is_named or spelling(name) == DIALOGUE
                keys = list(zip(values, columns[SOURCE_FILE], strict=True))
                numbers = {
                    (x, file): cluster_number(f"{name} {spelt(x)} {(file or block.file) * in_file}")
                    if x
                    else ALONE
                    for x, file in set(keys)
                }
                found[free] = np.fromiter(map(numbers.__getitem__, keys), int)[free]
                self.used |= {name: None} if found[free].any() else {}
        return found

    def require_values(self) -> None:
        if self._is_named:
            self._grouping.require_values("--cluster")


def group_key(values: Iterable[str]) -> tuple[str, ...]:
    """Values that differ only in case or spaces are one group."""
    return tuple(evenly_spelt(value).casefold() for value in values)


def fields_of(block: Block) -> dict[str, None]:
    return {name: None for _, record in block.records() for name in record}


def _firsts(columns: Sequence[list[str]]) -> list[str]:
    if len(used := list(filter(any, columns)) or columns[:1]) == 1:
        return used[0]
    return [next(filter(None, row), "") for row in zip(*used, strict=True)]


def _values(name: str, sources: list[list[str]], file: str) -> list[str]:
    if name == YEAR:
        years = [list(map(year_of, dates)) for dates in sources if any(dates)] or sources[:1]
        return _firsts(years)
    if name == SITE:
        hosts = (list(map(site_of, urls)) for urls in sources[1:] if any(urls))
        return _firsts([sources[0], *hosts])
    if name == FILE:
        return [value or file for value in _firsts(sources)]
    if name == FOLDER:
        folders = {x: str(PurePath(x or file).parent) for x in set(sources[1])}
        return _firsts([sources[0], list(map(folders.__getitem__, sources[1]))])
    return _firsts(sources)
