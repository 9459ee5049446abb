"""Read, tag and write, on all cores and in bounded memory."""

import os
import stat
import sys
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TextIO

from illocute.errors import IllocuteError
from illocute.formats import registry
from illocute.formats.base import Parse, ReadOptions
from illocute.formats.names import STANDARD, format_of, suffix_of
from illocute.formats.streams import open_output
from illocute.models.base import Model
from illocute.progress import progress


def tag_files(
    model: Model,
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] = STANDARD,
    options: ReadOptions | None = None,
    *,
    output_format: str | None = None,
    threads: int | None = None,
) -> None:
    """Tag the inputs, in order, into one output. `-` is standard input or output."""
    files, target = [os.fspath(path) for path in inputs], os.fspath(output)
    options = replace(options or ReadOptions(), scheme=model.scheme)
    _refuse_to_overwrite(files, target)
    formats = {registry.input_format(file, options) for file in files}
    output_format = output_format or _output_format(target, formats)
    writer = registry.writer(output_format, model.scheme, formats == {output_format})
    blocks = chain.from_iterable([registry.read(file, options) for file in files])
    workers = model.thread_count(threads)

    with (
        open_output(target) as write,
        progress("tagging", "texts") as advance,
        ThreadPoolExecutor(workers) as pool,
    ):

        def work(parse: Parse, wait_for_earlier: Callable[[], None]) -> None:
            try:
                block = parse()
                predictions = model.tag(block.texts, threads=1)
                data = None if writer.in_order else writer.render(block, predictions)
            finally:
                wait_for_earlier()  # which raises the earliest error, if there is one
            write(writer.render(block, predictions) if data is None else data)
            advance(len(predictions))

        # Each task writes its own block, so an answer goes out even while we wait for more input.
        running: deque[Future[None]] = deque()
        try:
            for parse in blocks:
                running.append(
                    pool.submit(work, parse, running[-1].result if running else lambda: None)
                )
                if len(running) > 2 * workers:
                    running.popleft().result()
        finally:
            if running:
                running[-1].result()


def _output_format(target: str, input_formats: set[str]) -> str:
    if suffix_of(target):
        named = format_of(target, "--to")
        return "3i4k" if named == "text" and input_formats == {"3i4k"} else named
    if len(input_formats) == 1 and not input_formats & {"text", "3i4k"}:
        return min(input_formats)
    return "jsonl"


def _refuse_to_overwrite(files: list[str], target: str) -> None:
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
