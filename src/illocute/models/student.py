"""The student: a small convolutional network that tags without PyTorch."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute.features import characters
from illocute.features.ngrams import hash_ngrams
from illocute.features.units import Vocabulary
from illocute.models import folder
from illocute.models.base import Helpers
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Scorer
from illocute.models.student_kernel import PLACES, WIDTH, forward
from illocute.scheme import Scheme
from illocute.utterances import Utterances

CACHE_LINE = 64
LAYOUT = {
    "characters": (np.uint32, "code_points"),
    "keys": (np.uint64, "pieces"),
    "longest": (np.int64, "one"),
    "windows": (np.int8, "units width channels"),
    "places": (np.int16, "places channels"),
    "phrases": (np.int8, "buckets labels"),
    "phrase_steps": (np.float32, "labels"),
    "hidden": (np.float32, "hidden channels"),
    "hidden_bias": (np.float32, "hidden"),
    "output": (np.float32, "labels features"),
    "output_bias": (np.float32, "labels"),
}
FIXED_SIZES = {
    "code_points": characters.SIZE,
    "one": 1,
    "width": WIDTH,
    "places": PLACES**2,
}


class Weights(NamedTuple):
    windows: np.ndarray
    places: np.ndarray
    phrases: np.ndarray
    phrase_steps: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


class Student(Scorer):
    kind = "student"

    def __init__(
        self, scheme: Scheme, normalisation: Normalisation, vocabulary: Vocabulary, weights: Weights
    ) -> None:
        super().__init__(scheme, normalisation)
        if len(weights.windows) != vocabulary.size + 1 or weights.output.shape[1] != sum(
            weights.hidden.shape
        ):
            raise ValueError(f"{folder.WEIGHTS}: the arrays do not fit each other")
        self.vocabulary, self.weights = vocabulary, Weights(*map(_aligned, weights))

    def logits(self, batch: Utterances) -> np.ndarray:
        units, offsets = self.vocabulary.cut(batch.packed)
        ngrams = hash_ngrams(units, offsets, len(self.weights.phrases))
        return forward(units, offsets, ngrams, *self.weights)

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.weights.output[:] *= factor
        self.weights.phrase_steps[:] *= factor
        self.weights.output_bias[:] = self.weights.output_bias * factor + shift

    def write(self, path: Path) -> None:
        table, keys, _, longest = self.vocabulary
        reading = {"characters": table, "keys": keys, "longest": np.array([longest], np.int64)}
        folder.write_arrays(path, reading | self.weights._asdict())

    @classmethod
    def read(cls, path: Path, config: Config, helpers: Helpers) -> Self:
        arrays = folder.read_arrays(path, LAYOUT, labels=len(config.scheme.labels), **FIXED_SIZES)
        vocabulary = Vocabulary.of_keys(
            arrays.pop("characters"), arrays.pop("keys"), arrays.pop("longest").item()
        )
        return cls(config.scheme, config.normalisation, vocabulary, Weights(**arrays))


def _aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, so that no row straddles more lines than it must."""
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -room.ctypes.data % CACHE_LINE
    copy = room[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy
