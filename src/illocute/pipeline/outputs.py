"""An output's format; keeping it from replacing an input, and its paths from breaking."""

import os
import stat
import sys
from collections.abc import Callable
from functools import lru_cache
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


def moves(file: str, target: str) -> bool:
    """Whether the output is known to lie in another folder than the input."""
    old, new = (Path(name).parent.resolve() for name in (file, target))
    return old != new and target not in (STANDARD, "/dev/stdout")


def way_to(folder: Path, target: str) -> Path:
    """A folder as seen from that of the output; for standard output, from the current one."""
    old, new = folder.resolve(), Path("" if target == "/dev/stdout" else target).parent.resolve()
    return Path(os.path.relpath(old, new)) if old.drive == new.drive else old


def audio_folders(file: str, target: str) -> Callable[[str, str], str | None]:
    """From a record's `audio` and `audio_folder` to the `audio_folder` that it needs in the output.

    That lets `audio` stay as it was written.
    """
    way = lru_cache(lambda folder: way_to(Path(file).parent / folder.strip(), target).as_posix())
    return lambda audio, folder: (
        way(folder) if audio.strip() and not Path(audio.strip()).is_absolute() else folder or None
    )


def _status(path: str, standard: TextIO) -> os.stat_result | None:
    try:
        return os.fstat(standard.fileno()) if path == STANDARD else Path(path).stat()
    except (OSError, ValueError):
        return None
