"""Join two models: the second labels only what the first passes on."""

import argparse
import sys

from illocute.cli.learning import add_output
from illocute.cli.options import add_preprocessors, add_reading, fraction, load, reading
from illocute.errors import IllocuteError


def reading_of(text: str) -> tuple[str, str]:
    heard, _, label = text.partition("=")
    if not (heard and label):
        raise argparse.ArgumentTypeError(f"must be two labels with = between them, not '{text}'")
    return heard, label


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", help="the model that sees every text")
    parser.add_argument("second", help="the model that sees those passed on")
    add_output(parser)
    gate = parser.add_argument_group("gate")
    gate.add_argument(
        "--label", action="append", default=[], help="pass on texts with this label; repeatable"
    )
    either = gate.add_mutually_exclusive_group()
    either.add_argument("--confidence", type=fraction, help="pass on texts with a lower score")
    either.add_argument(
        "--share", type=fraction, help="pass on this share of texts, the least certain"
    )
    gate.add_argument(
        "--sample", nargs="+", metavar="FILE", help="for --share: your input, or texts like it"
    )
    gate.add_argument(
        "--probability", type=fraction, help="pass on texts whose --label has this much, or wins"
    )
    audio = parser.add_argument_group("for a second model that listens")
    audio.add_argument(
        "--revise",
        action="append",
        default=[],
        metavar="LABEL",
        help="share out only the probability of this label and of --label; repeatable",
    )
    audio.add_argument(
        "--reading",
        action="append",
        default=[],
        type=reading_of,
        metavar="HEARD=LABEL",
        help="what one of its labels means, as in high_rise=question; repeatable",
    )
    audio.add_argument(
        "--weight", type=fraction, help="how much the text counts against the voice (default: 0)"
    )
    add_preprocessors(parser)
    add_reading(parser, labelled=False)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from illocute.models.cascade import Cascade, Gate
    from illocute.models.folder import require_free
    from illocute.pipeline.blocks import BlockTagger

    if options.probability and not options.label:
        raise IllocuteError("--probability needs the --label that it is the probability of")
    if bool(options.share) != bool(options.sample):
        raise IllocuteError("--share and --sample go together: the sample sets the threshold")
    require_free(options.output)
    first, second = load(options.first, options), load(options.second, options)
    confidence, gate = options.confidence or 0.0, Gate(tuple(options.label))
    if not (options.label or options.confidence or options.share):
        if not (isinstance(first, Cascade) and first.second.needs_audio and second.needs_audio):
            raise IllocuteError("give a gate: --label, --confidence or --share")
        gate, confidence = first.gate, first.gate.confidence
    if options.share:
        tagged = BlockTagger(first, reading(options), min_score=0).tagged(options.sample)
        scores = [predictions.confidences for _, predictions in tagged]
        confidence = Gate.for_share(np.concatenate([[], *scores]), options.share).confidence
    gate = Gate(
        gate.labels,
        confidence,
        options.probability or gate.probability,
        tuple(options.revise) or gate.revises,
        dict(options.reading) or gate.readings,
        options.weight or gate.weight,
        gate.unless,
    )
    model = Cascade(first, second, gate)
    model.save(options.output)
    print(f"Saved {options.output}. It passes on texts with {model.gate}.", file=sys.stderr)
