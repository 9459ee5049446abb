"""Learning what a text means under each final contour, with a linear model."""

from typing import Any

import numpy as np

from illocute.data.normalisation import tidy
from illocute.data.utterances import Utterances
from illocute.errors import needs_extra
from illocute.features.endings import pieces
from illocute.formats.examples import Examples
from illocute.models import loader
from illocute.models.acoustic.contour import Contour
from illocute.models.acoustic.intonation import Intonation
from illocute.training.learners.acoustic import AcousticLearner

with needs_extra("parse", "Learning intonation"):
    from scipy import sparse
    from sklearn.svm import LinearSVC

BUCKETS = 1 << 15
HINT_SPREAD = 0.15


class IntonationLearner(AcousticLearner):
    """The bundled `contour` hears each recording.

    `hints` has a row for each bucket of `piece_counts`, and a column for each linear score of a
    text that was learnt elsewhere.
    """

    trials, refits = 10, True

    def __init__(self, hints: np.ndarray | None = None) -> None:
        super().__init__()
        contour = loader.load(loader.bundled()["contour"])
        assert isinstance(contour, Contour)
        self._contour, self._hints = contour, np.zeros((BUCKETS, 0)) if hints is None else hints
        rises = np.array([name == "high_rise" for name in contour.labels])
        self._sides = np.c_[rises, ~rises].astype(float)
        """A high rise reads a text in one way, and the other contours in another."""

    def measure(self, samples: np.ndarray) -> np.ndarray:
        return self._contour.features(samples)

    def fit(self, examples: Examples, seed: int) -> Intonation:
        """A linear machine over the pieces and the hints, which are then folded into the pieces."""
        counts, contours = piece_counts(examples.texts), self.features(examples).argmax(1)
        sides, size, labels = self._sides, len(self._sides), len(examples.counts)
        hints = HINT_SPREAD * self._hints / (counts @ self._hints).std(0).clip(1e-9)
        means = (counts @ hints).mean(0)
        traits = sparse.hstack([counts, counts @ hints - means])
        by_side = [traits.multiply(side[:, None]) for side in sides[contours].T]
        inputs = sparse.hstack([np.eye(size)[contours], traits / 2, *by_side]).tocsr()
        coefficients, intercepts = np.zeros((inputs.shape[1], labels)), np.zeros(labels)
        if len(classes := np.unique(examples.labels)) > 1:
            machine = LinearSVC(C=0.7, random_state=seed).fit(inputs, examples.labels)
            signs = np.array([-1, 1]) if len(classes) == 2 else 1
            coefficients[:, classes] = signs * machine.coef_.T
            intercepts[classes] = signs * machine.intercept_
        shared, *own = np.split(coefficients[size:], 3)
        weights = shared / 2 + np.array(own)
        folded = weights[:, :BUCKETS] + hints @ weights[:, BUCKETS:]
        biases = coefficients[:size] + intercepts - sides @ (means @ weights[:, BUCKETS:])
        arrays = {
            "pieces": np.concatenate(folded, 1).astype(np.float16),
            "readings": np.kron(sides[:, :, None], np.eye(labels)).astype(np.float32),
            "biases": biases.astype(np.float32),
        }
        return Intonation(examples.scheme, self._contour, arrays)

    def logits(self, model: Any, examples: Examples) -> np.ndarray:
        return model.audio_logits(Utterances(examples.texts), list(self.features(examples)))


def piece_counts(texts: list[str]) -> sparse.csr_matrix:
    rows = [pieces(tidy(text), BUCKETS) for text in texts]
    sizes = np.array(list(map(len, rows)))
    parts = np.repeat(sizes**-0.5, sizes), np.concatenate(rows), np.r_[0, sizes.cumsum()]
    return sparse.csr_matrix(parts, (len(rows), BUCKETS))
