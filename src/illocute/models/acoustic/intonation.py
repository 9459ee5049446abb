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

EAR = "contour"
LAYOUT = {
    "pieces": (np.float16, "buckets traits"),
    "readings": (np.float32, "contours traits labels"),
    "biases": (np.float32, "contours labels"),
}


class Intonation(Listener):
    """The pieces of a text add up to its traits, and each contour reads those in its own way."""

    kind = "intonation"

    def __init__(self, scheme: Scheme, ear: Contour, arrays: dict[str, np.ndarray]) -> None:
        super().__init__(scheme, Normalisation(punctuation=False))
        self.ear, self.arrays, self.rate = ear, arrays, ear.rate

    def meanings(self, text: str) -> np.ndarray:
        """The probability of each label if the text is said with each contour."""
        rows = self.arrays["pieces"][pieces(tidy(text), len(self.arrays["pieces"]))]
        traits = rows.sum(0, np.float32) / np.float32(len(rows) ** 0.5)
        return softmax(traits @ self.arrays["readings"] + self.arrays["biases"])

    def features(self, samples: np.ndarray) -> np.ndarray:
        return self.ear.features(samples)

    def heard(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        both = zip(batch.texts, features, strict=True)
        return np.log(
            np.array([softmax(heard) @ self.meanings(text) for text, heard in both]) + 1e-9
        )

    def contour(self, features: np.ndarray) -> str:
        return self.ear.contour(features)

    def reason(self, features: np.ndarray) -> str:
        return self.ear.reason(features)

    def write(self, path: Path) -> None:
        self.ear.save(path / EAR)
        folder.write_arrays(path, self.arrays)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        if not isinstance(ear := loader.load(folder.part(path, EAR), preprocessors), Contour):
            raise ValueError(f"{EAR} is not a model of contours")
        sizes = {"contours": len(ear.labels), "labels": len(config.scheme.labels)}
        return cls(config.scheme, ear, folder.read_arrays(path, LAYOUT, **sizes))
