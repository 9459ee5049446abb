"""Scoring a way of training, with folds that suit its kind."""

from collections.abc import Callable

from illocute.data.predictions import Predictions
from illocute.errors import warn
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.kinds import KINDS
from illocute.training.splits import cross_validate, passages, voices


def held_out_answers(
    examples: Examples,
    train: Callable[[Examples], Model],
    kind: str,
    folds: int,
    seed: int,
    live: bool,
) -> Predictions:
    groups = passages(examples) if kind == "dialogue" else None
    if KINDS[kind].listens and (groups := voices(examples, fewest=2)).name != "speakers":
        warn(
            "the records name fewer than two speakers, so the folds share voices; "
            "expect lower scores on new ones"
        )
    return cross_validate(examples, train, folds, seed, groups=groups, live=live)
