"""What a run of tagging has to report."""

import threading
from dataclasses import dataclass, field

from illocute.data.predictions import Predictions
from illocute.errors import warn

ERRORS_KEPT = 20
_adding = threading.Lock()


@dataclass
class TaggingSummary:
    texts: int = 0
    passed_on: int | None = None
    """How many went to the second stage, if the model is a cascade."""
    audio_failures: int = 0
    """How many recordings were needed and could not be heard."""
    audio_errors: list[str] = field(default_factory=list)
    """What was wrong with the first few of those."""
    by_text_alone: int = 0
    """How many of those records were labelled all the same."""
    recordings_digest: int = field(default=0, repr=False)
    """For resuming: it changes if a linked recording does."""

    @classmethod
    def of(cls, predictions: Predictions) -> "TaggingSummary":
        passed, errors = predictions.passed_on, predictions.audio_errors
        count = None if passed is None else int(passed.sum())
        by_text = sum(bool(x and x.message and x.stage) for x in predictions.audio_outcomes or ())
        return cls(len(predictions), count, len(errors), errors[:ERRORS_KEPT], by_text)

    def add(self, other: "TaggingSummary") -> None:
        with _adding:
            self.texts += other.texts
            if other.passed_on is not None:
                self.passed_on = (self.passed_on or 0) + other.passed_on
            self.by_text_alone += other.by_text_alone
            self.recordings_digest += other.recordings_digest
            self.audio_failures += other.audio_failures
            self.audio_errors += other.audio_errors[: ERRORS_KEPT - len(self.audio_errors)]

    def warn_of_audio(self) -> None:
        for error in self.audio_errors:
            warn(error)
        if not (count := self.audio_failures):
            return
        outcome = "the label of the text alone" if self.by_text_alone else "no label"
        outcome += ", or none" * (0 < self.by_text_alone < count)
        what = "recording could not be heard; its record has"
        what = what if count == 1 else "recordings could not be heard; their records have"
        warn(f"{count:,} {what} {outcome}.")
