"""Opening the reader and the writer that the catalogue names for a format."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from illocute.errors import IllocuteError, InputError, needs_extra
from illocute.formats import header, json_array, labelled_lines, more_than_text
from illocute.formats.bad_records import LINE, PARAGRAPH, FilteredSource
from illocute.formats.base import Parse, ReadOptions
from illocute.formats.catalogue import FORMATS, WRITABLE, Format, format_of, named
from illocute.formats.documents import Amender, Builder
from illocute.formats.names import suffix_of
from illocute.formats.streams import Source
from illocute.formats.timed import whisper
from illocute.formats.writing import Output, Writer

HEAD_BYTES = 1 << 14


def _code(format: Format, place: str | None) -> Any:
    module, name = str(place).split(":")
    with needs_extra("formats", f"the format {format.name}"):
        return getattr(import_module(f"illocute.formats.{module}"), name)


def input_format(path: str, options: ReadOptions) -> str:
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError as error:
        raise IllocuteError(f"unknown encoding '{options.encoding}'") from error
    if options.format:
        return named(options.format).name
    name = format_of(path, "--format")
    if name not in ("text", "jsonl") or not Path(path).is_file():
        return name
    head = _head(path, options)
    if name == "text":
        if labelled_lines.has_known_labels(head, options.scheme):
            return "3i4k"
        return "tsv" if header.is_tabbed(head, options) else name
    is_object = suffix_of(path) == ".json" and head.lstrip().startswith(b"{")
    if is_object and whisper.is_whisper(Source(path, options.encoding)):
        return "whisper"
    return "json" if json_array.begins_document(head, suffix_of(path) == ".json") else name


def _head(path: str, options: ReadOptions) -> bytes:
    """The start of a file, in UTF-8. A fault in it is for the reader to report."""
    status = Path(path).stat()
    return _read_head(path, options.encoding, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(16)
def _read_head(path: str, encoding: str | None, version: object) -> bytes:
    with suppress(InputError):
        for chunk in Source(path, encoding).chunks(len):
            return chunk.data[:HEAD_BYTES]
    return b""


def with_any_labels(files: Sequence[str], options: ReadOptions) -> ReadOptions:
    """The options for files that may hold labels of any scheme, as lines that start with them."""
    labelled = not options.format and all(
        Path(file).is_file()
        and FORMATS[input_format(file, options)].lines
        and labelled_lines.repeat_labels(labelled_lines.first_fields(_head(file, options)))
        for file in files
    )
    return replace(options, format="3i4k") if labelled else options


def with_labels(path: str, options: ReadOptions) -> ReadOptions:
    """The options for a file that must hold labels: lines can hold them in one way only."""
    return replace(options, format="3i4k") if input_format(path, options) == "text" else options


def read(path: str, options: ReadOptions) -> Iterator[Parse]:
    name, source = input_format(path, options), Source(path, options.encoding)
    format = FORMATS[name]
    reader = partial(_code(format, format.reader), **format.settings)
    if options.set_aside and not (format.structured or format.table):  # those do it themselves
        source = FilteredSource(source, reader, PARAGRAPH if name == "conllu" else LINE, options)
    if name == "text" and not options.format:
        return more_than_text.checked(reader(source, options))
    return reader(source, options)


def writer(name: str, target: str, options: ReadOptions, input_formats: set[str]) -> Writer:
    """A writer that takes records from any format."""
    format = named(name, WRITABLE)
    if format.builder:
        return Builder(_code(format, format.builder), target, options, format.timed)
    return _code(format, format.writer).for_output(Output(format, target, options, input_formats))


def amender(name: str) -> Amender:
    """A writer that keeps the whole of an input in one of the structured formats."""
    format = FORMATS[name]
    writer: Amender = _code(format, format.amender)()
    writer.resumes = format.resumes
    return writer
