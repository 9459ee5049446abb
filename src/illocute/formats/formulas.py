"""The apostrophe that keeps a spreadsheet from running a CSV or TSV cell as a formula."""

import re

_FORMULA = re.compile(r"'*+(?![-+]\d+(\.\d+)?([eE][-+]?\d+)?\Z)[=+\-@\t\r]")
"""What a spreadsheet would run, after any apostrophes. A signed number is harmless."""


def inert(text: str) -> str:
    """The text as a cell: with one more apostrophe, if it might be taken for a formula."""
    return "'" + text if _FORMULA.match(text) else text


def restored(cell: str) -> str:
    """The text that `inert` made this cell of."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell
