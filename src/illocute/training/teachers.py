"""Models in the role of teacher: with their labels saved, and several as one."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from illocute._util.storage import Memo, database, key_of, name_of
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.utterances import Utterance, Utterances
from illocute.errors import IllocuteError
from illocute.models import loader
from illocute.models.base import Model, Preprocessors
from illocute.pipeline.workers import ModelSpec, StandIn, distributed

Teacher = Model | str | os.PathLike[str]


@contextmanager
def open_teacher(
    teacher: Teacher,
    work: Path | None,
    preprocessors: Preprocessors | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Model]:
    """The teacher, ready to label on all cores or on a cluster, and to label nothing twice.

    If it is given by name or path, its labels stay in `work` until its files change.
    """
    with ExitStack() as stack:
        if isinstance(teacher, Model):
            if scheduler:
                raise IllocuteError(
                    "a cluster needs the teacher's name or path, not a loaded model"
                )
            model, labeller, file = teacher, teacher, None
        else:
            spec = ModelSpec.of(os.fspath(teacher), preprocessors or Preprocessors())
            model = loader.load(teacher, preprocessors)
            labeller = stack.enter_context(distributed(model, spec, scheduler, threads))
            name = name_of(loader.fingerprint(teacher), preprocessors or Preprocessors())
            file = work and work / f"teacher-labels-{name}.sqlite"
        memo = Memo(stack.enter_context(database(file)), len(model.labels) + 1)
        cached = CachedTeacher(labeller, stack.enter_context(closing(memo)))
        cached.word_vectors = model.word_vectors
        yield cached


class CachedTeacher(StandIn):
    """Asks its teacher only for what the memo lacks: a row of probabilities and an antecedent."""

    def __init__(self, teacher: Model, memo: Memo) -> None:
        super().__init__(teacher)
        self._memo, self.min_score = memo, 0.0  # a student learns from doubt too

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        if self.needs_audio or (self.listens and batch.recorded):  # a recording may have changed
            return self.model.predict(batch)
        rows = self._in_context(batch) if any(self.context_window) else self._alone(batch)
        probabilities, backs = rows[:, :-1], rows[:, -1].astype(np.int32)
        indices = np.where(probabilities.any(1), probabilities.argmax(1), NO_LABEL)
        return Predictions(self.labels, probabilities, indices, antecedents=backs)

    def _alone(self, batch: Utterances) -> np.ndarray:
        return self._memo.rows(
            batch.details if self.reads_details else list(map(Utterance, batch.texts)),
            lambda some: self._ask(Utterances.of(some)),
            lambda said: key_of((said.text, said.tokens, said.sentiment)),
            lambda said: len(said.text),
        )

    def _in_context(self, batch: Utterances) -> np.ndarray:
        """A label holds only in its place, so it is saved under the whole batch and its row."""
        turns = [(u.text, u.tokens, u.sentiment, u.speaker, u.dialogue) for u in batch.details]
        whole = key_of((turns, batch.wanted.indices(len(batch))))
        asked = cache(lambda: self._ask(batch))
        return self._memo.rows(
            range(len(batch)), lambda some: asked()[some], lambda row: key_of((whole, row)), int
        )

    def _ask(self, batch: Utterances) -> np.ndarray:
        found = self.model.predict(batch)
        backs = np.zeros(len(found)) if found.antecedents is None else found.antecedents
        return np.c_[found.probabilities, backs]


def log_probabilities(predictions: Predictions) -> np.ndarray:
    return np.log(predictions.probabilities + np.float32(1e-30))


class Ensemble(StandIn):
    """The weighted sum of some models' log-probabilities. They read what the first one reads."""

    def __init__(self, members: Sequence[tuple[Model, float]]) -> None:
        super().__init__(first := members[0][0])
        self._members, self.word_vectors = members, first.word_vectors

    def thread_count(self, wanted: int | None) -> int:
        return min(model.thread_count(wanted) for model, _ in self._members)

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        votes = [w * log_probabilities(model.predict(batch)) for model, w in self._members if w]
        return self.decide(batch, np.array(votes, np.float32).sum(0))
