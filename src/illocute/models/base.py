"""The protocol that every kind of model follows."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numba
import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.data.fields import SPEAKER
from illocute.data.packed import ASKS, BLANK, STOPS
from illocute.data.predictions import NO_LABEL, Prediction, Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance, Utterances, as_list
from illocute.errors import IllocuteError
from illocute.models import folder, resolution
from illocute.models.confusions import Confusions
from illocute.models.folder import Config, Normalisation

SLICE = 4096
"""Texts that a thread takes at a time: few enough for their arrays to stay in its cache."""
RECORDINGS_A_SLICE = 32

WordVectors = Callable[[Sequence[str]], np.ndarray]


class Preprocessors(NamedTuple):
    """What analyses raw text for rules. By default, those that suit the rules' language."""

    parser: str | None = None
    sentiment: str | None = None


class ContextWindow(NamedTuple):
    """How many records before and after a text can bear on its label."""

    back: int = 0
    ahead: int = 0

    def given(self, live: bool) -> "ContextWindow":
        return ContextWindow(self.back) if live else self


class Model(ABC):
    """A kind of model supplies `predict`, `write` and `read`; tagging and saving are shared."""

    kind: ClassVar[str]
    editable: ClassVar[bool] = False
    """Whether people may change the files of its folder, which then have no checksums."""
    threaded = True
    """Whether to call `predict` from several threads. False if it uses all cores by itself."""
    reads_details = False
    """Whether it looks at more of a record than its text."""
    listens = False
    """Whether it may open the recording of a record that has one."""
    needs_audio = False
    """Whether it labels nothing without a recording."""
    reads_text = True
    """If not, a recording that is given as a file needs no transcript."""
    context_window = ContextWindow()
    word_vectors: WordVectors | None = None
    """Its pretrained vectors for any words, from which a student can start."""
    confusions: Confusions | None = None
    """Its known errors, by which counts of its labels are corrected."""
    min_score = 0.0
    """A text whose score is lower gets no label. It is saved with the model."""

    def __init__(self, scheme: Scheme, normalisation: Normalisation) -> None:
        self.scheme, self.normalisation = scheme, normalisation
        self.card, targets = "", scheme.targets(scheme.question_mark)
        self._under_question_mark = np.array(targets if scheme.question_mark else [], int)
        self._under_full_stop = scheme.targets(scheme.full_stop)
        self.listens = self.listens or bool(scheme.rise)

    @abstractmethod
    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        """Label one batch, in this thread."""

    @abstractmethod
    def write(self, path: Path) -> None:
        """Write the weights into a new model folder."""

    @classmethod
    @abstractmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        """Read a model folder, raising ValueError if its parts do not fit together."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.scheme.names

    def tag(
        self,
        utterances: Iterable[str | Mapping[str, Any] | Utterance | None],
        *,
        threads: int | None = None,
        explain: bool = False,
        live: bool = False,
        min_score: float | None = None,
        resolve: bool = False,
    ) -> Predictions:
        """Label strings, or records with a `text`, on all cores unless `threads` says fewer.

        Consecutive items of one `dialogue` are each other's context; if `live`, only earlier ones.
        A text that scores under `min_score`, by default the model's own, gets no label.
        With `resolve`, a fragment gets the full sentence that it stands for, as `resolved`.
        """
        items = as_list(utterances)
        found = self.tag_rows(items, range(len(items)), threads, explain, live, min_score)
        return self._resolved(found, items) if resolve else found

    def _resolved(self, found: Predictions, items: list[Any]) -> Predictions:
        """`found` are the predictions for the last of the items."""
        resolution.require_resolvable(self.scheme)
        return resolution.with_resolved(found, items, range(len(items) - len(found), len(items)))

    def tag_rows(
        self,
        items: list[Any],
        rows: range,
        threads: int | None,
        explain: bool,
        live: bool,
        min_score: float | None = None,
    ) -> Predictions:
        """Label some of the items, with the others as their context."""
        back, ahead = self.context_window.given(live)
        step = min(SLICE, RECORDINGS_A_SLICE) if self.needs_audio else SLICE

        def tag_slice(start: int) -> Predictions:
            first, end = max(start - back, 0), min(start + step, rows.stop)
            batch = Utterances.of(items[first : end + ahead], first)
            batch.live, batch.wanted = live, slice(start - first, end - first)
            found = self.predict(batch, explain)
            found = found if len(found) == end - start else found.take(batch.wanted)
            if self.scheme.rise and batch.recorded:
                from illocute.models import final_rise  # it loads a model itself

                found = final_rise.weighed(self.scheme, batch, found)
            return self.confident(found, min_score)

        starts = rows[::step]
        workers = self.thread_count(threads)
        if len(starts) <= 1:
            return tag_slice(rows.start)
        if workers == 1:
            return Predictions.joined(list(map(tag_slice, starts)))
        with ThreadPoolExecutor(workers) as pool:
            return Predictions.joined(list(pool.map(tag_slice, starts)))

    def confident(self, found: Predictions, min_score: float | None = None) -> Predictions:
        """A text that scores under `min_score`, by default our own, becomes like an empty one."""
        least = self.min_score if min_score is None else min_score
        if not least:
            return found
        if not 0 <= least <= 1:
            raise IllocuteError(f"the minimum score must be from 0 to 1, not {least}")
        kept = found.confidences >= least
        return replace(
            found,
            probabilities=found.probabilities * kept[:, None],
            indices=np.where(kept, found.indices, NO_LABEL),
            antecedents=None if found.antecedents is None else found.antecedents * kept,
        )

    def live(self) -> "Conversation":
        """Start a dialogue that is tagged one turn at a time."""
        return Conversation(self)

    def decide(self, batch: Utterances, logits: np.ndarray) -> Predictions:
        """From log-probabilities to labels."""
        probabilities, indices = np.empty(logits.shape, np.float32), np.empty(len(logits), np.int32)
        endings = batch.packed.endings
        if not _decide(logits, endings, self._under_question_mark, probabilities, indices):
            raise self.overflow()
        if self.scheme.full_stop and len(rows := np.flatnonzero(endings == STOPS)):
            moves = np.eye(len(self.labels), dtype=np.float32)[self._under_full_stop]
            probabilities[rows] = np.einsum("rk,kl->rl", probabilities[rows], moves).clip(max=1)
            indices[rows] = probabilities[rows].argmax(1)
        return Predictions(self.labels, probabilities, indices)

    def overflow(self) -> IllocuteError:
        """Weights can each be finite, and yet add up to infinity."""
        name = self.scheme.name
        return IllocuteError(f"the model '{name}' is damaged: its scores are not numbers")

    def thread_count(self, wanted: int | None) -> int:
        if wanted is not None and wanted < 1:
            raise IllocuteError(f"the number of threads must be at least 1, not {wanted}")
        return (wanted or numba.config.NUMBA_NUM_THREADS) if self.threaded else 1

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a new folder."""
        config = Config(folder.FORMAT_VERSION, self.kind, self.scheme, self.normalisation, {})
        config.min_score = float(self.min_score)
        folder.create(Path(path), config, self.card, self.confusions, self.write, not self.editable)

    def __repr__(self) -> str:
        return f"<{self.kind} model {self.scheme.name!r}: {', '.join(self.labels)}>"


