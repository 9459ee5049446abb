"""Choosing an output's format, and keeping it from replacing an input."""

import os
import stat
import sys
from pathlib import Path
from typing import TextIO

from illocute.errors import IllocuteError
from illocute.formats.names import LINES, STANDARD, format_of, suffix_of


def output_format_for(target: str, input_formats: set[str]) -> str:
    if suffix_of(target):
        named = format_of(target, "--to")
        alike = named == "text" and len(input_formats) == 1 and input_formats <= LINES
        return min(input_formats) if alike else named
    if len(input_formats) == 1 and not input_formats & LINES:
        return min(input_formats)
    return "jsonl"


def refuse_to_overwrite(files: list[str], target: str) -> None:
    """Also sees through links and shell redirection, and fails early on a missing input."""
    written = _status(target, sys.stdout)
    for file in files:
        read = _status(file, sys.stdin)
        if read is None and file != STANDARD:
            raise IllocuteError(f"{file}: no such file")
        if read and written and stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
            name = "standard output" if target == STANDARD else target
            raise IllocuteError(f"{name}: the output would overwrite an input; choose another name")


def _status(path: str, standard: TextIO) -> os.stat_result | None:
    try:
        return os.fstat(standard.fileno()) if path == STANDARD else Path(path).stat()
    except (OSError, ValueError):
        return None
