"""Read, tag and write, on all cores and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from illocute._util import parallel
from illocute._util.overwriting import inputs_protected
from illocute._util.paths import PathLike, Paths, path_list
from illocute._util.progress import progress
from illocute.audio.recogniser import Recogniser
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.names import STANDARD, is_recording
from illocute.formats.writing import NO_MORE, Writer
from illocute.models import loader
from illocute.models.base import Model, Preprocessors
from illocute.pipeline import listening
from illocute.pipeline.blocks import BlockTagger, TaggedBlock
from illocute.pipeline.jobs import run_jobs, wants_folder
from illocute.pipeline.outputs import format_for_parts, relinked, writer_for
from illocute.pipeline.resolving import resolved_column
from illocute.pipeline.resuming import (
    Checkpoint,
    FinishedFiles,
    drafted,
    folder_stamps,
    key_for,
    recordings_digest,
)
from illocute.pipeline.summary import TaggingSummary
from illocute.pipeline.workers import ModelSpec, distributed

Rendered = tuple[bytes | Callable[[], bytes], TaggingSummary]
"""A block's output or, if that depends on the blocks before it, what renders it."""


@inputs_protected()
def tag_files(
    model: Model | PathLike,
    inputs: Paths,
    output: PathLike = STANDARD,
    options: ReadOptions | None = None,
    *,
    output_format: str | None = None,
    set_aside: PathLike | None = None,
    split: bool = False,
    resolve: bool = False,
    explain: bool = False,
    live: bool = False,
    without: str | Sequence[str] = (),
    min_score: float | None = None,
    strict_audio: bool = False,
    recogniser: str | None = None,
    channels: bool = False,
    parser: str | None = None,
    sentiment: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **reading: Any,
) -> TaggingSummary:
    """Label the utterances in files, and write them with their labels, as `illocute tag` does.

    Args:
        model: A model, or a bundled name, a model folder or a rule file. Given by name or path,
            it lets an interrupted call resume, and rules parse in several processes.
        inputs: One file or folder, or several. A recording is transcribed first.
        output: A file, or a folder to get one for each input. `-` is standard output.
        options: How to read the inputs, as a whole; see `reading`.
        output_format: By default, from the output's name.
        set_aside: A file that gets the bad records, so that the run goes on.
        split: Whether to cut each record into sentences, or talk into acts, and label those.
        resolve: Whether to add each fragment as a full sentence, in the field `resolved`.
        explain: Whether to add why each text got its label.
        live: Whether to label each turn from the earlier turns alone.
        without: Labels not to give.
        min_score: A text that scores lower gets no label. By default, the model's own minimum.
        strict_audio: Whether to stop at a recording that cannot be heard.
        recogniser: A Whisper model's folder or name.
        channels: Whether each channel of a recording is a speaker, as in a call.
        parser: For rules given by name or path, as in `illocute.load`.
        sentiment: Likewise.
        threads: The most cores to use.
        scheduler: The address of a Dask cluster to run the model on.
        **reading: The command's input options, such as `format`, `encoding` and `text_column`.

    Returns:
        The number of `texts`, how many a cascade `passed_on`, and how many recordings could not
        be heard, as `audio_failures`.

    Example:
        >>> Path("in.txt").write_text("Is it far?")
        10
        >>> illocute.tag_files("en", "in.txt", "out.csv").texts
        1
    """
    paths, target, spec = path_list(inputs), os.fspath(output), None
    if not isinstance(model, Model):
        name, preprocessors = model, Preprocessors(parser, sentiment)
        model, spec = loader.load(name, preprocessors), ModelSpec.of(name, preprocessors)
    elif scheduler:
        raise IllocuteError("a cluster's workers load the model: give its name or its path")
    options = replace(options or ReadOptions(), **reading)
    options = replace(options, split=True) if split else options
    if options.split and not model.reads_text:
        raise IllocuteError(f"'{model.scheme.name}' reads no text, so it cannot label parts of one")
    finished = FinishedFiles(target) if spec and wants_folder(paths, target) else None
    summary = TaggingSummary()
    with distributed(model, spec, scheduler, threads) if spec else nullcontext(model) as model:
        tagger = BlockTagger(
            model,
            threads=threads,
            resolve=resolve,
            explain=explain,
            live=live,
            without=[without] if isinstance(without, str) else without,
            min_score=min_score,
            strict_audio=strict_audio or (len(paths) == 1 and is_recording(paths[0])),
            recogniser=Recogniser(recogniser, channels),
        )

        def run(files: list[str], target: str, options: ReadOptions) -> None:
            own = replace(tagger, options=options, target=target)
            name = output_format
            if options.split:
                from illocute.pipeline.splitting import Splitter, is_for_talk

                format = format_for_parts(files, target, options, output_format)
                own.splitter = Splitter(is_for_talk(model), own.options, len(files) > 1, format)
                name = format.name
            summary.add(_tag_into_file(own, files, name, spec, finished))

        aside, at_once = os.fspath(set_aside) if set_aside else None, model.thread_count(threads)
        with parallel.limited(threads):
            run_jobs(run, paths, target, options, output_format, aside, at_once)
    if finished:
        finished.close()
    summary.warn_of_audio()
    return summary


