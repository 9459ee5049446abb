"""The gradient-descent loop that teachers and students share."""

from collections.abc import Callable, Iterable

import numpy as np
import torch

from illocute.progress import progress

WARM_UP = 0.06


def like_length_batches(
    lengths: np.ndarray, size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """One epoch of shuffled batches of similar length, so that little work goes into padding."""
    order = rng.permutation(len(lengths))
    batches = []
    for start in range(0, len(order), 16 * size):
        run = order[start : start + 16 * size]
        run = run[np.argsort(lengths[run], kind="stable")]
        batches += np.array_split(run, -(-len(run) // size))
    return [batches[i] for i in rng.permutation(len(batches))]


def descend(
    what: str,
    optimiser: torch.optim.Optimizer,
    losses: Iterable[torch.Tensor],
    steps: int,
    before_step: Callable[[], object] = lambda: None,
) -> None:
    """Step on each loss, with a rate that warms up and then falls to zero."""

    def rate(step: int) -> float:
        return min((step + 1) / (WARM_UP * steps + 1), max(0.0, 1 - step / steps))

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
    with progress(what, "steps", steps) as advance:
        for loss in losses:
            loss.backward()
            before_step()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            advance(1)
