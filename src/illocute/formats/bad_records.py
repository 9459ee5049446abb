"""Setting bad records aside, for the formats whose records are lines or runs of lines."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions
from illocute.formats.streams import Chunk, Source, after_last_line

Reader = Callable[[Source, ReadOptions], Iterator[Parse]]
LINE, PARAGRAPH = (
    re.compile(rb".*\n"),
    re.compile(rb"(?:[ \t\r]*+[^ \t\r\n].*\n)*+(?:[ \t\r]*+\n)*+"),
)


class _Given(Source):
    def __init__(self, chunk: Chunk, columns: list[str]) -> None:
        super().__init__(chunk.file)
        self._chunk, self.columns = chunk, columns

    def chunks(self, boundary: Callable[[bytes], int] = after_last_line) -> Iterator[Chunk]:
        yield self._chunk


class FilteredSource(Source):
    """An input without the records that its reader refuses. Each chunk is first read on trial."""

    def __init__(
        self, source: Source, read: Reader, record: re.Pattern[bytes], options: ReadOptions
    ) -> None:
        super().__init__(source.path, source.encoding)
        self._read, self._record, self._options = read, record, options

    def chunks(self, boundary: Callable[[bytes], int] = after_last_line) -> Iterator[Chunk]:
        for chunk in super().chunks(boundary):
            yield from self._good(chunk)

    def _good(self, chunk: Chunk) -> Iterator[Chunk]:
        try:
            for parse in self._read(_Given(chunk, self.columns), self._options):
                deque(parse().records(), 0)
        except InputError as error:
            data = chunk.data
            starts = [found.start() for found in self._record.finditer(data) if found[0]]
            if len(starts) < 2:
                self._options.reject(error, data)
                return
            cut = starts[len(starts) // 2]
            yield from self._good(chunk._replace(data=data[:cut]))
            yield from self._good(
                Chunk(data[cut:], chunk.file, chunk.line + data.count(b"\n", 0, cut))
            )
        else:
            yield chunk
