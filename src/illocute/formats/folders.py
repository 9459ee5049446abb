"""The files that a folder stands for."""

import os
from pathlib import Path
from typing import NamedTuple

from illocute._util.paths import Paths, path_list
from illocute.errors import IllocuteError, warn
from illocute.formats.catalogue import BY_SUFFIX, named
from illocute.formats.names import STANDARD, is_recording, suffix_of

MOST_NAMED = 20


class Folder(NamedTuple):
    files: list[str]
    passed_over: list[str]
    """Files of no format that we know. Recordings beside transcripts belong to those."""


def is_folder(path: str) -> bool:
    return path != STANDARD and Path(path).is_dir()


def contents(folder: str, only: str | None = None, output: str = STANDARD) -> Folder:
    """In order of name, at any depth, without hidden files and without an output folder."""
    found, written = [], Path(output).resolve()
    for parent, folders, names in os.walk(folder, onerror=_fail):
        folders[:] = [f for f in folders if f[0] != "." and Path(parent, f).resolve() != written]
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    paths = [str(path) for path in sorted(found) if path.is_file()]
    texts = [path for path in paths if not is_recording(path)]
    known = {
        path: BY_SUFFIX[suffix_of(path)].name for path in texts if suffix_of(path) in _SUFFIXES
    }
    if only:
        own = [p for p in known if suffix_of(p) in map(str.lower, named(only).suffixes)]
        files = own or [p for p in known if known[p] == "text"] or texts
    else:
        files = list(known) or [path for path in paths if is_recording(path)]
    if not files:
        raise IllocuteError(f"{folder}: no file of a known format; name the format with --format")
    return Folder(files, sorted(set(texts) - set(files)))


_SUFFIXES = BY_SUFFIX.keys() - {""}


def _fail(error: OSError) -> None:
    raise error


def files_in(paths: Paths, only: str | None = None) -> list[str]:
    """One path or several, with each folder's files in its place. Its other files are named."""
    files = []
    for path in path_list(paths):
        found = contents(path, only) if is_folder(path) else Folder([path], [])
        name_passed_over(found.passed_over)
        files += found.files
    return files


def name_passed_over(files: list[str]) -> None:
    if files:
        more = f" and {len(files) - MOST_NAMED:,} more" * (len(files) > MOST_NAMED)
        names = ", ".join(files[:MOST_NAMED])
        warn(f"passed over {names}{more}: not of a format that is read; --format chooses one")
