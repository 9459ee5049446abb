"""Decoding a span of an array or a file: plain WAV directly, and all else by FFmpeg."""

import os
import struct
import wave
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any, BinaryIO

import numpy as np

from illocute.errors import IllocuteError, first_line, needs_extra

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

FRAMES_A_PIECE = 1 << 18

Piece = tuple[np.ndarray, int]
"""Samples with a column for each channel and a full scale of 1, and their rate."""


class SoundError(Exception):
    """What is wrong with a sound, raised where its record is not known."""


@contextmanager
def needs_audio_extra(what: str) -> Iterator[None]:
    """A missing package is the fault of one recording: the texts and other files can do without."""
    try:
        with needs_extra("audio", what):
            yield
    except IllocuteError as error:
        raise SoundError(str(error)) from error


def from_array(source: Any, start: float, end: float) -> Iterator[Piece]:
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
    yield _scaled(span, bits), rate


def _scaled(frames: np.ndarray, bits: int) -> np.ndarray:
    if frames.dtype.kind == "f":
        return frames.astype(np.float32, copy=False)
    sound = np.multiply(frames, 2.0 ** (1 - bits), dtype=np.float32)
    return sound - 1 if frames.dtype.kind == "u" else sound


def _checked(rate: Any, channels: int) -> int:
    if not RATES.start <= rate < RATES.stop or not 0 < channels <= MOST_CHANNELS:
        raise SoundError(f"cannot read {channels} channel(s) at a sample rate of {rate}")
    return round(rate)


def from_file(file: BinaryIO, start: float, end: float, last: float) -> Iterator[Piece]:
    """What lies over `last` seconds before the end of the span may be left out."""
    if not (head := file.read(8)):
        return
    if head.startswith(b"RIFF") and (header := _plain_wav(file)):
        yield from _from_wav(file, *header, start, end, last)
        return
    with needs_audio_extra("this format"):
        import av
    options, whole = {"format_whitelist": CONTAINERS}, _is_whole(file, head)
    options |= WAV_OPTIONS if head.startswith(b"RIFF") else {}
    file.seek(0)
    try:
        with av.open(file, "r", container_options=options, metadata_errors="ignore") as opened:
            yield from _decoded(opened, start, end, last, whole)
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", None) or first_line(error)
        raise SoundError(f"the recording is damaged or in an unknown format: {cause}") from error


def _plain_wav(file: BinaryIO) -> tuple[int, int, int, int] | None:
    """If it holds the 16-bit samples that it states: their place, count, channels and rate."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    try:
        with wave.open(file, "rb") as opened:
            channels, width, rate, count, *_ = opened.getparams()
    except (wave.Error, EOFError, RuntimeError, struct.error):
        return None
    place = file.tell()
    if width != 2 or not 0 < count <= (size - place) // (2 * channels):
        return None
    return place, count, channels, _checked(rate, channels)


def _from_wav(
    file: BinaryIO,
    place: int,
    count: int,
    channels: int,
    rate: int,
    start: float,
    end: float,
    last: float,
) -> Iterator[Piece]:
    stop = round(min(end * rate, count))
    first = round(max(start * rate, stop - last * rate))
    file.seek(place + min(first, count) * 2 * channels)
    for at in range(first, stop, FRAMES_A_PIECE):
        content = file.read(min(stop - at, FRAMES_A_PIECE) * 2 * channels)
        yield _scaled(np.frombuffer(content, "<i2").reshape(-1, channels), 16), rate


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
    return _scaled(rows.T.reshape(frame.samples, channels), 8 * kind.itemsize)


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
