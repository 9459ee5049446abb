"""Workbooks. calamine reads xlsx, xls and ods, and XlsxWriter writes a new xlsx file."""

import io
import tempfile
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import python_calamine
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from illocute._util.atomic import no_room
from illocute.data.fields import AUDIO, DIALOGUE
from illocute.errors import InputError, first_line, warn
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import Answers, Builder, RecordBlock, whole
from illocute.formats.fields import TEXT_NAMES, as_text, find_field, text_field
from illocute.formats.header import text_column
from illocute.formats.sheets.sheet import Sheet
from illocute.formats.sheets.workbook import MOST_COLUMNS, Edit, SheetLayout, Workbook, check_size
from illocute.formats.streams import Source
from illocute.formats.true_labels import relabel

MOST_ROWS, MOST_CHARACTERS = 1 << 20, 32_767


class WorkbookBlock(RecordBlock):
    def __init__(self, workbook: Workbook, sheets: list[Sheet], options: ReadOptions) -> None:
        self._workbook, self._sheets, records, texts = workbook, [], [], []
        for sheet in sheets:
            place = workbook.file, sheet.header + 1
            at = text_column(*place, sheet.header_cells, options, sheet.first_rows)
            name_it = len(sheets) > 1 and not find_field(sheet.names, [DIALOGUE])
            for number, record in sheet.records():
                if at is not None:
                    record[sheet.names[at]] = as_text(record[sheet.names[at]])
                if name_it:
                    record[DIALOGUE] = sheet.name
                texts.append("" if at is None else record[sheet.names[at]])
                records.append((number, record))
                self._sheets.append(sheet)
        super().__init__(workbook.file, records)
        self.texts = texts

    def amended(self, answers: Answers) -> bytes:
        """No column is renamed or moved, since formulas and tables may refer to it."""
        edits = {}
        rows = zip(self._sheets, self.records(), *answers.values(), strict=True)
        for sheet, own in groupby(rows if answers else (), lambda row: row[0]):
            changed: dict[int, dict[str, Any]] = {}
            for _, (number, old), *values in own:
                new = relabel(old, dict(zip(answers, values, strict=True)))
                changed[number] = {
                    n: new.get(n) for n in (*new, *old) if n not in old or old[n] != new.get(n)
                }
            edits[sheet.name] = self._edit(sheet, changed)
        return self._workbook.edited(edits)

    def _edit(self, sheet: Sheet, changed: dict[int, dict[str, Any]]) -> Edit:
        names = {name: None for row in changed.values() for name in row if name not in sheet.used}
        added = sheet.room_for(len(names))
        places = sheet.used | dict(zip(names, added, strict=True))
        cells = {at: {places[name]: v for name, v in row.items()} for at, row in changed.items()}
        cells[sheet.header + 1] = {places[name]: name for name in names}
        beside = sheet.layout.table_at(sheet.header, added.start - 1)
        if names and sheet.table is not None and beside is not sheet.table:
            warn(
                f"{self.file}: on the sheet '{sheet.name}', other cells stand next to the table, "
                "so the new columns lie outside it; resize the table before you sort it"
            )
        return Edit(cells, sheet.header, added)


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    workbook = Workbook(source.name, data := whole(source, source.pieces()))
    sheets = [sheet for sheet in _sheets(workbook, data, options) if not sheet.is_empty]
    chosen = sheets if options.sheets else _with_utterances(sheets)
    block = WorkbookBlock(workbook, chosen, options)
    for sheet in sheets:
        place = f"{source.name}: the sheet '{sheet.name}'"
        if sheet not in chosen:
            how = "--sheet" if sheet.content else "--sheet and --text-column"
            warn(f"{place} is passed over; to read it, pass {how}")
        elif sheet.layout.unsaved:
            warn(
                f"{place} has formulas with no saved value, as in {sheet.layout.unsaved}, which "
                "are read as empty; to get their values, open and save it in a spreadsheet"
            )
    yield ready(block)


def _sheets(workbook: Workbook, data: bytes, options: ReadOptions) -> Iterator[Sheet]:
    file = workbook.file
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheet = python_calamine.SheetTypeEnum.WorkSheet
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == worksheet]
        for name in set(options.sheets) - set(names):
            raise InputError(file, None, f"no sheet '{name}'; there are {', '.join(names)}")
        for name in dict.fromkeys(options.sheets or names):
            sheet = book.get_sheet_by_name(name, load_merged_cells=not workbook.is_ods)
            check_size(file, name, *(last + 1 for last in sheet.end or (0, 0)))
            merged = [] if workbook.is_ods else sheet.merged_cell_ranges or []
            yield Sheet(sheet, workbook.layouts.get(name, SheetLayout()), merged, options)
    except python_calamine.CalamineError as error:
        cause = f"not an xlsx workbook, nor xls or ods, or it has a password: {first_line(error)}"
        raise InputError(file, None, cause) from error


def _with_utterances(sheets: list[Sheet]) -> list[Sheet]:
    """Those that name their text most plainly: beside `text`, a sheet's `comment` may be notes.

    If none has a text, the widest, whose columns an error will list.
    """
    named = [sheet for sheet in sheets if sheet.content]
    return (
        [sheet for sheet in named if find_field([sheet.content or ""], TEXT_NAMES)]
        or [sheet for sheet in named if not find_field([sheet.content or ""], [AUDIO])]
        or named
        or sorted(sheets, key=lambda sheet: -sum(map(bool, sheet.header_cells)))[:1]
    )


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
    text_name = text_field(columns, builder.options.text_names)
    settings = {"constant_memory": True, "tmpdir": folder}
    with xlsxwriter.Workbook(made := io.BytesIO(), settings) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for name, at in columns.items():
            sheet.write_string(0, at, name, bold)
            sheet.set_column(at, at, 60 if name == text_name else 18)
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
