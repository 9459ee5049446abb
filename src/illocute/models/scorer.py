"""Models that score each label from the text alone, and explain themselves by its words."""

import re
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from illocute.features.units import MAX_UNITS
from illocute.models.base import Model
from illocute.predictions import NO_LABEL, Predictions
from illocute.utterances import Utterances, ends_of, tidy

WORDS_SHOWN = 3
EXPLAINED_AT_ONCE = 64
_WORD = re.compile(r" ?(?:\w+|\S)")


class Scorer(Model):
    @abstractmethod
    def logits(self, batch: Utterances) -> np.ndarray:
        """Log-probabilities up to a constant, as float32: a row per text, a column per label."""

    @abstractmethod
    def rescale(self, factor: float, shift: np.ndarray) -> None:
        """From now on, give `logits * factor + shift`."""

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        predictions = self.decide(batch, self.logits(batch))
        if explain:
            parts = (
                slice(start, start + EXPLAINED_AT_ONCE)
                for start in range(0, len(batch), EXPLAINED_AT_ONCE)
            )
            predictions.explanations = [
                words
                for rows in parts
                for words in self._weighed(batch.texts[rows], predictions[rows])
            ]
        return predictions

    def _weighed(self, texts: list[str], predictions: Predictions) -> Iterator[str | None]:
        """The words without which the log-odds of each text's label would fall the most."""
        worded = [ends_of(_WORD.findall(tidy(text)), MAX_UNITS) for text in texts]
        gapped = [
            " ".join(("".join(words[:at]), "".join(words[at + 1 :])))
            for words in worded
            for at in range(len(words))
        ]
        rows = np.repeat(np.arange(len(texts)), [len(words) for words in worded])
        without = self.predict(Utterances(gapped)).probabilities
        weights = _log_odds(predictions.probabilities, predictions.indices)[rows]
        weights -= _log_odds(without, predictions.indices[rows])
        remaining = iter(weights.round(1).tolist())
        for words, index in zip(worded, predictions.indices, strict=True):
            heaviest = sorted(zip(words, remaining, strict=False), key=lambda pair: -pair[1])
            shown = [f"{word.strip()} (+{w})" for word, w in heaviest[:WORDS_SHOWN] if w > 0]
            yield None if index == NO_LABEL else ", ".join(shown) or "no single word"


def _log_odds(probabilities: np.ndarray, columns: np.ndarray) -> np.ndarray:
    own = np.arange(probabilities.shape[1]) == columns[:, None]
    sums = [(probabilities * mask).sum(1, np.float64) + 1e-12 for mask in (own, ~own)]
    return np.log(sums[0] / sums[1])
