"""Read, tag and write, on all cores and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

from illocute.errors import IllocuteError
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.batches import Batch, batches
from illocute.formats.names import LINES, STANDARD
from illocute.formats.streams import open_output
from illocute.models.base import Model
from illocute.pipeline.outputs import output_format_for, refuse_to_overwrite
from illocute.progress import progress


@dataclass
class Tally:
    texts: int = 0
    passed_on: int | None = None
    """How many went to the second stage, if the model is a cascade."""


def tag_files(
    model: Model,
    inputs: Sequence[str | os.PathLike[str]],
    output: str | os.PathLike[str] = STANDARD,
    options: ReadOptions | None = None,
    *,
    output_format: str | None = None,
    threads: int | None = None,
    explain: bool = False,
    live: bool = False,
) -> Tally:
    """Tag the inputs, in order, into one output. `-` is standard input or output."""
    files, target = [os.fspath(path) for path in inputs], os.fspath(output)
    options = replace(options or ReadOptions(), scheme=model.scheme)
    refuse_to_overwrite(files, target)
    formats = {registry.input_format(file, options) for file in files}
    output_format = output_format or output_format_for(target, formats)
    if explain and output_format in LINES:
        raise IllocuteError(f"{target}: plain lines have no room for explanations; write .jsonl")
    writer = registry.writer(output_format, model.scheme, formats)
    blocks = chain.from_iterable(
        [batches(f, options, model.reads_details, *model.reach.given(live)) for f in files]
    )
    workers, tally = model.thread_count(threads), Tally()

    with (
        open_output(target) as write,
        progress("tagging", "texts") as advance,
        ThreadPoolExecutor(workers) as pool,
    ):

        def work(parse: Callable[[], Batch], wait_for_earlier: Callable[[], None]) -> None:
            try:
                block, items, rows = parse()
                predictions = model.tag_rows(items, rows, 1, explain, live)
                data = None if writer.in_order else writer.render(block, predictions)
            finally:
                wait_for_earlier()  # which raises the earliest error, if there is one
            write(writer.render(block, predictions) if data is None else data)
            advance(len(predictions))
            tally.texts += len(predictions)
            if predictions.passed_on is not None:
                tally.passed_on = (tally.passed_on or 0) + int(predictions.passed_on.sum())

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
    return tally
