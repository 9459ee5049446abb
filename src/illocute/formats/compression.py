"""Compression on several cores, in both directions."""

import io
import os
import stat
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from xopen import xopen

from illocute._util.parallel import OrderedPool, cores

MEMBER_BYTES = {"bz2": 880_000, "gz": 2 << 20, "xz": 4 << 20, "zst": 2 << 20}
"""What is compressed at a time. For bzip2 that is one block, with room for its run lengths."""
MOST_UNPACKERS = 8
"""They give more than one thread can cut into records."""


@contextmanager
def unpacked(raw: BinaryIO, path: str | None) -> Iterator[Callable[[int], bytes]]:
    """Yield a function that reads. It cuts a file at the same places in every run."""
    on_disk = path is not None and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
    if on_disk and cast(io.BufferedReader, raw).peek(3).startswith(b"BZh"):
        import indexed_bzip2

        with indexed_bzip2.open(path, parallelization=min(cores(), MOST_UNPACKERS)) as blocks:
            yield blocks.read
        return
    stream = cast(io.BufferedIOBase, xopen(raw, "rb", threads=0))
    # From a pipe, take what has come, so that each line is answered as it arrives.
    yield stream.read1 if stream is raw and not on_disk else stream.read


def _packed(data: bytes, compression: str) -> bytes:
    member = io.BytesIO()
    with xopen(member, "wb", threads=0, format=cast(Any, compression)) as file:
        cast(io.BufferedWriter, file).raw.write(data)  # past the buffer, so that b"" gets a frame
    return member.getvalue()


class Sink:
    """A file being written. If it is compressed, then as a run of members, as by pbzip2.

    They are of one size, so the file is the same however many cores wrote it.
    """

    def __init__(
        self, path: Path, file: BinaryIO, compression: str | None, pool: OrderedPool[bytes]
    ) -> None:
        self.path, self._file, self._compression, self._pool = path, file, compression, pool
        self.size = self.checksum = 0
        self._packing: deque[bytes] = deque()
        self._gathered = bytearray()

    def write(self, data: bytes) -> None:
        if self._compression is None:
            self.store(data)
            return
        self._gathered += data
        while len(self._gathered) >= (size := MEMBER_BYTES[self._compression]):
            self._pack(size, self._compression)

    def _pack(self, size: int, compression: str) -> None:
        self._packing.append(data := bytes(self._gathered[:size]))
        del self._gathered[:size]
        for member in self._pool.add(partial(_packed, data, compression)):
            self._packing.popleft()
            self.store(member)

    def store(self, data: bytes) -> None:
        """Put these very bytes in the file."""
        self._file.write(data)
        self.size, self.checksum = self.size + len(data), zlib.crc32(data, self.checksum)

    def held(self) -> bytes:
        """Flush the file, and return what has been written but is not yet in it."""
        self._file.flush()
        return b"".join([*self._packing, self._gathered])

    def empty(self) -> None:
        """Undo `store`."""
        self._file.truncate(self._file.seek(0))
        self.size = self.checksum = 0

    def finish(self) -> None:
        if self._compression and (self._gathered or not (self.size or self._packing)):
            self._pack(len(self._gathered), self._compression)
        for member in self._pool.rest():
            self.store(member)


@contextmanager
def sink_at(path: Path, compression: str | None) -> Iterator[Sink]:
    with path.open("wb") as file, OrderedPool[bytes](cores()) as pool:
        yield (sink := Sink(path, file, compression, pool))
        sink.finish()