def _tag_into_file(
    tagger: BlockTagger,
    files: list[str],
    output_format: str | None,
    spec: ModelSpec | None,
    finished: FinishedFiles | None,
) -> TaggingSummary:
    options, target = tagger.options, tagger.target
    adds_fields = tagger.explain or tagger.resolve
    writer = writer_for(files, target, options, output_format, adds_fields)
    plain = replace(options, scheme=None, set_aside=None)
    reading = plain, options.set_aside is None, tagger.recogniser.channels
    tagging = tagger.explain, tagger.live, tagger.without, tagger.min_score, tagger.strict_audio
    others = [tagger.recogniser.name, *(spec.preprocessors if spec else ())]
    settings = spec, reading, output_format, tagging, tagger.resolve, others, folder_stamps(others)
    key = key_for(files, target, settings) if spec else None
    checkpoint = Checkpoint(key, partial(_recordings_now, tagger, files)) if key else None
    jobs = (partial(_render, job, tagger, writer) for job in tagger.jobs(files))
    if checkpoint and finished and (summary := finished.find(checkpoint, target)):
        deque(jobs if options.set_aside else (), 0)  # to set the same records aside again
        return summary
    summary = _write(jobs, writer, target, checkpoint, tagger.blocks_at_once)
    if checkpoint and finished:
        finished.add(checkpoint, target, summary)
    return summary


def _render(job: Callable[[], TaggedBlock], tagger: BlockTagger, writer: Writer) -> Rendered:
    (block, predictions), listens = job(), tagger.model.listens
    summary, more = TaggingSummary.of(predictions), NO_MORE
    if listens or isinstance(block, listening.SpokenBlock):
        more = listening.columns(block, predictions, tagger.target)
    if listens:
        summary.recordings_digest = recordings_digest(block, tagger.options)
    more = more or (relinked(block, tagger.target) if block.links_audio else {})
    more = {**more, **resolved_column(block, predictions)}
    render = partial(writer.render, block, predictions, more)
    return render if writer.in_order else render(), summary


def _recordings_now(tagger: BlockTagger, files: list[str], blocks: int | None) -> int:
    """The digest of the recordings that the first blocks link to, as those are now."""
    ignore = tagger.options.set_aside and (lambda *_: None)
    tagger = replace(tagger, options=replace(tagger.options, set_aside=ignore))
    parses = islice(chain.from_iterable(map(tagger.batches, files)), blocks)
    return sum(recordings_digest(parse().block, tagger.options) for parse in parses)


def _write(
    jobs: Iterable[Callable[[], Rendered]],
    writer: Writer,
    target: str,
    checkpoint: Checkpoint | None,
    threads: int,
) -> TaggingSummary:
    if not writer.resumes:
        checkpoint = None
    with drafted(target, checkpoint) as draft, progress("tagging", "texts") as advance:

        def add(rendered: Rendered) -> None:
            draft.add(_bytes(rendered), rendered[1])
            advance(rendered[1].texts)

        jobs, begun = iter(jobs), not writer.in_order
        for job in islice(jobs, draft.blocks):
            begun = begun or bool(_bytes(job()))  # a table's columns are those of its first rows
        parallel.each(jobs, add, threads)
        writer.finish(draft.write)
    return draft.summary


def _bytes(rendered: Rendered) -> bytes:
    return rendered[0]() if callable(rendered[0]) else rendered[0]
