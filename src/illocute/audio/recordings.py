"""From an utterance's `audio`, `start` and `end` to mono samples."""

import io
import math
import os
import wave
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from illocute.audio import decoding
from illocute.audio.decoding import Piece, SoundError
from illocute.data.fields import is_missing
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, first_line

LONGEST = 60.0
"""Of a longer utterance, only this many seconds from its end are heard."""
SILENT = 2e-4
"""Samples that span less than this share of full scale hold nothing but dither."""
SLACK = decoding.SLACK


class RecordingError(IllocuteError):
    """A recording that cannot be heard. The message names the record, the file and the cause."""

    def __init__(self, message: str, fault: str = "") -> None:
        super().__init__(message)
        self.fault = fault
        """The same without the record."""


@contextmanager
def naming_record(utterance: Utterance) -> Iterator[None]:
    """Turn a `SoundError` into an error that names this utterance and its recording."""
    try:
        yield
    except SoundError as error:
        source = utterance.audio
        name = f"{os.fspath(source)}: " if isinstance(source, str | os.PathLike) else ""
        fault = " ".join(f"{name}{error}".splitlines())
        message = str(utterance.error(fault)) if utterance.file != name[:-2] or not name else fault
        raise RecordingError(message, fault) from error


def samples(utterance: Utterance, rate: int, longest: float = LONGEST) -> np.ndarray:
    """The last `longest` seconds of an utterance as mono float32, or else a RecordingError."""
    kept: deque[np.ndarray] = deque()
    size, limit = 0, round(longest * rate)
    for piece in stream(utterance, rate, longest):
        kept.append(piece)
        size += len(piece)
        while size - len(kept[0]) >= limit:
            size -= len(kept.popleft())
    sound = (np.concatenate(kept) if len(kept) > 1 else kept[0])[-limit:]
    if not len(sound) or sound.max() - sound.min() < SILENT:
        with naming_record(utterance):
            raise SoundError("the recording is silent")
    return sound


def wav_of(utterance: Utterance, rate: int = 24_000) -> bytes:
    """The whole utterance as a mono WAV file, for a player: browsers seek inexactly in MP3."""
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for piece in stream(utterance, rate):
            file.writeframesraw(np.rint(piece.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return buffer.getvalue()


def measured(
    utterance: Utterance, rate: int, features: Callable[[np.ndarray], Any], last: float = LONGEST
) -> Any:
    """What `features` makes of its samples. A `SoundError` from that names the record too.

    Only the `last` seconds are read, unless the words seem to end before them.
    """
    if last >= LONGEST:
        with naming_record(utterance):
            return features(samples(utterance, rate))
    with suppress(RecordingError, SoundError):
        sound = samples(utterance, rate, last)
        if len(sound) < round(last * rate) or _goes_on(sound):
            return features(sound)
    return measured(utterance, rate, features)


def _goes_on(sound: np.ndarray) -> bool:
    """Whether its second half swells and fades as speech does, and is not far the quieter."""
    spreads = sound[len(sound) % 128 :].reshape(128, -1).std(1)
    return bool(spreads[64:].max() > max(3 * spreads.min(), spreads[:64].max() / 3))


def stream(utterance: Utterance, rate: int, last: float = math.inf) -> Iterator[np.ndarray]:
    """The utterance in mono pieces. What is over `last` seconds from its end may be left out."""
    resampler = None
    with naming_record(utterance):
        for frames, own_rate in pieces(utterance, last):
            if utterance.channel is None and frames.shape[1] > 1:
                piece = frames @ np.full(frames.shape[1], 1 / frames.shape[1], np.float32)
            else:
                piece = np.ascontiguousarray(frames[:, utterance.channel or 0])
            if own_rate != rate:
                resampler = resampler or _resampler(own_rate, rate)
                piece = resampler.resample_chunk(piece)
            yield piece
        if resampler:
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def pieces(utterance: Utterance, last: float = math.inf) -> Iterator[Piece]:
    """The same with all its channels, at its own rate. It raises `SoundError`."""
    if (source := utterance.audio) is None:
        raise SoundError("the record has no audio")
    start, end = seconds_in(utterance.start, "start", 0), seconds_in(utterance.end, "end", math.inf)
    if end <= start:
        raise SoundError(f"the end, {end:g}, is not after the start, {start:g}")
    if isinstance(source, str | os.PathLike):
        found = _from_file(Path(source), start, end, last)
    elif isinstance(source, Mapping) and isinstance(source.get("bytes"), bytes):
        found = _from_file(source["bytes"], start, end, last)  # Hugging Face's, undecoded
    else:
        found = decoding.from_array(source, start, end)
    empty = True
    for frames, rate in found:
        if len(frames):
            if not -1e12 < frames.min() <= frames.max() < 1e12:  # a larger one's square overflows
                raise SoundError("the recording is damaged: some samples are not numbers")
            empty = False
            yield frames, rate
    if empty:
        raise SoundError(
            f"the recording ends before {start:g} s" if start else "the recording is empty"
        )


def _resampler(own_rate: int, rate: int) -> Any:
    with decoding.needs_audio_extra(f"a recording at {own_rate} Hz"):
        import soxr
    return soxr.ResampleStream(own_rate, rate, 1)


def seconds_in(value: object, name: str, default: float) -> float:
    """A number, with a point or a comma, or `h:mm:ss`."""
    written = "" if is_missing(value) else str(value).strip()
    try:
        parts = [float(part) for part in written.replace(",", ".").split(":")] if written else []
    except ValueError:
        parts = [-1]
    if len(parts) > 3 or not all(0 <= part < 1e9 for part in parts):
        raise SoundError(f"'{name}' must be a number of seconds, not '{written[:40]}'")
    return sum(part * 60**at for at, part in enumerate(reversed(parts))) if parts else default


def _from_file(source: Path | bytes, start: float, end: float, last: float) -> Iterator[Piece]:
    try:
        if isinstance(source, Path) and not source.is_file():  # a pipe might never end
            raise SoundError("not a file" if source.exists() else "no such file")
        # FFmpeg would take some names for addresses.
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            yield from decoding.from_file(file, start, end, last)
    except (OSError, ValueError) as error:
        raise SoundError(getattr(error, "strerror", None) or first_line(error)) from error
