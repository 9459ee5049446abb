"""Train a model on your own labelled texts or recordings."""

import argparse

from illocute.cli.learning import add_learning, add_min_score, add_output, labelled, save, trainer
from illocute.cli.options import add_preprocessors, add_reading, add_seed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts or audio, with labels")
    add_output(parser)
    add_min_score(parser)
    parser.add_argument(
        "--validation", metavar="FILE", help="default: a part of the labelled texts"
    )
    add_seed(parser)
    add_learning(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.models.folder import require_free

    require_free(options.output)
    examples = labelled(options, options.output.absolute().name)
    model = trainer(options)(examples, validation=options.validation)
    source = "from a list of {:,} recordings" if model.needs_audio else "trained on {:,} texts"
    skipped = f" ({examples.skipped:,} more had no text or no usable label)"
    remark = f", {source.format(len(examples))}{skipped * bool(examples.skipped)}"
    save(model, options.output, remark)
