"""The parts of an xlsx file. Cells are set in a sheet's XML, and the other parts are copied.

A workbook that passes through openpyxl loses its shapes and the values of its formulas.
"""

import io
import posixpath
import re
import zipfile
import zlib
from typing import Any

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from illocute.errors import InputError, first_line
from illocute.formats.documents import MAX_DOCUMENT_BYTES, TOO_LARGE
from illocute.formats.markup import SAFE, well_formed

MOST_COLUMNS, MOST_CELLS = 1 << 14, 50_000_000
_FILLED = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*+(?<!/)>""")
_ESCAPED = re.compile(r"_(?=x[0-9a-fA-F]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_CHAIN = "xl/calcChain.xml"


class Workbook:
    def __init__(self, file: str, data: bytes) -> None:
        self.file, self._data = file, data
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_DOCUMENT_BYTES:
                    raise InputError(file, None, f"unpacked, it is {TOO_LARGE}")
                self._parts = {name: archive.read(name) for name in archive.namelist()}
            links = {link.get("Id"): link for link in self._tree("xl/_rels/workbook.xml.rels")}
            self.sheets: dict[str, str] = {}
            """The part that holds each worksheet."""
            for sheet in self._tree("xl/workbook.xml").iter("{*}sheet"):
                link = links["".join(v for name, v in sheet.items() if name.endswith("}id"))]
                if link.get("Type", "").endswith("/worksheet"):
                    part = posixpath.normpath(posixpath.join("/xl", link.get("Target", "")))[1:]
                    self._check_size(name := sheet.get("name"), self._parts[part])
                    self.sheets[name] = part
        except (
            zipfile.BadZipFile,
            zlib.error,
            KeyError,
            RuntimeError,
            EOFError,
            ValueError,
        ) as error:
            cause = f"not an xlsx workbook, or one with a password: {first_line(error)}"
            raise InputError(file, None, cause) from error

    def _tree(self, part: str) -> Any:
        with well_formed(f"{self.file}, {part}"):
            return etree.fromstring(self._parts[part], etree.XMLParser(**SAFE))

    def _check_size(self, name: str, sheet: bytes) -> None:
        """The reader makes room for every cell up to the last, however few are filled."""
        letters, rows = {b"A"}, 0
        for cell in _FILLED.finditer(sheet):
            letters.add(cell[1])
            rows = max(rows, int(cell[2]))
        columns = 1 + max(xl_cell_to_rowcol(f"{column.decode()}1")[1] for column in letters)
        if rows * columns > MOST_CELLS:
            cause = f"the sheet '{name}' spans {rows:,} rows and {columns:,} columns"
            raise InputError(self.file, None, f"{cause}; the limit is {MOST_CELLS:,} cells")

    def with_cells(self, cells: dict[str, dict[int, dict[int, Any]]]) -> bytes:
        """The file with these values, by sheet, by row from 1 and by column from 0."""
        parts = dict(self._parts)
        for name, rows in cells.items():
            if max((at for row in rows.values() for at in row), default=0) >= MOST_COLUMNS:
                raise InputError(
                    self.file, None, f"the sheet '{name}' has no room for more columns"
                )
            if not rows:
                continue
            sheet = self._tree(self.sheets[name])
            if _set(sheet, rows) and _CHAIN in parts:
                del parts[_CHAIN]  # Excel makes it again
                for index in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                    parts[index] = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", parts[index])
            parts[self.sheets[name]] = etree.tostring(sheet, encoding="UTF-8", standalone=True)
        with zipfile.ZipFile(made := io.BytesIO(), "w") as archive:
            for name, data in parts.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return made.getvalue()


def _set(sheet: Any, rows: dict[int, dict[int, Any]]) -> bool:
    """Return whether a formula was replaced."""
    space, number, formulas = sheet.tag.removesuffix("worksheet"), 0, False
    for row in sheet.iterfind(f"{space}sheetData/{space}row"):
        number = int(row.get("r") or number + 1)
        if number not in rows:
            continue
        row.attrib.pop("spans", None)
        cells, at = {}, -1
        for cell in row.iterchildren(f"{space}c"):
            at = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else at + 1
            cells[at] = cell
        for at, value in rows[number].items():
            if at not in cells:
                cells[at] = row.makeelement(f"{space}c", r=xl_rowcol_to_cell(number - 1, at))
                row.insert(sum(other < at for other in cells), cells[at])
            formulas |= cells[at].find(f"{space}f") is not None
            _fill(cells[at], value, space)
    last = max(at for row in rows.values() for at in row)
    for extent in sheet.iterfind(f"{space}dimension"):
        first, _, end = extent.get("ref", "A1").partition(":")
        bottom, right = xl_cell_to_rowcol(end or first)
        extent.set(
            "ref", f"{first}:{xl_rowcol_to_cell(max(bottom, max(rows) - 1), max(right, last))}"
        )
    return formulas


def _fill(cell: Any, value: Any, space: str) -> None:
    del cell[:]
    cell.attrib.pop("t", None)
    if type(value) in (int, float):
        etree.SubElement(cell, f"{space}v").text = repr(value)
    elif value not in (None, ""):
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t")
        text.text = _ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if text.text != text.text.strip():
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
