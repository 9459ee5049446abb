"""A linear model over pretrained vectors, words and letters. It needs no PyTorch, even to learn."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute._util.compiling import cached
from illocute.data.packed import Packed
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features import characters
from illocute.features.hashed import BITS, KINDS, hashed, shares
from illocute.features.units import RESERVED, VOCABULARY_LAYOUT
from illocute.features.vectors import PieceVectors, add_rows
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.dense import dense, widened
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Scorer

LAYOUT = {
    **VOCABULARY_LAYOUT,
    "table": (np.int8, "units vector"),
    "steps": (np.float32, "units"),
    "squares": (np.float32, "units"),
    "buckets": (np.int32, "buckets"),
    "rows": (np.int8, "buckets labels"),
    "row_steps": (np.float32, "buckets"),
    "blend": (np.float32, "kinds"),
    "layer": (np.float32, "vector labels"),
    "bias": (np.float32, "labels"),
    "centres": (np.float32, "labels vector"),
    "typical": (np.float32, "one"),
    "factor": (np.float32, "one"),
    "shift": (np.float32, "labels"),
}
AT_ONCE = 256
"""Texts whose arrays stay in the cache."""
FADE, FAINTEST = 0.5, 0.1
"""The logits shrink to nothing over this much of a fall in similarity, but keep this share."""


class LinearWeights(NamedTuple):
    """`docs/model-format.md` describes them."""

    buckets: np.ndarray
    rows: np.ndarray
    row_steps: np.ndarray
    blend: np.ndarray
    layer: np.ndarray
    bias: np.ndarray
    centres: np.ndarray
    typical: np.ndarray
    factor: np.ndarray
    shift: np.ndarray


class LinearModel(Scorer):
    """A text that is unlike the examples of its likeliest label gets flatter scores."""

    kind = "linear"

    def __init__(
        self,
        scheme: Scheme,
        normalisation: Normalisation,
        vectors: PieceVectors,
        weights: LinearWeights,
    ) -> None:
        super().__init__(scheme, normalisation)
        self.vectors, self.weights = vectors, weights
        self._layer = widened(np.vstack([weights.layer, weights.bias]))
        self._rows = widened(weights.rows)
        self._row_of = np.full(1 << BITS, -1, np.int32)
        self._row_of[weights.buckets] = np.arange(len(weights.buckets))

    def logits(self, batch: Utterances) -> np.ndarray:
        codes, *columns = batch.packed
        logits = np.empty((len(batch), len(self.weights.bias)), np.float32)
        for start in range(0, len(batch), AT_ONCE):
            part = slice(start, start + AT_ONCE)
            self._fill(Packed(codes, *(column[part] for column in columns)), logits[part])
        return logits

    def _fill(self, texts: Packed, logits: np.ndarray) -> None:
        own, meanings = self.weights, self.vectors.embed(texts)
        sums = np.empty((len(meanings), self._layer.shape[1]), np.float32)
        dense(meanings, self._layer, sums, len(sums))
        for kind, weight in zip(KINDS, own.blend, strict=True):
            if weight:
                buckets, offsets = hashed(texts, self.vectors.vocabulary.characters, kind)
                rows, factors = self._row_of.take(buckets), weight * shares(offsets)
                add_rows(rows, offsets, self._rows, own.row_steps, factors, sums)
        _fade(sums, meanings, own.centres, own.typical[0], own.factor[0], own.shift, logits)

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.weights.factor[:] *= factor
        self.weights.shift[:] = self.weights.shift * factor + shift

    def write(self, path: Path) -> None:
        folder.write_arrays(path, self.vectors.arrays() | self.weights._asdict())

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        sizes = {"code_points": characters.SIZE, "one": 1, "kinds": len(KINDS)}
        arrays = folder.read_arrays(path, LAYOUT, labels=len(config.scheme.labels), **sizes)
        keys, buckets = arrays["keys"], arrays["buckets"]
        if (
            len(arrays["table"]) != RESERVED + len(keys)
            or (buckets >> BITS).any()
            or (arrays["squares"] < 0).any()
        ):
            raise ValueError(f"{folder.WEIGHTS}: the arrays do not fit each other")
        weights = LinearWeights(*(arrays[name] for name in LinearWeights._fields))
        return cls(config.scheme, config.normalisation, PieceVectors.of(arrays), weights)


@cached(nogil=True, fastmath={"reassoc", "contract"})
def _fade(
    sums: np.ndarray,
    meanings: np.ndarray,
    centres: np.ndarray,
    typical: float,
    factor: float,
    shift: np.ndarray,
    logits: np.ndarray,
) -> None:
    for row in range(len(logits)):
        best, top = 0, sums[row, 0]
        for k in range(len(shift)):
            if sums[row, k] > top:
                best, top = k, sums[row, k]
        similarity = np.float32(0)
        for j in range(centres.shape[1]):
            similarity += meanings[row, j] * centres[best, j]
        share = 1 - (typical - float(similarity)) / FADE
        scale = np.float32(factor * min(max(share, FAINTEST), 1.0))
        for k in range(len(shift)):
            logits[row, k] = scale * sums[row, k] + shift[k]
