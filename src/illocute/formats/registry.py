"""The reader and the writer of each format."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from illocute.errors import IllocuteError
from illocute.formats import conllu, jsonl, labelled_lines, table, text, transcript
from illocute.formats.base import Parse, ReadOptions, Writer
from illocute.formats.names import FORMATS, TURNS, format_of
from illocute.formats.streams import Source
from illocute.formats.table_writer import TableWriter
from illocute.scheme import Scheme

_READERS: dict[str, Callable[[Source, ReadOptions], Iterator[Parse]]] = {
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


def input_format(path: str, options: ReadOptions) -> str:
    return _known(options.format) if options.format else format_of(path, "--format")


def with_labels(path: str, options: ReadOptions) -> ReadOptions:
    """The options for a file that must hold labels: lines can hold them in one way only."""
    return replace(options, format="3i4k") if input_format(path, options) == "text" else options


def read(path: str, options: ReadOptions) -> Iterator[Parse]:
    name = input_format(path, options)
    if options.split_language and name != "text":
        raise IllocuteError(f"{path}: only plain text can be split into sentences, not {name}")
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError as error:
        raise IllocuteError(f"unknown encoding '{options.encoding}'") from error
    return _READERS[name](Source(path, options.encoding), options)


def writer(name: str, scheme: Scheme | None, input_formats: set[str]) -> Writer:
    match _known(name):
        case "jsonl":
            return jsonl.JsonWriter()
        case "conllu":
            return conllu.ConlluWriter()
        case "csv" | "tsv":
            return TableWriter(name, input_formats)
        case _:
            return labelled_lines.LineWriter(scheme, name == "3i4k", speakers=name in TURNS)


def _known(name: str) -> str:
    if name not in FORMATS:
        raise IllocuteError(f"unknown format '{name}'; choose from {', '.join(FORMATS)}")
    return name
