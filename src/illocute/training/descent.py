"""The gradient-descent loop that teachers and students share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
import torch

from illocute._util.progress import progress
from illocute.training.lessons import Lesson

WARM_UP = 0.06

T = TypeVar("T")


def steps_for(lessons: Sequence[Lesson], batch: int, epochs: int) -> int:
    """Lessons are all of about one size."""
    return epochs * len(lessons) * -(-len(lessons[0].texts) // batch)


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


def descend(
    what: str,
    optimiser: torch.optim.Optimizer,
    lessons: Sequence[T],
    study: Callable[[T], Iterable[torch.Tensor]],
    steps: int,
    before_step: Callable[[], object] = lambda: None,
    steady: bool = False,
) -> None:
    """Go round the lessons, and step on each loss that studying one gives.

    Unless it is to be steady, the rate warms up and then falls to zero.
    """
    losses = (loss for _ in range(steps) for lesson in lessons for loss in study(lesson))

    def rate(step: int) -> float:
        if steady:
            return 1
        return min((step + 1) / (WARM_UP * steps + 1), max(0.0, 1 - step / steps))

    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, rate)
    with progress(what, "steps", steps) as advance:
        for loss in islice(losses, steps):
            loss.backward()
            before_step()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            advance(1)
