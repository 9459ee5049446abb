"""One model behind the service. It is given texts and samples, and never a path from a request."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from anyio import CapacityLimiter, to_thread
from msgspec import structs

from illocute.audio import recordings
from illocute.audio.pitch import RATE
from illocute.audio.recogniser import Recogniser
from illocute.data.fields import name_in
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.models.base import Model
from illocute.models.cascade import Cascade
from illocute.pipeline.listening import unpunctuated
from illocute.web.messages import MOST_EXPLAINED, About, Answer, Record

SHORT = 1000
"""Characters. A small network labels so many in less time than it takes to wake a thread."""

T = TypeVar("T")


def _is_quick(model: Model) -> bool:
    if isinstance(model, Cascade):
        return _is_quick(model.first) and (model.second.needs_audio or _is_quick(model.second))
    return model.kind in ("student", "dialogue")


class Tagger:
    def __init__(self, name: str, model: Model, recogniser: Recogniser | None) -> None:
        self._model, self._quick, self._recogniser = model, _is_quick(model), recogniser
        self._threads = CapacityLimiter(model.thread_count(None))
        scheme, takes_audio = model.scheme, model.listens or bool(recogniser)
        senses = (model.reads_text, takes_audio, model.needs_audio)
        self.about = About(name, scheme.language, scheme.labels, model.context_window.back, *senses)
        if not model.needs_audio:
            model.tag(["a"])  # so that no request waits for the compiler

    async def _aside(self, work: Callable[..., T], *arguments: Any) -> T:
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)

    async def one(self, text: str, explain: bool) -> Answer:
        if not self._quick or explain or len(text) > SHORT:
            return (await self.many([text], explain))[0]
        return Answer.of(self._model.tag_rows([text], range(1), 1, False, False)[0])

    async def many(
        self,
        sent: Sequence[str | Record | None],
        explain: bool,
        together: bool = False,
        live: bool = False,
    ) -> list[Answer]:
        """Unless they are `together`, only records of one named dialogue are context."""
        if self.about.needs_audio:
            raise IllocuteError(f"{self.about.name} needs a recording; send one to /audio")
        if explain and len(sent) > MOST_EXPLAINED:
            raise IllocuteError(f"up to {MOST_EXPLAINED} texts can be explained at a time")

        def work() -> list[Answer]:
            records = [x if isinstance(x, Record) else Record(x) for x in sent]
            items = [
                Utterance(
                    x.text or "", line=row, speaker=name_in(x.speaker), dialogue=where(x, row)
                )
                for row, x in enumerate(records)
            ]
            found = self._model.tag(items, threads=1, explain=explain, live=live)
            return list(map(Answer.of, found, (record.id for record in records)))

        def where(record: Record, row: int) -> str:
            name = name_in(record.dialogue)
            return f"named {name}" if name else "" if together else f"row {row}"

        return await self._aside(work)

    async def heard(self, upload: IO[bytes], text: str, explain: bool) -> Answer:
        if not self.about.takes_audio:
            raise IllocuteError(f"{self.about.name} takes no recordings here; send text to /tag")
        return await self._aside(self._hear, upload, text, explain)

    def _hear(self, upload: IO[bytes], text: str, explain: bool) -> Answer:
        transcript = None
        with _kept(upload) as path:
            sound = _decoded(path)
            if self.about.reads_text and not text.strip():
                if not self._recogniser:
                    raise IllocuteError(f"{self.about.name} needs the words too, as 'text'")
                said = self._recogniser.utterances(path, self.about.language)
                transcript = " ".join(piece.text for piece in said)
                text = unpunctuated(transcript)
        (found,) = self._model.tag([Utterance(text, audio=(sound, RATE))], explain=explain)
        if found.audio_error:
            raise IllocuteError(found.audio_error.replace("item 0", "audio", 1))
        return structs.replace(Answer.of(found), transcript=transcript)


@contextmanager
def _kept(upload: IO[bytes]) -> Iterator[str]:
    """The upload under a name of our own, which no message gives away."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "upload")).open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        try:
            yield str(path)
        except recordings.RecordingError as error:
            raise IllocuteError(error.fault.replace(str(path), "audio")) from error


def _decoded(path: str) -> np.ndarray:
    """A small file can unpack to hours, so decoding stops at the limit."""
    start = Utterance("", audio=path, end=recordings.LONGEST + 1)
    sound = np.concatenate(list(recordings.stream(start, RATE)))
    if len(sound) > (recordings.LONGEST + recordings.SLACK) * RATE:
        raise IllocuteError(f"audio: a recording can last up to {recordings.LONGEST:g} seconds")
    return sound
