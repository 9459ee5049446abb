"""What the driver in `training.fitting` asks of a learner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.evaluation.metrics import answers
from illocute.formats.examples import Examples
from illocute.models.base import Model, WordVectors
from illocute.models.scorer import Scorer
from illocute.training.shards import Shard
from illocute.training.splits import Groups, wordings


class TrainingData(NamedTuple):
    counts: np.ndarray
    """The weight of each label. One with none is never given."""
    description: str


class Learner(ABC):
    """Fits one kind of model. Holding out, calibration and the card are the driver's work."""

    trials = 1
    """The most tenths of the examples to hold out, each from a model of its own."""
    refits = False
    """Whether a final model learns from all the examples. If not, the trial model is the result."""
    balance = 0.0
    """The class balance of what `fit` gives: 0 for that of the examples, 1 for equal weights."""
    unit = "texts"
    name = ""
    """What to call it, beside other learners."""
    preferred = False
    """Whether a rival must also beat its macro-F1, which shows how rare labels fare."""
    origin = ""
    """For the card, what the model starts from."""

    @abstractmethod
    def fit(self, examples: Examples, seed: int) -> Model:
        """An uncalibrated model. It is called once for each trial, and for the final model."""

    def finish(self, model: Model, examples: Examples) -> Model:
        """The final model as it is to be saved. Work that no trial needs belongs here."""
        return model

    def prepare(self, examples: Examples) -> Examples:
        """The usable examples. Work that all the trials share belongs here."""
        return examples

    def groups(self, examples: Examples) -> Groups:
        """The examples that must be held out together."""
        return wordings(examples)

    def logits(self, model: Model, examples: Examples) -> np.ndarray:
        """The scores of held-out examples, before the scheme's rule for question marks."""
        if not isinstance(model, Scorer):
            return np.log(answers(model, examples).probabilities + 1e-30)
        if any(model.context_window):
            turns, rows, _ = examples.in_context
            return model.logits(Utterances.of(turns))[rows]
        return model.logits(Utterances(examples.texts))

    def data(self, examples: Examples) -> TrainingData:
        """What a model that is fitted to these examples learns from."""
        return TrainingData(examples.counts, f"{len(examples):,} labelled {self.unit}")


class SoftLearner(Learner):
    """A learner that takes soft labels, a shard at a time, and so can be a teacher's student."""

    in_context = False
    """Whether its shards are `DialogueShard`s."""

    @abstractmethod
    def fit_shards(
        self, shards: Sequence[Any], scheme: Scheme, seed: int, word_vectors: WordVectors | None
    ) -> Model:
        """`word_vectors` are the teacher's, which the student may start from."""

    def shard(self, examples: Examples) -> Any:
        return Shard.of(examples)

    def fit(self, examples: Examples, seed: int) -> Model:
        return self.fit_shards([self.shard(examples)], examples.scheme, seed, None)
