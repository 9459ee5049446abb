"""Train a model on your own labelled texts or recordings."""

import argparse

from illocute.cli.learning import LISTENING, add_learning, add_output, labelled, save, trainer
from illocute.cli.options import add_preprocessors, add_reading, add_seed, reading


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts or audio, with labels")
    add_output(parser)
    parser.add_argument(
        "--validation", metavar="FILE", help="default: a part of the labelled texts"
    )
    add_seed(parser)
    add_learning(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.formats.examples import read_examples
    from illocute.models.folder import require_free

    require_free(options.output)
    examples = labelled(options, options.output.absolute().name)
    validation = options.validation and read_examples(
        [options.validation], examples.scheme, reading(options)
    )
    trained = trainer(options)(examples, validation=validation)
    skipped = f" ({examples.skipped:,} more had no text or no usable label)" * bool(
        examples.skipped
    )
    source = (
        "from a list of {:,} recordings" if options.kind in LISTENING else "trained on {:,} texts"
    )
    save(trained, options.output, f", {source.format(len(examples))}{skipped}")
