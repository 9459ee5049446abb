"""What a run of tagging has to report."""

import threading
from dataclasses import dataclass, field

from illocute.data.predictions import Predictions

FAULTS_KEPT = 20
_adding = threading.Lock()


@dataclass
class Tally:
    texts: int = 0
    passed_on: int | None = None
    """How many went to the second stage, if the model is a cascade."""
    unheard: int = 0
    """How many recordings were needed and could not be heard."""
    faults: list[str] = field(default_factory=list)
    """What was wrong with the first few of those."""

    @classmethod
    def of(cls, predictions: Predictions) -> "Tally":
        passed, faults = predictions.passed_on, predictions.audio_errors
        count = None if passed is None else int(passed.sum())
        return cls(len(predictions), count, len(faults), faults[:FAULTS_KEPT])

    def add(self, other: "Tally") -> None:
        with _adding:
            self.texts += other.texts
            if other.passed_on is not None:
                self.passed_on = (self.passed_on or 0) + other.passed_on
            self.unheard += other.unheard
            self.faults += other.faults[: FAULTS_KEPT - len(self.faults)]
