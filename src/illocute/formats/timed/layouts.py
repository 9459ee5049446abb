"""The ways in which people and programs lay out the turns of a transcript in lines."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from illocute.errors import warn
from illocute.formats.labelled_lines import split_marks
from illocute.formats.timed.non_speech import listed
from illocute.formats.timed.speakers import (
    CLOCK,
    DATE,
    DIRECTION_MARKS,
    HALF_DAY,
    NAMED,
    NEARLY_ALL,
    TIME,
    Speakers,
    bare,
    looks_like_a_name,
    name_and_text,
)

SAMPLE_LINES, LONGEST_HEADING = 2_000, 160
_STAMPED = re.compile(r"\[?\d\d:\d\d:\d\d\]? [^\W\d]")
Lines = Iterable[tuple[int, str]]
"""Each with its number."""


@dataclass(slots=True)
class TypedTurn:
    line: int
    speaker: str
    text: str
    written: str
    """Lines that give this turn, whichever turn of the same layout they follow."""
    time: str = ""
    label: str = ""


class TranscriptLayout(ABC):
    """Reads the lines of one transcript, in as many parts as they come."""

    has_times = True

    def __init__(self) -> None:
        self.passed_over: list[int] = []
        self._open: TypedTurn | None = None

    @abstractmethod
    def turns(self, lines: Lines) -> Iterator[TypedTurn]: ...

    def last(self) -> list[TypedTurn]:
        """The turn that more lines could still have added to."""
        turn, self._open = self._open, None
        return [turn] if turn else []

    def report(self, file: str, unit: str = "line") -> None:
        if self.passed_over:
            places = listed(sorted(self.passed_over), unit)
            warn(f"{file}: passed over {places}: a heading or a notice, and nobody's words")


class NameAndColon(TranscriptLayout):
    """`Ann: text`. A line that names no speaker is more from the last one."""

    has_times = False
    MARK = ": "
    TURN = re.compile(
        r"(?:(?P<label>[^\W\d][^\t:]*+)\t)?"  # as tagging writes it
        r"\s*+(?:\d++[.)]?\s++(?![a-z]))?"  # the number of the line
        rf"(?:(?:{TIME})\s*+|(?:{DATE},? )?{CLOCK}{HALF_DAY}\s++(?![a-z]))?+"
        rf"(?:(?:[-–]|>>)\s++)?+{NAMED}"
    )

    _TIME = re.compile(
        rf"^\s*+(?:(?=[\[(]{CLOCK})(?:{TIME})|{CLOCK} ?[-–>]++ ?{CLOCK}\s*$|\d\d?:\d\d:\d\d\s*$)"
    )
    """One that marks a place in the recording, where no name follows."""
    _STAMP = re.compile(r"\s*(?:#\d\d:\d\d:\d\d-\d#|\[\d\d?:\d\d:\d\d(?:[.,]\d+)?\])")
    """One anywhere in a turn, as f4 and other typing aids put them."""
    _NUMBER = re.compile(r"\s*+\d{1,4}[.)]?(?:\s++|$)")

    def __init__(self, sample: Sequence[str], labels: Container[str]) -> None:
        super().__init__()
        names = list(map(name_and_text, map(self.TURN.match, sample)))
        self._speakers, self._labels, self._speaker = Speakers(names, expected=True), labels, ""
        numbered = sum(bool(self._NUMBER.match(line)) for line in sample)
        self._is_numbered = numbered > max(NEARLY_ALL * len(sample), 2) and any(names)

    def report(self, file: str, unit: str = "line") -> None:
        super().report(file, unit)
        self._speakers.report(file)

    def _text_in(self, words: str) -> str:
        return (self._STAMP.sub("", words) if ":" in words else words).strip()

    def _unnumbered(self, line: str) -> str:
        found = self._NUMBER.match(line) if self._is_numbered else None
        return line[found.end() :] if found else line

    def turns(self, lines: Lines) -> Iterator[TypedTurn]:
        for number, line in lines:
            found = self.TURN.match(line)
            label, written = found.groups("") if found else ("", "")
            if found and (name := self._speakers.name_in(written, label)):
                if self._open:
                    yield from self.last()
                self._speaker, text = name, line[found.end() :]
                turn = TypedTurn(number, name, self._text_in(text), line, "", label)
                if turn.text or text.isspace() or label:
                    yield turn
                else:  # the words may follow on the next line
                    self._open = turn
            elif (words := self._TIME.sub("", self._unnumbered(line))).strip():
                self._open = None
                label, tab, text = words.partition("\t")
                if not tab or not (label in self._labels or split_marks(text)[1]):
                    label, tab, text = "", "", words
                written = f"{label}{tab}{self._speaker}{self.MARK}{text}" if self._speaker else line
                yield TypedTurn(number, self._speaker, self._text_in(text), written, "", label)
            elif line.strip():
                self.passed_over.append(number)


class NameAndTab(NameAndColon):
    """As a table's two columns are pasted, or as a typist sets the names in a margin."""

    MARK = "\t"
    TURN = re.compile(r"(?P<label>)(?:\d++\s++)?(?P<speaker>[^\t:]{1,60})\t")

    @classmethod
    def fits(cls, sample: Sequence[str], labels: Container[str]) -> bool:
        names = [found["speaker"] for found in map(cls.TURN.match, sample) if found]
        return (
            2 * len(names) > len(sample)
            and not any(split_marks(line)[1] for line in sample)
            and all(
                looks_like_a_name(x) and not (x.islower() or x.isdecimal() or x in labels)
                for x in set(names)
            )
        )


