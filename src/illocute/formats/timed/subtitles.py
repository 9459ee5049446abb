"""SRT and WebVTT. A record is a speaker's part of a cue.

Only known tags are styling: pysubs2 takes `a < b and c > d` for one, and `C:\\new` for two lines.
"""

import html
import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from illocute.errors import InputError, warn
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import recording_beside, said, whole_text
from illocute.formats.fields import Record
from illocute.formats.streams import Source
from illocute.formats.timed.speakers import NAMED, Speakers, bare, name_and_text
from illocute.formats.timed.timed_block import CueBlock

_TIMING = re.compile(r"^[ \t]*+(?:\d[^\n]*?-->|\d++:[\d:.,]++[ \t]*+[-–—]++ ?>).*\n", re.MULTILINE)
_CLOCK = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d{1,9}))?"
_SPAN = re.compile(rf"\s*{_CLOCK}\s*[-–—]+ ?>\s*{_CLOCK}(?!\S)")
_CUE_NAME = re.compile(r"(?:^[ \t]*+\n.*+|^[ \t]*+\d++[ \t]*+)\n\Z", re.MULTILINE)
"""The line before a cue's times, if it is that cue's name and not the last one's text."""
_NO_CUE = re.compile(r"^[ \t]*\n(?:NOTE|STYLE|REGION)\b", re.MULTILINE)
_STYLING = re.compile(
    r"<rt>[^<]*+|</?(?:[ibusc]|ruby|rt)(?:\.[^\s<>]*+)?>|</v>|<[\d:]++\.\d++>"
    r"|</?(?:font|span|lang)(?:\s[^<>]*+)?>|\{(?:\\[^{}]*+|/?[ibu]|y:[ibu])\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\\N(?![a-z]+\\)(?<!:\\N)|(?=<v[ .])|(?<=\s)(?=>> |&gt;&gt; )")
_DASHED = re.compile(rf"{_BREAK.pattern}|(?<=[.?!…])\s+(?=[-–—]\s*[^\W\d])")
"""For a line that starts with a dash, as in `- Who? - Me.`"""
_VOICE = re.compile(r"(?:- ?)?<v(?:\.[^\s>]*)?\s+([^>]*)>")
_NEW_TURN = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_NAMED = re.compile(NAMED)
_NUMBERED = re.compile(r"[(\[](speaker[ _]?\d+)[)\]]:?", re.IGNORECASE)  # as whisper.cpp writes
_WEBEX = re.compile(r'^(\d+) "([^"<>\n]+)" \(\d+\)[ \t]*\n(.*-->.*\n)', re.MULTILINE)
"""Webex has the speaker in the name of the cue."""
FLASH = 0.05


class Cue(NamedTuple):
    line: int
    start: float
    end: float
    lines: list[str]
    """Without styling, but with voice tags."""
    on_cleared_screen: bool
    is_pause: bool
    """Whether it may only be a finished line, which rolling captions show alone for a moment."""


def _cues(file: str, content: str, options: ReadOptions) -> Iterator[Cue]:
    """A line of spaces neither ends a cue nor is text."""
    timings, line, at = list(_TIMING.finditer(content)), 1, 0
    has_word_times = "><c>" in content
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        line, at = line + content.count("\n", at, timing.start()), timing.start()
        body = content[timing.end() : following.start() if following else None]
        body = _NO_CUE.split(_CUE_NAME.sub("", body) if following else body)[0]
        if span := _SPAN.match(timing[0]):
            lines = [text.strip() for text in _STYLING.sub("", body).split("\n")]
            start, end = _seconds(*span.groups("0")[:4]), _seconds(*span.groups("0")[4:])
            shown = list(filter(None, lines))
            is_pause = end - start < FLASH or (
                has_word_times and len(shown) < 2 and "<c>" not in body
            )
            yield Cue(line, start, end, shown, not lines[0], is_pause)
        else:
            cause = f"cannot read the times of this cue: '{timing[0].strip()[:60]}'"
            options.reject(InputError(file, line, cause), timing[0] + body.strip())
    before = content[: timings[0].start()] if timings else content
    if re.search(r"[^\s\d]", before) and not before.lstrip().startswith("WEBVTT"):
        if not timings:
            cause = "no line with a cue's times, such as 00:00:01,000 --> 00:00:02,000"
            raise InputError(file, None, cause)
        warn(f"{file}: passed over the text before the first cue's times")