class Conversation:
    """A dialogue as it goes on. It keeps as many of its turns as the model can use."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._history: deque[Any] = deque(maxlen=model.context_window.back)

    def tag(
        self,
        turn: str | Mapping[str, Any],
        speaker: object = None,
        *,
        explain: bool = False,
        min_score: float | None = None,
        resolve: bool = False,
    ) -> Prediction:
        """Label the next turn: a text, or a record like those that `Model.tag` takes."""
        record: dict[str, Any] = dict(turn) if isinstance(turn, Mapping) else {"text": turn}
        if speaker is not None:
            record[SPEAKER] = speaker
        items = [*self._history, record]
        found = self._model.tag_rows(items, range(len(items))[-1:], 1, explain, True, min_score)
        found = self._model._resolved(found, items) if resolve else found
        self._history.append(record)
        return found[0]

    def reset(self) -> None:
        """Forget what has been said."""
        self._history.clear()


@cached(nogil=True, error_model="numpy")
def _decide(
    logits: np.ndarray,
    endings: np.ndarray,
    under_question_mark: np.ndarray,
    probabilities: np.ndarray,
    indices: np.ndarray,
) -> bool:
    """Take the softmax, let a final question mark have its say, and pick the likeliest label.

    Return whether every text has probabilities.
    """
    labels = logits.shape[1]
    for row in range(len(logits)):
        best, top = 0, logits[row, 0]
        for k in range(labels):
            if logits[row, k] > top:
                best, top = k, logits[row, k]
        indices[row] = NO_LABEL if endings[row] == BLANK else best
        for k in range(labels):
            probabilities[row, k] = logits[row, k] - top
    weights, before = probabilities.reshape(-1), np.empty(labels, np.float32)
    for at in range(len(weights)):
        weights[at] = _exp(weights[at])
    for row in range(len(logits)):
        total = np.float32(0)
        for k in range(labels):
            total += probabilities[row, k]
        if endings[row] == BLANK:
            for k in range(labels):
                probabilities[row, k] = 0
            continue
        if np.isnan(total):
            return False
        if endings[row] == ASKS and len(under_question_mark):
            for k in range(labels):
                before[k], probabilities[row, k] = probabilities[row, k], 0
            for k in range(labels):
                probabilities[row, under_question_mark[k]] += before[k]
            for k in range(labels):
                if probabilities[row, k] > probabilities[row, indices[row]]:
                    indices[row] = k
        for k in range(labels):
            probabilities[row, k] = min(probabilities[row, k] / total, np.float32(1))
    return True


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """For x <= 0, within a millionth. Unlike the library's, a loop of these is vectorised."""
    twos = np.rint(x * np.float32(1.442695))
    rest = x - twos * np.float32(0.693359375) + twos * np.float32(2.1219444e-4)
    series = np.float32(1 / 720)
    for term in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(term)
    if not x > -87:
        return np.float32(0) if x <= -87 else x
    return series * np.int32(np.int32(twos) + 127 << 23).view(np.float32)
