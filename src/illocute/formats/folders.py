"""The files that a folder stands for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from illocute.errors import IllocuteError
from illocute.formats.catalogue import BY_SUFFIX
from illocute.formats.names import STANDARD, is_recording, suffix_of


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
        named = [p for p in known if known[p] == only]
        files = named or [p for p in known if known[p] == _KEPT_AS.get(only, "text")] or texts
    else:
        files = list(known) or [path for path in paths if is_recording(path)]
    if not files:
        raise IllocuteError(f"{folder}: no file of a known format; name the format with --format")
    return Folder(files, sorted(set(texts) - set(files)))


_SUFFIXES = BY_SUFFIX.keys() - {""}
_KEPT_AS = {"whisper": "jsonl"}


def _fail(error: OSError) -> None:
    raise error


def files_in(paths: Iterable[str | os.PathLike[str]], only: str | None = None) -> list[str]:
    """The paths, with each folder's files in its place."""
    names = [os.fspath(path) for path in paths]
    return [
        f for name in names for f in (contents(name, only).files if is_folder(name) else [name])
    ]