def _seconds(hours: str, minutes: str, seconds: str, fraction: str) -> float:
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction}")


def _repeated(earlier: Cue, cue: Cue) -> int:
    """How many of a cue's first lines are those that the one before it ended with."""
    most = min(len(cue.lines) - (not cue.is_pause), len(earlier.lines), 4)
    if cue.on_cleared_screen:
        return 0
    return next((n for n in range(most, 0, -1) if cue.lines[:n] == earlier.lines[-n:]), 0)


def _unrolled(cues: list[Cue]) -> list[Cue]:
    """Automatic captions show each line again above the next. Then each is kept once."""
    repeats = [0, *(_repeated(earlier, cue) for earlier, cue in pairwise(cues))]
    could = sum(len(cue.lines) > 1 or cue.is_pause for cue in cues[1:])
    if not any(repeats) or 2 * sum(map(bool, repeats)) < could:
        return cues
    fresh = (cue._replace(lines=cue.lines[n:]) for cue, n in zip(cues, repeats, strict=True))
    return [cue for cue in fresh if cue.lines]


class _Line(NamedTuple):
    text: str
    starts_turn: bool
    voice: str | None
    """A name that is marked as one."""
    named: re.Match[str] | None
    """What may be a name."""


def _lines(cue: Cue) -> Iterator[_Line]:
    breaks = (_DASHED if line[0] in "-–—" else _BREAK for line in cue.lines)
    for part in map(str.strip, chain.from_iterable(map(re.split, breaks, cue.lines))):
        voice = _VOICE.match(part) or _NUMBERED.match(part)
        text = _unescaped(part[voice.end() :] if voice else part).strip()
        if voice:
            yield _Line(text, True, bare(_unescaped(voice[1])), None)
        elif dash := _NEW_TURN.match(text):
            yield _Line(text[dash.end() :], True, None, _NAMED.match(text[dash.end() :]))
        elif text:
            yield _Line(text, False, None, _NAMED.match(text))


def _unescaped(text: str) -> str:
    """`html.unescape` alone would also read `&copy` without its semicolon."""
    return re.sub(r"&#?\w{1,32};", lambda found: html.unescape(found[0]), text)


def _turns(lines: list[_Line], speakers: Speakers) -> list[tuple[str | None, str]]:
    turns: list[tuple[str | None, list[str]]] = []
    for text, starts_turn, name, named in lines:
        if named and (name := speakers.name_in(named["speaker"])):
            text = text[named.end() :]
        if starts_turn or name or not turns:
            turns.append((name, []))
        turns[-1][1].extend(text.split())
    return [(name, " ".join(words)) for name, words in turns if name or words] or [(None, "")]


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    content, file = whole_text(source).replace("\r\n", "\n"), source.name
    content = _WEBEX.sub(r"\1\n\3<v \2>", content)
    cues = _unrolled(list(_cues(file, content, options)))
    lines = [list(_lines(cue)) for cue in cues]
    openings = (x for own in lines for at, x in enumerate(own) if x.named or not at)
    speakers = Speakers([name_and_text(line.named) for line in openings])
    audio = recording_beside(file)
    records: list[tuple[int, Record]] = []
    new_turns = set()
    for cue, own in zip(cues, lines, strict=True):
        for at, (speaker, text) in enumerate(_turns(own, speakers)):
            if at or (own and own[0].starts_turn and not speaker):
                new_turns.add(len(records))
            records.append((cue.line, said(file, text, speaker, (cue.start, cue.end), audio)))
    speakers.report(file)
    yield ready(CueBlock(file, records, new_turns))
