"""Label each utterance in files or standard input."""

import argparse
import os
import sys
from functools import partial

from illocute.cli.options import (
    add_files,
    add_preprocessors,
    add_reading,
    add_workers,
    for_each_output,
    load,
    preprocessors,
    reading,
    report_unheard,
)
from illocute.formats.names import STANDARD


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m", "--model", required=True, help="a bundled name, a model folder or a rule file"
    )
    add_files(parser, "by its name, else as the input; jsonl for lines")
    parser.add_argument("--explain", action="store_true", help="say why each text got its label")
    parser.add_argument("--split", action="store_true", help="split running text into sentences")
    parser.add_argument(
        "--live", action="store_true", help="answer each turn at once, from earlier turns alone"
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        metavar="LABEL",
        help="give the likeliest of the other labels, as for intonation_dependent; repeatable",
    )
    audio = parser.add_argument_group("audio")
    audio.add_argument(
        "--strict-audio", action="store_true", help="stop at a recording that cannot be heard"
    )
    audio.add_argument(
        "--recogniser",
        metavar="NAME",
        help="for a FILE that is a recording: a Whisper model's folder or Hugging Face name "
        "(default: openai/whisper-small)",
    )
    add_workers(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=False)


def _start_numba() -> None:
    """Numba's first call imports SciPy's BLAS, if installed: a quarter of our start-up, unused."""
    from illocute.data.utterances import Utterances

    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            _ = Utterances([""]).packed
        finally:
            del sys.modules[blas]


def run(options: argparse.Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and its threads spin at first
    from illocute.audio.recogniser import Recogniser
    from illocute.pipeline.jobs import wants_folder
    from illocute.pipeline.resuming import Ledger
    from illocute.pipeline.tagging import tag_files
    from illocute.pipeline.tally import Tally
    from illocute.pipeline.workers import Recipe, spread

    model = load(options.model, options)
    _start_numba()
    recipe, tally = Recipe.of(options.model, preprocessors(options)), Tally()
    ledger = Ledger(options.output) if wants_folder(options.files, options.output) else None
    with spread(model, recipe, options.scheduler, options.threads) as model:
        tag = partial(
            tag_files,
            model,
            tally=tally,
            output_format=options.to,
            threads=options.threads,
            explain=options.explain,
            live=options.live or (options.files == [STANDARD] and sys.stdin.isatty()),
            without=options.without,
            strict_audio=options.strict_audio,
            recogniser=Recogniser(options.recogniser),
            fingerprint=recipe,
            ledger=ledger,
        )
        read = reading(options, model.scheme.language if options.split else None)
        for_each_output(tag, options, read, model.thread_count(options.threads))
    if ledger:
        ledger.close()
    if tally.passed_on is not None and tally.texts:
        share = tally.passed_on / tally.texts
        print(f"Passed on {tally.passed_on:,} of {tally.texts:,} ({share:.1%}).", file=sys.stderr)
    report_unheard(tally.faults, tally.unheard, model)
