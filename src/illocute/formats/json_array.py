"""JSON that is not a record on each line: an array of objects, or objects over several lines."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from illocute.data.fields import SPEAKER
from illocute.data.predictions import Predictions
from illocute.errors import InputError, first_line, warn
from illocute.formats.base import Block, Entry, Parse, ReadOptions, ready
from illocute.formats.documents import RecordBlock, whole
from illocute.formats.fields import TEXT, Record, as_text, text_field
from illocute.formats.jsonl import JsonWriter, record_of, text_of
from illocute.formats.streams import Source
from illocute.formats.writing import NO_MORE, Columns, Writer

BLOCK_RECORDS = 2048
_OPENING = re.compile(rb"\s*(?:\[\s*[{\]]|\{(?:.*[,\[{])?[ \t\r]*\n(?!\{))")
_FRAME = re.compile(rb'\{(?:"[^"]*":\{"\d+":|"\d+":\{|"columns":\[|"schema":\{"fields")')
"""As pandas writes a table."""
_KEY = re.compile(rb'"([^"]*)"\s*:\s*(\[\s*[{"])?')
_SENDER_IDS = ("from_id", "actor_id")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)


def begins_document(head: bytes, named_json: bool) -> bool:
    """Whether a file opens an array of objects, or an object that is more than a line's record."""
    wraps = named_json and b"\n" not in head.strip() and (_FRAME.match(head) or _wraps(head))
    return bool(wraps or _OPENING.match(head) or (named_json and head.lstrip().startswith(b"[")))


def _wraps(head: bytes) -> bool:
    """Whether a list comes before any field for the text."""
    for name, opens_list in _KEY.findall(head):
        if opens_list or text_field([name.decode(errors="replace")]):
            return bool(opens_list)
    return False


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
    """The rows of a table that is written by column, by row, or split. Else none."""
    columns, data = fields.get("columns"), fields.get("data")
    if isinstance(columns, list) and isinstance(data, list):
        names = list(map(str, columns))
        fit = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(names, row, strict=True)) for row in data if fit]
    if (texts := _columns_of_texts(fields, options)) is not None:
        return [dict(zip(texts, row, strict=True)) for row in zip(*texts.values(), strict=True)]
    if not all(isinstance(value, dict) for value in fields.values()):
        return []
    if all(text_field(row, options.text_names) for row in fields.values()):
        return list(fields.values())
    rows = dict.fromkeys(row for column in fields.values() for row in column)
    fit = all(len(column) == len(rows) for column in fields.values())
    return [{name: column[row] for name, column in fields.items()} for row in rows if fit]


def _columns_of_texts(fields: Record, options: ReadOptions) -> Record | None:
    """A list of texts, and the other lists of its length."""
    texts = fields.get(text_field(fields, options.text_names) or "")
    if not isinstance(texts, list) or not all(isinstance(x, str | None) for x in texts):
        return None
    return {n: x for n, x in fields.items() if isinstance(x, list) and len(x) == len(texts)}


def _unwrapped(
    line: int, written: str, file: str, options: ReadOptions
) -> Iterator[tuple[int, str]]:
    """The records of a lone object that has no text of its own, but a table or a list of them."""

    def exactly(kind: type) -> Any:
        try:
            return msgspec.json.decode(written, type=kind)
        except msgspec.DecodeError as error:
            raise InputError(file, line, f"not JSON: {first_line(error)}") from error

    def name_others(read: Collection[str]) -> None:
        if others := [name for name in fields if name not in read]:
            warn(f"{file}: passed over what is outside the records: {', '.join(others[:20])}")

    fields = _DECODER.decode(written)
    if _rows_of_frame(fields, options):
        name_others(_columns_of_texts(fields, options) or fields)
        rows = _rows_of_frame(exactly(dict), options)  # again, for the numbers
        yield from ((line, msgspec.json.encode(row).decode()) for row in rows)
        return
    lists = [name for name, x in fields.items() if isinstance(x, list) and x and type(x[0]) is dict]
    named = text_field(fields.keys() - lists, options.text_names) or "annotations" in lists
    lists = [name for name in lists if text_field(fields[name][0], options.text_names)] or lists
    if len(lists) != 1 or named:
        yield line, written
        return
    name_others(lists)
    listed = bytes(exactly(dict[str, msgspec.Raw])[lists[0]]).decode()
    line += written.count("\n", 0, written.index(listed)) - 1
    yield from ((line + at, value) for at, value in _values(listed, file))


def _from_label_studio(record: Record) -> Record:
    """A task gets the fields of its `data`, and people's choices as `label`."""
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


def _from_telegram(record: Record) -> Record:
    """A message gets its sender as `speaker`, and its text as one: links and styles cut it up."""
    if not record.keys() >= {"type", TEXT} or record.keys().isdisjoint(_SENDER_IDS):
        return record
    if isinstance(text := record[TEXT], msgspec.Raw) and memoryview(text)[0] == ord("["):
        pieces = (x.get(TEXT) if isinstance(x, dict) else x for x in msgspec.json.decode(text))
        text = "".join(map(as_text, pieces))
    return {SPEAKER: record.get("from", record.get("actor"))} | record | {TEXT: text}


def _block(file: str, values: list[tuple[int, str]], options: ReadOptions) -> Block:
    records, texts = [], []
    for line, written in values:
        try:
            fail = partial(InputError, file, line)
            whole_record = f'{{"{TEXT}":{written}}}' if written.startswith('"') else written
            record = _from_telegram(_from_label_studio(record_of(whole_record, fail, compact=True)))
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
