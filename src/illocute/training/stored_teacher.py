"""Teachers and their soft labels, kept on disk so that a second run need not redo them."""

from functools import cached_property
from pathlib import Path

import numpy as np

from illocute._util.storage import Memo, database, name_of
from illocute.data.utterances import Utterances
from illocute.formats.examples import Examples
from illocute.models import loader
from illocute.models.encoders.encoder import Encoder
from illocute.training.lessons import Lesson
from illocute.training.settings import TeacherSettings
from illocute.training.teacher import fine_tune


class Teacher:
    """An encoder that is fine-tuned when first needed. It is kept in the `work` folder."""

    def __init__(
        self,
        examples: Examples,
        punctuation: bool,
        settings: TeacherSettings,
        seed: int,
        work: Path,
    ) -> None:
        self._examples, self._punctuation = examples, punctuation
        self._settings, self._seed = settings, seed
        key = name_of(
            examples.scheme.names,
            examples.texts,
            examples.labels.tolist(),
            punctuation,
            settings,
            seed,
        )
        self.path = work / f"teacher-{key}"

    @cached_property
    def model(self) -> Encoder:
        if self.path.exists():
            stored = loader.load(self.path)
            assert isinstance(stored, Encoder)
            return stored
        lessons, scheme = [Lesson.of(self._examples)], self._examples.scheme
        model = fine_tune(lessons, scheme, self._punctuation, self._settings, self._seed)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        model.save(self.path)
        return model

    def logits(self, texts: list[str]) -> np.ndarray:
        """The logits of each text. None is labelled twice, even if a run is interrupted."""
        model = self.model
        with database(self.path.with_suffix(".sqlite")) as connection:
            memo = Memo(connection, len(model.labels))
            return memo.rows(texts, lambda some: model.logits(Utterances(some)))
