"""JSON that is not a record on each line: an array of objects, or objects over several lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice

import msgspec

from illocute.data.predictions import Predictions
from illocute.errors import InputError, first_line, warn
from illocute.formats.base import Block, Entry, Parse, ReadOptions, ready
from illocute.formats.documents import RecordBlock, whole
from illocute.formats.fields import TEXT, Record, text_field
from illocute.formats.jsonl import JsonWriter, record_of, text_of
from illocute.formats.streams import Source
from illocute.formats.writing import NO_MORE, Columns, Writer

BLOCK_RECORDS = 2048
_OPENING = re.compile(rb"\s*(?:\[\s*[{\]]|\{(?:.*[,\[{])?[ \t\r]*\n(?!\{))")
_WRAPPER = re.compile(
    rb'\s*\{\s*"\w+"\s*:\s*\[\s*\{'
    rb'|\{(?:"[^"]*":\{"\d+":|"\d+":\{|"columns":\[|"schema":\{"fields")'  # as pandas writes
)
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def begins_document(head: bytes, named_json: bool) -> bool:
    """Whether a file opens an array of objects, or an object that is more than a line's record."""
    wraps = named_json and b"\n" not in head.strip() and _WRAPPER.match(head)
    return bool(wraps or _OPENING.match(head) or (named_json and head.lstrip().startswith(b"[")))


def _values(content: str, file: str) -> Iterator[tuple[int, str]]:
    """Each value at the top, or in an array at the top, as it is written, with its line."""
    line, counted = 1, 0

    def after_space(at: int) -> int:
        return _SPACE.match(content, at).end()  # type: ignore[union-attr]

    try:
        at, listed = after_space(0), False
        while listed or at < len(content):
            if content.startswith("]" if listed else "[", at):
                at, listed = after_space(at + 1), not listed
                continue
            end = _DECODER.raw_decode(content, at)[1]
            line, counted = line + content.count("\n", counted, at), at
            yield line, content[at:end]
            at = after_space(end)
            if listed and not content.startswith((",", "]"), at):
                raise json.JSONDecodeError("Expecting ',' or ']'", content, at)
            at = after_space(at + content.startswith(",", at))
    except json.JSONDecodeError as error:
        raise InputError(file, error.lineno, f"not JSON: {error.msg}") from error
    except RecursionError as error:
        raise InputError(file, line, "the JSON is nested too deeply") from error


def _rows_of_frame(fields: Record, options: ReadOptions) -> list[Record]:
    """The rows of a table that pandas has written by column, by row, or split. Else none."""
    columns, data = fields.get("columns"), fields.get("data")
    if isinstance(columns, list) and isinstance(data, list):
        names = list(map(str, columns))
        fit = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(names, row, strict=True)) for row in data if fit]
    if not all(isinstance(value, dict) for value in fields.values()):
        return []
    if all(text_field(row, options.text_names) for row in fields.values()):
        return list(fields.values())
    rows = dict.fromkeys(row for column in fields.values() for row in column)
    fit = all(len(column) == len(rows) for column in fields.values())
    return [{name: column[row] for name, column in fields.items()} for row in rows if fit]


def _unwrapped(
    line: int, written: str, file: str, options: ReadOptions
) -> Iterator[tuple[int, str]]:
    """The records of a lone object that has no text but one list of objects."""
    fields = _DECODER.decode(written) if written.startswith("{") else {}
    if _rows_of_frame(fields, options):
        try:  # again, for the numbers
            rows = _rows_of_frame(msgspec.json.decode(written), options)
        except msgspec.DecodeError as error:
            raise InputError(file, line, f"not JSON: {first_line(error)}") from error
        yield from ((line, msgspec.json.encode(row).decode()) for row in rows)
        return
    lists = [name for name, x in fields.items() if isinstance(x, list) and x and type(x[0]) is dict]
    named = text_field(fields.keys() - lists, options.text_names)
    if len(lists) != 1 or named or "annotations" in lists:
        yield line, written
        return
    if others := [name for name in fields if name not in lists]:
        warn(f"{file}: passed over what is outside '{lists[0]}': {', '.join(others[:20])}")
    try:
        listed = bytes(msgspec.json.decode(written, type=dict[str, msgspec.Raw])[lists[0]]).decode()
    except msgspec.DecodeError as error:
        raise InputError(file, line, f"not JSON: {first_line(error)}") from error
    line += written.count("\n", 0, written.index(listed)) - 1
    yield from ((line + at, value) for at, value in _values(listed, file))


def _flattened(record: Record) -> Record:
    """A task from Label Studio gets the fields of its `data`, and people's choices as `label`."""
    if not all(isinstance(record.get(name), msgspec.Raw) for name in ("data", "annotations")):
        return record
    try:
        done = msgspec.json.decode(record["annotations"])
        results = (result for x in done if not x.get("was_cancelled") for result in x["result"])
        choices = [choice for x in results for choice in x["value"].get("choices", ())]
        data = {"label": list(dict.fromkeys(choices))} | msgspec.json.decode(record["data"])
    except (AttributeError, KeyError, TypeError):  # another tool's fields of these names
        return record
    return data | {name: value for name, value in record.items() if name != "data"}


def _block(file: str, values: list[tuple[int, str]], options: ReadOptions) -> Block:
    records, texts = [], []
    for line, written in values:
        try:
            fail = partial(InputError, file, line)
            whole_record = f'{{"{TEXT}":{written}}}' if written.startswith('"') else written
            record = _flattened(record_of(whole_record, fail, compact=True))
            texts.append(text_of(record, options, fail))
            records.append((line, record))
        except InputError as error:
            options.reject(error, written)
    block = RecordBlock(file, records)
    block.texts = texts
    return block


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    try:
        content = whole(source, (chunk.data for chunk in source.chunks(len))).decode()
    except UnicodeError as error:
        raise InputError(
            source.name, None, "not UTF-8; name the encoding with --encoding"
        ) from error
    values = _values(content, source.name)
    first = list(islice(values, 2))
    if len(first) == 1 and content.lstrip().startswith("{"):
        values, first = _unwrapped(*first[0], source.name, options), []
    while some := first + list(islice(values, BLOCK_RECORDS)):
        yield ready(_block(source.name, some, options))
        first = []


class ArrayWriter(Writer):
    """An array with a record on each line."""

    in_order, resumes = True, False

    def __init__(self) -> None:
        self._lines, self._begun = JsonWriter(), False

    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        return self._items(self._lines.render(block, predictions, more))

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        return self._items(self._lines.render_entries(entries))

    def _items(self, lines: bytes) -> bytes:
        if not lines:
            return b""
        lead, self._begun = b",\n" if self._begun else b"[\n", True
        return lead + lines[:-1].replace(b"\n", b",\n")

    def finish(self, write: Callable[[bytes], object]) -> None:
        write(b"\n]\n" if self._begun else b"[]\n")
