"""The reader and the writer of each format."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from illocute.errors import IllocuteError, needs_extra
from illocute.formats import conllu, jsonl, labelled_lines, table, text, transcript
from illocute.formats.bad_records import LINE, PARAGRAPH, FilteredSource, Reader
from illocute.formats.base import Parse, ReadOptions, Writer
from illocute.formats.documents import Amender, Builder
from illocute.formats.names import (
    READABLE,
    STRUCTURED,
    TABLES,
    TIMED,
    TURNS,
    WRITABLE,
    format_of,
    suffix_of,
)
from illocute.formats.streams import Source
from illocute.formats.table_writer import TableWriter
from illocute.formats.timed import whisper

_READERS: dict[str, Reader] = {
    "text": text.read,
    "jsonl": jsonl.read,
    "csv": partial(table.read, usual=","),
    "tsv": partial(table.read, usual="\t"),
    "conllu": conllu.read,
    "3i4k": labelled_lines.read,
    "transcript": transcript.read,
    "mrda": partial(transcript.read_barred, tags=("basic", "general", "full")),
    "swda": partial(transcript.read_barred, tags=("tag",)),
}
_MODULES = {
    "xml": "corpus_xml.xml",
    "vrt": "corpus_xml.vrt",
    "chat": "timed.chat",
    "elan": "timed.elan",
    "textgrid": "timed.textgrid",
    "parquet": "sheets.parquet",
    "xlsx": "sheets.xlsx",
    "srt": "timed.subtitles",
    "vtt": "timed.subtitles",
    "whisper": "timed.whisper",
}
"""Imported when they are needed. Each has `read` and, if it can be written, `build`."""


def _module(name: str) -> ModuleType:
    with needs_extra("formats", f"the format {name}"):
        return import_module(f"illocute.formats.{_MODULES[name]}")


def input_format(path: str, options: ReadOptions) -> str:
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError as error:
        raise IllocuteError(f"unknown encoding '{options.encoding}'") from error
    if options.format:
        return _known(options.format, READABLE)
    is_json = suffix_of(path) == ".json" and Path(path).is_file()
    if is_json and whisper.is_whisper(Source(path, options.encoding)):
        return "whisper"
    return format_of(path, "--format")


def with_labels(path: str, options: ReadOptions) -> ReadOptions:
    """The options for a file that must hold labels: lines can hold them in one way only."""
    return replace(options, format="3i4k") if input_format(path, options) == "text" else options


def read(path: str, options: ReadOptions) -> Iterator[Parse]:
    name, source = input_format(path, options), Source(path, options.encoding)
    if options.split_language and name != "text":
        raise IllocuteError(f"{path}: only plain text can be split into sentences, not {name}")
    if name in _MODULES:
        return _module(name).read(source, options)
    if options.set_aside and name not in TABLES:  # which set their own rows aside
        source = FilteredSource(
            source, _READERS[name], PARAGRAPH if name == "conllu" else LINE, options
        )
    return _READERS[name](source, options)


def writer(name: str, target: str, options: ReadOptions, input_formats: set[str]) -> Writer:
    """A writer that takes records from any format."""
    match _known(name, WRITABLE):
        case "jsonl":
            return jsonl.JsonWriter()
        case "conllu":
            return conllu.ConlluWriter()
        case "csv" | "tsv" if input_formats & (STRUCTURED - {"parquet"}):  # their fields vary
            return Builder(TableWriter(name, input_formats).build, target, options)
        case "csv" | "tsv":
            return TableWriter(name, input_formats)
        case _ if name in _MODULES:
            return Builder(_module(name).build, target, options, name in TIMED)
        case _:
            return labelled_lines.LineWriter(options.scheme, name == "3i4k", speakers=name in TURNS)


def amender(name: str) -> Amender:
    """A writer that keeps the whole of an input in one of the structured formats."""
    return _module(name).ParquetAmender() if name == "parquet" else Amender()


def _known(name: str, names: tuple[str, ...]) -> str:
    if name not in names:
        cause = (
            f"{name} can be read but not written"
            if name in READABLE
            else f"unknown format '{name}'"
        )
        raise IllocuteError(f"{cause}; choose from {', '.join(names)}")
    return name
