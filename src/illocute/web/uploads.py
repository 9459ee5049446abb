"""Uploaded files: kept in a temporary folder, held to limits, and never let to name other files."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from illocute.audio import recordings
from illocute.audio.pitch import HOP, RATE, track, voice
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, collecting_warnings
from illocute.formats import registry
from illocute.formats.base import ReadOptions
from illocute.formats.catalogue import WRITABLE, named
from illocute.formats.names import is_recording, stem_of, suffix_of
from illocute.formats.streams import Source
from illocute.models.base import Model
from illocute.pipeline.outputs import formats_of, own_format
from illocute.pipeline.splitting import is_for_talk, places_in
from illocute.pipeline.tagging import tag_files
from illocute.web.guards import size_in_words
from illocute.web.messages import Limits, Pitch

_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$))")
"""Names that are no files on Windows."""


class TaggedFile(NamedTuple):
    name: str
    content: bytes
    remarks: list[str]


@contextmanager
def _kept(upload: IO[bytes], name: str) -> Iterator[Path]:
    """The upload as a file, in a folder that no message gives away."""
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as copy:
            shutil.copyfileobj(upload, copy)
        try:
            yield path
        except IllocuteError as error:
            cause = error.fault if isinstance(error, recordings.RecordingError) else str(error)
            raise IllocuteError(_without_folder(cause, path)) from error


def _without_folder(message: str, file: Path) -> str:
    return re.sub(re.escape(str(file.parent)) + r"[/\\](unpacked[/\\])?", "", message)


@contextmanager
def recording(upload: IO[bytes]) -> Iterator[tuple[str, np.ndarray]]:
    """Its path and samples. A small file can unpack to hours, so decoding stops at the limit."""
    with _kept(upload, "audio") as path:
        start = Utterance("", audio=str(path), end=recordings.LONGEST + 1)
        sound = np.concatenate(list(recordings.stream(start, RATE)))
        if len(sound) > (recordings.LONGEST + recordings.SLACK) * RATE:
            raise IllocuteError(f"audio: a recording can last up to {recordings.LONGEST:g} seconds")
        yield str(path), sound


def pitch_of(upload: IO[bytes]) -> Pitch:
    with recording(upload) as (path, sound):
        whole = Utterance("", audio=path)
        frames, semitones, *_ = recordings.measured(whole, RATE, lambda x: voice(track(x)))
    times = frames * HOP / RATE
    return Pitch(
        len(sound) / RATE, times.round(3).tolist(), semitones.astype(float).round(2).tolist()
    )


def tagged(
    model: Model,
    upload: IO[bytes],
    name: str,
    options: ReadOptions,
    to: str,
    limits: Limits,
    resolve: bool,
) -> TaggedFile:
    """The file with the model's labels, in the format `to` or else as far as possible its own."""
    if is_recording(name):
        raise IllocuteError("this is a recording; send it to /audio")
    options = replace(options, scheme=model.scheme, ignores_audio=True)
    with _kept(upload, _safe(name)) as packed, collecting_warnings() as warnings:
        source = _unpacked(packed, limits.unpacked_bytes)
        _count_records(source, options, limits.records, model)
        written = named(to or own_format(formats_of([source], options), options.split), WRITABLE)
        target = Path(source).with_name(f"{stem_of(source)}.tagged{written.suffixes[0]}")
        done = tag_files(
            model, source, target, options, output_format=written.name, resolve=resolve, threads=1
        )
        remarks = [_without_folder(warning, packed).rstrip(".") + "." for warning in warnings]
        remarks.insert(0, f"Tagged {done.texts:,} record{'s' * (done.texts != 1)}.")
        return TaggedFile(target.name, target.read_bytes(), remarks)


def _safe(name: str) -> str:
    """The end of a file's name, which gives its format and often the name of its dialogue."""
    plain = re.sub(r"[^\w .-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(". ")
    return _DEVICE.sub("_", plain) if plain not in ("", "unpacked") else "upload"


def _unpacked(packed: Path, limit: int) -> str:
    """A copy without compression. An archive such as .xlsx is held to the same limit."""
    (folder := packed.with_name("unpacked")).mkdir()
    path, size = folder / (stem_of(packed.name) + suffix_of(packed.name)), 0
    with path.open("wb") as file:
        for piece in Source(str(packed)).pieces():
            if (size := size + file.write(piece)) > limit:
                break
    with (
        suppress(zipfile.BadZipFile, NotImplementedError, ValueError),
        zipfile.ZipFile(path) as archive,
    ):
        size = max(size, sum(member.file_size for member in archive.infolist()))
    if size > limit:
        raise IllocuteError(f"{packed}: a file can unpack to at most {size_in_words(limit)}")
    return str(path)


def _count_records(path: str, options: ReadOptions, limit: int, model: Model) -> None:
    count = 0
    for parse in registry.read(path, options):
        block = parse()
        count += len(places_in(block, is_for_talk(model)) if options.split else block.texts)
        if count > limit:
            raise IllocuteError(
                f"{path}: a file can have up to {limit:,} records here; use 'illocute tag' for more"
            )
