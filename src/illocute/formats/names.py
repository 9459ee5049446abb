"""The names of the formats, and how a file's name gives one. Light, for the command's help."""

from pathlib import PurePath

from illocute.errors import IllocuteError

FORMATS = ("text", "jsonl", "csv", "tsv", "conllu", "3i4k", "transcript", "mrda", "swda")
"""Those whose records can be joined and reordered as they are written."""
WRITABLE = (*FORMATS, "xml", "vrt", "chat", "elan", "textgrid", "parquet", "xlsx")
READABLE = (*WRITABLE, "srt", "vtt", "whisper")
STRUCTURED = {*READABLE} - {*FORMATS}
TIMED, BINARY = {"chat", "elan", "textgrid"}, {"parquet", "xlsx"}
TABLES, TURNS = {"csv", "tsv"}, {"transcript", "mrda", "swda"}
LINES = {"text", "3i4k", *TURNS}
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
RECORDINGS = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm")
STANDARD = "-"
"""Stands for standard input or output."""

BY_SUFFIX = {
    "": "text",
    ".txt": "text",
    ".text": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".conllu": "conllu",
    ".xml": "xml",
    ".vrt": "vrt",
    ".vert": "vrt",
    ".cha": "chat",
    ".eaf": "elan",
    ".textgrid": "textgrid",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".srt": "srt",
    ".vtt": "vtt",
}
SUFFIXES = {
    **dict.fromkeys(LINES, ".txt"),
    **{name: suffix for suffix, name in reversed(BY_SUFFIX.items()) if suffix},
    "textgrid": ".TextGrid",
}
"""The usual one of each format."""


def compression_of(path: str) -> str | None:
    suffix = PurePath(path).suffix.lower()
    return suffix[1:] if suffix in COMPRESSIONS else None


def _unpacked(path: str) -> PurePath:
    return PurePath(path).with_suffix("") if compression_of(path) else PurePath(path)


def suffix_of(path: str) -> str:
    """The suffix that names the format: `.csv` for `a.CSV.gz`."""
    return _unpacked(path).suffix.lower()


def stem_of(path: str) -> str:
    return _unpacked(path).stem


def is_recording(path: str) -> bool:
    return PurePath(path).suffix.lower() in RECORDINGS


def format_of(path: str, option: str) -> str:
    if suffix_of(path) not in BY_SUFFIX:
        raise IllocuteError(
            f"{path}: cannot tell the format from '{suffix_of(path)}'; "
            f"name it with {option}: {', '.join(WRITABLE if option == '--to' else READABLE)}"
        )
    return BY_SUFFIX[suffix_of(path)]
