"""The final intonation of a recording, from its pitch: a small network, without PyTorch."""

from pathlib import Path
from typing import Self

import numpy as np

from illocute._util.compiling import cached
from illocute.audio import pitch, pitch_v1
from illocute.data.predictions import softmax
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.acoustic.base import Listener, read_version
from illocute.models.base import Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Rescalable

VERSION = 2
"""Version 1 had another pitch tracker."""
LAST_SECONDS = 6.0
WIDTH, STRIDE, PLACES = 6, 2, 8
"""Three convolutions of this width and stride leave PLACES frames of an ending."""
LOW, HIGH = -3, 4
"""In version 1, semitones beyond which an ending speaks for a fall, and for a high rise."""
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

    def __init__(
        self, scheme: Scheme, arrays: dict[str, np.ndarray], version: int = VERSION
    ) -> None:
        super().__init__(scheme, Normalisation())
        self.arrays, self.version = arrays, version
        self._layers = _layers(arrays)
        if version > 1:
            self.last_seconds = LAST_SECONDS

    def logits(self, frames: np.ndarray) -> np.ndarray:
        return _forward(np.ascontiguousarray(frames, np.float32), *self._layers)

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.arrays["output"] *= factor
        self.arrays["output_bias"][:] = self.arrays["output_bias"] * factor + shift
        self._layers = _layers(self.arrays)

    def features(self, samples: np.ndarray) -> np.ndarray:
        """The network's logits. Version 1 adds up to 2 for an ending far from the usual pitch."""
        if self.version > 1:
            return self.logits(pitch.ending(pitch.last_words(samples)))
        ending = pitch_v1.ending(pitch_v1.last_words(samples))
        height = np.median(ending[pitch.BEFORE - 3 : pitch.BEFORE, 0]) * pitch_v1.SEMITONES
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
        folder.write_arrays(path, self.arrays | {"version": np.array([self.version], np.int32)})

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        version = read_version(path, VERSION)
        inputs = pitch.CHANNELS if version > 1 else pitch_v1.CHANNELS
        sizes = {"inputs": inputs, "width": WIDTH, "places": PLACES, "one": 1}
        arrays = folder.read_arrays(path, LAYOUT, labels=len(config.scheme.labels), **sizes)
        return cls(config.scheme, arrays, version)


def _layers(arrays: dict[str, np.ndarray]) -> tuple[tuple[np.ndarray, ...], tuple[np.ndarray, ...]]:
    """Each layer's weights, with a row for each output that runs frame by frame; and its biases."""
    weights = (arrays[name].swapaxes(1, 2).reshape(len(arrays[name]), -1) for name in SHAPES)
    return (
        tuple(np.ascontiguousarray(rows, np.float32) for rows in weights),
        tuple(arrays[f"{name}_bias"].astype(np.float32) for name in SHAPES),
    )


@cached(nogil=True, fastmath=True)
def _forward(
    states: np.ndarray, weights: tuple[np.ndarray, ...], biases: tuple[np.ndarray, ...]
) -> np.ndarray:
    """Strided convolutions over (frames, channels), rectified except for the last."""
    for layer in range(len(weights)):
        rows, bias, flat, channels = weights[layer], biases[layer], states.ravel(), states.shape[1]
        count = (len(states) - rows.shape[1] // channels) // STRIDE + 1
        states = np.empty((count, len(rows)), np.float32)
        for t in range(count):
            window = flat[t * STRIDE * channels :]
            for out in range(len(rows)):
                total = bias[out]
                for i in range(rows.shape[1]):
                    total += rows[out, i] * window[i]
                states[t, out] = total if layer == len(weights) - 1 else max(total, np.float32(0))
    return states[0]
