"""Runs one model for the service. It is never given a path from a request."""

from collections.abc import Callable, Sequence, Sized
from typing import IO, Any, TypeVar

import msgspec
import numpy as np
from anyio import CapacityLimiter, to_thread
from msgspec import structs

from illocute.audio.pitch import RATE
from illocute.audio.recogniser import Recogniser
from illocute.data.fields import SPEAKER, name_in
from illocute.data.predictions import Predictions
from illocute.data.utterances import NOBODY, Turns, Utterance, Utterances
from illocute.errors import IllocuteError, collecting_warnings
from illocute.formats.base import ReadOptions
from illocute.formats.fields import TEXT
from illocute.formats.timed.non_speech import is_non_speech
from illocute.formats.transcript import records_in
from illocute.models.base import Model
from illocute.models.resolution import can_resolve, require_resolvable, with_resolved
from illocute.models.students.segmenter import Parts, bundled_segmenter
from illocute.pipeline.listening import as_read
from illocute.pipeline.splitting import is_for_talk
from illocute.pipeline.workers import is_quick
from illocute.web import uploads
from illocute.web.answers import encoded_answers
from illocute.web.messages import (
    MOST_EXPLAINED,
    MOST_TEXTS,
    About,
    Answer,
    Answers,
    Call,
    Limits,
    Record,
    TaggedTurn,
    TaggedTurns,
)

PURPOSES = {
    "multi": "speech acts",
    "multi-fine": "speech acts in detail",
    "sv": "speech acts in writing",
    "sv-sentiment": "sentiment",
    "ko": "intentions, in text or speech",
    "en": "dialogue acts",
    "en-fine": "dialogue acts in detail",
    "en-nsu": "fragments and their antecedents",
    "contour": "final intonation of a recording",
}
"""By the name of a model's scheme."""
SHORT = 1000
"""Characters. A small network labels so many in less time than it takes to wake a thread."""

T = TypeVar("T")


def _require_few(texts: Sized, call: Call) -> None:
    if len(texts) > (most := MOST_EXPLAINED if call.explain else MOST_TEXTS):
        what, done = "parts" if call.split else "texts", "explained" if call.explain else "tagged"
        raise IllocuteError(f"up to {most:,} {what} can be {done} at a time")


def _of_parts(answers: list[Answer], records: list[Record], parts: Parts) -> list[Answer]:
    for answer, record, text, row, start, end in zip(answers, records, *parts, strict=True):
        answer.text, answer.speaker, answer.dialogue = text, record.speaker, record.dialogue
        answer.source_record = int(row) + 1
        answer.source_start, answer.source_end = int(start), int(end)
    return answers


def _dialogue(named: object, row: int, together: bool) -> str:
    return f"named {name}" if (name := name_in(named)) else "" if together else f"row {row}"


def _records(sent: Sequence[str | Record | None]) -> list[Record]:
    return [x if isinstance(x, Record) else Record(x) for x in sent]


def _utterances(
    texts: list[str], rows: Sequence[int], records: list[Record], together: bool
) -> list[Utterance]:
    return [
        Utterance(
            text,
            line=row,
            speaker=name_in(x.speaker),
            dialogue=_dialogue(x.dialogue, row, together),
        )
        for text, row, x in zip(texts, rows, records, strict=True)
    ]


class _Unrelated(Utterances):
    """Bare texts, each a dialogue of its own."""

    def __getitem__(self, rows: slice) -> "_Unrelated":
        return _Unrelated(self.texts[rows], first=rows.start)

    def detail(self, row: int) -> Utterance:
        at = self._first + row
        return Utterance(self.texts[row], line=at, dialogue=_dialogue(None, at, False))

    @property
    def turns(self) -> Turns:
        return Turns(np.full(len(self), NOBODY, np.int32), np.arange(len(self), dtype=np.int32))


