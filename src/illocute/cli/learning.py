"""The options that say what to train and how, shared by `train`, `bootstrap` and `evaluate`."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import illocute
from illocute.api import TRAINING
from illocute.cli.options import fraction, positive, reading, reading_keywords
from illocute.training.kinds import BALANCES, DEFAULT_KIND, KINDS

if TYPE_CHECKING:
    from illocute.formats.examples import Examples
    from illocute.models.base import Model


def _score_or_auto(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="the new model's folder")


def add_min_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-score",
        type=_score_or_auto,
        metavar="X",
        help="store a score under which texts get no label; auto: choose it on held-out texts",
    )
    parser.add_argument(
        "--out-of-scope", nargs="+", metavar="FILE", help="texts that fit no label, to choose it by"
    )


def add_network(parser: argparse.ArgumentParser, kinds: Sequence[str]) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("training")
    group.add_argument(
        "--kind",
        choices=kinds,
        help="by default it follows from the data; "
        + "; ".join(f"{kind}: {KINDS[kind].description}" for kind in kinds),
    )
    group.add_argument(
        "--balance",
        choices=BALANCES,
        help="the class shares to aim for (default: natural; equal for frozen and rules)",
    )
    group.add_argument("--encoder", metavar="NAME", help="a Hugging Face name or folder")
    also = ", or for a network of the Korean paper" * ("char-cnn" in kinds)
    group.add_argument(
        "--epochs", type=positive, metavar="N", help=f"for it (by the data; frozen: 10){also}"
    )
    group.add_argument(
        "--rate", type=fraction, help=f"its learning rate (by its size; frozen: 0.01){also}"
    )
    group.add_argument(
        "--batch", type=positive, metavar="N", help=f"its batch (by the data; frozen: 16){also}"
    )
    group.add_argument(
        "--work", type=Path, metavar="FOLDER", help="keep teachers, labels and vectors for reuse"
    )
    group.add_argument("--language", metavar="CODE", help="of the texts (default: the scheme's)")
    return group


def add_learning(parser: argparse.ArgumentParser) -> None:
    group = add_network(parser, list(KINDS))
    group.add_argument(
        "--pool",
        nargs="+",
        metavar="FILE",
        help="texts for the --encoder to label for a fast model",
    )
    group.add_argument("--scheme", help="a bundled name or a file (default: the labels in use)")


def labelled(options: argparse.Namespace, name: str) -> "Examples":
    """The files' examples, under the options' scheme or else a new one of this name."""
    from msgspec import structs

    from illocute.data.scheme import Scheme
    from illocute.training.sources import training_examples

    scheme, kind = options.scheme and Scheme.load(options.scheme), options.kind or DEFAULT_KIND
    examples = training_examples(options.files, kind, scheme, options.language, reading(options))
    if examples.scheme.name != "custom" or scheme:
        return examples
    return replace(examples, scheme=structs.replace(examples.scheme, name=name))


def training_keywords(options: argparse.Namespace) -> dict[str, Any]:
    names = (*TRAINING, "seed", "parser", "sentiment")
    return reading_keywords(options) | {name: getattr(options, name) for name in names}


def trainer(options: argparse.Namespace) -> Callable[..., "Model"]:
    """`illocute.train`, with the command's options filled in. The examples bring their scheme."""
    chosen = training_keywords(options)
    del chosen["scheme"]
    chosen |= {"min_score": options.min_score, "out_of_scope": options.out_of_scope}
    return partial(illocute.train, **chosen)


def save(model: "Model", output: Path, remark: str = "") -> None:
    from illocute.training.card import scores_in

    model.save(output)
    print(f"Saved {output}{remark}.\n{scores_in(model)}", file=sys.stderr)
