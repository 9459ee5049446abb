"""Models that need a recording."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from illocute.audio import recordings
from illocute.data.predictions import NO_LABEL, AudioOutcome, Predictions, softmax
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.base import Model

AUDIO_BATCH = 16


def read_version(path: Path, newest: int) -> int:
    """The version of its kind that a folder's weights state. Without one, it is 1."""
    if "version" not in folder.array_names(path):
        return 1
    version = folder.read_arrays(path, {"version": (np.int32, "one")}, one=1)["version"].item()
    if not 1 <= version <= newest:
        raise ValueError(f"this release reads up to version {newest} of the kind, not {version}")
    return version


class Listener(Model):
    """A kind supplies `features` and `audio_logits`. An unusable recording gets no label."""

    listens = needs_audio = True
    rate = 16_000
    last_seconds = recordings.LONGEST
    """How much of a recording's end will do, if the voice goes on to that end."""

    @abstractmethod
    def features(self, samples: np.ndarray) -> Any:
        """What it needs of one mono recording at `rate`. It may raise `recordings.SoundError`."""

    @abstractmethod
    def audio_logits(self, batch: Utterances, features: list[Any]) -> np.ndarray:
        """Log-probabilities up to a constant: a row per utterance, a column per label."""

    def contour(self, features: Any) -> str | None:
        """The name of the final intonation, if the model goes by one."""
        return None

    def reason(self, features: Any) -> str:
        return "the recording"

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        probabilities = np.zeros((len(batch), len(self.labels)), np.float32)
        indices = np.full(len(batch), NO_LABEL, np.int32)
        audio_outcomes: list[AudioOutcome | None] = [None] * len(batch)
        reasons: list[str | None] = [None] * len(batch)
        wanted = range(len(batch))[batch.wanted]
        for start in range(0, len(wanted), AUDIO_BATCH):
            found = {}
            for row in wanted[start : start + AUDIO_BATCH]:
                try:
                    said = batch.detail(row)
                    found[row] = recordings.measured(
                        said, self.rate, self.features, self.last_seconds
                    )
                except recordings.RecordingError as error:
                    audio_outcomes[row] = AudioOutcome(None, fault=error.fault, message=str(error))
                    continue
                audio_outcomes[row] = AudioOutcome("audio", self.contour(found[row]))
                reasons[row] = self.reason(found[row]) if explain else None
            if rows := list(found):
                logits = self.audio_logits(batch.take(rows), list(found.values()))
                if not np.isfinite(logits.max(1)).all():
                    raise self.overflow()
                probabilities[rows], indices[rows] = softmax(logits), logits.argmax(1)
        explanations = reasons if explain else None
        return Predictions(
            self.labels, probabilities, indices, explanations, audio_outcomes=audio_outcomes
        )
