"""SRT and WebVTT. pysubs2 reads each cue by itself, so that a bad one has a place."""

import html
import re
from collections.abc import Iterator

import pysubs2

from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import Transcript, recording_beside, said, whole_text
from illocute.formats.fields import Record
from illocute.formats.streams import Source

_TIMING = re.compile(r"^[ \t]*+(?:\d[^\n]*?-->|\d++:[\d:.,]++[ \t]*+[-–—]++ ?>).*\n", re.MULTILINE)
_NAME = re.compile(r"(?:^[ \t]*+\n.*+|^[ \t]*+\d++[ \t]*+)\n\Z", re.MULTILINE)
"""The line before a cue's times, if it is that cue's name and not the last one's text."""
_NO_CUE = re.compile(r"^[ \t]*\n(?:NOTE|STYLE|REGION)\b", re.MULTILINE)
_KARAOKE = re.compile(r"<[\d:]+\.\d+>")
_TURN = re.compile(
    r"(?=<v[ .])|^(?=(?:<[ibu]>|\{[^}\n]*\})*(?:[-–—](?![-\d])|>>|&gt;&gt;))", re.MULTILINE
)
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_LEAD = re.compile(
    r"(?:[-–—](?![-\d])|>>)?\s*(?:(?:\[([^\]]{1,40})\]|([A-ZÅÄÖ][A-ZÅÄÖ_ .'-]{0,30}\d{0,3})):\s+)?"
)


def _cues(content: str) -> Iterator[tuple[int, str, str]]:
    """Each cue's line number, times and text. A line of spaces neither ends a cue nor is text."""
    timings, line, at = list(_TIMING.finditer(content)), 1, 0
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        line, at = line + content.count("\n", at, timing.start()), timing.start()
        body = content[timing.end() : following.start() if following else None]
        body = _NO_CUE.split(_NAME.sub("", body) if following else body)[0]
        yield line, timing[0], "\n".join(filter(None, map(str.strip, body.split("\n"))))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    content, file = whole_text(source).replace("\r\n", "\n"), source.name
    audio, rolling, shown = recording_beside(file), "><c>" in content, ""
    records: list[tuple[int, Record]] = []
    for line, timing, body in _cues(content):
        if rolling:  # automatic captions show each line again above the next
            lines = [re.sub(r"<[^>]*>", "", text).strip() for text in body.split("\n")]
            again = lines[0] == shown and not _KARAOKE.search(body.partition("\n")[0])
            body, shown = "\n".join(body.split("\n")[again:]), lines[-1] or shown
            if not body:
                continue
        turns = [turn for turn in _TURN.split(_KARAOKE.sub("", body)) if turn.strip()] or [""]
        kind = "srt" if timing.partition(">")[0].count(":") > 1 else "vtt"  # which needs no hours
        events = pysubs2.SSAFile.from_string("".join(f"{timing}{t}\n\n0\n" for t in turns), kind)
        if len(events) != len(turns):
            cause = f"cannot read the times of this cue: '{timing.strip()[:60]}'"
            options.reject(InputError(file, line, cause), timing + body)
            continue
        for turn, event in zip(turns, events, strict=True):
            text = " ".join(html.unescape(event.plaintext).split())
            lead, voice = _LEAD.match(text), _VOICE.match(turn)
            assert lead  # every part of the pattern is optional
            speaker = html.unescape(voice[1]).strip() if voice else lead[1] or lead[2]
            span, text = (
                (event.start / 1000, event.end / 1000),
                text if voice else text[lead.end() :],
            )
            records.append((line, said(file, text, speaker, span, audio)))
    if (
        not _TIMING.search(content)
        and content.strip()
        and not content.lstrip().startswith("WEBVTT")
    ):
        raise InputError(
            file, None, "no line with a cue's times, such as 00:00:01,000 --> 00:00:02,000"
        )
    yield ready(Transcript(file, records))
