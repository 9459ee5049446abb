"""Character vectors from the training texts themselves."""

import numpy as np
import torch

from illocute.models.korean_paper.networks import PADDING

LENGTH = 4.0
SMOOTHING = 0.75


def character_vectors(rows: np.ndarray, characters: int, size: int) -> torch.Tensor:
    """Factorise the positive mutual information of each character and its two neighbours a side.

    Skip-gram does the same by stochastic steps (Levy and Goldberg, 2014), and takes far longer.
    """
    after = np.zeros((characters, characters), np.float32)
    for distance in (1, 2):
        np.add.at(after, (rows[:, :-distance], rows[:, distance:]), 1 / distance)
    counts = np.hstack([after, after.T])
    counts[PADDING] = 0
    usual = counts.sum(0) ** SMOOTHING
    expected = np.outer(counts.sum(1), usual / max(usual.sum(), 1))
    information = np.log(np.maximum(counts / np.maximum(expected, 1e-12), 1))
    axes, weights, _ = torch.svd_lowrank(torch.from_numpy(information), min(size, characters))
    vectors = torch.nn.functional.normalize(axes * weights.sqrt())
    vectors[~information.any(1)] = 0  # what is left of them is rounding error
    return LENGTH * torch.nn.functional.pad(vectors, (0, size - len(weights)))
