"""The student: a small convolutional network that tags without PyTorch."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute._util.lanes import padded
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features import characters
from illocute.features.ngrams import ORDERS, hash_ngrams
from illocute.features.units import VOCABULARY_LAYOUT, Vocabulary
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.dense import widened
from illocute.models.folder import Config, Normalisation
from illocute.models.students.one_text import Kernel, KernelScorer, labeller
from illocute.models.students.student_kernel import PLACES, WIDTH, Tables, forward
from illocute.models.students.windows import FACTORED, MULTIPLIED, Windows

LAYOUT = {
    **VOCABULARY_LAYOUT,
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


_NO_NGRAMS = np.empty((0, ORDERS), np.uint32)


def layout(path: Path) -> dict[str, tuple[type, str]]:
    """A student from format version 1 has its windows multiplied out."""
    return {**LAYOUT, **(MULTIPLIED if "windows" in folder.array_names(path) else FACTORED)}


class Weights(NamedTuple):
    windows: Windows
    places: np.ndarray
    phrases: np.ndarray
    phrase_steps: np.ndarray
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray


def _tables(weights: Weights) -> Tables:
    windows, places, phrases, phrase_steps, hidden, hidden_bias, output, output_bias = weights
    direct, through_hidden = np.hsplit(output, [hidden.shape[1]])
    first = np.c_[padded(np.r_[hidden, direct]), np.r_[hidden_bias, output_bias]]
    second = np.pad(through_hidden, ((0, 0), (0, 1)))
    layers = widened(first.T), widened(second.T)
    return Tables(windows.slots, windows.table, padded(places), phrases, phrase_steps, *layers)


class Reader:
    """The network itself: from texts to a row of numbers for each."""

    def __init__(self, vocabulary: Vocabulary, weights: Weights) -> None:
        features = sum(weights.hidden.shape)
        if (len(weights.windows.slots), weights.output.shape[1]) != (vocabulary.size, features):
            raise ValueError(f"{folder.WEIGHTS}: the arrays do not fit each other")
        self.vocabulary, self.weights, self.tables = vocabulary, weights, _tables(weights)
        self.has_phrases = bool(weights.phrases.any())

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "Reader":
        weights = Weights(Windows.of(arrays), *(arrays[name] for name in Weights._fields[1:]))
        return cls(Vocabulary.of(arrays), weights)

    def __reduce__(self) -> tuple[type, tuple[Vocabulary, Weights]]:
        return type(self), (self.vocabulary, self.weights)

    def arrays(self) -> dict[str, np.ndarray]:
        weights = self.weights._asdict()
        return self.vocabulary.arrays() | weights.pop("windows").arrays() | weights

    def outputs(self, units: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        buckets = len(self.weights.phrases)
        ngrams = hash_ngrams(units, offsets, buckets) if self.has_phrases else _NO_NGRAMS
        self.weights.windows.fill(units)
        return forward(units, offsets, ngrams, self.tables)


class Student(KernelScorer):
    kind = "student"

    def __init__(self, scheme: Scheme, normalisation: Normalisation, reader: Reader) -> None:
        super().__init__(scheme, normalisation)
        self.reader = reader

    def _new_kernel(self) -> Kernel:
        return labeller(self, self)

    def tag_text(self, text: str) -> Predictions:
        return self.kernel.tag(self, text)

    def logits(self, batch: Utterances) -> np.ndarray:
        return self.reader.outputs(*self.reader.vocabulary.cut(batch.packed))

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        old, scale = self.reader.weights, np.float32(factor)
        new = old._replace(
            output=old.output * scale,
            phrase_steps=old.phrase_steps * scale,
            output_bias=(old.output_bias * scale + shift).astype(np.float32),
        )
        self.reader = Reader(self.reader.vocabulary, new)
        self._forget_kernel()

    def write(self, path: Path) -> None:
        folder.write_arrays(path, self.reader.arrays())

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        arrays = folder.read_arrays(
            path, layout(path), labels=len(config.scheme.labels), **FIXED_SIZES
        )
        return cls(config.scheme, config.normalisation, Reader.of(arrays))
