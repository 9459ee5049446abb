"""Notes of how far tagging has come, so that the same command goes on after an interruption."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from illocute import __version__
from illocute._util.storage import key_of, name_of
from illocute.errors import InputError, OverwriteError
from illocute.formats import streams
from illocute.formats.base import Block, ReadOptions
from illocute.formats.compression import Sink
from illocute.formats.names import STANDARD
from illocute.pipeline.summary import TaggingSummary

NOTE_SECONDS = 1.0
"""About the most work that an interruption can cost, beside the blocks under way."""
FINISHED = ".illocute-finished"
COPIED_AT_ONCE = 1 << 20


def key_for(files: Sequence[str], target: str, settings: object) -> str | None:
    """A name that changes if the output could. None if an input or the output is a stream."""
    paths = [Path(file) for file in files]
    if STANDARD in files or not all(map(Path.is_file, paths)) or not streams.is_replaceable(target):
        return None
    inputs = [(str(path.resolve()), stamp_of(path)) for path in paths]
    places = ascii((list(files), inputs, Path(target).resolve()))
    return name_of(__version__, streams.CHUNK_BYTES, ascii(settings), places)


def stamp_of(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def folder_stamps(names: Iterable[str | None]) -> list[object]:
    """For models that are named by their folders: something that changes if their files do."""
    files = sorted(file for name in names if name for file in Path(name).expanduser().rglob("*"))
    return [stamp_of(file) for file in files if file.is_file()]


def recordings_digest(block: Block, options: ReadOptions) -> int:
    """A number that changes if a recording that the block links to does. Those of blocks add up."""
    sources = (said.audio for said in block.utterances(options)) if block.has_audio else ()
    paths = sorted({source for source in sources if isinstance(source, str)})
    stamps = [stamp_of(Path(path)) if os.path.isfile(path) else None for path in paths]  # noqa: PTH113
    return key_of(stamps) % (1 << 36) + 1 if paths else 0


class Checkpoint(NamedTuple):
    """What must be unchanged for an earlier run's work to be kept."""

    key: str
    recordings: Callable[[int | None], int]
    """The present digest of the recordings of so many blocks, or of all."""
    say: Callable[[str], None]
    """It is told whether that work is kept."""

    def same_recordings(self, summary: TaggingSummary, blocks: int | None = None) -> bool:
        return not summary.recordings_digest or summary.recordings_digest == self.recordings(blocks)


class ResumeNote(msgspec.Struct):
    key: str
    stage: str
    """The name of the folder, beside the output, that holds the draft."""
    blocks: int
    size: int
    checksum: int
    """Of the draft's first `size` bytes, which a crash may have kept from reaching the disk."""
    held: bytes
    """What follows those, and was still to be compressed."""
    summary: TaggingSummary


