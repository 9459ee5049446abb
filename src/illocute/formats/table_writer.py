"""Writing CSV and TSV. A table's own rows are kept as written, with two more cells."""

import csv
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from types import SimpleNamespace
from typing import Any

from illocute.data.predictions import Predictions
from illocute.errors import InputError
from illocute.formats.base import Block, Entry, PartsBlock
from illocute.formats.catalogue import FORMATS
from illocute.formats.documents import Builder
from illocute.formats.encodings import check_writable
from illocute.formats.fields import ANTECEDENT, EXPLANATION, LABEL, SCORE, as_text
from illocute.formats.formulas import inert, restored
from illocute.formats.spans import interleave
from illocute.formats.table import RegularBlock, Table, TableBlock
from illocute.formats.table_rows import Row
from illocute.formats.true_labels import KEPT, OWN_FIELDS, fields_after, relabel
from illocute.formats.writing import (
    NO_MORE,
    Columns,
    Output,
    Writer,
    answer_columns,
    answer_spans,
    score_texts,
    tagged_entries,
)


class TableWriter(Writer):
    in_order = True

    @classmethod
    def for_output(cls, output: Output) -> Writer:
        writer = cls(output.format.name, output.input_formats)
        varying = any(FORMATS[name].structured for name in output.input_formats - {"parquet"})
        return Builder(writer.build, output.target, output.options) if varying else writer

    def __init__(self, name: str, input_formats: set[str]) -> None:
        self._separator = "," if name == "csv" else "\t"
        self._like_the_input = input_formats == {name}
        self._columns: list[str] = []
        self._end = "\n"

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if not isinstance(block, TableBlock):
            entries = list(tagged_entries(block, predictions, more))
            later = () if self._columns else _kept_fields(block)
            source, mark = block.source if isinstance(block, PartsBlock) else None, ""
            if isinstance(source, TableBlock) and entries and not self._columns:
                mark = self.begin_like(source.table)
            return (mark + "".join(self._from_entries(entries, later))).encode()
        return self._from_table(block, predictions, more)

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        return "".join(self._from_entries(list(entries))).encode()

    def build(self, builder: Builder) -> Iterator[bytes]:
        """A table with a column for every field, however late it first occurs."""
        columns, entries = dict.fromkeys(builder.kinds), builder.entries()
        while some := [e._replace(record=columns | e.record) for e in islice(entries, 2048)]:
            yield self.render_entries(some)

    def _from_entries(self, entries: list[Entry], later: Iterable[str] = ()) -> Iterator[str]:
        """`later` has the fields that other records may have, though none of these does."""
        if entries and not self._columns:
            self._columns = list(dict.fromkeys(name for e in entries for name in e.record))
            self._columns += [name for name in later if name not in self._columns]
            yield self._row(map(inert, self._columns))
        known = set(self._columns)
        for file, line, _, record in entries:
            if not record.keys() <= known:
                cause = (
                    f"the field '{min(record.keys() - known)}' has no column in the table begun "
                    "for the earlier records; write JSON Lines, which keeps any field"
                )
                raise InputError(file, line, cause)
            cells = (inert(as_text(record.get(name))) for name in self._columns)
            yield self._checked(self._row(cells), file, line)

    def _checked(self, row: str, file: str, line: int) -> str:
        """Refuse a row of TSV whose first two lines would be read as two rows with stray quotes."""
        check_writable("CSV and TSV", row)
        if self._separator == "\t" and len(lines := row.split("\n", 2)) > 2:
            tabs = len(self._columns) - 1
            if lines[0].count("\t") == lines[1].count("\t") == tabs:
                cause = "in TSV, this record's line break would be read as its end; write CSV"
                raise InputError(file, line, cause)
        return row

    def _from_table(self, block: TableBlock, predictions: Predictions, more: Columns) -> bytes:
        table, head = block.table, ""
        if not self._columns:
            self.begin_like(table)
        added = [*answer_columns(predictions[:0]), *more]
        own = self._like_the_input and table.separator == self._separator
        header = fields_after(table.names, added)
        if not self._columns:
            self._columns = header
            cells = map(str if own else _rebuilt, table.header.cells)
            written = dict(zip(table.names, cells, strict=True))
            head = table.mark + (table.preamble if own else self._recast(table))
            head += self._row(n if n in (*added, *OWN_FIELDS) else written[n] for n in header)
        as_written = own and {*OWN_FIELDS, *added}.isdisjoint(table.names)
        worded = more or predictions.explanations is not None
        if header != self._columns:
            rows = self._from_entries(list(tagged_entries(block, predictions, more)))
        elif as_written and isinstance(block, RegularBlock) and not worded:
            answers = answer_spans(predictions, self._added_cell, self._end)
            return head.encode() + interleave(block.cells.rows, *answers)
        else:
            rows = self._from_rows(block, _answer_cells(predictions, more), own, as_written)
        return (head + "".join(rows)).encode()

    def begin_like(self, table: Table) -> str:
        """Take on an input's separator and line ends. Returns what the output must start with."""
        if self._like_the_input and table.separator != " ":  # which could not show an empty cell
            self._separator = table.separator
        self._end = _ending(table.header)
        return table.mark

    def _added_cell(self, _: str, value: object) -> str:
        return self._csv.writerow(["", inert(as_text(value))])[:-2]

    def _from_rows(
        self, block: TableBlock, columns: dict[str, list[str]], own: bool, as_written: bool
    ) -> Iterator[str]:
        table, cell = block.table, str if own else _rebuilt
        answers = zip(*columns.values(), strict=True)
        for row in block.rows:
            added = next(answers) if table.is_record(row) else ("",) * len(columns)
            if as_written and len(row.cells) == len(table.names):
                yield row.written.rstrip("\r\n") + self._separator + self._row(added)
            else:
                new = dict(zip(columns, added, strict=True))
                cells = {name: cell(value) for name, value in block.cells_of(row).items()}
                cells = relabel(cells, new)
                yield self._row(cells.get(name, "") for name in self._columns)

    def _recast(self, table: Table) -> str:
        """The title of a table, for an output with another separator."""
        lines = table.preamble.splitlines()
        return "".join(self._row([inert(line)]) for line in lines if not line.startswith("sep="))

    def _row(self, cells: Iterable[str]) -> str:
        return self._csv.writerow(cells)[:-2] + self._end

    @cached_property
    def _csv(self) -> Any:
        """A writer that returns each row. Its CRLF makes it quote both kinds of line break."""
        return csv.writer(SimpleNamespace(write=str), delimiter=self._separator)


def _answer_cells(predictions: Predictions, more: Columns) -> dict[str, list[str]]:
    names = {name: inert(name) for name in predictions.names}
    columns = {LABEL: [names[x] if x else "" for x in predictions.labels]}
    columns[SCORE] = score_texts(predictions)
    if predictions.antecedents is not None:
        columns[ANTECEDENT] = [str(back or "") for back in predictions.antecedents.tolist()]
    if predictions.explanations is not None:
        columns[EXPLANATION] = [inert(reason or "") for reason in predictions.explanations]
    return columns | {name: [inert(x or "") for x in values] for name, values in more.items()}


def _kept_fields(block: Block) -> list[str]:
    """Those in which tagging can keep what records like these had."""
    fields = {name for _, record in block.records() for name in record}
    return [name for name in KEPT if name in fields_after(fields, [LABEL, SCORE])]


def _rebuilt(cell: str) -> str:
    """A cell for a table of another format, where no formula is the user's own."""
    return inert(restored(cell))


def _ending(row: Row) -> str:
    return "\r\n" if row.written.endswith("\r\n") else "\n"
