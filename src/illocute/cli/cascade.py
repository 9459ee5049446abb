"""Join two models: the second labels only what the first passes on."""

import argparse
import sys

from illocute.cli.learning import add_output
from illocute.cli.options import add_helpers, add_reading, fraction, load, reading
from illocute.errors import IllocuteError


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
    add_helpers(parser)
    add_reading(parser, labelled=False)


def run(options: argparse.Namespace) -> None:
    import numpy as np

    from illocute.formats.batches import batches
    from illocute.models.cascade import Cascade, Gate
    from illocute.models.folder import require_free

    if not (options.label or options.confidence or options.share):
        raise IllocuteError("give a gate: --label, --confidence or --share")
    if bool(options.share) != bool(options.sample):
        raise IllocuteError("--share and --sample go together: the sample sets the threshold")
    require_free(options.output)
    first, second = load(options.first, options), load(options.second, options)
    confidence = options.confidence or 0.0
    if options.share:
        scores = [
            first.tag_rows(items, rows, None, False, False).confidences
            for file in options.sample
            for parse in batches(file, reading(options), first.reads_details, *first.reach)
            for _, items, rows in [parse()]
        ]
        confidence = Gate.for_share(np.concatenate([[], *scores]), options.share).confidence
    model = Cascade(first, second, Gate(tuple(options.label), confidence))
    model.save(options.output)
    print(f"Saved {options.output}. It passes on texts with {model.gate}.", file=sys.stderr)
