"""JSON Lines. Records that had no label are written back byte for byte, with two more fields."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partial
from itertools import count, repeat
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from illocute.data.fields import AUDIO, START
from illocute.data.predictions import Predictions
from illocute.data.scheme import spelling
from illocute.errors import InputError
from illocute.formats.base import Block, Entry, Parse, ReadOptions
from illocute.formats.fields import (
    ANSWERS,
    ANTECEDENT,
    LABEL,
    TEXT,
    Record,
    as_text,
    find_field,
    no_field,
    text_field,
)
from illocute.formats.spans import Spans, interleave
from illocute.formats.streams import Chunk, Source
from illocute.formats.text import TextBlock
from illocute.formats.writing import NO_MORE, Columns, Writer, answer_spans, tagged_entries

_ENCODER = msgspec.json.Encoder()
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])
_AUDIO_KEY = re.compile(rb'"\s*audio\s*"\s*:', re.IGNORECASE)
_KEY_ENDS = [re.compile(letters + rb'\s*"\s*:') for letters in (b"udio", b"UDIO")]
"""These are found far sooner."""


class JsonBlock(Block):
    def __init__(self, chunk: Chunk, options: ReadOptions) -> None:
        self.file, self._chunk = chunk.file, chunk
        self.openings = self._read_at_once(options.text_names[0])
        """Each line without its closing brace, or None if any line needs a closer look."""
        if self.openings is None:
            self.texts = [text_of(x, options, partial(chunk.error, at)) for at, x in self._records]

    def _read_at_once(self, text_name: str) -> Spans | None:
        data = self._chunk.data
        content, starts, ends = Spans.of_lines(data)
        braces = ends - 1 - (content[ends - 1] == ord("\r"))
        # A valid object cannot hold "}", a line break and "{" in a row. So if every line has that
        # shape and the counts agree, each line is exactly one object.
        if (content[starts] != ord("{")).any() or (content[braces] != ord("}")).any():
            return None
        try:
            self.texts = list(map(attrgetter(TEXT), _unlabelled(text_name).decode_lines(data)))
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None
        return Spans(content, starts, braces) if len(self.texts) == len(starts) else None

    @cached_property
    def _records(self) -> list[tuple[int, Record]]:
        return [
            (at, record_of(line.removeprefix("\ufeff"), partial(self._chunk.error, at)))
            for at, line in enumerate(self._chunk.text().split("\n"))
            if line.strip()
        ]

    def records(self) -> Iterator[tuple[int, Record]]:
        return ((self._chunk.line + at, dict(record)) for at, record in self._records)

    def columns(self, names: tuple[str, ...]) -> tuple[Iterable[int], list[Iterable[str]]]:
        if self.openings is None or "_records" in vars(self):
            return super().columns(names)
        data = self._chunk.data
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            try:  # as a rule, the first record has every field
                columns = _columns(data, _FIELDS.decode(data[: data.index(b"\n")]), names, True)
            except msgspec.ValidationError:
                columns = _columns(data, set().union(*_FIELDS.decode_lines(data)), names, False)
            return count(self._chunk.line), columns
        return super().columns(names)

    @cached_property
    def has_audio(self) -> bool:
        data = self._chunk.data
        return any(end.search(data) for end in _KEY_ENDS) and bool(_AUDIO_KEY.search(data))

    @property
    def is_timed(self) -> bool:
        return f'"{START}":'.encode() in self._chunk.data[: self._chunk.data.index(b"\n")]

    def written(self) -> list[str]:
        lines = self._chunk.text().split("\n")
        return [line.removeprefix("\ufeff") + "\n" for line in lines if line.strip()]


def record_of(written: str, fail: Callable[[str], InputError], compact: bool = False) -> Record:
    """An object with its values undecoded, so that numbers keep their exact digits."""
    try:
        fields = _FIELDS.decode(msgspec.json.format(written, indent=-1) if compact else written)
    except msgspec.DecodeError as error:
        raise fail(f"not a JSON object: {error}{_hint(written)}") from error
    except RecursionError as error:
        raise fail("the JSON is nested too deeply") from error
    return {name: _plain(raw) for name, raw in fields.items()}


def text_of(record: Record, options: ReadOptions, fail: Callable[[str], InputError]) -> str:
    name = text_field(record, options.text_names)
    if name is None:
        if find_field(record, [AUDIO]):
            return ""
        raise fail(no_field("text", options.text_names, record))
    if not isinstance(record[name], str | None):
        raise fail(f"the field '{name}' must be a string")
    return record[name] or ""


def _hint(line: str) -> str:
    if line.lstrip().startswith("[") or line.strip() == "{":
        return "; for an array, or records over several lines, pass --format json"
    if re.search(r"(?i)\\ud[89ab]..(?!\\ud[c-f])", line):
        return "; a text has half of a character, such as \\ud83d, as when an emoji is cut in two"
    return "; JSON has no NaN, so write null" if re.search(r":\s*NaN\s*[,}]", line) else ""


def _columns(
    data: bytes, fields: Collection[str], names: tuple[str, ...], closed: bool
) -> list[Iterable[str]]:
    """Raises if a field is spelt in two ways or, if `closed`, if a record has other fields."""
    if len(set(map(spelling, fields))) < len(fields):
        raise ValueError("each record has to be asked for its own spelling")
    found = [find_field(fields, [name]) for name in names]
    wanted = tuple(dict.fromkeys(filter(None, found)))
    others = tuple(field for field in fields if field not in wanted) if closed else None
    records = _decoder_of(wanted, others).decode_lines(data)
    return [_texts(records, f"f{wanted.index(name)}") if name else repeat("") for name in found]


@lru_cache(32)
def _decoder_of(
    wanted: tuple[str, ...], others: tuple[str, ...] | None
) -> msgspec.json.Decoder[Any]:
    """It gives the wanted fields as `f0`, `f1` and so on. Given `others`, it takes no more."""
    names = {f"f{at}": name for at, name in enumerate((*wanted, *(others or ())))}
    fields = [(own, Any if name in wanted else msgspec.Raw, "") for own, name in names.items()]
    closed = others is not None
    record = msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=closed, gc=False)
    return msgspec.json.Decoder(record, float_hook=str)


def _texts(records: list[Any], attribute: str) -> Iterable[str]:
    values = list(map(attrgetter(attribute), records))
    kinds = set(map(type, values))
    return values if kinds == {str} else map(str if kinds == {int} else as_text, values)


def _plain(raw: msgspec.Raw) -> str | msgspec.Raw | None:
    """A string or null as itself; any other value stays as it was written."""
    return msgspec.json.decode(raw) if memoryview(raw)[0] in b'"n' else raw


@cache
def _unlabelled(text_name: str) -> msgspec.json.Decoder[Any]:
    """A decoder that keeps only the text, and fails on a record that has been tagged."""
    absent = [(name, _Absent, None) for name in {*ANSWERS, ANTECEDENT} - {text_name}]
    record = msgspec.defstruct("Record", [(TEXT, str), *absent], rename={TEXT: text_name}, gc=False)
    return msgspec.json.Decoder(record)


class _Absent:
    """The type of a field that must not occur: no JSON value decodes to it."""


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    return (partial(JsonBlock, chunk, options) for chunk in source.chunks())


def _field(name: str, value: object) -> str:
    left_out = name == ANTECEDENT and value is None
    return "" if left_out else f',"{name}":{_ENCODER.encode(value).decode()}'


def _escaped(block: TextBlock) -> Spans:
    """Each text as it stands between quotes. Without control characters, one pass does them all."""
    if np.count_nonzero(np.frombuffer(block.data, np.uint8) < ord(" ")) == len(block.encoded):
        return Spans.of_lines(block.data.replace(b"\\", b"\\\\").replace(b'"', b'\\"'))
    data, starts, ends = Spans.of_lines(_ENCODER.encode_lines(block.texts))
    return Spans(data, starts + 1, ends - 1)


def _is_unlabelled_transcript(block: Block) -> bool:
    from illocute.formats.transcript import TurnBlock  # its patterns are slow to compile

    return isinstance(block, TurnBlock) and LABEL not in block.fields


def _openings(block: Block) -> Spans:
    data, starts, ends = Spans.of_lines(_ENCODER.encode_lines([r for _, r in block.records()]))
    return Spans(data, starts, ends - 1)


class JsonWriter(Writer):
    def render(self, block: Block, predictions: Predictions, more: Columns = NO_MORE) -> bytes:
        if predictions.explanations is not None or more:
            return self._field_by_field(block, predictions, more)
        if isinstance(block, TextBlock):
            lead, middles, quote = f'{{"{TEXT}":"'.encode(), _escaped(block), '"'
        elif isinstance(block, JsonBlock) and block.openings:
            lead, middles, quote = b"", block.openings, ""
        elif _is_unlabelled_transcript(block):
            lead, middles, quote = b"", _openings(block), ""
        else:
            return self._field_by_field(block, predictions, more)
        answers = answer_spans(
            predictions, lambda name, value: quote * (name == LABEL) + _field(name, value), "}\n"
        )
        return interleave(Spans.of([lead]).repeated(len(predictions)), middles, *answers)

    def _field_by_field(self, block: Block, predictions: Predictions, more: Columns) -> bytes:
        entries = list(tagged_entries(block, predictions, more))
        for name, values in more.items():
            for entry, value in zip(entries, values, strict=True):
                if value is None:
                    del entry.record[name]
        if predictions.antecedents is not None:
            for row in np.flatnonzero(predictions.antecedents == 0):
                del entries[row].record[ANTECEDENT]
        return self.render_entries(entries)

    def render_entries(self, entries: Iterable[Entry]) -> bytes:
        return _ENCODER.encode_lines(entry.record for entry in entries)