class Tagger:
    def __init__(self, name: str, model: Model, recogniser: Recogniser | None) -> None:
        self._model, self._quick, self._recogniser = model, is_quick(model), recogniser
        self._threads = CapacityLimiter(model.thread_count(None))
        scheme, takes_audio = model.scheme, model.listens or bool(recogniser)
        senses = (model.reads_text, takes_audio, model.needs_audio, bool(recogniser))
        purpose = PURPOSES.get(scheme.name, f"{len(scheme.labels)} labels")
        described = name, model.kind, purpose, scheme.language, scheme.labels
        back, resolves = model.context_window.back, can_resolve(scheme)
        self.about = About(*described, back, *senses, resolves, float(model.min_score))
        if not model.needs_audio:
            model.tag(["a"])  # so that no request waits for the compiler

    async def _in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await to_thread.run_sync(work, *arguments, limiter=self._threads)

    async def one(self, text: str, call: Call) -> Answer:
        if call.split:
            whole = await self.one(text, structs.replace(call, split=False))
            return structs.replace(whole, parts=await self.many([text], call))
        if not self._quick or call.explain or call.resolve or len(text) > SHORT:
            return (await self.many([text], call))[0]
        return Answer.of(self._model.tag([text], min_score=call.min_score)[0])

    async def many(
        self,
        sent: Sequence[str | Record | None],
        call: Call,
        together: bool = False,
        live: bool = False,
    ) -> list[Answer]:
        """Unless they are `together`, only records of one named dialogue are context."""
        return await self._in_thread(self._answers, sent, call, together, live)

    async def encoded(
        self,
        sent: Sequence[str | Record | None],
        call: Call,
        together: bool = False,
        live: bool = False,
    ) -> bytes:
        """The JSON of what `many` gives, as `Answers`."""

        def work() -> bytes:
            if call.split:
                return msgspec.json.encode(Answers(self._answers(sent, call, together, live)))
            if call.resolve or set(map(type, sent)) - {str}:
                records = _records(sent)
                texts, ids = [x.text or "" for x in records], [x.id for x in records]
                items = _utterances(texts, range(len(texts)), records, together)
                return encoded_answers(self._tag(items, call, live), ids)
            bare: Any = sent
            return encoded_answers(self._tag(bare if together else _Unrelated(bare), call, live))

        return await self._in_thread(work)

    def _answers(
        self, sent: Sequence[str | Record | None], call: Call, together: bool, live: bool
    ) -> list[Answer]:
        records = _records(sent)
        texts, rows = [x.text or "" for x in records], list(range(len(records)))
        if call.split:
            parts = bundled_segmenter().split(texts, is_for_talk(self._model))
            texts, rows = parts.texts, parts.rows.tolist()
            records = [records[row] for row in rows]
        found = self._tag(_utterances(texts, rows, records, together), call, live)
        answers = list(map(Answer.of, found, (record.id for record in records)))
        return _of_parts(answers, records, parts) if call.split else answers

    def _tag(self, items: Any, call: Call, live: bool) -> Predictions:
        self._require_text()
        _require_few(items, call)
        if call.resolve:
            require_resolvable(self._model.scheme)
        rows = range(len(items))
        found = self._model.tag_rows(items, rows, 1, call.explain, live, call.min_score)
        return with_resolved(found, items, rows) if call.resolve else found

    async def transcript(self, text: str, call: Call) -> TaggedTurns:
        with collecting_warnings() as warnings:
            turns = await self._in_thread(records_in, text, "the text")
        said = [(str(turn[SPEAKER]), str(turn[TEXT])) for turn in turns]
        records = [Record("" if is_non_speech(x, False) else x, speaker=who) for who, x in said]
        answers = await self.many(records, call, True)
        if call.split:
            rows = [(found.source_record or 1) - 1 for found in answers]
            said = [
                (said[at][0], x.text or said[at][1]) for at, x in zip(rows, answers, strict=True)
            ]
        tagged = [TaggedTurn(*turn, found) for turn, found in zip(said, answers, strict=True)]
        return TaggedTurns(tagged, list(warnings))

    async def file(
        self,
        upload: IO[bytes],
        name: str,
        options: ReadOptions,
        to: str,
        limits: Limits,
        resolve: bool,
    ) -> uploads.TaggedFile:
        self._require_text()
        sent = upload, name, options, to, limits, resolve
        return await self._in_thread(uploads.tagged, self._model, *sent)

    def _require_text(self) -> None:
        if self.about.needs_audio:
            raise IllocuteError(f"{self.about.name} needs a recording; send one to /audio")

    async def recording(self, upload: IO[bytes], text: str, call: Call) -> Answer:
        if not self.about.takes_audio:
            raise IllocuteError(f"{self.about.name} takes no recordings here; send text to /tag")
        return await self._in_thread(self._tag_recording, upload, text, call)

    def _tag_recording(self, upload: IO[bytes], text: str, call: Call) -> Answer:
        transcript = None
        with uploads.recording(upload) as (path, sound):
            if self.about.reads_text and not text.strip():
                if not self._recogniser:
                    raise IllocuteError(f"{self.about.name} needs the words too, as 'text'")
                said = self._recogniser.utterances(path, self.about.language)
                transcript = " ".join(piece.text for piece in said)
                text = as_read(transcript, self._model)
        spoken = [Utterance(text, audio=(sound, RATE), transcribed=transcript is not None)]
        (found,) = self._model.tag(spoken, explain=call.explain, min_score=call.min_score)
        if found.audio_error:
            raise IllocuteError(found.audio_error.replace("item 0", "audio", 1))
        return structs.replace(Answer.of(found), transcript=transcript)
