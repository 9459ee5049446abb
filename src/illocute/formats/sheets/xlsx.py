"""Excel's workbooks. calamine reads the cells, and XlsxWriter writes a new workbook."""

import datetime
import io
import tempfile
from collections.abc import Iterator
from typing import Any

import python_calamine
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from illocute._util.atomic import no_room
from illocute.data.fields import AUDIO, DIALOGUE
from illocute.errors import InputError, first_line
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import Answers, Builder, RecordBlock, whole
from illocute.formats.fields import Record, as_text, find_field, no_field
from illocute.formats.header import HEADER_WITHIN, column_names, text_column
from illocute.formats.sheets.workbook import MOST_COLUMNS, Workbook
from illocute.formats.streams import Source
from illocute.formats.true_labels import relabel

MOST_ROWS, MOST_CHARACTERS = 1 << 20, 32_767


def _plain(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return (
        str(value)
        if isinstance(value, datetime.date | datetime.time | datetime.timedelta)
        else value
    )


def _is_filled(row: list[Any]) -> bool:
    return bool("".join(map(as_text, row)).strip())


class Sheet:
    def __init__(self, sheet: python_calamine.CalamineSheet) -> None:
        self.name, self._merged = sheet.name, sheet.merged_cell_ranges
        self.rows = [list(map(_plain, row)) for row in sheet.to_python(skip_empty_area=False)]
        self.top = [list(map(as_text, row)) for row in self.rows[:HEADER_WITHIN]]
        self.header, self.names = 0, [""]

    def find_header(self, wanted: list[str]) -> bool:
        """The first row that names the column, unless it is a title that happens to."""
        naming = [at for at, row in enumerate(self.top) if find_field(row, wanted)]
        widths = [sum(map(bool, self.top[at])) for at in naming]
        title = len(naming) > 1 and naming[1] <= naming[0] + 3 and widths[0] == 1 < widths[1]
        if naming:
            self.header = naming[title]
            self.names = column_names(self.top[self.header])
        return bool(naming)

    def unmerge(self, wanted: str) -> None:
        """In this column, a cell that is merged over several rows has its value in each."""
        name, done = find_field(self.names, [wanted]), self.header
        for (top, left), (bottom, _) in sorted(self._merged):
            if top > done and left < len(self.names) and self.names[left] == name:
                for row in self.rows[top + 1 : bottom + 1]:
                    row[left] = self.rows[top][left] if _is_filled(row) else ""
                done = bottom

    def records(self) -> Iterator[tuple[int, Record]]:
        rows = self.rows[self.header :]
        used = [at for at in range(len(self.names)) if any(row[at] != "" for row in rows)]
        for number, row in enumerate(rows[1:], self.header + 2):
            if _is_filled(row):
                yield number, {self.names[at]: row[at] for at in used}


class WorkbookBlock(RecordBlock):
    def __init__(self, workbook: Workbook, sheets: list[Sheet], options: ReadOptions) -> None:
        self._workbook, self._sheets, records, texts = workbook, [], [], []
        for sheet in sheets:
            at = text_column(workbook.file, sheet.header + 1, sheet.top[sheet.header], options)
            for name in options.voice_names:
                sheet.unmerge(name)
            for number, record in sheet.records():
                if at is not None:
                    record[sheet.names[at]] = as_text(record[sheet.names[at]])
                if len(sheets) > 1 and not find_field(record, [DIALOGUE]):
                    record[DIALOGUE] = sheet.name
                texts.append("" if at is None else record[sheet.names[at]])
                records.append((number, record))
                self._sheets.append(sheet)
        super().__init__(workbook.file, records)
        self.texts = texts

    def amended(self, answers: Answers) -> bytes:
        """No column is renamed or moved, since formulas and tables may refer to it."""
        cells: dict[str, dict[int, dict[int, Any]]] = {}
        places = {s: {name: at for at, name in enumerate(s.names)} for s in set(self._sheets)}
        for sheet, (number, old), *values in zip(
            self._sheets, self.records(), *answers.values(), strict=True
        ):
            new = relabel(old, dict(zip(answers, values, strict=True))) if answers else old
            rows, columns = cells.setdefault(sheet.name, {}), places[sheet]
            for name in (*new, *old):
                if name not in old or old[name] != new.get(name):
                    if name not in columns:
                        columns[name] = len(columns)
                        rows.setdefault(sheet.header + 1, {})[columns[name]] = name
                    rows.setdefault(number, {})[columns[name]] = new.get(name)
        return self._workbook.with_cells(cells)


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    workbook = Workbook(source.name, data := whole(source, source.pieces()))
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [name for name in book.sheet_names if name in workbook.sheets]
        for name in set(options.sheets) - set(names):
            raise InputError(source.name, None, f"no sheet '{name}'; there are {', '.join(names)}")
        sheets = [
            Sheet(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in options.sheets or names
        ]
    except python_calamine.CalamineError as error:
        raise InputError(
            source.name, None, f"cannot be read as xlsx: {first_line(error)}"
        ) from error
    found = [sheet for sheet in sheets if sheet.find_header(list(options.text_names))]
    found = found or [sheet for sheet in sheets if sheet.find_header([AUDIO])]
    filled = [row for sheet in sheets for row in sheet.top if any(row)]
    if filled and not found:
        widest = max(filled, key=lambda row: sum(map(bool, row)))
        raise InputError(
            source.name, None, no_field("text", options.text_names, filter(None, widest))
        )
    yield ready(WorkbookBlock(workbook, found, options))


def build(builder: Builder) -> Iterator[bytes]:
    """XlsxWriter leaves its temporary files behind if it fails, so it gets a folder for them."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            made = _built(builder, folder)
    except (OSError, FileCreateError) as error:
        raise no_room(error if isinstance(error, OSError) else error.args[0]) from error
    yield made


def _built(builder: Builder, folder: str) -> bytes:
    """Text is written as text, so that nothing is taken for a formula, a link or a number."""
    if len(builder.kinds) > MOST_COLUMNS:
        raise InputError(builder.name, None, f"a sheet can take up to {MOST_COLUMNS:,} columns")
    columns = {name: at for at, name in enumerate(builder.kinds)}
    settings = {"constant_memory": True, "tmpdir": folder}
    with xlsxwriter.Workbook(made := io.BytesIO(), settings) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for name, at in columns.items():
            sheet.write_string(0, at, name, bold)
            sheet.set_column(at, at, 60 if find_field([name], builder.options.text_names) else 18)
        for row, (file, line, _, record) in enumerate(builder.entries(), 1):
            if row == MOST_ROWS:
                raise InputError(file, line, f"a sheet can take up to {MOST_ROWS - 1:,} records")
            for name, value in record.items():
                if isinstance(value, bool):
                    sheet.write_boolean(row, columns[name], value)
                elif isinstance(value, int | float) and abs(value) < 1e15:
                    sheet.write_number(row, columns[name], value)
                elif len(text := as_text(value)) > MOST_CHARACTERS:
                    cause = f"'{name}' is longer than the {MOST_CHARACTERS:,} characters of a cell"
                    raise InputError(file, line, cause)
                elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter's own markup
                    sheet.write_rich_string(row, columns[name], text[0], text[1:-1], text[-1])
                elif text:
                    sheet.write_string(row, columns[name], text)
    return made.getvalue()
