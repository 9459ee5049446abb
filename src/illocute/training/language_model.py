"""A language model behind an OpenAI-compatible server, as a model that labels texts."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NoReturn, Self

import numpy as np

from illocute._util.progress import progress
from illocute._util.storage import database, key_of, name_of
from illocute.data.normalisation import tidy
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples
from illocute.models.base import Model, Preprocessors
from illocute.models.folder import Config, Normalisation
from illocute.training.prompt import Prompt
from illocute.training.sources import Data, examples_in

PATIENCE = 10
"""If so many answers come before the first label, the server is not asked again."""


class LanguageModel(Model):
    """A teacher for `train` that asks a language model, once for each text.

    Args:
        address: Of an OpenAI-compatible server, such as `http://localhost:8080/v1`. Its key, if
            it needs one, is read from the environment variable `ILLOCUTE_API_KEY`.
        scheme: A scheme, its bundled name or its file; by default, the labels of `examples`.
        name: The server's name for the model; by default, the only one that it has.
        examples: Examples or labelled files for the prompt; by default, those given to `train`.
        budget: The most texts of a pool that `train` asks about, over all its runs.
        concurrency: How many requests are open at once.
        work: The folder of saved answers; by default `train`'s, or else the user's cache.
    """

    kind, threaded = "language", False

    def __init__(
        self,
        address: str,
        scheme: Scheme | str | os.PathLike[str] | None = None,
        *,
        name: str | None = None,
        examples: Data | None = None,
        budget: int = 500,
        concurrency: int = 4,
        work: str | os.PathLike[str] | None = None,
    ) -> None:
        from illocute.training.chat_server import ChatServer

        if min(budget, concurrency) < 1:
            raise IllocuteError("the budget and the concurrency must be at least 1")
        if scheme is not None and not isinstance(scheme, Scheme):
            scheme = Scheme.load(os.fspath(scheme))
        self._examples = examples_in(examples, scheme, ReadOptions()) if examples else None
        if not (scheme := self._examples.scheme if self._examples else scheme):
            raise IllocuteError("a language model needs a --scheme, or labelled examples")
        super().__init__(scheme, Normalisation())
        self._server, self._prompt = ChatServer(address), Prompt(scheme, self._examples)
        self.name = name or self._server.only_model()
        self.budget, self.concurrency, self._work = budget, concurrency, work

    def for_training(self, examples: Examples, work: Path | None) -> Self:
        """A copy with a training run's examples and folder, where it has none of its own."""
        teacher = copy(self)
        teacher._prompt = Prompt(self.scheme, self._examples or examples)
        teacher._work = self._work or work
        return teacher

    @property
    def answers_file(self) -> Path:
        """It holds a hash and a label for each text. Another prompt or model has another file."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "illocute"
        name = name_of(self._server.address, self.name, self._prompt.opening)
        return Path(self._work or cache) / f"answers-{name}.sqlite"

    def answered(self, texts: Sequence[str]) -> np.ndarray:
        """Whether each text has a saved answer, and so costs nothing."""
        with self._saved() as (_, known):
            return np.array([key_of(tidy(text)) in known for text in texts], bool)

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        texts = list(map(tidy, batch.texts))
        with self._saved() as (file, known):
            new = [text for text in dict.fromkeys(texts) if text and key_of(text) not in known]
            self._ask(new, file, known)
        labels = np.array([known.get(key_of(text), NO_LABEL) for text in texts], int)
        chosen = labels[:, None] == np.arange(len(self.labels))
        found = self.decide(batch, np.where(chosen, 0, -1000).astype(np.float32))
        found.probabilities[labels == NO_LABEL], found.indices[labels == NO_LABEL] = 0, NO_LABEL
        return found

    @contextmanager
    def _saved(self) -> Iterator[tuple[sqlite3.Connection, dict[int, int]]]:
        with database(self.answers_file) as file:
            file.execute("CREATE TABLE IF NOT EXISTS answers (key INTEGER PRIMARY KEY, label)")
            yield file, dict(file.execute("SELECT * FROM answers"))

    def _ask(self, texts: list[str], file: sqlite3.Connection, known: dict[int, int]) -> None:
        """Save each answer as it comes. After a fault, only the open requests are finished.

        Until the server has given a label it gets one request at a time, and nothing is saved:
        so a wrong setting costs little, and can be put right.
        """
        saving, unsaved = threading.Lock(), {}
        faults: list[BaseException] = []

        def ask(text: str) -> str:
            messages, schema = self._prompt.messages(text), self._prompt.answer_schema
            answer = self._server.complete(self.name, messages, schema)
            with saving, file:
                unsaved[key_of(text)] = label = self._prompt.label_in(answer.content)
                if known or label != NO_LABEL:
                    file.executemany("REPLACE INTO answers VALUES (?, ?)", unsaved.items())
                    known.update(unsaved)
                    unsaved.clear()
            return answer.refusal or answer.content

        def ask_unless_failed(text: str) -> None:
            try:
                if not faults:
                    ask(text)
            except IllocuteError as fault:
                faults.append(fault)

        # This pool's threads are daemons, so that an interruption waits for no request.
        with (
            progress("asking", "texts", len(texts)) as advance,
            ThreadPool(self.concurrency) as pool,
        ):
            done = 0
            while done < len(texts) and not (known and self._server.has_answered):
                last, done = ask(texts[done]), done + 1
                advance(1)
                if not known and done == min(PATIENCE, len(texts)):
                    raise self._server.error(f"no label in {done} answers; the last was {last!r}")
            for _ in pool.imap_unordered(ask_unless_failed, texts[done:]):
                advance(1)
        if faults:
            raise faults[0]

    def write(self, path: Path) -> NoReturn:
        raise IllocuteError("a language model cannot be saved; train a student with it")

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> NoReturn:
        raise ValueError("a language model has no folder")
