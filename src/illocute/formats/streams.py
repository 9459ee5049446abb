"""Files and standard streams as bytes: compression, encoding, and whole-or-nothing output."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute._util.atomic import staged
from illocute.errors import IllocuteError, InputError, first_line
from illocute.formats import encodings
from illocute.formats.compression import Sink, sink_at, unpacked
from illocute.formats.names import STANDARD, compression_of

CHUNK_BYTES = 1 << 18
MAX_RECORD_BYTES = 16 << 20
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
TOO_LONG = f"a record is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB"


class Chunk(NamedTuple):
    """Whole records in UTF-8, ending in a line break."""

    data: bytes
    file: str
    line: int

    def error(self, lines_in: int, cause: str) -> InputError:
        return InputError(self.file, self.line + lines_in, cause)

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            lines_in = self.data.count(b"\n", 0, error.start)
            raise self.error(lines_in, _undecodable(error)) from error


def after_last_line(data: bytes) -> int:
    return data.rfind(b"\n") + 1


class Source:
    """One input, read once from start to end."""

    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.path, self.name = path, "standard input" if path == STANDARD else path
        self.encoding = encoding
        self.marked = False
        """Whether the input is anything but UTF-8 with no byte-order mark, once reading began."""
        self.columns: list[str] = []
        """Those that the input's first lines declare, for a reader that gets its chunks singly."""

    def chunks(self, boundary: Callable[[bytes], int] = after_last_line) -> Iterator[Chunk]:
        """The input in pieces, each cut where `boundary` finds the end of its last whole record."""
        line, rest = 1, b""
        try:
            for data in self._utf8():
                data = rest + data
                if b"\xef" in data and codecs.BOM_UTF8 in data:  # where files have been joined
                    data = re.sub(rb"(?m)^\xef\xbb\xbf", b"", data)
                cut = boundary(data)
                rest = data[cut:]
                if len(rest) > MAX_RECORD_BYTES:
                    raise InputError(self.name, line + data.count(b"\n", 0, cut), TOO_LONG)
                if cut:
                    yield Chunk(data[:cut], self.name, line)
                    line += int(np.count_nonzero(np.frombuffer(data, np.uint8, cut) == ord("\n")))
        except UnicodeDecodeError as error:
            good = error.object[: error.start].decode(self.encoding or "utf-8", "ignore")
            line += rest.count(b"\n") + good.count("\n")
            raise InputError(self.name, line, _undecodable(error)) from error
        except UnicodeError as error:
            raise InputError(self.name, line + rest.count(b"\n"), str(error)) from error
        if rest:
            ending = b"" if rest.endswith(b"\n") else b"\n"
            yield Chunk(rest + ending, self.name, line)

    def _utf8(self) -> Iterator[bytes]:
        pieces = self._recoded(self.pieces())
        head = next(pieces, b"")
        self.marked = self.encoding not in (None, "utf-8") or head.startswith(codecs.BOM_UTF8)
        head = head.removeprefix(codecs.BOM_UTF8)
        if b"\0" in head:
            line = head.count(b"\n", 0, head.index(b"\0")) + 1
            raise InputError(
                self.name,
                line,
                "a zero byte: this is not a text file, or it needs --encoding utf-16-le",
            )
        only_returns = b"\r" in head[:-1] and b"\n" not in head
        for piece in chain([head], pieces):
            yield piece.replace(b"\r", b"\n") if only_returns else piece

    def _recoded(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        """Plain ASCII passes as it is. The first piece with anything else shows the encoding."""
        ahead = [next(pieces, b"")]
        if not self.encoding and (b"\0" in ahead[0] or ahead[0].startswith(_WIDE_MARKS)):
            self.encoding = encodings.wide(ahead[0])
        while not self.encoding and ahead[0].isascii():
            yield ahead[0]
            if not (piece := next(pieces, b"")):
                return
            ahead = [piece]
        try:
            self.encoding = codecs.lookup(
                self.encoding or encodings.of(self.name, ahead, pieces)
            ).name
        except UnicodeError:
            yield re.split(rb"[\x80-\xff]", ahead[0], maxsplit=1)[0]  # so that the line is known
            raise
        pieces = chain(ahead, pieces)
        if self.encoding != "utf-8":
            pieces = (text.encode() for text in codecs.iterdecode(pieces, self.encoding))
        yield from pieces

    def pieces(self) -> Iterator[bytes]:
        """The bytes as they come, decompressed."""
        done = 0
        try:
            with ExitStack() as stack:
                raw = sys.stdin.buffer if self.path == STANDARD else Path(self.path).open("rb")  # noqa: SIM115
                if self.path != STANDARD:
                    stack.enter_context(raw)
                read = stack.enter_context(
                    unpacked(raw, None if self.path == STANDARD else self.path)
                )
                while data := read(CHUNK_BYTES):
                    done += len(data)
                    yield data
        except Exception as error:  # each decompressor has exception types of its own
            cause = getattr(error, "strerror", None) or (
                f"the archive is cut short or damaged after {done:,} bytes: {first_line(error)}"
            )
            raise InputError(self.name, None, cause) from error


def _undecodable(error: UnicodeDecodeError) -> str:
    return (
        f"the byte 0x{error.object[error.start]:02x} does not fit the encoding of the rest; "
        "repair the file, or name its encoding with --encoding"
    )


def is_replaceable(path: str) -> bool:
    """A device or a pipe is not."""
    return path not in (STANDARD, "/dev/stdout") and (
        Path(path).is_file() or not Path(path).exists()
    )


@contextmanager
def open_output(path: str) -> Iterator[Callable[[bytes], object]]:
    """Yield a function that writes to standard output, or to a file compressed as its name says."""
    if path in (STANDARD, "/dev/stdout"):

        def write(data: bytes) -> None:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()

        yield write
        return
    with open_file(path) as sink:
        yield sink.write


@contextmanager
def open_file(path: str, keep: Callable[[BaseException], bool] | None = None) -> Iterator[Sink]:
    """`keep` says whether the draft should outlive an error."""
    target = Path(path)
    if target.is_dir():
        raise IllocuteError(f"{path}: is a folder; name a file to write to")
    try:
        with ExitStack() as stack:
            if is_replaceable(path):
                target = stack.enter_context(staged(target, keep))
            yield stack.enter_context(sink_at(target, compression_of(path)))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise IllocuteError(f"{path}: cannot write: {error.strerror or error}") from error
