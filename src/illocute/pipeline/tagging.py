"""Read, tag and write, on all cores and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.batches import Batch, batches
from illocute.formats.folders import files_in
from illocute.formats.names import STANDARD, is_recording
from illocute.formats.streams import open_output
from illocute.models.base import Model
from illocute.models.recogniser import Recogniser
from illocute.pipeline import listening
from illocute.pipeline.outputs import refuse_to_overwrite, relinked, writer_for
from illocute.predictions import Predictions
from illocute.progress import progress

FAULTS_KEPT = 20


@dataclass
class Tally:
    texts: int = 0
    passed_on: int | None = None
    """How many went to the second stage, if the model is a cascade."""
    unheard: int = 0
    """How many recordings were needed and could not be heard."""
    faults: list[str] = field(default_factory=list)
    """What was wrong with the first few of those."""

    def add(self, predictions: Predictions) -> None:
        self.texts += len(predictions)
        if predictions.passed_on is not None:
            self.passed_on = (self.passed_on or 0) + int(predictions.passed_on.sum())
        self.unheard += len(faults := predictions.audio_errors)
        self.faults += faults[: FAULTS_KEPT - len(self.faults)]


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
    without: Sequence[str] = (),
    strict_audio: bool = False,
    recogniser: Recogniser | None = None,
    tally: Tally | None = None,
) -> Tally:
    """Tag the inputs, in order, into one output. `-` is standard input or output.

    An input that is itself a recording is transcribed first, unless the model reads no text.
    """
    options = replace(options or ReadOptions(), scheme=model.scheme)
    files, target = files_in(inputs, options.format), os.fspath(output)
    refuse_to_overwrite(files, target)
    spoken = {file for file in files if is_recording(file) and not options.format}
    writer = writer_for(files, target, options, output_format, explain)
    recogniser = recogniser or Recogniser()
    without = [model.labels[at] if (at := model.scheme.find(x)) is not None else x for x in without]

    def batches_of(file: str) -> Iterable[Callable[[], Batch]]:
        if file in spoken:
            return [partial(listening.spoken, file, target, model, recogniser)]
        return batches(file, options, model.reads_details, *model.reach.given(live), model.listens)

    blocks = chain.from_iterable(list(map(batches_of, files)))
    workers, within, tally = model.thread_count(threads), 1, tally or Tally()
    if model.needs_audio:  # one block of recordings is work enough for all cores
        workers, within = within, workers

    with (
        open_output(target) as write,
        progress("tagging", "texts") as advance,
        ThreadPoolExecutor(workers) as pool,
    ):

        def work(parse: Callable[[], Batch], wait_for_earlier: Callable[[], None]) -> None:
            try:
                block, items, rows = parse()
                predictions = model.tag_rows(items, rows, within, explain, live)
                predictions = predictions.without(*without) if without else predictions
                if strict_audio and predictions.audio_errors:
                    raise IllocuteError(predictions.audio_errors[0])
                more = listening.columns(block, predictions, target) if model.listens else {}
                more = more or (relinked(block, target) if block.links_audio else {})
                data = None if writer.in_order else writer.render(block, predictions, more)
            finally:
                wait_for_earlier()  # which raises the earliest error, if there is one
            write(writer.render(block, predictions, more) if data is None else data)
            advance(len(predictions))
            tally.add(predictions)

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
        writer.finish(write)
    return tally
