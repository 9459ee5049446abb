"""A warning for plain lines that seem to hold labels, names or times as well as their texts."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from illocute.errors import warn
from illocute.formats.base import Block, Parse
from illocute.formats.labelled_lines import first_fields
from illocute.formats.table_rows import R_HEADER
from illocute.formats.text import TextBlock

HEAD_BYTES = 4096


def checked(blocks: Iterator[Parse]) -> Iterator[Parse]:
    """The same blocks, of which the first is looked at when it is parsed."""
    yield from (partial(_checked, parse) for parse in islice(blocks, 1))
    yield from blocks


def _checked(parse: Parse) -> Block:
    block = parse()
    if isinstance(block, TextBlock) and (remark := _remark(block.data[:HEAD_BYTES])):
        warn(f"{block.file}: {remark}, or else --format text")
    return block


def _remark(head: bytes) -> str:
    if first_fields(head, 0.5):
        return (
            "its lines have tabs, and are read whole; if a label comes before the tab, "
            "pass --format 3i4k, for a table with a header --format tsv"
        )
    if head.startswith(b"__label__"):
        return "fastText's labels are read as text; put a tab after each and pass --format 3i4k"
    if R_HEADER.match(text := head.decode(errors="ignore")):
        return "its rows are read whole; for a table from R, pass --format csv"
    if _is_transcript([line for line in text.split("\n") if line.strip()]):
        return "speakers' names are read as text; for a transcript, pass --format transcript"
    return ""


def _is_transcript(lines: list[str]) -> bool:
    if 5 * sum(":" in line or "：" in line for line in lines) < max(len(lines), 10):
        return False
    from illocute.formats.timed.layouts import layout_of  # slow to import, and seldom needed

    layout = layout_of(lines)
    names = [turn.speaker for turn in (*layout.turns(enumerate(lines)), *layout.last())]
    speakers = set(filter(None, names))
    if layout.has_times:
        return bool(speakers)
    changes = sum(map(str.__ne__, names, ["", *names]))
    return 2 * changes > len(lines) and len(speakers) < changes
