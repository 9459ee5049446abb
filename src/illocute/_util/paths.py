"""Paths as users give them, and as they are written into files."""

import os
from collections.abc import Iterable
from pathlib import Path

from illocute.errors import IllocuteError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]
"""One path or several."""


def path_list(paths: Paths) -> list[str]:
    several = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if hasattr(paths, "columns") or not all(isinstance(x, str | os.PathLike) for x in several):
        raise IllocuteError("expected a path or several; save records or a table as a file first")
    return [os.fspath(path) for path in several]


def relative(path: PathLike, folder: PathLike) -> str:
    """The path from the folder, with forward slashes; absolute if it is on another drive."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return Path(path).absolute().as_posix()
