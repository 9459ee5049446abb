"""From an utterance's `audio`, `start` and `end` to mono samples."""

import io
import math
import os
import wave
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from illocute.data.fields import is_missing
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, first_line, needs_extra

LONGEST = 60.0
"""Of a longer utterance, only this many seconds from its end are heard."""
SILENT = 2e-4
"""Samples that span less than this share of full scale hold nothing but dither."""
RATES = range(2_000, 800_000)
MOST_CHANNELS = 64
RUN_UP = 0.5
"""Seconds decoded before a span: a lossy frame depends on those before it."""
SLACK = 0.15
"""By how many seconds a recording may fall short of its stated end. Encoders pad."""
CONTAINERS = "wav,w64,aiff,flac,mp3,ogg,mov,aac,matroska"
"""FFmpeg's names. Its other formats include playlists, which would open other files."""
WAV_OPTIONS = {"probesize": "32", "max_size": "16384"}
"""The header says all, and larger packets mean fewer calls. That halves the time."""
LONGEST_OGG_PAGE = 65_307
SAMPLE_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}
"""FFmpeg's names and NumPy's."""

Piece = tuple[np.ndarray, int]


class RecordingError(IllocuteError):
    """A recording that cannot be heard. The message names the record, the file and the cause."""

    def __init__(self, message: str, fault: str = "") -> None:
        super().__init__(message)
        self.fault = fault
        """The same without the record."""


class SoundError(Exception):
    """What is wrong with a sound, raised where its record is not known."""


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
    sound = np.concatenate(kept)[-limit:]
    with naming_record(utterance):
        if np.ptp(sound) < SILENT:
            raise SoundError("the recording is silent")
    return sound


def wav_of(utterance: Utterance, rate: int = 24_000) -> bytes:
    """The whole utterance as a mono WAV file, for a player: browsers seek inexactly in MP3."""
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for piece in stream(utterance, rate):
            file.writeframesraw(np.rint(piece.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    return buffer.getvalue()


def measured(utterance: Utterance, rate: int, features: Callable[[np.ndarray], Any]) -> Any:
    """What `features` makes of its samples. A `SoundError` from that names the record too."""
    with naming_record(utterance):
        return features(samples(utterance, rate))


def stream(utterance: Utterance, rate: int, last: float = math.inf) -> Iterator[np.ndarray]:
    """The utterance in pieces. What lies over `last` seconds before its end may be left out."""
    with needs_extra("audio", "listening to a recording"):
        import soxr
    with naming_record(utterance):
        if (source := utterance.audio) is None:
            raise SoundError("the record has no audio")
        start, end = (
            seconds_in(utterance.start, "start", 0),
            seconds_in(utterance.end, "end", math.inf),
        )
        if end <= start:
            raise SoundError(f"the end, {end:g}, is not after the start, {start:g}")
        if isinstance(source, str | os.PathLike):
            pieces = _from_file(Path(source), start, end, last)
        elif isinstance(source, Mapping) and isinstance(source.get("bytes"), bytes):
            pieces = _from_file(source["bytes"], start, end, last)  # Hugging Face's, undecoded
        else:
            pieces = _from_array(source, start, end)
        resampler, size = None, 0
        for piece, own_rate in pieces:
            if not (np.abs(piece) < 1e12).all():  # the square of a larger one overflows
                raise SoundError("the recording is damaged: some samples are not numbers")
            resampler = resampler or soxr.ResampleStream(own_rate, rate, 1)
            size += len(piece := resampler.resample_chunk(piece))
            yield piece
        if resampler:
            size += len(piece := resampler.resample_chunk(np.zeros(0, np.float32), last=True))
            yield piece
        if not size:
            raise SoundError(f"the recording ends before {start:g} s" if start else _EMPTY)


_EMPTY = "the recording is empty"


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


def _from_array(source: Any, start: float, end: float) -> Iterator[Piece]:
    if isinstance(source, Mapping):  # as in Hugging Face's data sets
        source = source.get("array"), source.get("sampling_rate")
    if not (isinstance(source, tuple | list) and len(source) == 2 and isinstance(source[1], Real)):
        raise SoundError("'audio' must be a path, or a pair of an array and its sample rate")
    try:
        array = np.asarray(source[0])
    except (ValueError, TypeError, RuntimeError) as error:
        raise SoundError(f"'audio' is not an array: {first_line(error)}") from error
    if not array.size:
        return
    if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
        raise SoundError("the samples must be numbers, in one dimension or with one for channels")
    frames = array.reshape(len(array), -1)
    frames = frames.T if frames.shape[0] < frames.shape[1] else frames
    rate = _checked(source[1], frames.shape[1])
    span = frames[round(start * rate) : round(min(end * rate, len(frames)))]
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize  # Python's own integers hold 16
    yield _mono(span, bits), rate


def _mono(frames: np.ndarray, bits: int) -> np.ndarray:
    """From a column for each channel to one row of floats, with a full scale of 1."""
    sound = frames.mean(1, np.float32)
    if frames.dtype.kind == "f":
        return sound
    return sound / np.float32(2.0 ** (bits - 1)) - np.float32(frames.dtype.kind == "u")


def _checked(rate: Any, channels: int) -> int:
    if not RATES.start <= rate < RATES.stop or not 0 < channels <= MOST_CHANNELS:
        raise SoundError(f"cannot read {channels} channel(s) at a sample rate of {rate}")
    return round(rate)


def _from_file(source: Path | bytes, start: float, end: float, last: float) -> Iterator[Piece]:
    with needs_extra("audio", "reading a recording"):
        import av
    try:
        if isinstance(source, Path) and not source.is_file():  # a pipe might never end
            raise SoundError("not a file" if source.exists() else "no such file")
        # FFmpeg would take some names for addresses.
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
            if not (head := file.read(8)):
                raise SoundError(_EMPTY)
            options, whole = {"format_whitelist": CONTAINERS}, _is_whole(file, head)
            options |= WAV_OPTIONS if head.startswith(b"RIFF") else {}
            file.seek(0)
            with av.open(file, "r", container_options=options, metadata_errors="ignore") as opened:
                yield from _decoded(opened, start, end, last, whole)
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise SoundError(f"the recording is damaged or in an unknown format: {cause}") from error
    except OSError as error:
        raise SoundError(error.strerror or first_line(error)) from error


def _is_whole(file: BinaryIO, head: bytes) -> bool:
    """False for a WAV or Ogg file that is cut short. FFmpeg reads those without complaint."""
    size = file.seek(0, os.SEEK_END)
    if head.startswith(b"RIFF"):  # one written to a pipe states 2 GiB
        return not size < int.from_bytes(head[4:], "little") < 0x7FF00000
    if not head.startswith(b"OggS"):
        return True
    file.seek(max(size - LONGEST_OGG_PAGE, 0))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    # By RFC 3533, byte 5 flags the end of the stream, and byte 26 counts the segments' sizes.
    if len(page) < 27 or not page[5] & 4:
        return False
    return len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])


