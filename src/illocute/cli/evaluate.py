"""Score a model on labelled files."""

import argparse

import illocute
from illocute.cli.options import add_json, add_model, add_reading, add_seed, print_json, reading


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts with their true labels")
    add_model(parser)
    add_json(parser)
    add_seed(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.evaluation.metrics import evaluate
    from illocute.evaluation.report import report
    from illocute.formats.examples import read_examples

    model = illocute.load(options.model)
    result = evaluate(
        model, read_examples(options.files, model.scheme, reading(options)), options.seed
    )
    if options.json:
        print_json(result)
    else:
        print(report(result))
