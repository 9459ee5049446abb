"""Distillation: a student learns from a teacher's labels for a pool, and from any true labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from illocute.evaluation.metrics import answers
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.base import Learner, SoftLearner, TrainingData
from illocute.training.settings import Mixing
from illocute.training.splits import Groups


def mix(true: np.ndarray, soft: np.ndarray, weights: np.ndarray, mixing: Mixing) -> np.ndarray:
    """Targets from true and soft ones. `weights` is a column, with 0 where no label is true."""
    share = np.where(weights > 0, mixing.teacher_share * weights, mixing.unlabelled_weight)
    return ((1 - mixing.teacher_share) * true + share * soft).astype(np.float32)


class Distillation(Learner):
    """Any model as the teacher of any soft learner. `pool` holds that teacher's labels.

    The `extra` shards are learnt as they are.
    """

    def __init__(
        self,
        teacher: Model,
        student: SoftLearner,
        pool: LabelledPool,
        mixing: Mixing,
        extra: Sequence[Any] = (),
        teacher_name: str = "",
    ) -> None:
        self._teacher, self._student, self._pool = teacher, student, pool
        self._mixing, self._extra, self._teacher_name = mixing, list(extra), teacher_name
        self.balance, self.unit, self.origin = student.balance, student.unit, student.origin

    def fit(self, examples: Examples, seed: int) -> Model:
        gold = self._student.shard(examples)
        if self._mixing.teacher_share and len(examples):
            rows = gold.targets.any(1)
            true, soft = gold.targets[rows], answers(self._teacher, examples).probabilities
            gold.targets[rows] = mix(true, soft, true.sum(1, keepdims=True), self._mixing)
        labelled = gold.joined([gold] * self._repeats(examples) + self._extra)
        shards = _MixedShards(self._pool, labelled, self._mixing.unlabelled_weight)
        return self._student.fit_shards(shards, examples.scheme, seed, self._teacher.word_vectors)

    def _repeats(self, examples: Examples) -> int:
        wanted = self._pool.size // max(2 * len(examples), 1)
        return int(np.clip(wanted, 1, self._mixing.most_repeats))

    def finish(self, model: Model, examples: Examples) -> Model:
        return self._student.finish(model, examples)

    def groups(self, examples: Examples) -> Groups:
        return self._student.groups(examples)

    def logits(self, model: Model, examples: Examples) -> np.ndarray:
        return self._student.logits(model, examples)

    def data(self, examples: Examples) -> TrainingData:
        pool = self._mixing.unlabelled_weight * self._pool.counts()
        teacher = f"the {self._teacher.kind} model {self._teacher_name}".strip()
        description = f"{self._pool.size:,} {self.unit} model-labelled by {teacher}"
        description += f" and {len(examples):,} labelled {self.unit}" if len(examples) else ""
        return TrainingData(pool + self._repeats(examples) * examples.counts, description)


class _MixedShards(Sequence[Any]):
    """The pool's shards, each read when it is needed, with an even part of the labelled one."""

    def __init__(self, pool: LabelledPool, labelled: Any, weight: float) -> None:
        self._pool, self._labelled, self._weight = pool, labelled, weight

    def __len__(self) -> int:
        return self._pool.shard_count

    def __getitem__(self, index: Any) -> Any:
        if not 0 <= index < len(self):
            raise IndexError(index)
        shard, size = self._pool.shard(index), len(self._labelled.texts)
        part = self._labelled.part(index * size // len(self), (index + 1) * size // len(self))
        return shard.joined([shard._replace(targets=self._weight * shard.targets), part])
