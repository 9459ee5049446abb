"""Files and folders that appear whole or not at all, and temporary files."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from illocute._util.overwriting import refuse_input
from illocute.errors import IllocuteError


@contextmanager
def staged(target: Path, keep: Callable[[BaseException], bool] | None = None) -> Iterator[Path]:
    """Yield a path of the same name to write to; on success, it takes the target's place.

    After an error it is removed, unless `keep` wants it. A run's input is never replaced.
    """
    refuse_input(target)
    final = Path(os.path.realpath(target))  # write through a link, do not replace it
    try:
        stage = Path(tempfile.mkdtemp(prefix=".illocute-", dir=final.parent))
    except OSError as error:
        raise IllocuteError(f"{target}: cannot write there: {error.strerror}") from error
    kept = False
    try:
        draft = stage / target.name
        yield draft
        refuse_input(target)
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except BaseException as error:
        kept = keep is not None and keep(error)
        raise
    finally:
        if not kept:
            shutil.rmtree(stage, ignore_errors=True)


def no_room(error: OSError) -> IllocuteError:
    """Temporary files are often on another disk than the output, so say which one is full."""
    return IllocuteError(
        f"{tempfile.gettempdir()}: cannot write temporary files: {error.strerror or error}; "
        "make room there, or name another folder in TMPDIR"
    )


@contextmanager
def filling(store: IO[bytes]) -> Iterator[None]:
    """Around the writing of a temporary file."""
    try:
        yield
        store.flush()
    except OSError as error:
        with suppress(OSError):  # or closing it later would try to write the rest again
            store.close()
        raise no_room(error) from error
