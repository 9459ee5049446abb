"""What the recipes of the dialogue models share: their options, word vectors and last step."""

import argparse
from dataclasses import replace
from pathlib import Path

from illocute.evaluation.metrics import answers, judge
from illocute.evaluation.report import headline
from illocute.formats.examples import Examples
from illocute.models.base import WordVectors
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.card import Trained
from illocute.training.settings import DialogueSettings
from recipes.bundled.bundling import base_parser, finish, parsed
from recipes.data.english import changed
from recipes.data.respelling import bare

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"


def options(name: str, description: str | None) -> argparse.Namespace:
    """`splits` are those to learn from, and `scored` is the one to report on."""
    parser = base_parser(name, description)
    parser.add_argument(
        "--trial", action="store_true", help="hold out the val split, and score on that"
    )
    parser.add_argument("--work", type=Path, default=Path("build/teachers"), help="to resume from")
    given = parsed(parser)
    given.splits, given.scored = (["train"], "val") if given.trial else (["train", "val"], "test")
    return given


def word_vectors() -> WordVectors:
    return EncoderNetwork(ENCODER, 1, punctuation=True).word_vectors


def with_peers(settings: DialogueSettings, count: int, **changes: object) -> DialogueSettings:
    return replace(settings, peers=(replace(settings, **changes),) * count)


def conclude(trained: Trained, test: Examples, output: Path) -> None:
    finish(trained, test, output)
    for title, examples, live in (
        ("live", test, True),
        ("without punctuation", changed(test, bare), False),
        ("without speakers", changed(test, nameless=True), False),
    ):
        result = judge(answers(trained.model, examples, live), examples)
        print(f"{title}: accuracy {result.accuracy:.3f}; {headline(result)}")
