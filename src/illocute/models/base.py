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

from illocute.data.fields import AUDIO, DIALOGUE, SPEAKER
from illocute.data.predictions import NO_LABEL, Prediction, Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance, Utterances, as_list
from illocute.errors import IllocuteError
from illocute.models import decision, folder, resolution
from illocute.models.confusions import Confusions
from illocute.models.folder import Config, Normalisation

SLICE = 4096
"""Texts that a thread takes at a time: few enough for their arrays to stay in its cache."""
RECORDINGS_A_SLICE = 32
_NAMES = {str, int, type(None)}
_RECORDS = (dict, Mapping)
"""A dict is a Mapping too, but is recognised sooner by itself."""

WordVectors = Callable[[Sequence[str]], np.ndarray]
TurnTagger = Callable[[str, Any, Any], Predictions]
"""Takes a turn's text, speaker and dialogue."""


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
        self.card, self.moves = "", decision.moves_of(scheme)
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
        if type(utterances) is list and len(utterances) == 1 and not (explain or resolve):
            text, usual = utterances[0], threads is None or threads > 0
            if usual and type(text) is str and (found := self.tag_text(text)) is not None:
                return self.confident(found, min_score) if min_score or self.min_score else found
        items = as_list(utterances)
        found = self.tag_rows(items, range(len(items)), threads, explain, live, min_score)
        return self._resolved(found, items) if resolve else found

    def tag_text(self, text: str) -> Predictions | None:
        """What `predict` gives for one text, from a kind that has a quicker way to it."""
        return None

    def live_tagger(self) -> TurnTagger | None:
        """Likewise for the turns of one dialogue, which it must be given in order."""
        return None if self.tag_text("") is None else lambda text, *_: self.tag_text(text)  # type: ignore[return-value]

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
        if not decision.decide(logits, endings, self.moves, probabilities, indices):
            raise self.overflow()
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
        self._tagger: TurnTagger | None = None
        """If set, it has been given all of the history."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tagger": None}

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
        is_record = type(turn) is not str and isinstance(turn, _RECORDS)
        record: dict[str, Any] = dict(turn) if is_record else {"text": turn}  # type: ignore[arg-type]
        if speaker is not None:
            record[SPEAKER] = speaker
        model, tagger, self._tagger = self._model, self._tagger, None
        text, speaker, dialogue = record.get("text"), record.get(SPEAKER), record.get(DIALOGUE)
        plain = type(text) is str and type(speaker) in _NAMES and type(dialogue) in _NAMES
        if plain and not (explain or resolve or AUDIO in record):
            tagger = tagger or self._caught_up()
        else:
            tagger = None
        if tagger:
            found = tagger(record["text"], speaker, dialogue)
            found = model.confident(found, min_score) if min_score or model.min_score else found
        else:
            items = [*self._history, record]
            found = model.tag_rows(items, range(len(items))[-1:], 1, explain, True, min_score)
            found = model._resolved(found, items) if resolve else found
        self._history.append(record)
        self._tagger = tagger
        return found[0]

    def _caught_up(self) -> TurnTagger | None:
        if tagger := self._model.live_tagger():
            for said in Utterances.of(list(self._history)).details:
                tagger(said.text, said.speaker, said.dialogue)
        return tagger

    def reset(self) -> None:
        """Forget what has been said."""
        self._history.clear()
        self._tagger = None
