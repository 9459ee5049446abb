"""Writing CSV and TSV. A table's own rows are kept as written, with two more cells."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from illocute.errors import InputError
from illocute.formats.base import (
    GOLD,
    LABEL,
    SCORE,
    Block,
    Writer,
    as_text,
    relabel,
    score_texts,
    tagged_records,
)
from illocute.formats.table import Row, Table, TableBlock
from illocute.predictions import Predictions

_FORMULA = re.compile(r"[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?")


def inert(text: str) -> str:
    """The text as a cell that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


class TableWriter(Writer):
    in_order = True

    def __init__(self, separator: str | None) -> None:
        """With no separator, take that of the first table."""
        self._separator = separator
        self._columns: list[str] = []
        self._end = "\n"

    def render(self, block: Block, predictions: Predictions) -> bytes:
        if isinstance(block, TableBlock):
            return "".join(self._from_table(block, predictions)).encode()
        return "".join(self._from_records(block, predictions, inert)).encode()

    def _from_records(
        self, block: Block, predictions: Predictions, cell: Callable[[str], str]
    ) -> Iterator[str]:
        records = list(tagged_records(block, predictions))
        if records and not self._columns:
            self._columns = list(dict.fromkeys(name for _, record in records for name in record))
            yield self._row(map(cell, self._columns))
        known = set(self._columns)
        for line, record in records:
            if not record.keys() <= known:
                cause = (
                    f"the field '{min(record.keys() - known)}' has no column in the table begun "
                    "for the earlier records; write JSON Lines, which keeps any field"
                )
                raise InputError(block.file, line, cause)
            yield self._row(cell(as_text(record.get(name))) for name in self._columns)

    def _from_table(self, block: TableBlock, predictions: Predictions) -> Iterator[str]:
        table = block.table
        self._separator = self._separator or table.separator
        written = dict(zip(table.names, table.header.cells, strict=True))
        header = relabel(written, LABEL, SCORE)
        if not self._columns:
            self._columns, self._end = list(header), _ending(table.header)
            yield codecs.BOM_UTF8.decode() if table.marked else ""
            yield table.preamble if table.separator == self._separator else self._recast(table)
            yield self._row(
                name if name in (LABEL, SCORE, GOLD) else written[name] for name in header
            )
        if list(header) != self._columns:
            yield from self._from_records(block, predictions, str)
            return
        as_written = (
            table.separator == self._separator
            and LABEL not in table.names
            and SCORE not in table.names
        )
        names = {name: inert(name) for name in predictions.names}
        answers = zip(predictions.labels, score_texts(predictions), strict=True)
        for row in block.rows:
            label, score = next(answers) if table.is_record(row) else (None, "")
            added = [names[label] if label else "", score]
            if as_written and len(row.cells) == len(table.names):
                yield row.written.rstrip("\r\n") + self._separator + self._row(added)
            else:
                yield self._row(relabel(block.record_of(row), *added).values())

    def _recast(self, table: Table) -> str:
        """The title of a table, for an output with another separator."""
        lines = table.preamble.splitlines()
        return "".join(self._row([line]) for line in lines if not line.startswith("sep="))

    def _row(self, cells: Iterable[str]) -> str:
        return self._csv.writerow(cells)[:-2] + self._end

    @cached_property
    def _csv(self) -> Any:
        """A writer that returns each row. Its CRLF makes it quote both kinds of line break."""
        return csv.writer(SimpleNamespace(write=str), delimiter=self._separator or ",")


def _ending(row: Row) -> str:
    return "\r\n" if row.written.endswith("\r\n") else "\n"