class Headings(TranscriptLayout):
    """A name and a time on one line, and the words below: Otter, Teams and Zoom's captions."""

    _STAMP = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,]\d{1,3})?" + HALF_DAY
    _HEADING = re.compile(
        rf"(?:(?P<name>[^\s:][^:：]{{0,80}}?)(?P<gap>\s++(?:[-–|•·]\s++)?|(?=[\[(])))??"
        rf"[\[(]?(?P<time>{_STAMP}(?P<span>\s*+(?:-->|[-–])\s*+{_STAMP})?)[\])]?:?"
    )
    _TIME_FIRST = re.compile(
        r"\[?(?P<time>\d\d:\d\d:\d\d)\]?(?P<gap> )(?P<name>[^:：]{0,60}[^\W_])(?P<span>)"
    )
    """As Word's own transcripts have it."""
    _NO_NAME = re.compile(r"\d[,/.-]|\d{4}|(?i:\b(?:at|by|until|from|around|after|before|kl\.?)$)")
    _NOTICE = re.compile(r"Transcribed by \S*otter\.ai|.{0,80}(?:started|stopped) transcription")

    def __init__(self, sample: Sequence[str]) -> None:
        super().__init__()
        self._heading, self._speaker, self._time, self._name_is_next = "", "", "", False
        self._unused = 0
        """The line of the latest heading, until words follow it."""
        self._known: set[str] = set()
        headings = list(filter(None, map(self.heading, sample)))
        self._set_off = sum(map(self._is_set_off, headings)) >= max(len(headings) / 2, 1)

    @staticmethod
    def _is_set_off(found: re.Match[str]) -> bool:
        """A sentence can end in a time too, but only after a single space."""
        return (
            found["gap"] not in (" ", " - ", " – ")
            or found["name"].startswith("[")
            or found[0].endswith("):")
        )

    @classmethod
    def heading(cls, line: str) -> re.Match[str] | None:
        found = cls._shaped(line.strip())
        if not found or cls._is_set_off(found):
            return found
        is_name = looks_like_a_name(name := found["name"]) and not name.islower()
        return found if is_name and not cls._NO_NAME.search(name) else None

    @classmethod
    def _shaped(cls, text: str) -> re.Match[str] | None:
        if len(text) > LONGEST_HEADING:
            return None
        return cls._HEADING.fullmatch(text) or cls._TIME_FIRST.fullmatch(text)

    def _starts_turn(self, found: re.Match[str]) -> bool:
        if self._is_set_off(found) or bare(found["name"]) in self._known:
            return True
        return not self._set_off and self.heading(found[0]) is not None

    def turns(self, lines: Lines) -> Iterator[TypedTurn]:
        for number, line in lines:
            if not (text := line.strip()):
                continue
            name_is_next, self._name_is_next = self._name_is_next, False
            if (found := self._shaped(text)) and self._starts_turn(found):
                self.last()
                self._unused = number
                self._heading, self._time = line, found["time"]
                self._speaker = bare(found["name"] or "")
                self._known.add(self._speaker)
                self._name_is_next = bool(found["span"]) and not self._speaker  # as older Teams
            elif name_is_next and text[-1] not in ".?!。？" and looks_like_a_name(text):
                self._heading, self._speaker = f"{self._heading}\n{line}", bare(text)
            elif not self._heading or self._NOTICE.fullmatch(text):
                self.passed_over.append(number)
            else:
                self._unused = 0
                yield TypedTurn(number, self._speaker, text, f"{self._heading}\n{line}", self._time)

    def last(self) -> list[TypedTurn]:
        self.passed_over += [self._unused] * bool(self._unused)
        self._unused = 0
        return []


