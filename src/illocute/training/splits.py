"""Holding examples out."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from illocute._util.progress import progress
from illocute._util.sampling import linked, numbered, partition
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError
from illocute.evaluation.metrics import answers
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model

FOLDS = 10
ENOUGH_HELD_OUT = 1000
ENOUGH_DIALOGUES = 30


class Groups(NamedTuple):
    """A number for each example. Those with the same number are held out together."""

    numbers: np.ndarray
    name: str


def cross_validate(
    examples: Examples,
    learn: Callable[[Examples], Model],
    folds: int,
    seed: int = 0,
    *,
    groups: Groups | None = None,
    live: bool = False,
) -> Predictions:
    """Each example's prediction from a model that had seen no text with the same wording.

    Other `groups` can be held out instead, such as `passages` or `voices`.
    """
    numbers, what = groups or wordings(examples)
    if not 2 <= folds <= numbers.max() + 1:
        raise IllocuteError(
            f"cannot make {folds} folds: it takes from 2 to as many as there are different "
            f"{what} ({numbers.max() + 1:,})"
        )
    fold_of, parts = partition(numbers, examples.labels, [1] * folds, seed), []
    with progress("cross-validating", "folds", folds) as advance:
        for fold in np.unique(fold_of):
            model = learn(examples.select(fold_of != fold))
            parts.append(answers(model, examples.select(fold_of == fold), live))
            advance(1)
    return Predictions.joined(parts).take(np.argsort(np.argsort(fold_of, kind="stable")))


def wordings(examples: Examples) -> Groups:
    return Groups(numbered(map(wording, examples.texts)), "texts")


def passages(examples: Examples) -> Groups:
    """Whole dialogues or, if there are few of those, long runs of their turns."""
    turns, rows, _ = examples.in_context
    numbers = numbered(turns[row].dialogue for row in rows)
    if numbers.max(initial=0) + 1 < ENOUGH_DIALOGUES:
        runs = np.arange(len(rows)) // max(1, len(rows) // (2 * ENOUGH_DIALOGUES))
        numbers = numbered(zip(numbers.tolist(), runs.tolist(), strict=True))
    return Groups(numbers, "passages")


def voices(examples: Examples, fewest: int) -> Groups:
    """Speakers, if there are enough.

    Otherwise, recordings with the same wording stay together, and so do copies of one recording.
    """
    said = examples.utterances
    speakers = numbered(Utterances.of(said).turns.speakers.tolist())
    if speakers.max() + 1 >= fewest:
        return Groups(speakers, "speakers")
    clips = [f"{u.audio if isinstance(u.audio, str) else id(u.audio)} {u.start}" for u in said]
    texts = (wording(text) or clip for text, clip in zip(examples.texts, clips, strict=True))
    return Groups(linked(numbered(clips), numbered(texts)), "texts")


def hold_out(
    examples: Examples, groups: Groups, most: int, seed: int
) -> list[tuple[Examples, Examples]]:
    """Up to `most` splits into nine tenths and a stratified tenth: as few as calibration needs.

    A class that only one group has is never held out.
    """
    if not len(examples):
        return []
    numbers, labels = groups.numbers, examples.labels
    folds = partition(numbers, labels, [1] * FOLDS, seed)
    groups_a_label = np.bincount(np.unique([labels, numbers], axis=1)[0])
    folds[np.isin(numbers, numbers[groups_a_label[labels] < 2])] = -1
    splits: list[tuple[Examples, Examples]] = []
    for fold in np.unique(folds[folds >= 0])[:most]:
        if sum(len(part) for _, part in splits) < ENOUGH_HELD_OUT:
            splits.append((examples.select(folds != fold), examples.select(folds == fold)))
    return splits


def hold_out_once(
    examples: Examples, validation: Examples | None, groups: Groups, seed: int
) -> tuple[Examples, Examples]:
    """The examples to learn from and those to hold out, which may be none."""
    if validation is not None:
        return examples, validation
    return (hold_out(examples, groups, 1, seed) or [(examples, examples.select([]))])[0]
