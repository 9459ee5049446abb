"""Holding examples out."""

from collections.abc import Callable

import numpy as np

from illocute._util.progress import progress
from illocute._util.sampling import linked, numbered, partition
from illocute.data.fields import name_in
from illocute.data.predictions import Predictions
from illocute.errors import IllocuteError
from illocute.evaluation.metrics import answers
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model

FOLDS, TRIAL_FOLDS = 10, 5
ENOUGH_HELD_OUT = 1000
ENOUGH_DIALOGUES = 30


def cross_validate(
    examples: Examples,
    learn: Callable[[Examples], Model],
    folds: int,
    seed: int = 0,
    *,
    in_context: bool = False,
    live: bool = False,
    by_ear: bool = False,
) -> Predictions:
    """Each example's prediction from a model that had seen no text with the same wording.

    For a model that reads turns `in_context`, dialogues or long stretches are held out instead,
    and for one that goes `by_ear`, speakers.
    """
    groups, what = numbered(map(wording, examples.texts)), "texts"
    if in_context:
        groups, what = passages(examples), "passages"
    elif by_ear:
        groups, what = voices(examples, fewest=2)
    if not 2 <= folds <= groups.max() + 1:
        raise IllocuteError(
            f"cannot make {folds} folds: it takes from 2 to as many as there are different "
            f"{what} ({groups.max() + 1:,})"
        )
    fold_of, parts = partition(groups, examples.labels, [1] * folds, seed), []
    with progress("cross-validating", "folds", folds) as advance:
        for fold in np.unique(fold_of):
            model = learn(examples.select(fold_of != fold))
            parts.append(answers(model, examples.select(fold_of == fold), live))
            advance(1)
    return Predictions.joined(parts).take(np.argsort(np.argsort(fold_of, kind="stable")))


def passages(examples: Examples) -> np.ndarray:
    """A group for each example: its dialogue or, if there are few of those, a stretch of one."""
    turns, rows, _ = examples.in_context
    dialogues = numbered(turns[row].dialogue for row in rows)
    if dialogues.max() + 1 >= ENOUGH_DIALOGUES:
        return dialogues
    size = max(1, len(rows) // (2 * ENOUGH_DIALOGUES))
    return numbered(zip(dialogues.tolist(), (np.arange(len(rows)) // size).tolist(), strict=True))


def voices(examples: Examples, fewest: int) -> tuple[np.ndarray, str]:
    """A group for each recording, and what the groups are: speakers, if there are enough.

    Otherwise, those with the same wording stay together, and so do copies of one recording.
    """
    said = examples.utterances
    speakers = numbered(name_in(utterance.speaker).casefold() for utterance in said)
    if speakers.max() + 1 >= fewest:
        return speakers, "speakers"
    clips = [f"{u.audio if isinstance(u.audio, str) else id(u.audio)} {u.start}" for u in said]
    texts = (wording(text) or clip for text, clip in zip(examples.texts, clips, strict=True))
    return linked(numbered(clips), numbered(texts)), "texts"


def held_out_masks(
    examples: Examples, most: int, seed: int, groups: np.ndarray | None = None
) -> list[np.ndarray]:
    """Up to `most` stratified tenths of the examples: as few as make enough to calibrate on.

    Texts with the same wording stay together, and a class with only one wording is never held out.
    Other `groups` can take the place of wordings.
    """
    groups = numbered(map(wording, examples.texts)) if groups is None else groups
    folds = partition(groups, examples.labels, [1] * FOLDS, seed)
    wordings = np.unique([examples.labels, groups], axis=1)[0]
    folds[np.isin(groups, groups[np.bincount(wordings)[examples.labels] < 2])] = -1
    masks: list[np.ndarray] = []
    for fold in np.unique(folds[folds >= 0])[:most]:
        if sum(mask.sum() for mask in masks) < ENOUGH_HELD_OUT:
            masks.append(folds == fold)
    return masks or [np.zeros(len(examples), bool)]
