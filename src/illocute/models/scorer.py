"""Models that give each label a score, and explain themselves by the words of the text."""

import re
from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from illocute.data.normalisation import ends_of, tidy
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.utterances import Utterances
from illocute.features.units import MAX_UNITS
from illocute.models.base import Model

WORDS_SHOWN = 3
EXPLAINED_AT_ONCE = 64
_WORD = re.compile(r" ?(?:\w+|\S)")


class Rescalable(Model):
    @abstractmethod
    def rescale(self, factor: float, shift: np.ndarray) -> None:
        """From now on, give `logits * factor + shift`."""


class Scorer(Rescalable):
    @abstractmethod
    def logits(self, batch: Utterances) -> np.ndarray:
        """Log-probabilities up to a constant, as float32: a row per text, a column per label."""

    def labelled(self, batch: Utterances) -> Predictions:
        return self.decide(batch, self.logits(batch))

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        predictions = self.labelled(batch)
        if explain:
            parts = (
                range(len(batch))[start : start + EXPLAINED_AT_ONCE]
                for start in range(0, len(batch), EXPLAINED_AT_ONCE)
            )
            predictions.explanations = [
                words for rows in parts for words in self._key_words(batch, rows, predictions)
            ]
        return predictions

    def predict_substituted(
        self, texts: list[str], batch: Utterances, rows: np.ndarray
    ) -> Predictions:
        """The labels that the texts would get, each in the place of one row of the batch."""
        return self.labelled(Utterances(texts))

    def _key_words(
        self, batch: Utterances, part: range, whole: Predictions
    ) -> Iterator[str | None]:
        """The words without which the log-odds of each text's label would fall the most."""
        texts, predictions = batch.texts[part.start : part.stop], whole[part.start : part.stop]
        worded = [ends_of(_WORD.findall(tidy(text)), MAX_UNITS) for text in texts]
        gapped = [
            " ".join(("".join(words[:at]), "".join(words[at + 1 :])))
            for words in worded
            for at in range(len(words))
        ]
        rows = np.repeat(np.arange(len(texts)), [len(words) for words in worded])
        without = self.predict_substituted(gapped, batch, rows + part.start).probabilities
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
