"""Speech to text with a Whisper model, cut into utterances."""

import heapq
import re
import threading
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from illocute._util.progress import progress
from illocute.audio import pauses, pitch_kernel, recordings, whisper
from illocute.audio.decoding import SoundError
from illocute.audio.pitch import HOP, NO_VOICE, RATE
from illocute.data.utterances import Utterance

TOKENS_A_SECOND = 16
"""More than anybody says. The limit ends a recogniser's endless repetition."""
NO_SPEECH = 0.6
"""Whisper's own probability that a sound has no words, above which those it writes are invented."""
TELLING = 2.5
"""Seconds. In a shorter utterance, a language is less sure than that of the one before."""
ECHO = 0.9
"""The correlation in loudness from which two channels hold the same voice."""
_NOISE = re.compile(r"(?i)\[[^\]]*\]|\([^)]*\)|\*[^*]*\*|[♪♫]|([^\W\d])\1{9,}")
"""How Whisper writes what is not speech: [Music], (laughs), or one letter ten times over."""
_LOOP = re.compile(r"(\D{2,40}?)\1{5,}")


class Segment(NamedTuple):
    text: str
    start: float
    end: float
    channel: int | None = None


class Recogniser:
    """A Whisper model, loaded when it is first needed. Threads take turns to use it.

    With `channels`, it hears each channel of a recording alone.
    """

    def __init__(self, name: str | None = None, channels: bool = False) -> None:
        self.name, self.channels, self._turn = name or whisper.DEFAULT, channels, threading.Lock()

    def load(self) -> None:
        """Load it now, so that a fault shows at once."""
        _ = self._loaded

    def utterances(self, file: str, language: str) -> Iterator[Segment]:
        """Each segment of speech between pauses. Silence never reaches the recogniser."""
        whole, found = Utterance("", file=file, audio=file), False
        with recordings.naming_record(whole):
            count = next(recordings.pieces(whole))[0].shape[1] if self.channels else 0
            voices = [_voices(whole, channel, count) for channel in range(count) or [None]]
            detected: list[list[str]] = [[] for _ in voices]
            with self._turn, progress("transcribing", "utterances") as advance:
                for said, sound in heapq.merge(*voices, key=lambda voice: voice[0].start):
                    found = True
                    yield said._replace(
                        text=self._text(sound, language, detected[said.channel or 0])
                    )
                    advance(1)
            if not found:
                raise SoundError(NO_VOICE)

    def _text(self, sound: np.ndarray, language: str, detected: list[str]) -> str:
        """A language that Whisper does not know, such as `mul`, is detected and added to those."""
        model, code, telling = self._loaded, whisper.code_of(language), len(sound) > TELLING * RATE
        if not model.model.is_multilingual:
            code = "en"
        elif code not in model.supported_languages:
            code = detected[-1] if detected and not telling else ""
        pieces, about = model.transcribe(
            sound,
            language=code or None,
            beam_size=1,
            temperature=0,
            without_timestamps=True,
            max_new_tokens=min(16 + len(sound) * TOKENS_A_SECOND // RATE, 440),
        )
        text = " ".join(piece.text for piece in pieces if piece.no_speech_prob <= NO_SPEECH)
        if text and telling:
            detected.append(about.language)
        return " ".join(_LOOP.sub(r"\1", _NOISE.sub(" ", text)).split())

    @cached_property
    def _loaded(self) -> Any:
        return whisper.load(self.name)


def _voices(
    whole: Utterance, channel: int | None, count: int
) -> Iterator[tuple[Segment, np.ndarray]]:
    """The segments of one of `count` channels, without their words yet."""
    for first, sound in pauses.segments(recordings.stream(_on(whole, channel), RATE)):
        said = Segment("", round(first / RATE, 2), round((first + len(sound)) / RATE, 2), channel)
        if count < 2 or not _is_echo(whole, said, count):
            yield said, sound


def _is_echo(whole: Utterance, said: Segment, count: int) -> bool:
    """Whether a louder channel, or an equal one that comes first, has the same voice."""
    span = structs.replace(whole, start=said.start, end=said.end)
    sounds = (np.concatenate(list(recordings.stream(_on(span, at), RATE))) for at in range(count))
    levels = np.sqrt([pitch_kernel.spreads(sound, 4 * HOP) for sound in sounds])
    order = np.argsort(-levels.sum(1), kind="stable").tolist()
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = np.corrcoef(levels)[said.channel]
    return bool((likeness[order[: order.index(said.channel)]] > ECHO).any())


def _on(utterance: Utterance, channel: int | None) -> Utterance:
    return structs.replace(utterance, channel=channel)
