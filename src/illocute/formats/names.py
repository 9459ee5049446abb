"""The names of the formats, and how a file's name gives one. Light, for the command's help."""

from pathlib import PurePath

from illocute.errors import IllocuteError

FORMATS = ("text", "jsonl", "csv", "tsv", "conllu", "3i4k", "transcript", "mrda", "swda")
TABLES, TURNS = {"csv", "tsv"}, {"transcript", "mrda", "swda"}
LINES = {"text", "3i4k", *TURNS}
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
RECORDINGS = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm")
STANDARD = "-"
"""Stands for standard input or output."""

_BY_SUFFIX = {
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
}


def compression_of(path: str) -> str | None:
    suffix = PurePath(path).suffix.lower()
    return suffix[1:] if suffix in COMPRESSIONS else None


def suffix_of(path: str) -> str:
    """The suffix that names the format: `.csv` for `a.CSV.gz`."""
    name = PurePath(path)
    return (name.with_suffix("") if compression_of(path) else name).suffix.lower()


def is_recording(path: str) -> bool:
    return PurePath(path).suffix.lower() in RECORDINGS


def format_of(path: str, option: str) -> str:
    if suffix_of(path) not in _BY_SUFFIX:
        raise IllocuteError(
            f"{path}: cannot tell the format from '{suffix_of(path)}'; "
            f"name it with {option}: {', '.join(FORMATS)}"
        )
    return _BY_SUFFIX[suffix_of(path)]
