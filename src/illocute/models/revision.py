"""How a model that listens revises what the text said."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from illocute.data.predictions import NO_AUDIO, NO_LABEL, AudioOutcome, Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models.base import Model

BY_TEXT = AudioOutcome("text")
LEAST = 1e-4
"""No text is trusted to make a label less likely than this."""


class AudioRevision:
    """The listener shares out the probability of the `revised` labels, or else of them all.

    With a `weight`, it shares out only the `ambiguous` ones among them. The others can only give
    way to a label that is not revised. The odds of that are the listener's times the text's, and
    the text's are raised to the power of the weight.
    """

    def __init__(
        self,
        scheme: Scheme,
        listener: Model,
        revised: Sequence[str],
        readings: Mapping[str, str],
        weight: float = 0.0,
        ambiguous: Sequence[str] = (),
    ) -> None:
        self._listener, self._weight = listener, weight
        self._ambiguous = np.isin(range(len(scheme.labels)), scheme.columns(ambiguous))
        self._open = np.isin(range(len(scheme.labels)), scheme.columns(revised or scheme.names))
        readings = readings or {name: name for name in listener.labels}
        self._meaning = np.zeros((len(listener.labels), len(scheme.labels)), np.float32)
        self._meaning[listener.scheme.columns(readings), scheme.columns(readings.values())] = 1
        self._meaning /= self._meaning.sum(1, keepdims=True).clip(1)

    def revise(self, batch: Utterances, early: Predictions, doubtful: np.ndarray) -> Predictions:
        """Open the recordings of the doubtful rows alone. Where that fails, the text decides."""
        audio_outcomes: list[AudioOutcome | None] = [None] * len(batch)
        for row in batch.recorded:
            audio_outcomes[row] = None if early.indices[row] == NO_LABEL else BY_TEXT
        passed = np.zeros(len(batch), bool)
        if rows := [row for row in batch.recorded if doubtful[row]]:
            late = self._listener.predict(batch.take(rows), early.explanations is not None)
            for at, row in enumerate(rows):
                outcome = (late.audio_outcomes and late.audio_outcomes[at]) or NO_AUDIO
                passed[row] = late.indices[at] != NO_LABEL
                audio_outcomes[row] = outcome._replace(stage="audio" if passed[row] else "text")
                if passed[row] and early.explanations and late.explanations:
                    early.explanations[row] = f"{early.explanations[row]}; {late.explanations[at]}"
            self._redistribute(early, passed, late.probabilities[passed[rows]])
        return replace(early, passed_on=passed, audio_outcomes=audio_outcomes)

    def _redistribute(self, early: Predictions, rows: np.ndarray, audio: np.ndarray) -> None:
        both, meant = early.probabilities[rows], audio @ self._meaning
        if self._weight:
            clear = both * (self._open & ~self._ambiguous)
            both += _moved(both * self._ambiguous, meant) + _moved(
                clear, self._weighed(both, meant)
            )
        else:
            both += _moved(both * self._open, meant)
        if early.antecedents is not None:
            early.antecedents[rows] *= early.indices[rows] == both.argmax(1)
        early.probabilities[rows], early.indices[rows] = both.clip(0, 1), both.argmax(1)

    def _weighed(self, read: np.ndarray, meant: np.ndarray) -> np.ndarray:
        """The share of the revised labels' probability that goes to each other label."""
        meant = meant * ~self._open
        staying = (1 - meant.sum(1, keepdims=True)).clip(0)
        staying *= ((read * self._open).sum(1, keepdims=True) + LEAST) ** self._weight
        support = read + (read * self._ambiguous).sum(1, keepdims=True) + LEAST
        going = meant * support**self._weight
        return going / (going.sum(1, keepdims=True) + staying)


def _moved(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """What changes when each label takes its share of all these probabilities."""
    taken = probabilities * shares.sum(1, keepdims=True)
    return probabilities.sum(1, keepdims=True) * shares - taken
