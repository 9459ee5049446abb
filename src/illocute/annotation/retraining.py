"""Retrains the active learner in the background, while people label."""

import threading
from typing import Self

import numpy as np

from illocute.annotation.adjudication import final_labels
from illocute.annotation.assignment import ROUND, Assigner
from illocute.annotation.curve import Curve, learning_curve
from illocute.annotation.project import READ_AT_ONCE, Project
from illocute.errors import first_line
from illocute.models.base import Model
from illocute.training.active import ActiveLearner

RETRAIN_AFTER = 10
"""Changes of labels."""


def learner_for(project: Project, start: Model | None) -> ActiveLearner:
    """It chooses among the candidates outside the random share."""
    settings, rows = project.settings, [np.empty(0, int)]
    for first in range(settings.reserved, settings.candidates, READ_AT_ONCE):
        sql = "SELECT item FROM pool WHERE place >= ? ORDER BY place LIMIT ?"
        rows.append(np.ravel(project.query(sql, first, READ_AT_ONCE)))
    return ActiveLearner(
        project.turns(),
        settings.scheme,
        settings.strategy,
        start=start,
        rows=np.concatenate(rows),
        seed=settings.seed,
    )


class Retrainer:
    """Proposes items to an assigner, which draws at random until then, or if training fails."""

    def __init__(self, assigner: Assigner, start: Model | None = None) -> None:
        self._assigner, self._start, self._stopping = assigner, start, False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._learner: ActiveLearner | None = None
        self._curve: tuple[int, Curve] | None = None
        self.learnt: int | None = None
        """How many labels the latest model had."""
        self.failure: str | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._assigner.changed.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        assigner, project = self._assigner, self._assigner.project
        try:
            self._learner, seen = learner_for(project, self._start), -RETRAIN_AFTER
            while not self._stopping:
                if (revision := project.revision) >= seen + RETRAIN_AFTER or not assigner.waiting:
                    seen = revision
                    self._propose(self._learner)
                assigner.changed.wait()
                assigner.changed.clear()
        except Exception as error:  # labelling goes on, and the page tells of this
            self.failure = first_line(error)

    def _propose(self, learner: ActiveLearner) -> None:
        project = self._assigner.project
        learner.teach(labels := final_labels(project))
        met = [item for (item,) in project.query("SELECT DISTINCT item FROM labels")]
        items = learner.select(ROUND, without=met)
        self._assigner.propose(dict(zip(items, learner.predict(items), strict=True)))
        self.learnt = len(labels)

    def curve(self) -> Curve | None:
        """None while the corpus is being loaded."""
        project = self._assigner.project
        if self._learner is None:
            return None
        if self._curve is None or self._curve[0] != project.revision:
            revision, labels = project.revision, final_labels(project)
            curve = learning_curve(self._learner.pool, labels, project.random_items())
            sql = "SELECT count(*) FROM pool WHERE item NOT IN (SELECT item FROM labels)"
            curve.left = project.value(sql)
            self._curve = revision, curve
        return self._curve[1]
