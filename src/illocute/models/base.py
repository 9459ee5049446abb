"""The protocol that every kind of model follows."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Self

import numba
import numpy as np

from illocute.errors import IllocuteError
from illocute.models import folder
from illocute.models.folder import Config, Normalisation
from illocute.predictions import NO_LABEL, Predictions
from illocute.scheme import Scheme
from illocute.utterances import ASKS, BLANK, Utterances, as_list

SLICE = 4096
"""Texts that a thread takes at a time: few enough for their arrays to stay in its cache."""


class Model(ABC):
    """A kind of model supplies `logits`, `write` and `read`; tagging and saving are shared."""

    kind: ClassVar[str]
    threaded: ClassVar[bool] = True
    """Whether to call `logits` from several threads. False if it uses all cores by itself."""

    def __init__(self, scheme: Scheme, normalisation: Normalisation) -> None:
        self.scheme, self.normalisation = scheme, normalisation
        self.card = ""
        self._under_question_mark = np.array(
            [scheme.names.index(scheme.question_mark.get(name, name)) for name in scheme.names]
        )

    @abstractmethod
    def logits(self, batch: Utterances) -> np.ndarray:
        """Log-probabilities up to a constant, as float32: a row per text, a column per label."""

    @abstractmethod
    def write(self, path: Path) -> None:
        """Write the weights into a new model folder."""

    @classmethod
    @abstractmethod
    def read(cls, path: Path, config: Config) -> Self:
        """Read a model folder, raising ValueError if its parts do not fit together."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.scheme.names

    def tag(
        self, utterances: Iterable[str | Mapping[str, Any] | None], *, threads: int | None = None
    ) -> Predictions:
        """Label strings, or records with a `text`, on all cores unless `threads` says fewer."""
        items = as_list(utterances)
        probabilities = np.empty((len(items), len(self.labels)), np.float32)
        indices = np.empty(len(items), np.int32)

        def tag_slice(start: int) -> None:
            rows = slice(start, start + SLICE)
            batch = Utterances.of(items[rows], start)
            _decide(
                self.logits(batch),
                batch.packed.endings,
                self._under_question_mark,
                probabilities[rows],
                indices[rows],
            )

        starts = range(0, len(items), SLICE)
        workers = min(self.thread_count(threads), len(starts))
        if workers > 1:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(tag_slice, starts))
        else:
            for start in starts:
                tag_slice(start)
        return Predictions(self.labels, probabilities, indices)

    def thread_count(self, wanted: int | None) -> int:
        if wanted is not None and wanted < 1:
            raise IllocuteError(f"the number of threads must be at least 1, not {wanted}")
        return (wanted or numba.config.NUMBA_NUM_THREADS) if self.threaded else 1

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a new folder."""
        folder.create(Path(path), self.kind, self.scheme, self.normalisation, self.card, self.write)

    def __repr__(self) -> str:
        return f"<{self.kind} model {self.scheme.name!r}: {', '.join(self.labels)}>"


@numba.njit(cache=True, nogil=True)
def _decide(
    logits: np.ndarray,
    endings: np.ndarray,
    under_question_mark: np.ndarray,
    probabilities: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Take the softmax, let a final question mark have its say, and pick the likeliest label."""
    labels = logits.shape[1]
    for row in range(len(logits)):
        top = logits[row, 0]
        for k in range(labels):
            top = max(top, logits[row, k])
            probabilities[row, k] = 0
        if endings[row] == BLANK:
            indices[row] = NO_LABEL
            continue
        total = np.float32(0)
        for k in range(labels):
            weight = np.exp(logits[row, k] - top)
            probabilities[row, under_question_mark[k] if endings[row] == ASKS else k] += weight
            total += weight
        best = 0
        for k in range(labels):
            probabilities[row, k] = min(probabilities[row, k] / total, np.float32(1))
            if probabilities[row, k] > probabilities[row, best]:
                best = k
        indices[row] = best
