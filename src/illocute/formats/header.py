"""The header of any table: which row it is, the columns' names, and the column of the text."""

import re
from collections.abc import Sequence

from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE, SPEAKER
from illocute.errors import InputError
from illocute.formats.base import ReadOptions
from illocute.formats.fields import TEXT, find_field, no_field, text_field
from illocute.formats.true_labels import OWN_FIELDS

HEADER_WITHIN = 100
TITLE_ROWS = 3
"""The most rows that a title can have, if it is as wide as its table and no gap follows it."""
OURS = (*OWN_FIELDS, AUDIO_FOLDER)
_NUMBER = re.compile(r"\s*[-+]?\d[\d\s.,:/TZ+-]*$")
_WORD = re.compile(r"[A-Za-z_]+")
_NO_NAME = re.compile(rf"{_NUMBER.pattern}|.*[:.?!。？！]\s*$", re.DOTALL)
"""A number, a date, a sentence, or the `Date:` before a value."""

_NO_HEADER = ". If the file has no header, add a first row that calls the column 'text'"

Rows = Sequence[Sequence[str]]


def content_field(names: Sequence[str], options: ReadOptions) -> str | None:
    """The name of the text or, in a table of recordings, of the audio."""
    return text_field(names, options.text_names) or find_field(names, [AUDIO])


def find_header(rows: Rows, options: ReadOptions) -> int:
    """The index of the header among a table's top rows.

    It is the first row that names the text, unless that is a title or a row of values. Failing
    that, it is the row at which the table seems to begin, whose cells an error can then list.
    """
    naming = {at: name for at, row in enumerate(rows) if (name := content_field(row, options))}
    headers = [
        at
        for at, name in naming.items()
        if not (_is_value(rows, at, name, options) or _is_heading(rows, at, options))
    ]
    for at, later in zip(headers, [*headers[1:], None], strict=False):
        if later is None or not _is_title(rows, at, later):
            return at
    filled = [at for at, row in enumerate(rows) if _width(row)]
    wide = (at for at in filled[: TITLE_ROWS + 1] if _count(rows[at]) > 1)
    return next(wide, filled[0] if filled else 0)


def is_tabbed(head: bytes, options: ReadOptions) -> bool:
    """Whether plain lines begin with a header and tabs, as Excel saves a sheet as text."""
    lines = head.decode(errors="ignore").split("\n")[:HEADER_WITHIN] if b"\t" in head else []
    rows = [line.strip("\r").split("\t") for line in lines if line.strip()]
    return any(
        _count(row) > 1 and _has_names(row) and text_field(row, options.text_names)
        for row in rows[: TITLE_ROWS + 1]
    )


def _width(row: Sequence[str]) -> int:
    return max((at for at, cell in enumerate(row, 1) if cell.strip()), default=0)


def _count(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_names(row: Sequence[str]) -> bool:
    return not any(map(_NO_NAME.match, row))


def _is_value(rows: Rows, at: int, name: str, options: ReadOptions) -> bool:
    """Whether a cell that reads `text` lies in a table that began above it."""
    row, column = rows[at], rows[at].index(name)
    start = max((above + 1 for above in range(at) if not _width(rows[above])), default=0)
    if _count(row) == 1:
        title = TITLE_ROWS if names_text(row, options) else 0
        return at - start > title and _width(rows[at - 1]) >= _width(row)
    recurs = any(name in other[column : column + 1] and other != row for other in rows[at + 1 :])
    if recurs or not _has_names(row):
        start = 0  # it looks like a record, so a gap does not part it from its header
    above = [
        other for other in rows[start:at] if _count(other) > 1 and _width(other) >= _width(row)
    ]
    return len(above) > TITLE_ROWS or any(
        _has_names(other) or not _has_names(row) for other in above
    )


def names_text(row: Sequence[str], options: ReadOptions) -> bool:
    """Whether it does so plainly. A lone `Transcript` or `Data` may be a title."""
    alone = _count(row) == 1
    return bool(find_field(row, options.text_names) if alone else content_field(row, options))


def _is_heading(rows: Rows, at: int, options: ReadOptions) -> bool:
    """Whether a lone word such as `Transcript` stands over a wider table."""
    below = [count for count in map(_count, rows[at + 1 :]) if count]
    return not names_text(rows[at], options) and len(below) > 1 and min(below[:TITLE_ROWS]) > 1


def _is_title(rows: Rows, at: int, later: int) -> bool:
    """Whether a row such as `Text` or `Comment,draft` only stands above the real header."""
    if later - at > 2 * TITLE_ROWS or not _has_names(rows[later]) or rows[later] == rows[at]:
        return False
    return _count(rows[later]) > _count(rows[at]) or (
        _count(rows[later]) > 1 and not _width(rows[later - 1])
    )


def column_names(header: Sequence[str]) -> list[str]:
    """A distinct field name for each column."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = find_field(OURS, [cell]) or cell.strip() or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def text_column(
    file: str, line: int | None, header: Sequence[str], options: ReadOptions, below: Rows = ()
) -> int | None:
    """Check a table's header, and find its text. A table of recordings needs none.

    `below` has the first rows of values.
    """
    names = column_names(header)
    name = text_field(names, options.text_names)
    if name is None and (options.text_column or not find_field(names, [AUDIO])):
        cause = no_field("text", options.text_names, filter(str.strip, header))
        if line and (len(header) == 1 or not _has_names(header)):
            cause += _NO_HEADER
            cause += ", or read a file of bare lines with --format text" * (len(header) == 1)
        raise InputError(file, line, cause)
    if name and [cell.strip() for cell in header].count(name) > 1:
        raise InputError(file, line, f"two columns are named '{name}'")
    for what, wanted in ((SPEAKER, options.speaker_column), (DIALOGUE, options.dialogue_column)):
        if wanted and not find_field(names, [wanted]):
            raise InputError(file, line, no_field(what, [wanted], names))
    if name and not options.text_column and (doubt := _doubt(header, names.index(name), below)):
        raise InputError(file, line, f"the column '{name}' {doubt}")
    return names.index(name) if name else None


def _doubt(header: Sequence[str], at: int, below: Rows) -> str:
    """Why a column may not be the text that its name suggests, as when `comments` counts them."""
    rows = [row for row in below if row != header and len(row) > at and row[at].strip()]
    values, name = [row[at].strip() for row in rows], header[at].strip()
    others = (cell.strip() for row in (header, *rows) for cell in (*row[:at], *row[at + 1 :]))
    if not values or not any(
        (" " in x or not x.isascii()) and not _NUMBER.match(x) for x in others
    ):
        return ""  # no other column looks more like a text
    if name.lower() != TEXT and all(map(_NUMBER.match, values)):
        return "holds numbers or dates; name the text with --text-column"
    if (name in values or not _has_names(header)) and all(map(_WORD.fullmatch, values)):
        return f"holds single words; if they are the texts, pass --text-column{_NO_HEADER}"
    return ""
