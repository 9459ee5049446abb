"""A transcript in a Word file: paragraphs in any layout of plain text, or a table of turns."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx

from illocute.data.fields import SPEAKER
from illocute.errors import InputError, first_line, warn
from illocute.formats import documents
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.fields import TEXT, Record, find_field
from illocute.formats.streams import Source
from illocute.formats.timed.layouts import layout_of
from illocute.formats.timed.non_speech import SpeechBlock
from illocute.formats.timed.speakers import CLOCK, Speakers
from illocute.formats.transcript import TIME, block_of

UNIT = "paragraph"
_SPEAKER_NAMES = (SPEAKER, "name", "who", "participant", "talare")
_TEXT_NAMES = ("transcript", "transcription", "speech", "dialogue", "content", "message")
_RUNS = ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
"""With tracked changes accepted. A paragraph's own `text` would leave out the insertions."""
_PARAGRAPHS = ".//w:p[not(ancestor::w:txbxContent)]"

Row = tuple[int, list[str]]
"""The number of its first paragraph, and its cells."""


class WordBlock(SpeechBlock, documents.RecordBlock):
    """Each record has the number of its paragraph for a line."""


def _opened(source: Source) -> Any:
    data = io.BytesIO(documents.whole(source, source.pieces()))
    try:
        with zipfile.ZipFile(data) as archive:
            size = sum(part.file_size for part in archive.infolist())
        if size <= documents.MAX_DOCUMENT_BYTES:
            return docx.Document(data)
    except Exception as error:  # the archive, the package and the XML each have their own types
        cause = f"cannot be read as a .docx file: {first_line(error)}"
        raise InputError(source.name, None, cause) from error
    raise InputError(source.name, None, f"unpacked, it is {documents.TOO_LARGE}")


def _contents(document: Any) -> tuple[list[tuple[int, str]], list[list[Row]], list[int]]:
    """The lines outside tables, the tables, and the paragraphs that are titles."""
    styles = {style.style_id: (style.name or "").lower() for style in document.styles}
    lines: list[tuple[int, str]] = []
    titles: list[int] = []
    tables: dict[Any, dict[Any, tuple[int, dict[Any, str]]]] = {}
    for number, paragraph in enumerate(document.element.body.xpath(_PARAGRAPHS), 1):
        text = "".join(run.text for run in paragraph.xpath(_RUNS))
        around = [paragraph.xpath(f"ancestor::w:{tag}[1]") for tag in ("tbl", "tr", "tc")]
        if all(around):
            (table,), (row,), (cell,) = around
            _, cells = tables.setdefault(table, {}).setdefault(row, (number, {}))
            cells[cell] = f"{cells.get(cell, '')}\n{text}".strip()
            continue
        lines += [(number, line) for line in text.split("\n")]
        if text.strip() and re.match("(?:sub)?title|heading", styles.get(paragraph.style, "")):
            titles.append(number)
    rows = [[(n, list(cells.values())) for n, cells in table.values()] for table in tables.values()]
    return lines, rows, titles


def _by_header(rows: list[Row], options: ReadOptions) -> list[tuple[int, Record]] | None:
    header = [" ".join(cell.split()) for cell in rows[0][1]]
    text = find_field(header, [*options.text_names, *_TEXT_NAMES])
    if text is None:
        return None
    speaker = find_field(header, [options.voice_names[0], *_SPEAKER_NAMES])
    names = [
        {text: TEXT, speaker: SPEAKER}.get(n, n or f"column {at}") for at, n in enumerate(header, 1)
    ]
    return [
        (number, dict.fromkeys(names, "") | dict(zip(names, map(_joined, cells), strict=False)))
        for number, cells in rows[1:]
        if any(cells)
    ]


def _by_place(rows: list[Row]) -> list[tuple[int, Record]] | None:
    """Without a header: a number or a time, then the speaker, then the words, then any remarks."""
    found: list[tuple[int, Record]] = []
    for number, cells in rows:
        record, cells = {}, list(map(_joined, cells))
        while len(cells) > 2 and (at := _counter_in(cells[:-1])) is not None:
            record[TIME if ":" in cells[at] else "id"] = cells[at]
            del cells[at]
        if any(cells):
            name, text, *rest = cells if len(cells) > 1 else ("", *cells)
            more = {f"remark {at}": cell for at, cell in enumerate(rest, 1) if cell}
            found.append((number, {SPEAKER: name.rstrip(":： "), TEXT: text} | record | more))
    names = [record[SPEAKER] for _, record in found if record[SPEAKER]]
    speakers = Speakers([(name, "") for name in names], expected=True)
    return found if 2 * sum(bool(speakers.name_in(n)) for n in names) > len(names) else None


def _counter_in(cells: list[str]) -> int | None:
    counter = re.compile(rf"[\[(]?(?:{CLOCK}(?:[ –>-]+{CLOCK})?|\d+\.?)[\])]?")
    found = (at for at, cell in enumerate(cells[:2]) if counter.fullmatch(cell))
    return next((at for at in found if not at or ":" in cells[at]), None)


def _joined(cell: str) -> str:
    return " ".join(cell.split("\n"))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    file, (lines, tables, titles) = source.name, _contents(_opened(source))
    records: list[tuple[int, Record]] = []
    for at, rows in enumerate(tables, 1):
        if found := _by_header(rows, options) or _by_place(rows):
            speaker = ""
            for number, record in found:  # an empty or merged cell is more from the last speaker
                speaker = record.get(SPEAKER, "").rstrip(":： ") or speaker
                records.append((number, record | {SPEAKER: speaker}))
        elif all(len(cells) == 1 for _, cells in rows):
            lines += [(number, line) for number, (cell,) in rows for line in cell.split("\n")]
        else:
            warn(f"{file}: passed over table {at}, which has no column of speakers or of text")
    lines.sort(key=lambda line: line[0])
    layout = layout_of([line for _, line in lines], options.scheme.names if options.scheme else ())
    unsaid = set() if layout.has_times else set(titles)  # a name and a time may be set as one
    turns = [*layout.turns(line for line in lines if line[0] not in unsaid), *layout.last()]
    if records or any(turn.speaker for turn in turns):
        unsaid |= {turn.line for turn in turns if not turn.speaker and not turn.time}
    layout.passed_over += unsaid
    layout.report(file, UNIT)
    records += block_of(file, [t for t in turns if t.line not in unsaid], layout).records()
    block = WordBlock(file, records := sorted(records, key=lambda record: record[0]))
    block.mute((number for number, _ in records), unit=UNIT)
    yield ready(block)
