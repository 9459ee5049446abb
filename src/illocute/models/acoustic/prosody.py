"""An ensemble over pitch and loudness: tiny convolutional networks, and a kernel regression."""

from pathlib import Path
from typing import Self

import numpy as np

from illocute.audio import pitch
from illocute.audio.curves import CURVES, curves, read_at, warps
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.acoustic.base import Listener, read_version
from illocute.models.acoustic.convolution import convolve
from illocute.models.base import Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Rescalable

VERSION = 2
"""Version 1 had another pitch tracker."""
STEPS, WINDOW, STRIDES = 48, 5, (2, 2, 1)
"""The points of a curve that a network sees, and the shape of its convolutions."""
VIEWS = warps(32, np.array([0, 1, -1, 0, 0]) / 20, np.array([0, 0, 0, 1, -1]) / 40)
"""Tracks are compared at these timings, so that a peak a little early or late still matches."""
SHARPNESS = 1 / 75
LAYOUT: dict[str, tuple[type, str]] = {
    "first": (np.float32, "members channels inputs window"),
    "later": (np.float32, "two members channels channels window"),
    "biases": (np.float32, "three members channels"),
    "output": (np.float32, "members labels two channels"),
    "landmarks": (np.float16, "landmarks curves points"),
    "votes": (np.float32, "landmarks labels"),
    "bias": (np.float32, "labels"),
}


def with_time(tracks: np.ndarray) -> np.ndarray:
    """One more curve, which tells a network where it is."""
    clock = np.broadcast_to(np.linspace(-1, 1, STEPS, dtype=np.float32), (len(tracks), 1, STEPS))
    return np.concatenate([tracks, clock], 1)


def similarity(tracks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A Gaussian kernel between each track and each other one, averaged over their timings."""
    own, theirs = (
        np.stack([read_at(some, times).reshape(len(some), -1) for times in VIEWS], dtype=float)
        for some in (tracks, others)
    )
    total = np.zeros((len(tracks), len(others)))
    for view in own:
        sizes = np.square(view).sum(1)[:, None] + np.square(theirs).sum(2)[:, None]
        total += np.exp(SHARPNESS * (2 * view @ theirs.transpose(0, 2, 1) - sizes)).mean(0)
    return total / len(VIEWS)


class Prosody(Listener, Rescalable):
    kind = "prosody"
    reads_text = False
    rate = pitch.RATE

    def __init__(
        self, scheme: Scheme, arrays: dict[str, np.ndarray], version: int = VERSION
    ) -> None:
        super().__init__(scheme, Normalisation(punctuation=False))
        self.arrays, self.version = arrays, version

    def features(self, samples: np.ndarray) -> np.ndarray:
        return curves(samples, self.version)

    def audio_logits(self, batch: Utterances, features: list[np.ndarray]) -> np.ndarray:
        return self.logits(np.array(features))

    def logits(self, tracks: np.ndarray) -> np.ndarray:
        arrays = self.arrays
        states = with_time(read_at(tracks, np.linspace(0, 1, STEPS)))[:, None]
        layers = zip((arrays["first"], *arrays["later"]), arrays["biases"], STRIDES, strict=True)
        for weights, bias, stride in layers:
            states = np.maximum(convolve(states, weights, bias, stride, WINDOW // 2), 0)
        pooled = np.stack([states.max(3), states.mean(3)], 2)
        votes = similarity(tracks, arrays["landmarks"]) @ arrays["votes"]
        return np.einsum("nmpc,mlpc->nl", pooled, arrays["output"]) + votes + arrays["bias"]

    def reason(self, features: np.ndarray) -> str:
        return "the pitch and loudness of the recording"

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        for name in ("output", "votes", "bias"):
            self.arrays[name] *= factor
        self.arrays["bias"] += shift

    def write(self, path: Path) -> None:
        folder.write_arrays(path, self.arrays | {"version": np.array([self.version], np.int32)})

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        version = read_version(path, VERSION)
        sizes = {"two": 2, "three": 3, "curves": CURVES, "inputs": CURVES + 1}
        arrays = folder.read_arrays(
            path, LAYOUT, window=WINDOW, labels=len(config.scheme.labels), **sizes
        )
        return cls(config.scheme, arrays, version)
