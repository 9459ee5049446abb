"""TalkBank's CHAT. A record is a main tier, and the answers go on dependent tiers."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from illocute.data.fields import DIALOGUE, END, START
from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.documents import (
    Answers,
    changes,
    recording_beside,
    said,
    whole_text,
)
from illocute.formats.fields import (
    ANTECEDENT,
    AUDIO_OUTCOME,
    EXPLANATION,
    GOLD,
    GOLD_ANTECEDENT,
    LABEL,
    REPLACED,
    RESOLVED,
    SCORE,
    Record,
)
from illocute.formats.markup import permitted
from illocute.formats.streams import Source
from illocute.formats.timed.chat_words import BULLET, main_tier, parsed, texts_of
from illocute.formats.timed.timed_block import TimedBlock

TIERS = {
    LABEL: "%xspa",
    SCORE: "%xscore",
    GOLD: "%xgold",
    REPLACED: "%xold",
    ANTECEDENT: "%xant",
    GOLD_ANTECEDENT: "%xantg",
    EXPLANATION: "%xwhy",
    RESOLVED: "%xfull",
    **dict(zip(AUDIO_OUTCOME, ("%xstage", "%xtune", "%xfault"), strict=True)),
    START: "%xstart",
    END: "%xend",
}
"""CHAT leaves names in `%x` to its users. `%spa` stays free for their own speech-act codes."""
_FIELDS = {tier: name for name, tier in TIERS.items()}
EXACT = "%xtext"
"""The text as it was written, where the main tier cannot hold it."""
CORPUS = "illocute"
"""The corpus in the `@ID` lines of a file that we built."""

_LINE = re.compile(r".*\n(?:(?:[ \t\r]*+\n){0,3}+[ \t]+[^\s*%@].*\n|\t.*\S.*\n)*+")
"""With its continuation lines."""
_TIER = re.compile(r" *([*%])([^\s:]+) ?:(.*)", re.DOTALL)


class ChatBlock(TimedBlock):
    def __init__(self, file: str, content: str, options: ReadOptions) -> None:
        self._lines: list[str] = _LINE.findall(content)
        self._tiers: list[dict[str, int]] = []
        """For each utterance, where each of its tiers stands among the lines."""
        self._ends: list[int] = []
        found: list[tuple[int, int, str, str]] = []
        fields: list[Record] = []
        number, episode, within = 1, 0, False
        for at, line in enumerate(self._lines):
            tier = _TIER.match(line)
            if tier and tier[1] == "*":
                found.append((number, episode, tier[2], " ".join(tier[3].split())))
                self._tiers.append({})
                self._ends.append(at)
                fields.append({})
                within = True
            elif tier and within:
                name = _FIELDS.get(f"%{tier[2]}", f"%{tier[2]}")
                self._tiers[-1][name], self._ends[-1] = at, at
                fields[-1][name] = on_a_line(tier[3])
            elif line.lstrip().startswith("@"):
                episode += line.startswith("@New Episode") and bool(found)
            elif line.strip():
                cause = (
                    "a line must start with @, with *SPEAKER: or, below that, with %tier: or a tab"
                )
                options.reject(InputError(file, number, cause), line)
                within = within and line.lstrip().startswith("%")
            number += line.count("\n")
        header = parsed("".join(x for x in self._lines if x[0] == "@")).headers()[0]
        people, audio = {p.code: p for p in header.participants}, _recording(file, header.media)
        records, texts = [], texts_of([main for *_, main in found])
        for (line_number, part, who, main), text, more in zip(found, texts, fields, strict=True):
            times = BULLET.findall(main)
            span = (int(times[0][0]) / 1000, int(times[-1][1]) / 1000) if times else None
            if EXACT in more and main_tier(more[EXACT]) == BULLET.sub("", main).strip():
                text = more.pop(EXACT)  # else the main tier has been corrected since
            record = said(file, text, _speaker(who, people.get(who)), span, audio)
            record[DIALOGUE] += f" {part + 1}" * bool(episode)
            if (person := people.get(who)) and person.corpus != CORPUS:
                record |= {"role": person.role} | ({"age": str(person.age)} if person.age else {})
            records.append((line_number, record | more))
        super().__init__(file, records)

    def amended(self, answers: Answers) -> bytes:
        lines = list(self._lines)
        for tiers, last, new in zip(self._tiers, self._ends, changes(self, answers), strict=True):
            end = "\r\n" if lines[last].endswith("\r\n") else "\n"
            for name in new.keys() & tiers.keys():
                lines[tiers[name]] = ""
            lines[last] += dependent_tiers(new, end)
        return "".join(lines).encode()


def _speaker(code: str, person: Any) -> str:
    """In a file that we built, a numbered code stands for a name that could not be one."""
    is_numbered = person and person.corpus == CORPUS and re.fullmatch(r"SP\d+", code)
    return (person.name or "").replace("_", " ") if is_numbered else code


def _recording(file: str, media: dict[str, Any] | None) -> str | None:
    if not media or media.get("status") in ("missing", "unlinked"):
        return None
    stem = PureWindowsPath(media["filename"]).name
    return recording_beside(file, stem) or stem + (".mp4" if media["format"] == "video" else ".mp3")


def on_a_line(text: str) -> str:
    return re.sub(r"[ \t\r\n\x7f-\x9f\u2028\u2029\ufeff]+", " ", permitted(text)).strip()


def dependent_tiers(fields: dict[str, str], end: str) -> str:
    return "".join(f"{TIERS[n]}:\t{on_a_line(fields[n])}{end}" for n in TIERS if fields.get(n))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    yield ready(ChatBlock(source.name, whole_text(source), options))
