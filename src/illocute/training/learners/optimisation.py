"""The gradient-descent loop that all the networks share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
import torch

from illocute._util.progress import progress
from illocute.training.shards import Shard

WARM_UP = 0.06

T = TypeVar("T")


def steps_for(shards: Sequence[Shard], batch: int, epochs: int) -> int:
    """Shards are all of about one size."""
    return epochs * len(shards) * -(-len(shards[0].texts) // batch)


def soft_loss(logits: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(logits, logits.new_tensor(targets))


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


def optimise(
    what: str,
    optimiser: torch.optim.Optimizer,
    shards: Sequence[T],
    losses: Callable[[T], Iterable[torch.Tensor]],
    steps: int,
    before_step: Callable[[], object] = lambda: None,
    steady: bool = False,
) -> None:
    """Go round the shards, and take a step on each batch's loss.

    Unless it is to be steady, the rate warms up and then falls to zero.
    """
    stream = (loss for _ in range(steps) for shard in shards for loss in losses(shard))

    def rate(step: int) -> float:
        if steady:
            return 1
        return min((step + 1) / (WARM_UP * steps + 1), max(0.0, 1 - step / steps))

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
    with progress(what, "steps", steps) as advance:
        for loss in islice(stream, steps):
            loss.backward()
            before_step()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            advance(1)
