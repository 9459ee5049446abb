"""From a text and its final contour to an intention."""

from pathlib import Path
from typing import Self

import numpy as np

from illocute.data.normalisation import tidy
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.endings import pieces
from illocute.models import folder, loader
from illocute.models.acoustic.base import Listener
from illocute.models.acoustic.contour import Contour
from illocute.models.base import Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Rescalable

CONTOUR = "contour"
LAYOUT = {
    "pieces": (np.float16, "buckets traits"),
    "readings": (np.float32, "contours traits labels"),
    "biases": (np.float32, "contours labels"),
}


class Intonation(Listener, Rescalable):
    """A linear model of the text for each contour, weighted by that contour's probability."""

    kind = "intonation"

    def __init__(
        self, scheme: Scheme, contour_model: Contour, arrays: dict[str, np.ndarray]
    ) -> None:
        super().__init__(scheme, Normalisation(punctuation=False))
        self.contour_model, self.arrays, self.rate = contour_model, arrays, contour_model.rate
        self.last_seconds = contour_model.last_seconds

    def under_contours(self, text: str) -> np.ndarray:
        """The probability of each label if the text is said with each contour."""
        rows = self.arrays["pieces"][pieces(tidy(text), len(self.arrays["pieces"]))]
        traits = rows.sum(0, np.float32) / np.float32(len(rows) ** 0.5)
        return softmax(traits @ self.arrays["readings"] + self.arrays["biases"])

    def features(self, samples: np.ndarray) -> np.ndarray:
        return self.contour_model.features(samples)

    def audio_logits(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        both = zip(batch.texts, features, strict=True)
        return np.log(
            np.array([softmax(logits) @ self.under_contours(text) for text, logits in both]) + 1e-9
        )

    def contour(self, features: np.ndarray) -> str:
        return self.contour_model.contour(features)

    def reason(self, features: np.ndarray) -> str:
        return self.contour_model.reason(features)

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.arrays["readings"] *= factor
        self.arrays["biases"][:] = self.arrays["biases"] * factor + shift

    def write(self, path: Path) -> None:
        self.contour_model.save(path / CONTOUR)
        folder.write_arrays(path, self.arrays)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        if not isinstance(
            contour_model := loader.load(folder.part(path, CONTOUR), preprocessors), Contour
        ):
            raise ValueError(f"{CONTOUR} is not a model of contours")
        sizes = {"contours": len(contour_model.labels), "labels": len(config.scheme.labels)}
        return cls(config.scheme, contour_model, folder.read_arrays(path, LAYOUT, **sizes))
