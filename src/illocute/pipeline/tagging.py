"""Read, tag and write, on all cores and in bounded memory."""

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from illocute._util import parallel
from illocute._util.overwriting import inputs_protected
from illocute._util.paths import PathLike, Paths, path_list
from illocute.audio.recogniser import Recogniser
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.names import STANDARD, is_recording
from illocute.models import loader
from illocute.models.base import Model, Preprocessors
from illocute.pipeline.blocks import BlockTagger
from illocute.pipeline.file_tagging import FileJob
from illocute.pipeline.jobs import run_jobs, wants_folder
from illocute.pipeline.keywords import read_options
from illocute.pipeline.resuming import FinishedFiles, folder_stamps, key_for
from illocute.pipeline.summary import TaggingSummary
from illocute.pipeline.workers import ModelSpec, RemoteModel, distributed


@inputs_protected()
def tag_files(
    model: Model | PathLike | None,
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
        model: A model, or its name or path; `None` is `multi`. Given by name or path, it lets an
            interrupted call resume, and rules parse in several processes.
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
        **reading: As for `read`.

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
        name, preprocessors = model or loader.DEFAULT_MODEL, Preprocessors(parser, sentiment)
        model, spec = loader.load(name, preprocessors), ModelSpec.of(name, preprocessors)
    elif scheduler:
        raise IllocuteError("a cluster's workers load the model: give its name or its path")
    options = read_options(reading, options)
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

        whole = None
        if scheduler and isinstance(model, RemoteModel):
            from illocute.pipeline.whole_files import WholeFiles

            whole = WholeFiles(model)
        do = whole.run if whole else FileJob.run

        def run(files: list[str], target: str, options: ReadOptions) -> None:
            own = replace(tagger, options=options, target=target)
            job = FileJob(files, output_format, _key(own, files, output_format, spec))
            summary.add(_unless_finished(do, job, own, finished))

        aside, at_once = os.fspath(set_aside) if set_aside else None, model.thread_count(threads)
        with parallel.limited(threads):
            elsewhere = whole.choose if whole else None
            run_jobs(run, paths, target, options, output_format, aside, at_once, elsewhere)
    if finished:
        finished.close()
    summary.warn_of_audio()
    return summary


def _key(
    tagger: BlockTagger, files: list[str], output_format: str | None, spec: ModelSpec | None
) -> str | None:
    if spec is None:
        return None
    options = tagger.options
    plain = replace(options, scheme=None, set_aside=None)
    reading = plain, options.set_aside is None, tagger.recogniser.channels
    tagging = tagger.explain, tagger.live, tagger.without, tagger.min_score, tagger.strict_audio
    others = [tagger.recogniser.name, *spec.preprocessors]
    settings = spec, reading, output_format, tagging, tagger.resolve, others, folder_stamps(others)
    return key_for(files, tagger.target, settings)


def _unless_finished(
    do: Callable[[FileJob, BlockTagger], TaggingSummary],
    job: FileJob,
    tagger: BlockTagger,
    finished: FinishedFiles | None,
) -> TaggingSummary:
    if not (finished and (checkpoint := job.checkpoint(tagger))):
        return do(job, tagger)
    if summary := finished.find(checkpoint, tagger.target):
        if tagger.options.set_aside:
            do(job._replace(only_read=True), tagger)
        return summary
    summary = do(job, tagger)
    finished.add(checkpoint, tagger.target, summary)
    return summary
