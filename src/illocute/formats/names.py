"""What a file's name says: its suffix, its compression, and whether it is a recording."""

from pathlib import PurePath

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
RECORDINGS = (".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".mp4", ".aac", ".webm")
STANDARD = "-"
"""Stands for standard input or output."""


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
