"""Train a model on your own labelled texts or recordings."""

import argparse

from illocute.cli.learning import add_learning, add_output, labelled, save, trainer
from illocute.cli.options import add_preprocessors, add_reading, add_seed


def _score_or_auto(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="texts or audio, with labels")
    add_output(parser)
    parser.add_argument(
        "--validation", metavar="FILE", help="default: a part of the labelled texts"
    )
    parser.add_argument(
        "--min-score",
        type=_score_or_auto,
        metavar="X",
        help="store a score under which texts get no label; auto: choose it on held-out texts",
    )
    parser.add_argument(
        "--out-of-scope", nargs="+", metavar="FILE", help="texts that fit no label, to choose it by"
    )
    add_seed(parser)
    add_learning(parser)
    add_preprocessors(parser)
    add_reading(parser, labelled=True)


def run(options: argparse.Namespace) -> None:
    from illocute.models.folder import require_free

    require_free(options.output)
    examples = labelled(options, options.output.absolute().name)
    model = trainer(options)(
        examples,
        validation=options.validation,
        min_score=options.min_score,
        out_of_scope=options.out_of_scope,
    )
    source = "from a list of {:,} recordings" if model.needs_audio else "trained on {:,} texts"
    skipped = f" ({examples.skipped:,} more had no text or no usable label)"
    remark = f", {source.format(len(examples))}{skipped * bool(examples.skipped)}"
    save(model, options.output, remark)
