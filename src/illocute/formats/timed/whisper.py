"""The JSON of Whisper, WhisperX, whisper.cpp and transformers. A record is a segment."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import msgspec

from illocute.data.fields import AUDIO, END, START
from illocute.errors import InputError, first_line
from illocute.formats.base import Parse, ReadOptions, TimedWord, ready
from illocute.formats.documents import recording_beside, said, whole
from illocute.formats.fields import Record, as_text
from illocute.formats.streams import Chunk, Source
from illocute.formats.timed.timed_block import CueBlock

LISTS = ("segments", "transcription", "chunks")
_LISTED = re.compile(rb'"(?:%b)"\s*:\s*\[' % "|".join(LISTS).encode())
_READ = {"text", "speaker", "start", "end", "timestamp", "timestamps", "offsets"}
_TOKENS = re.compile(rb"""("tokens"\s*:\s*\[)((?:"(?:[^"\\]|\\.)*+"|[^"\]])*+)""")


class _WithoutTokens(Source):
    """whisper.cpp cuts characters in two in its `tokens`, which no encoding can then read."""

    def pieces(self) -> Iterator[bytes]:
        pieces = super().pieces()
        head = next(pieces, b"")
        if re.search(rb'"transcription"\s*:\s*\[\s*\{\s*"(?:timestamps|offsets)"', head):
            data = whole(self, chain([head], pieces))
            head = _TOKENS.sub(lambda found: found[1] + b"\n" * found[2].count(b"\n"), data)
        return chain([head], pieces)


def _segments(document: Any) -> list[Any] | None:
    lists = [document.get(name) for name in LISTS] if isinstance(document, dict) else []
    return next((found for found in lists if isinstance(found, list)), None)


def _times(segment: Record) -> dict[str, float]:
    """Those that it has: transformers gives the last chunk of a recording no end."""
    start: Any
    end: Any
    match segment:
        case {"timestamp": [start, end]}:
            unit = 1
        case {"offsets": {"from": start, "to": end}}:
            unit = 1000
        case _:
            start, end, unit = segment.get("start"), segment.get("end"), 1
    times = {}
    for name, time in ((START, start), (END, end)):
        with suppress(TypeError, ValueError, OverflowError):
            times[name] = float(time) / unit
    return {name: time for name, time in times.items() if math.isfinite(time)}


class SegmentBlock(CueBlock):
    def __init__(self, file: str, records: list[tuple[int, Record]], segments: list[Any]) -> None:
        super().__init__(file, records, unit="segment")
        self._segments, self._words = segments, lru_cache(2)(self._words_of)

    def timed_words(self, row: int) -> list[TimedWord]:
        return self._words(row)

    def _words_of(self, row: int) -> list[TimedWord]:
        found, at = [], 0
        words = self._segments[self._records[row][0] - 1].get("words")
        for word in words if isinstance(words, list) else ():
            if isinstance(word, dict) and len(times := _times(word)) == 2:
                spelt = as_text(word.get("word", word.get("text"))).strip()
                if not spelt or (at := self.texts[row].find(spelt, at)) < 0:
                    return []
                found.append(TimedWord(at, times[START], times[END]))
                at += len(spelt)
        return found


def _block(file: str, segments: list[Any], options: ReadOptions) -> SegmentBlock:
    records, audio = [], recording_beside(file)
    for number, segment in enumerate(segments, 1):
        cause = "has no text"
        if isinstance(segment, dict) and isinstance(segment.get("text"), str):
            try:
                records.append((number, _record(file, segment, audio)))
                continue
            except UnicodeError:
                cause = "has half of a character, such as \\ud800"
        written = json.dumps(segment, ensure_ascii=False, separators=(",", ":"))
        error = InputError(file, None, f"segment {number} {cause}")
        options.reject(error, written.encode(errors="backslashreplace"))
    return SegmentBlock(file, records, segments)


def _record(file: str, segment: Record, audio: str | None) -> Record:
    rest = {n: v for n, v in segment.items() if n not in _READ and not isinstance(v, list)}
    text, speaker = segment["text"].strip(), as_text(segment.get("speaker"))
    msgspec.json.encode([text, speaker, rest])  # Python's reader lets lone surrogates through
    times = _times(segment)
    link = {AUDIO: audio} if audio and START in times else {}
    return said(file, text, speaker, None, None) | times | link | rest


def _document(source: Source, chunks: Iterator[Chunk]) -> Any:
    content = whole(source, (chunk.text().encode() for chunk in chunks))
    try:  # Python's own reader, as Whisper writes NaN
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(source.name, error.lineno, f"not JSON: {error.msg}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(source.name, None, f"cannot read the JSON: {first_line(error)}") from error


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    chunks = _WithoutTokens(source.path, source.encoding).chunks()
    segments = _segments(_document(source, chunks))
    if segments is None:
        raise InputError(source.name, None, "not Whisper's JSON: it has no list of segments")
    yield ready(_block(source.name, segments, options))


def is_whisper(source: Source) -> bool:
    """Whether a `.json` file is one object with timed segments, and not JSON Lines."""
    chunks = _WithoutTokens(source.path, source.encoding).chunks()
    head = list(islice(chunks, 2))
    first, _, rest = b"".join(chunk.data for chunk in head).strip().partition(b"\n")
    if (rest and first.strip() != b"{") or not (rest or _LISTED.search(first)):
        return False
    try:
        document = _document(source, chain(head, chunks))
    except InputError:
        return bool(rest and _LISTED.search(rest))
    segments = _segments(document)
    timed = segments == [] or any(
        isinstance(s, dict) and START in _times(s) for s in segments or ()
    )
    return timed and bool(rest or "id" not in document)
