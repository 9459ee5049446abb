"""Which group a record belongs to: by its fields, by the year of its date, or by its file."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice

from illocute.errors import IllocuteError
from illocute.formats.base import Block, ReadOptions
from illocute.scheme import spelling
from illocute.utterances import DIALOGUE, SPEAKER

YEAR, FILE = "year", "file"
DATE_NAMES = (YEAR, "date", "datefrom", "datetime", "timestamp", "created_at", "created")
"""In order of preference."""
_EPOCH = re.compile(r"(\d{9}|1\d{9})(\d{3})?(\.\d+)?")
_YEAR = re.compile(r"(?<![\d+])(1\d{3}|20\d\d)(\d{4}|\d{10})?(?!\d)")


def year_of(date: str) -> str:
    """From a date with a year of four digits, in any order, or from Unix time. Else empty."""
    if seconds := _EPOCH.fullmatch(date):
        return str(datetime.fromtimestamp(int(seconds[1]), UTC).year)
    return found[1] if (found := _YEAR.search(date)) else ""


def in_order(value: str) -> tuple[bool, list[str]]:
    """A key that sorts `s9` before `s10`, and the empty value last."""
    parts = re.split(r"(\d+)", value.casefold())
    return not value, [part.zfill(30) if part.isdecimal() else part for part in parts]


def columns(block: Block, *names: str) -> list[list[str]]:
    """These fields of each record, as text without spaces around it."""
    return [list(map(str.strip, islice(x, len(block.texts)))) for x in block.columns(names)[1]]


class Grouping:
    def __init__(self, by: Iterable[str] = (), date_column: str | None = None) -> None:
        self.by = list({spelling(name): name for name in by}.values())
        self._dates = (date_column,) if date_column else DATE_NAMES
        self._unseen = set(self.by)
        self._fields: dict[str, None] = {}

    def values(self, block: Block, options: ReadOptions) -> list[Sequence[str]]:
        """A column for each field. A record that lacks the field has the empty string."""
        found = {name: self._column(block, name, options) for name in self.by}
        self._unseen -= {name for name, values in found.items() if any(values)}
        if self._unseen and not self._fields:
            self._fields = {name: None for _, record in block.records() for name in record}
        return list(found.values())

    def _column(self, block: Block, name: str, options: ReadOptions) -> Sequence[str]:
        if spelling(name) == YEAR:
            dates = [column for column in columns(block, *self._dates) if any(column)]
            years = [list(map(year_of, column)) for column in dates]
            rows = zip(*years, strict=True)
            return [next(filter(None, row), "") for row in rows] or [""] * len(block.texts)
        renamed = dict(zip((SPEAKER, DIALOGUE), options.voice_names, strict=True))
        (values,) = columns(block, renamed.get(spelling(name), name))
        return [value or block.file for value in values] if spelling(name) == FILE else values

    def require_values(self) -> None:
        for name in sorted(self._unseen):
            fields = ", ".join(f"'{field[:40]}'" for field in islice(self._fields, 20))
            lack = f"no record has a value for '{name}'"
            if spelling(name) == YEAR:
                lack = "no record has a date with a year of four digits (see --date-column)"
            raise IllocuteError(f"--by {name}: {lack}; the fields are {fields}")