class Draft:
    """An output that is written a block at a time."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self.write, self.blocks, self.summary = write, 0, TaggingSummary()

    def add(self, data: bytes, summary: TaggingSummary) -> None:
        self.write(data)
        self.blocks += 1
        self.summary.add(summary)


class ResumableDraft(Draft):
    """A draft that saves its place, and begins from that of an interrupted run like this one."""

    def __init__(self, sink: Sink, target: str, checkpoint: Checkpoint) -> None:
        super().__init__(sink.write)
        self._sink, self._target, self._stage = sink, target, sink.path.parent
        self._checkpoint, self._key = checkpoint, checkpoint.key
        self._owner = self._stage.stat().st_uid
        name = name_of(ascii(Path(target).resolve().name), self._owner)
        self._path = self._stage.with_name(f".illocute-{name}.resume")
        self._earlier, self._noted_at, self.is_noted = self._read(), time.monotonic(), False

    def _read(self) -> ResumeNote | None:
        """Only our own note counts: in a shared folder, anybody could leave one."""
        with suppress(OSError, ValueError, msgspec.DecodeError):
            note = msgspec.msgpack.decode(self._path.read_bytes(), type=ResumeNote)
            beside = self._stage.with_name(note.stage).name.startswith(".illocute-")
            if beside and self._path.lstat().st_uid == self._owner:
                return note
        return None

    def take_over(self) -> None:
        if (note := self._earlier) is None:
            return
        say = self._checkpoint.say
        if note.key != self._key:
            say(f"Starting {self._target} anew: the input, the model or an option has changed.")
        elif not self._checkpoint.same_recordings(note.summary, note.blocks):
            say(f"Starting {self._target} anew: a recording has changed.")
        elif not self._copied(note):
            self._sink.empty()
            say(f"Starting {self._target} anew: its draft is missing or damaged.")
        else:
            self.write(note.held)
            self.blocks, self.summary = note.blocks, note.summary
            self._note()
            say(f"Resuming {self._target} after {note.summary.texts:,} texts.")

    def _copied(self, note: ResumeNote) -> bool:
        """The run that left the draft may be alive yet, so we never write to that file."""
        sink, old = self._sink, self._stage.with_name(note.stage) / self._sink.path.name
        with suppress(FileNotFoundError), old.open("rb") as file:
            while data := file.read(min(COPIED_AT_ONCE, note.size - sink.size)):
                sink.store(data)
        return (sink.size, sink.checksum) == (note.size, note.checksum)

    def add(self, data: bytes, summary: TaggingSummary) -> None:
        super().add(data, summary)
        if time.monotonic() - self._noted_at >= NOTE_SECONDS:
            self._note()

    def _note(self) -> None:
        sink, new = self._sink, self._stage / self._path.name
        written = (self.blocks, sink.size, sink.checksum, sink.held(), self.summary)
        new.touch(0o600)
        new.write_bytes(msgspec.msgpack.encode(ResumeNote(self._key, self._stage.name, *written)))
        new.replace(self._path)
        self._noted_at, self.is_noted = time.monotonic(), True
        self._drop_earlier()

    def _drop_earlier(self) -> None:
        if self._earlier:
            shutil.rmtree(self._stage.with_name(self._earlier.stage), ignore_errors=True)
            self._earlier = None

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
        self._drop_earlier()


@contextmanager
def drafted(target: str, checkpoint: Checkpoint | None) -> Iterator[Draft]:
    """With a checkpoint, the draft outlives any error but one in the input, which has to change."""
    if checkpoint is None:
        with streams.open_output(target) as write:
            yield Draft(write)
        return
    draft: ResumableDraft | None = None

    def keep(error: BaseException) -> bool:
        if draft and draft.is_noted and isinstance(error, InputError | OverwriteError):
            draft.forget()
            return False
        return bool(draft and draft.is_noted)

    with streams.open_file(target, keep) as sink:
        draft = ResumableDraft(sink, target, checkpoint)
        draft.take_over()
        yield draft
    draft.forget()


class FinishedFiles:
    """A list of an output folder's finished files, kept in it until they all are finished."""

    def __init__(self, folder: str) -> None:
        self._path, self._finished = Path(folder, FINISHED), dict[str, TaggingSummary]()
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(msgspec.DecodeError):  # a line that was cut short
                self._finished.update([msgspec.json.decode(line, type=tuple[str, TaggingSummary])])
        if self._finished:
            announce(f"Resuming {folder}: its finished files stay, unless something has changed.")

    def find(self, checkpoint: Checkpoint, target: str) -> TaggingSummary | None:
        path = Path(target)
        found = path.is_file() and self._finished.get(name_of(checkpoint.key, stamp_of(path)))
        return found if found and checkpoint.same_recordings(found) else None

    def add(self, checkpoint: Checkpoint, target: str, summary: TaggingSummary) -> None:
        entry = msgspec.json.encode((name_of(checkpoint.key, stamp_of(Path(target))), summary))
        with self._path.open("ab") as file:
            file.write(b"\n" + entry)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)


def announce(message: str) -> None:
    print(message, file=sys.stderr)