class Messages(TranscriptLayout):
    """A chat as WhatsApp or Zoom saves it. A message goes on until the next one's time."""

    _HOUR = r"\d{1,2}(?:[:.]| h )\d\d(?:[:.]\d\d)?[^\d\]:–-]{0,16}?"
    _WHEN = rf"{DATE}[,،\s][^\d\]]{{0,16}}{_HOUR}|{_HOUR}, {DATE}"
    _SENDER = r"(?:(?P<name>(?:[^:：\"“]|\"[^:\"]{1,20}\"){1,80}?)[:：](?:\s|$|(?<=：)))?"
    _TO = r"\s(?:to|an|à|a|para|till|til|aan)\s"
    _HEADS = (
        re.compile(rf"\[(?P<time>{_WHEN})\]:? {_SENDER}"),
        re.compile(rf"(?P<time>{_WHEN}) [-–] {_SENDER}"),
        re.compile(
            rf"(?P<time>(?:{DATE} )?\d\d:\d\d:\d\d)\s++(?:From|Von|De|Da|Från|Fra|Van)\s++"
            rf"(?P<name>[^:]{{1,80}}?)(?:(?i:{_TO})(?:(?!{_TO})[^:]){{1,99}}+)?:"
        ),
        re.compile(r"(?P<time>\d\d:\d\d:\d\d)\t(?P<name>[^:\t]{1,80}):\t"),
    )
    _NOTICE = re.compile(
        r"<[^<>]+ [^<>]+>|[A-Z]{3}-\d{8}-WA\S+ \([^()]+\)|.+ \(file attached\)"
        r"|null|This message was deleted\.?"
        r"|You deleted this message\.?|Missed (?:voice|video) call"
        r'|(?:Reacted to|Removed an? .{1,20} reaction from) ".*"(?: with .{1,20})?'
    )
    _ADDED = re.compile(r'^Replying to ".{0,40}?"\s*|\u200e<[^<>]+>$|<This message was edited>$')

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[str] = []
        self._texts: list[str] = []

    @classmethod
    def head(cls, line: str) -> re.Match[str] | None:
        plain = line.translate(DIRECTION_MARKS)
        return next(filter(None, (head.match(plain) for head in cls._HEADS)), None)

    def turns(self, lines: Lines) -> Iterator[TypedTurn]:
        for number, line in lines:
            if found := self.head(line):
                yield from self.last()
                name, text = bare(found["name"] or "").lstrip("~ "), _after(line, found.end())
                self._open = TypedTurn(number, name, "", "", " ".join(found["time"].split()))
                self._lines, self._texts = [line], [text]
            elif self._open:
                self._lines.append(line)
                self._texts.append(line)
            elif line.strip():
                self.passed_over.append(number)

    def last(self) -> list[TypedTurn]:
        turn, self._open = self._open, None
        if turn is None:
            return []
        text = " ".join(filter(None, map(str.strip, self._texts)))
        # An iPhone puts a left-to-right mark before whatever the sender did not write.
        is_marked = text.startswith("\u200e") or (
            "\u200e" in text and self._lines[0][0] == "\u200e"
        )
        if not turn.speaker or is_marked or self._NOTICE.fullmatch(text):
            self.passed_over.append(turn.line)
            return []
        turn.text, turn.written = self._ADDED.sub("", text).strip(), "\n".join(self._lines)
        return [turn]


def _after(line: str, count: int) -> str:
    """The line without its first characters, of which marks of direction do not count."""
    places = (at for at, c in enumerate(line, 1) if ord(c) not in DIRECTION_MARKS)
    return line[next(at for seen, at in enumerate(places, 1) if seen == count) :]


def _kind_of(line: str) -> type[TranscriptLayout] | None:
    if Messages.head(line):
        return Messages
    if Headings.heading(line):
        return Headings
    found = NameAndColon.TURN.match(line)
    return NameAndColon if found and looks_like_a_name(found["speaker"]) else None


def layout_of(lines: Sequence[str], labels: Container[str] = ()) -> TranscriptLayout:
    """The layout that most of the first lines have. `labels` may stand before a tab."""
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip()]
    votes = Counter(filter(None, map(_kind_of, sample)))
    first = next(iter(votes), NameAndColon)  # any lines at all can stand in a message
    kind = first if first is Messages or not votes else votes.most_common(1)[0][0]
    stamped = sum(map(bool, map(_STAMPED.match, sample)))
    if kind is Headings and stamped > min(2 * votes[Headings], NEARLY_ALL * len(sample)):
        kind = NameAndColon  # words follow the times, and some only look like names
    if kind is Headings and 2 * votes[NameAndColon] > votes[Headings]:  # times between the turns
        headings = filter(None, map(Headings.heading, sample))
        kind = Headings if any(found["name"] for found in headings) else NameAndColon
    if kind is NameAndColon:
        by_tabs = not votes and NameAndTab.fits(sample, labels)
        return (NameAndTab if by_tabs else NameAndColon)(sample, labels)
    return Headings(sample) if kind is Headings else Messages()
