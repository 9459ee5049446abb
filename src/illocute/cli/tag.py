"""Label each utterance in files or standard input."""

import argparse
import os
import sys

from illocute.cli.options import add_files, add_preprocessors, add_reading, add_workers, reading
from illocute.formats.names import STANDARD


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-m",
        "--model",
        help="a bundled name, a model folder or a rule file (default: multi)",
    )
    add_files(parser, "by its name, else as the input; jsonl for lines")
    parser.add_argument("--explain", action="store_true", help="say why each text got its label")
    parser.add_argument(
        "--split", action="store_true", help="cut records into sentences or acts, and label each"
    )
    parser.add_argument(
        "--resolve", action="store_true", help="add each fragment as a full sentence; needs en-nsu"
    )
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
    parser.add_argument(
        "--min-score",
        type=float,
        metavar="X",
        help="give no label under this score (default: the model's own minimum, if any)",
    )
    audio = parser.add_argument_group("audio")
    audio.add_argument(
        "--strict-audio", action="store_true", help="stop at a recording that cannot be heard"
    )
    audio.add_argument(
        "--channels", action="store_true", help="take each channel of a recording for a speaker"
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


def run(options: argparse.Namespace) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused here, and its threads spin at first
    from illocute.pipeline.tagging import tag_files

    summary = tag_files(
        options.model,
        options.files,
        options.output,
        reading(options),
        output_format=options.to,
        set_aside=options.set_aside,
        split=options.split,
        resolve=options.resolve,
        explain=options.explain,
        live=options.live or (options.files == [STANDARD] and sys.stdin.isatty()),
        without=options.without,
        min_score=options.min_score,
        strict_audio=options.strict_audio,
        recogniser=options.recogniser,
        channels=options.channels,
        parser=options.parser,
        sentiment=options.sentiment,
        threads=options.threads,
        scheduler=options.scheduler,
    )
    if summary.passed_on is not None and summary.texts:
        counts = f"{summary.passed_on:,} of {summary.texts:,}"
        print(f"Passed on {counts} ({summary.passed_on / summary.texts:.1%}).", file=sys.stderr)
