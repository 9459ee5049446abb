"""The parts of an xlsx file. Cells are set in a sheet's XML, and the other parts are copied.

A workbook that passes through openpyxl loses its shapes and the values of its formulas.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol

from illocute.errors import InputError, first_line
from illocute.formats.documents import MAX_DOCUMENT_BYTES, TOO_LARGE
from illocute.formats.markup import SAFE, well_formed
from illocute.formats.sheets.worksheet import Cells, Worksheet, corners, widen

MOST_COLUMNS, MOST_CELLS = 1 << 14, 50_000_000
_FILLED = re.compile(
    rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*+(?<!/)>(?!</)"""
)
_UNSAVED = re.compile(
    rb"""<c r="(\w+)"(?![^>]*t="str")[^>]*+><f[^<]*+</f>(?:<v ?/>|<v></v>)?</c>"""
)
_BOOK, _CHAIN = "xl/workbook.xml", "xl/calcChain.xml"


class SheetLayout(NamedTuple):
    """What a sheet's XML tells beyond the values of its cells."""

    part: str = ""
    filled: frozenset[int] = frozenset()
    """The columns with a value or a formula."""
    unsaved: str = ""
    """The first cell with a formula whose value was never saved."""
    tables: Mapping[str, Any] = {}
    """The XML of each of Excel's tables on it, by part."""

    def table_at(self, header: int, column: int) -> Any:
        for table in self.tables.values():
            top, left, _, right = corners(table.get("ref"))
            if top == header and left <= column <= right and table.get("headerRowCount") != "0":
                return table
        return None


class Edit(NamedTuple):
    cells: Cells
    header: int
    """Its row, from 0."""
    added: range
    """The new columns."""


def check_size(file: str, sheet: str, rows: int, columns: int) -> None:
    """The reader makes room for every cell up to the last, however few are filled."""
    if rows * columns > MOST_CELLS:
        cause = f"the sheet '{sheet}' spans {rows:,} rows and {columns:,} columns"
        raise InputError(file, None, f"{cause}; the limit is {MOST_CELLS:,} cells")


class Workbook:
    """An xlsx file. Of an xls or ods file, which is only read, it knows no sheets."""

    def __init__(self, file: str, data: bytes) -> None:
        self.file, self.is_ods = file, False
        self.layouts: dict[str, SheetLayout] = {}
        if not data.startswith(b"PK"):
            return
        with self._sound():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
            if sum(part.file_size for part in self._archive.infolist()) > MAX_DOCUMENT_BYTES:
                raise InputError(file, None, f"unpacked, it is {TOO_LARGE}")
            self.is_ods = "content.xml" in self._archive.namelist()
            if _BOOK in self._archive.namelist():
                parts = self._linked(_BOOK, "worksheet")
                for sheet in self._tree(_BOOK).iter("{*}sheet"):
                    link = "".join(v for name, v in sheet.items() if name.endswith("}id"))
                    if link in parts:
                        name = sheet.get("name")
                        self.layouts[name] = self._layout(name, parts[link])

    @contextmanager
    def _sound(self) -> Iterator[None]:
        faults = zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, ValueError
        try:
            yield
        except (*faults, AttributeError) as error:  # the last is from a malformed range
            cause = f"the workbook is damaged: {first_line(error)}"
            raise InputError(self.file, None, cause) from error

    def _parsed(self, part: str, xml: bytes) -> Any:
        with well_formed(f"{self.file}, {part}"):
            return etree.fromstring(xml, etree.XMLParser(**SAFE))

    def _tree(self, part: str) -> Any:
        return self._parsed(part, self._archive.read(part))

    def _linked(self, part: str, kind: str) -> dict[str, str]:
        folder, name = posixpath.split(part)
        if (links := f"{folder}/_rels/{name}.rels") not in self._archive.namelist():
            return {}
        return {
            link.get("Id"): posixpath.normpath(posixpath.join(f"/{folder}", link.get("Target")))[1:]
            for link in self._tree(links).iter("{*}Relationship")
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def _layout(self, name: str, part: str) -> SheetLayout:
        letters, rows, xml = set(), 0, self._archive.read(part)
        for cell in _FILLED.finditer(xml):
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        filled = frozenset(xl_cell_to_rowcol(f"{column.decode()}1")[1] for column in letters)
        check_size(self.file, name, rows, 1 + max(filled, default=0))
        unsaved = _UNSAVED.search(xml) if b"</f>" in xml else None
        tables = {table: self._tree(table) for table in self._linked(part, "table").values()}
        for table in tables.values():
            corners(table.get("ref"))
        return SheetLayout(part, filled, unsaved[1].decode() if unsaved else "", tables)

    def edited(self, edits: Mapping[str, Edit]) -> bytes:
        """The file with these changes to its sheets. A table takes in the columns next to it."""
        if not self.layouts:
            raise InputError(self.file, None, "not an xlsx workbook; pass --format xls or ods")
        with self._sound(), zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
            left, lost_formula = dict.fromkeys(self._archive.namelist()), False

            def write(part: str, pieces: Iterable[bytes]) -> None:
                left.pop(part, None)
                (entry := zipfile.ZipInfo(part)).compress_type = zipfile.ZIP_DEFLATED
                with archive.open(entry, "w") as file:
                    file.writelines(pieces)

            for name, edit in edits.items():
                if edit.added.stop > MOST_COLUMNS:
                    cause = f"the sheet '{name}' has no room for more columns"
                    raise InputError(self.file, None, cause)
                part, _, _, tables = layout = self.layouts[name]
                sheet = Worksheet(self._archive.read(part), partial(self._parsed, part))
                write(part, sheet.with_cells(*edit))
                lost_formula |= sheet.lost_formula
                beside = layout.table_at(edit.header, edit.added.start - 1) if edit.added else None
                for part, table in tables.items():
                    if table is beside:
                        write(part, [_widened(self._tree(part), edit)])
            if lost_formula:
                left.pop(_CHAIN, None)  # Excel makes it again
            for part in list(left):
                data = self._archive.read(part)
                if lost_formula and part in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                    data = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", data)
                write(part, [data])
        return made.getvalue()


def _widened(table: Any, edit: Edit) -> bytes:
    for element in (table, *table.iter("{*}autoFilter", "{*}sortState")):
        widen(element, edit.added[-1])
    columns = table.find("{*}tableColumns")
    last = max((int(column.get("id", 0)) for column in columns), default=0)
    for number, at in enumerate(edit.added, last + 1):
        name = edit.cells[edit.header + 1][at]
        etree.SubElement(columns, columns.tag.removesuffix("s"), id=str(number), name=name)
    columns.set("count", str(len(columns)))
    return etree.tostring(table, encoding="UTF-8", standalone=True)
