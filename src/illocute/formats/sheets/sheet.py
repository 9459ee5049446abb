"""One sheet of a workbook, as a table."""

import datetime
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from python_calamine import CalamineSheet

from illocute.formats.base import ReadOptions
from illocute.formats.fields import Record, as_text, find_field
from illocute.formats.header import HEADER_WITHIN, column_names, content_field, find_header
from illocute.formats.sheets.workbook import SheetLayout
from illocute.formats.sheets.worksheet import corners

Merged = Sequence[tuple[tuple[int, int], tuple[int, int]]]


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    is_time = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    return str(value) if is_time else value


def _is_filled(row: list[Any]) -> bool:
    return any(not isinstance(value, str) or value.strip() for value in row)


class Sheet:
    def __init__(
        self, sheet: CalamineSheet, layout: SheetLayout, merged: Merged, options: ReadOptions
    ) -> None:
        self.name, self.layout, self._merged = sheet.name, layout, merged
        self._rows: list[list[Any]] = sheet.to_python(skip_empty_area=False) or [[]]
        for row in self._rows:
            row[:] = map(_plain, row)
        top = [list(map(as_text, row)) for row in self._rows[:HEADER_WITHIN]]
        self.header = find_header(top, options)
        self.header_cells, *self.first_rows = top[self.header :]
        self.names = column_names(self.header_cells)
        self.content = content_field(self.names, options)
        """The name of its text or its audio, if it has either."""
        for name in options.voice_names:
            self._unmerge(name)

    @property
    def is_empty(self) -> bool:
        return not any(map(_is_filled, self._rows))

    def _unmerge(self, wanted: str) -> None:
        """In this column, a cell that is merged over several rows has its value in each."""
        name, done = find_field(self.names, [wanted]), self.header
        for (top, left), (bottom, _) in sorted(self._merged):
            if top > done and left < len(self.names) and self.names[left] == name:
                for row in self._rows[top + 1 : bottom + 1]:
                    row[left] = self._rows[top][left] if _is_filled(row) else ""
                done = bottom

    @cached_property
    def table(self) -> Any:
        """The XML of the Excel table that has the header, if there is one."""
        return self.layout.table_at(self.header, self.names.index(self.content or ""))

    @cached_property
    def used(self) -> dict[str, int]:
        """The place of each column that has a name or a value."""
        rows = self._rows[self.header :]
        return {n: at for at, n in enumerate(self.names) if any(row[at] != "" for row in rows)}

    def room_for(self, count: int) -> range:
        """Empty columns: next to the table if it can grow, and else after all the others."""
        merged = (right for _, (bottom, right) in self._merged if bottom >= self.header)
        taken = {*self.layout.filled, *self.used.values(), *merged}
        if self.table is not None:
            start = corners(self.table.get("ref"))[3] + 1
            if taken.isdisjoint(beside := range(start, start + count)):
                return beside
        return range(max(taken) + 1, max(taken) + 1 + count)

    def records(self) -> Iterator[tuple[int, Record]]:
        """Each with its row from 1. A table's row of totals is no record."""
        totals = None
        if self.table is not None and self.table.get("totalsRowCount", "0") != "0":
            totals = corners(self.table.get("ref"))[2] + 1
        for number, row in enumerate(self._rows[self.header + 1 :], self.header + 2):
            if number != totals and _is_filled(row):
                yield number, {name: row[at] for name, at in self.used.items()}
