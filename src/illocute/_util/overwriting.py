"""No output replaces a file that the same run reads.

Within `inputs_protected`, an audit hook notes each file that Python opens, whatever it is opened
for, and `atomic.staged` refuses to replace any of them. So no command has a list of its inputs to
keep up to date. Files are compared by identity, which sees through links and redirection.
"""

import errno
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, TextIO

from illocute._util.paths import PathLike, Paths, path_list
from illocute.errors import OverwriteError

CAUSE = "the output would overwrite an input; choose another name"

Identity = tuple[int, int]
_inputs: dict[Identity, PathLike | int] = {}
_redirected: list[Identity | None] = []
"""For each run under way, the file that standard output goes to."""
_lock = threading.Lock()


@contextmanager
def inputs_protected() -> Iterator[None]:
    """Around a command, or a function that does a command's work. Runs may be nested."""
    with _lock:
        _install_hook()
        _redirected.append(output := _identity(_descriptor(sys.stdout)))
    try:
        if found := _identity(descriptor := _descriptor(sys.stdin)):
            _inputs[found] = descriptor
        yield
    finally:
        with _lock:
            _redirected.remove(output)
            if not _redirected:
                _inputs.clear()


def protect(paths: Paths) -> None:
    """Name files that the run will open only later, or not through Python, or must keep anyway."""
    for path in path_list(paths) if _redirected else ():
        if (found := _identity(path)) and found in _redirected:
            raise OverwriteError(f"{path}: standard output is this file, so {CAUSE}")
        if found:
            _inputs[found] = os.path.abspath(path)  # noqa: PTH100


def protected_paths() -> set[str]:
    """For a process that does part of another's run, and must tell it what has been read."""
    return {path for path in list(_inputs.values()) if isinstance(path, str)}


@contextmanager
def inspecting(target: PathLike) -> Iterator[None]:
    """Around a look into an earlier output, which does not make it an input."""
    refuse_input(target)
    try:
        yield
    finally:
        if found := _identity(target):
            _inputs.pop(found, None)


def refuse_input(target: PathLike | None) -> None:
    """Raise if this output is a protected file. None is standard output."""
    found = _identity(_descriptor(sys.stdout) if target is None else target)
    # A new file can get the identity of one that was deleted.
    if found in _inputs and found and _identity(_inputs[found]) == found:
        raise OverwriteError(f"{target or 'standard output'}: {CAUSE}")


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _redirected:
        return
    path, _, flags = arguments
    if isinstance(path, int) or flags & os.O_WRONLY or not (found := _identity(path)):
        return
    if found in _redirected:  # as an OSError, which whoever opens a file is ready for
        raise PermissionError(errno.EACCES, f"standard output is this file, so {CAUSE}", path)
    _inputs[found] = os.path.abspath(path)  # noqa: PTH100


def _descriptor(stream: TextIO) -> int:
    with suppress(AttributeError, OSError, ValueError):
        return stream.fileno()
    return -1


def _identity(path: PathLike | int) -> Identity | None:
    """None for anything but a regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
