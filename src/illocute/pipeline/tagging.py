"""Read, tag and write, on all cores and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from illocute._util import parallel
from illocute._util.progress import progress
from illocute.audio.recogniser import Recogniser
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.batches import Batch, batches
from illocute.formats.folders import files_in
from illocute.formats.names import STANDARD, is_recording
from illocute.formats.writing import Writer
from illocute.models.base import Model
from illocute.pipeline import listening
from illocute.pipeline.outputs import refuse_to_overwrite, relinked, writer_for
from illocute.pipeline.resuming import Ledger, drafted, key_for
from illocute.pipeline.tally import Tally

Tagged = tuple[bytes | Callable[[], bytes], Tally]
"""A block's output or, if that depends on the blocks before it, what renders it."""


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
    fingerprint: object = None,
    ledger: Ledger | None = None,
) -> Tally:
    """Tag the inputs, in order, into one output. `-` is standard input or output.

    An input that is itself a recording is transcribed first, unless the model reads no text.
    Given a `fingerprint` that tells this model from all others, an interrupted run resumes.
    """
    options = replace(options or ReadOptions(), scheme=model.scheme)
    files, target = files_in(inputs, options.format), os.fspath(output)
    refuse_to_overwrite(files, target)
    spoken = {file for file in files if is_recording(file) and not options.format}
    writer = writer_for(files, target, options, output_format, explain)
    recogniser, tally = recogniser or Recogniser(), tally or Tally()
    without = [model.labels[at] if (at := model.scheme.find(x)) is not None else x for x in without]
    workers, within = model.thread_count(threads), 1
    if model.needs_audio:  # one block of recordings is work enough for all cores
        workers, within = within, workers

    def batches_of(file: str) -> Iterable[Callable[[], Batch]]:
        if file in spoken:
            return [partial(listening.spoken, file, target, model, recogniser)]
        return batches(
            file, options, model.reads_details, *model.context_window.given(live), model.listens
        )

    def tag(parse: Callable[[], Batch]) -> Tagged:
        block, items, rows = parse()
        predictions = model.tag_rows(items, rows, within, explain, live)
        predictions = predictions.without(*without) if without else predictions
        if strict_audio and predictions.audio_errors:
            raise IllocuteError(predictions.audio_errors[0])
        more = listening.columns(block, predictions, target) if model.listens else {}
        more = more or (relinked(block, target) if block.links_audio else {})
        render = partial(writer.render, block, predictions, more)
        return render if writer.in_order else render(), Tally.of(predictions)

    reading = replace(options, scheme=None, set_aside=None), options.set_aside is None
    settings = reading, output_format, explain, live, without, strict_audio, recogniser.name
    key = key_for(files, target, (fingerprint, settings)) if fingerprint else None
    with parallel.limited(threads):
        blocks = chain.from_iterable(list(map(batches_of, files)))
        if key and ledger and (finished := ledger.find(key, target)):
            deque(blocks if options.set_aside else (), 0)  # to set the same records aside again
            tally.add(finished)
            return tally
        jobs = (partial(tag, parse) for parse in blocks)
        own = _write(jobs, writer, target, key, workers)
    if key and ledger:
        ledger.add(key, target, own)
    tally.add(own)
    return tally


def _write(
    jobs: Iterable[Callable[[], Tagged]], writer: Writer, target: str, key: str | None, workers: int
) -> Tally:
    if not writer.resumes:
        key = None
    with (
        drafted(target, key) as draft,
        progress("tagging", "texts") as advance,
    ):

        def add(tagged: Tagged) -> None:
            draft.add(_bytes(tagged), tagged[1])
            advance(tagged[1].texts)

        jobs, begun = iter(jobs), not writer.in_order
        for job in islice(jobs, draft.blocks):
            begun = begun or bool(_bytes(job()))  # a table's columns are those of its first rows
        parallel.each(jobs, add, workers)
        writer.finish(draft.write)
    return draft.tally


def _bytes(tagged: Tagged) -> bytes:
    return tagged[0]() if callable(tagged[0]) else tagged[0]