def _samples_in(frame: Any) -> np.ndarray:
    """Not by av's resampler, which starts threads that live until the garbage is collected."""
    from av.audio.plane import AudioPlane

    kind, channels = np.dtype(SAMPLE_TYPES[frame.format.packed.name]), frame.layout.nb_channels
    planes = channels if frame.format.is_planar else 1
    count = frame.samples * channels // planes
    buffers: list[Any] = [AudioPlane(frame, at) for at in range(planes)]  # `.planes` fails at 8
    rows = np.array([np.frombuffer(buffer, kind, count) for buffer in buffers])
    return _mono(rows.T.reshape(frame.samples, channels), 8 * kind.itemsize)


def _decoded(container: Any, start: float, end: float, last: float, whole: bool) -> Iterator[Piece]:
    if not container.streams.audio:
        raise SoundError("the file has no sound track")
    track = container.streams.audio[0]
    if track.codec_context is None:
        raise SoundError("the recording is in an unknown encoding")
    rate = _checked(track.rate, track.channels)
    origin = float((track.start_time or 0) * track.time_base)
    stated = float((track.duration or 0) * track.time_base)
    # Without an index, these give a length that is only guessed from the bit rate.
    guessed = container.format.name in ("mp3", "aac") and not track.start_time
    wanted = start if guessed else max(start, min(end, stated) - last)
    if 0 < stated <= start and not guessed and whole:
        return
    if wanted > RUN_UP:
        container.seek(int((origin + wanted - RUN_UP) / track.time_base), stream=track)
    track.codec_context.thread_count, at = 1, None
    first, stop = round(wanted * rate), round(min(end, 1e9) * rate)
    for frame in container.decode(track):
        if at is None:
            at = round(((frame.time or 0) - origin) * frame.rate) if wanted > RUN_UP else 0
        if frame.rate != rate:
            raise SoundError(f"its sample rate changes from {rate} to {frame.rate}")
        yield _samples_in(frame)[max(first - at, 0) : max(stop - at, 0)], rate
        at += frame.samples
        if at >= stop:
            return
    if not whole or (not guessed and (at or 0) / rate < min(end, stated) - SLACK):
        raise SoundError("the recording is damaged: it is cut short")
