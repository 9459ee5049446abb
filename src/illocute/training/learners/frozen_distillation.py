"""Keeping what a frozen encoder gains in a fast model, by way of a pool."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from illocute._util.storage import database
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterance, Utterances
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.encoders.kernel import KernelEncoder
from illocute.training.bootstrap import MIXING
from illocute.training.distillation import Distillation
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.base import Learner, TrainingData
from illocute.training.learners.frozen import AT_ONCE, vector_memo
from illocute.training.learners.kernel import KernelLearner
from illocute.training.learners.linear import LinearLearner

HELD_OUT = 200
"""About how many examples the trials hold out in all. Each trial learns the whole pool."""


class FrozenDistillation(Learner):
    """A `kernel` model learns the examples, and labels the pool for a linear model.

    Each trial has a teacher of its own, so that the held-out examples are new to both. The pool is
    encoded only once: `work` keeps its vectors.
    """

    refits, origin = True, LinearLearner.origin

    def __init__(self, encoder: str, pool: Sequence[str], work: Path, examples: int) -> None:
        self._teacher, self._student = KernelLearner(encoder), LinearLearner()
        self._encoder, self._pool, self._work = encoder, list(pool), work
        self.trials = -(-10 * HELD_OUT // examples)

    def prepare(self, examples: Examples) -> Examples:
        labelled = set(map(wording, examples.texts))
        self._pool = [text for text in self._pool if wording(text) not in labelled]
        return examples

    def fit(self, examples: Examples, seed: int) -> Model:
        teacher = self._teacher.fit(examples, seed)
        with database(None) as scratch:
            pool = LabelledPool(scratch, examples.scheme, self._labelled(teacher), seed)
            distillation = Distillation(
                teacher, self._student, pool, MIXING, teacher_name=f"on {self._encoder}"
            )
            self._data = distillation.data(examples)
            return distillation.fit(examples, seed)

    def _labelled(self, teacher: KernelEncoder) -> Iterator[tuple[list[Utterance], Predictions]]:
        with vector_memo(teacher.network, self._work, teacher.kind) as memo:
            memo.fill(self._pool, teacher.vectors)
            for start in range(0, len(self._pool), AT_ONCE):
                texts = self._pool[start : start + AT_ONCE]
                logits = teacher.head.logits(memo.rows(texts, teacher.vectors))
                yield list(map(Utterance, texts)), teacher.decide(Utterances(texts), logits)

    def finish(self, model: Model, examples: Examples) -> Model:
        return self._student.finish(model, examples)

    def data(self, examples: Examples) -> TrainingData:
        """That of the latest fit, which the driver asks about."""
        return self._data
