"""The final intonation of a recording, from its pitch: a small network, without PyTorch."""

from pathlib import Path
from typing import Self

import numpy as np

from illocute.audio import pitch
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.acoustic.base import Listener
from illocute.models.acoustic.convolution import convolve
from illocute.models.base import Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Rescalable

WIDTH, STRIDE, PLACES = 6, 2, 8
"""Three convolutions of this width and stride leave PLACES frames of an ending."""
LOW, HIGH = -3, 4
"""Semitones from the usual pitch beyond which an ending speaks for a fall, and for a high rise."""
SHAPES = {
    "first": "a inputs width",
    "second": "b a width",
    "third": "c b width",
    "hidden": "d c places",
    "output": "labels d one",
}
LAYOUT = {
    name: (np.float16, axes)
    for layer, shape in SHAPES.items()
    for name, axes in ((layer, shape), (f"{layer}_bias", shape.split()[0]))
}


class Contour(Listener, Rescalable):
    kind = "contour"
    reads_text = False
    rate = pitch.RATE

    def __init__(self, scheme: Scheme, arrays: dict[str, np.ndarray]) -> None:
        super().__init__(scheme, Normalisation())
        self.arrays = arrays

    def logits(self, frames: np.ndarray) -> np.ndarray:
        states = frames.T
        for layer in SHAPES:
            sums = convolve(states, self.arrays[layer], self.arrays[f"{layer}_bias"], STRIDE)
            states = np.maximum(sums, 0)
        return sums[:, 0]

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.arrays["output"] *= factor
        self.arrays["output_bias"][:] = self.arrays["output_bias"] * factor + shift

    def features(self, samples: np.ndarray) -> np.ndarray:
        """The network's logits, and up to 2 more for an ending far from the usual pitch."""
        ending = pitch.ending(pitch.last_words(samples))
        height = np.median(ending[pitch.BEFORE - 3 : pitch.BEFORE, 0]) * pitch.SEMITONES
        beyond = {"fall": LOW - height, "high_rise": height - HIGH}
        prior = np.array([beyond.get(label, 0) for label in self.labels], np.float32)
        return self.logits(ending) + np.clip(prior / 2, 0, 2)

    def audio_logits(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        return np.array(features)

    def contour(self, features: np.ndarray) -> str:
        return self.labels[features.argmax()]

    def reason(self, features: np.ndarray) -> str:
        return f"the voice ends in a {self.contour(features)} ({softmax(features).max():.2f})"

    def write(self, path: Path) -> None:
        folder.write_arrays(path, self.arrays)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        sizes = {"inputs": pitch.CHANNELS, "width": WIDTH, "places": PLACES, "one": 1}
        labels = len(config.scheme.labels)
        return cls(config.scheme, folder.read_arrays(path, LAYOUT, labels=labels, **sizes))
