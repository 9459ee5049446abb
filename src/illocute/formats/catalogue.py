"""One record for each format: its suffixes, reader, writer and traits.

Code is named as `module:name` under `illocute.formats`, and imported only when it is used, so
that the command's help can list the formats at no cost.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple, cast

from illocute.errors import IllocuteError
from illocute.formats.names import suffix_of


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    """The usual one first. A suffix that several formats have stands for the first of them."""
    reader: str
    """A function of a `Source`, `ReadOptions` and the `settings`."""
    writer: str | None = None
    """A `Writer` that takes records as they come."""
    builder: str | None = None
    """Or a function that makes a file of all the records in a `Builder`."""
    amender: str | None = None
    """An `Amender`, which writes the input itself with the answers in it."""
    settings: Mapping[str, object] = MappingProxyType({})
    structured: bool = False
    """Whether there is more to a file than its records, so that they cannot move as written."""
    joins: bool = True
    """Whether files can be put one after another."""
    resumes: bool = True
    """Whether an interrupted run can go on writing a file."""
    binary: bool = False
    typed: bool = False
    """Whether its columns have types, which the parts of its records keep."""
    tokenised: bool = False
    timed: bool = False
    """Whether it is written as a transcript with times and its own link to a recording."""
    table: bool = False
    """Whether it is delimited text under a header."""
    lines: bool = False
    """Whether it is plain lines, with room for little more than a text and a label."""
    turns: bool = False
    """Whether such lines name their speakers."""

    @property
    def writable(self) -> bool:
        return bool(self.writer or self.builder)

    @property
    def tags(self) -> tuple[str, ...]:
        """The fields in which a corpus's own format has its labels."""
        return cast(tuple[str, ...], self.settings.get("tags", ()))

    @property
    def holds_parts(self) -> bool:
        """Whether its own records can be cut, without leaving their tokens or tiers behind."""
        return self.binary or not (self.amender or self.tokenised)

    @property
    def holds_antecedents(self) -> bool:
        return self.writable and not self.lines


_SENTENCES = "corpus_xml.sentences:SentenceAmender"


def _lines(name: str, reader: str, turns: bool = False, **settings: object) -> Format:
    writer, suffixes = "labelled_lines:LineWriter", (".txt", ".text", "")
    return Format(name, suffixes, reader, writer, settings=settings, lines=True, turns=turns)


def _table(name: str, suffixes: tuple[str, ...], delimiter: str) -> Format:
    writer = "table_writer:TableWriter"
    return Format(name, suffixes, "table:read", writer, settings={"usual": delimiter}, table=True)


def _read_only(name: str, suffixes: tuple[str, ...], module: str, binary: bool = False) -> Format:
    return Format(name, suffixes, f"{module}:read", structured=True, binary=binary)


def _document(
    name: str,
    suffixes: tuple[str, ...],
    module: str,
    amender: str = "documents:Amender",
    *,
    joins: bool = False,
    timed: bool = False,
    binary: bool = False,
) -> Format:
    return _read_only(name, suffixes, module, binary)._replace(
        builder=f"{module}:build", amender=amender, joins=joins, timed=timed, resumes=not binary
    )


_ALL = (
    _lines("text", "text:read"),
    Format("jsonl", (".jsonl", ".ndjson", ".json"), "jsonl:read", "jsonl:JsonWriter"),
    Format(
        "json",
        (".json",),
        "json_array:read",
        "json_array:ArrayWriter",
        structured=True,
        joins=False,
        resumes=False,
    ),
    _table("csv", (".csv",), ","),
    _table("tsv", (".tsv", ".tab"), "\t"),
    Format("conllu", (".conllu",), "conllu:read", "conllu:ConlluWriter", tokenised=True),
    _lines("3i4k", "labelled_lines:read"),
    _lines("transcript", "transcript:read", turns=True),
    _lines("mrda", "mrda:read", turns=True),
    _lines("swda", "transcript:read_barred", turns=True, tags=("tag",)),
    _document("xml", (".xml",), "corpus_xml.xml", _SENTENCES),
    _document("vrt", (".vrt", ".vert"), "corpus_xml.vrt", _SENTENCES, joins=True),
    _document("chat", (".cha",), "timed.chat", timed=True)._replace(
        builder="timed.chat_builder:build"
    ),
    _document("elan", (".eaf",), "timed.elan", timed=True),
    _document("textgrid", (".TextGrid",), "timed.textgrid", timed=True),
    _document(
        "parquet",
        (".parquet",),
        "sheets.parquet",
        "sheets.parquet_writer:ParquetAmender",
        binary=True,
    )._replace(builder="sheets.parquet_writer:build", typed=True),
    _document("xlsx", (".xlsx",), "sheets.xlsx", binary=True),
    _read_only("xls", (".xls",), "sheets.xlsx", binary=True),
    _read_only("ods", (".ods",), "sheets.xlsx", binary=True),
    _read_only("srt", (".srt",), "timed.subtitles"),
    _read_only("vtt", (".vtt",), "timed.subtitles"),
    _read_only("whisper", (".json",), "timed.whisper"),
    _read_only("docx", (".docx",), "timed.docx", binary=True),
)
FORMATS = {format.name: format for format in _ALL}
READABLE = tuple(FORMATS)
WRITABLE = tuple(format.name for format in _ALL if format.writable)
BY_SUFFIX = {suffix.lower(): format for format in reversed(_ALL) for suffix in format.suffixes}


def format_of(path: str, option: str) -> str:
    """The name of the format that a file's suffix stands for."""
    if suffix_of(path) not in BY_SUFFIX:
        raise IllocuteError(
            f"{path}: cannot tell the format from '{suffix_of(path)}'; "
            f"name it with {option}: {', '.join(WRITABLE if option == '--to' else READABLE)}"
        )
    return BY_SUFFIX[suffix_of(path)].name


def named(name: str, among: tuple[str, ...] = READABLE) -> Format:
    """The format of this name, or an error that lists the choices."""
    if name not in among:
        cause = (
            f"{name} can be read but not written" if name in FORMATS else f"unknown format '{name}'"
        )
        raise IllocuteError(f"{cause}; choose from {', '.join(among)}")
    return FORMATS[name]
