"""Setting cells in a worksheet's XML, some rows at a time, and widening the ranges around them."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from lxml import etree
from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name, xl_rowcol_to_cell

PIECE_BYTES = 1 << 18
_ROWS = re.compile(rb"(<((?:\w+:)?)sheetData\b[^>]*+(?<!/)>)(.*)(</\2sheetData>)", re.DOTALL)
_ROOT = re.compile(rb"""<((?:\w+:)?worksheet)\b(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_ESCAPED = re.compile(r"_(?=x[0-9a-fA-F]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]")

Cells = Mapping[int, Mapping[int, Any]]
"""Values by row from 1 and by column from 0."""


def corners(reference: str) -> tuple[int, int, int, int]:
    """The top, left, bottom and right of a range such as `A1:C9`, all from 0."""
    first, _, last = reference.partition(":")
    return *xl_cell_to_rowcol(first), *xl_cell_to_rowcol(last or first)


def widen(element: Any, right: int) -> None:
    top, left, bottom, own = corners(element.get("ref", "A1"))
    last = xl_rowcol_to_cell(bottom, max(own, right))
    element.set("ref", f"{xl_rowcol_to_cell(top, left)}:{last}")


class Worksheet:
    def __init__(self, xml: bytes, parse: Callable[[bytes], Any]) -> None:
        self._xml, self._parse, self._row = xml, parse, 0
        self.lost_formula = False
        """Whether `with_cells` has replaced one."""

    def with_cells(self, cells: Cells, header: int, added: range) -> Iterator[bytes]:
        """The XML with these values. A filter on the header's row takes in the added columns."""
        xml, rows, root = self._xml, _ROWS.search(self._xml), _ROOT.search(self._xml)
        if not (rows and root):
            raise ValueError("its rows are not in UTF-8")
        (at, end), closing = rows.span(3), b"</%brow>" % rows[2]
        frame = self._parse(xml[:at] + xml[end:])
        for element in frame.iterchildren("{*}dimension", "{*}autoFilter"):
            top, _, _, right = corners(element.get("ref", "A1"))
            if added and (
                element.tag.endswith("dimension") or (top, right + 1) == (header, added[0])
            ):
                for part in (element, *element.iter("{*}sortState")):
                    widen(part, added[-1])
        frame.find("{*}sheetData").text = "\n"
        outline = etree.tostring(frame, encoding="UTF-8", standalone=True)
        cut = outline.index(b"</%bsheetData>" % rows[2])
        yield outline[:cut]
        while at < end:
            found = xml.find(closing, at + PIECE_BYTES, end)
            stop = end if found < 0 else found + len(closing)
            piece = self._parse(b"%b%b</%b>" % (root[0], xml[at:stop], root[1]))
            self._set(piece, cells)
            written = etree.tostring(piece, encoding="UTF-8")
            yield written[written.index(b">") + 1 : written.rindex(b"<")]
            at = stop
        yield outline[cut:]

    def _set(self, rows: Any, values: Cells) -> None:
        space = rows.tag.removesuffix("worksheet")
        for row in rows.iterchildren(f"{space}row"):
            self._row = int(row.get("r") or self._row + 1)
            if self._row not in values:
                continue
            row.attrib.pop("spans", None)
            cells, at = {}, -1
            for cell in row.iterchildren(f"{space}c"):
                at = xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else at + 1
                cells[at] = cell
            for at, value in values[self._row].items():
                if at not in cells:
                    cells[at] = row.makeelement(f"{space}c", r=f"{xl_col_to_name(at)}{self._row}")
                    row.insert(sum(other < at for other in cells), cells[at])
                self.lost_formula |= cells[at].find(f"{space}f") is not None
                _fill(cells[at], value, space)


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
