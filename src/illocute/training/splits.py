"""Holding examples out."""

import numpy as np

from illocute.features.characters import wording
from illocute.formats.examples import Examples

FOLDS = 10
ENOUGH_HELD_OUT = 1000


def held_out_masks(examples: Examples, most: int, seed: int) -> list[np.ndarray]:
    """Up to `most` stratified tenths of the examples: as few as make enough to calibrate on.

    Texts with the same wording stay together, and a class with only one wording is never held out.
    """
    groups: dict[str, int] = {}
    group_of = np.array([groups.setdefault(wording(text), len(groups)) for text in examples.texts])
    label_of = examples.labels[np.unique(group_of, return_index=True)[1]]
    order = np.random.default_rng(seed).permutation(len(groups))
    order = order[np.argsort(label_of[order], kind="stable")]
    fold_of = np.empty(len(groups), int)
    fold_of[order] = np.arange(len(groups)) % FOLDS
    fold_of[np.bincount(label_of)[label_of] < 2] = -1
    folds = fold_of[group_of]
    masks: list[np.ndarray] = []
    for fold in np.unique(folds[folds >= 0])[:most]:
        if sum(mask.sum() for mask in masks) < ENOUGH_HELD_OUT:
            masks.append(folds == fold)
    return masks or [np.zeros(len(examples), bool)]
