"""The second step of `multi`: the student goes on to learn model-written text of many genres."""

from dataclasses import replace

import numpy as np

from illocute.features.units import RESERVED, Vocabulary
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.students.hierarchical import Hierarchical
from illocute.models.students.student import Student
from illocute.training.learners.base import Learner, TrainingData
from illocute.training.learners.pretrained_units import PretrainedUnits
from illocute.training.learners.student import fit_student
from illocute.training.settings import StudentSettings
from recipes.bundled.multi_pool import GROUPS, Pool
from recipes.data.multi.corpus import COARSE, FINE, Item

EPOCHS = 3
REHEARSED = 120_000
"""So many of the texts that the student doubts recur in each epoch, with its own answers."""
ODDS = {"question": 2, "directive": 0.8, "fragment": 0.5}
"""They move the acts' shares from those in training. They were chosen on validation data."""
PRIOR = np.array([ODDS.get(name, 1) for name in COARSE.names])


def aligned(units: PretrainedUnits, vocabulary: Vocabulary) -> PretrainedUnits:
    """The pieces and vectors in the order of another vocabulary. One that they lack gets zeros."""
    keys = units.vocabulary.keys
    rows = np.searchsorted(keys, vocabulary.keys).clip(max=len(keys) - 1)
    found = keys[rows] == vocabulary.keys
    pieces = [units.pieces[row] if known else "" for row, known in zip(rows, found, strict=True)]
    vectors = units.vectors[RESERVED + rows] * found[:, None]
    return PretrainedUnits(vocabulary, pieces, np.pad(vectors, ((RESERVED, 0), (0, 0))))


class GenreLearner(Learner):
    """The student is its own teacher for the pool, so that it keeps what the encoder taught it."""

    def __init__(
        self, student: Student, items: list[Item], units: PretrainedUnits, settings: StudentSettings
    ) -> None:
        self._student, self._units = student, aligned(units, student.reader.vocabulary)
        self._settings = replace(settings, vector_rate=3e-4, dropout=0.12, unit_dropout=0.12)
        pool = Pool(items, lambda texts: student.tag(texts).probabilities)
        pool.review(student, REHEARSED, 0)
        self._shards = pool.shards(EPOCHS, 1)

    def fit(self, examples: Examples, seed: int) -> Model:
        normalisation, reader = self._student.normalisation, self._student.reader
        student = fit_student(
            self._shards, FINE, normalisation, self._settings, seed, self._units, reader
        )
        model = Hierarchical(student, COARSE)
        model.rescale(1, np.log(PRIOR))
        return model

    def data(self, examples: Examples) -> TrainingData:
        return TrainingData(self._shards.counts() @ GROUPS * PRIOR, "the pool and the genres")
