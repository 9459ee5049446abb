"""TalkBank's CHAT. pylangacq finds what was said, and the answers go on dependent tiers."""

import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

import pylangacq

from illocute.data.fields import DIALOGUE
from illocute.errors import InputError
from illocute.formats.base import Parse, ReadOptions, ready
from illocute.formats.corpus_xml.sentences import spelt_out
from illocute.formats.documents import (
    Answers,
    Builder,
    Transcript,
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
    SCORE,
    Record,
)
from illocute.formats.markup import permitted
from illocute.formats.streams import Source
from illocute.formats.timed.timeline import turns_of

TIERS = {
    LABEL: "%xspa",
    SCORE: "%xscore",
    GOLD: "%xgold",
    ANTECEDENT: "%xant",
    GOLD_ANTECEDENT: "%xantg",
    EXPLANATION: "%xwhy",
    **dict(zip(AUDIO_OUTCOME, ("%xstage", "%xtune", "%xfault"), strict=True)),
}
"""CHAT leaves names in `%x` to its users. `%spa` stays free for their own speech-act codes."""
_FIELDS = {tier: name for name, tier in TIERS.items()}
_LANGUAGES = {"en": "eng", "sv": "swe", "ko": "kor"}

_LINE = re.compile(r".*\n(?:(?:[ \t\r]*+\n){0,3}+[ \t]+[^\s*%@].*\n|\t.*\S.*\n)*+")
"""With its continuation lines."""
_TIER = re.compile(r" *([*%])([^\s:]+) ?:(.*)", re.DOTALL)
_BULLET = re.compile(r"(\d{1,12})_(\d{1,12})-?\x15")
_ENDINGS = {"+...": "...", "+/.": "-", "+//.": "-", "„": ",", "‡": ","}
_UNSAID = re.compile(r"(?:&=|&\*|\+)\S*|xxx|yyy|www")
_PROSODY = re.compile(r"[↑↓⇗↗→↘⇘∞≋≈°∙⁎◉▁▔∆∇§∬☺♋Ϋ∲∮]")


def _text(audible: str) -> str:
    words = []
    for word in _PROSODY.sub("", audible).split():
        word = _ENDINGS.get(word, word[-1] if word[0] == "+" and word[-1] in ".?!" else word)
        if not _UNSAID.fullmatch(word):
            words.append(re.sub(r"(?<=\w)[+_](?=\w)", " ", re.sub(r"(?<=[^\W\d]):+", "", word)))
    return spelt_out(words) if any(map(str.isalnum, "".join(words))) else ""


def _parsed(content: str) -> Any:
    """Without the morphology, which we do not need and which is often misaligned."""
    return pylangacq.CHAT.from_strs(
        [content], parallel=False, mor_tier=None, gra_tier=None, strict=False
    )


class ChatBlock(Transcript):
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
                fields[-1][name] = " ".join(tier[3].split())
            elif line.lstrip().startswith("@"):
                episode += line.startswith("@New Episode") and bool(found)
            elif line.strip():
                cause = (
                    "a line must start with @, with *SPEAKER: or, below that, with %tier: or a tab"
                )
                options.reject(InputError(file, number, cause), line)
                within = within and line.lstrip().startswith("%")
            number += line.count("\n")
        header = _parsed("".join(x for x in self._lines if x[0] == "@")).headers()[0]
        people, audio = {p.code: p for p in header.participants}, _recording(file, header.media)
        spoken = _parsed("".join(f"*A:\t{main}\n" for *_, main in found)).utterances()
        records = []
        for (line_number, part, who, main), said_, more in zip(found, spoken, fields, strict=True):
            times = _BULLET.findall(main)
            span = (int(times[0][0]) / 1000, int(times[-1][1]) / 1000) if times else None
            record = said(file, _text(said_.audible or ""), who, span, audio)
            record[DIALOGUE] += f" {part + 1}" * bool(episode)
            if person := people.get(who):
                record |= {"role": person.role} | ({"age": str(person.age)} if person.age else {})
            records.append((line_number, record | more))
        super().__init__(file, records)

    def amended(self, answers: Answers) -> bytes:
        lines = list(self._lines)
        for tiers, last, new in zip(self._tiers, self._ends, changes(self, answers), strict=True):
            end = "\r\n" if lines[last].endswith("\r\n") else "\n"
            for name in new.keys() & tiers.keys():
                lines[tiers[name]] = ""
            lines[last] += _dependent(new, end)
        return "".join(lines).encode()


def _recording(file: str, media: dict[str, Any] | None) -> str | None:
    if not media or media.get("status") in ("missing", "unlinked"):
        return None
    stem = PureWindowsPath(media["filename"]).name
    return recording_beside(file, stem) or stem + (".mp4" if media["format"] == "video" else ".mp3")


def _on_a_line(text: str) -> str:
    return " ".join(permitted(text).split())


def _dependent(fields: dict[str, str], end: str) -> str:
    return "".join(f"{TIERS[n]}:\t{_on_a_line(fields[n])}{end}" for n in TIERS if fields.get(n))


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    yield ready(ChatBlock(source.name, whole_text(source), options))


def _main_tier(text: str) -> str:
    """Plain words and one terminator, without the signs that CHAT would read as codes."""
    ending = re.search(r"[?？]|!", re.split(r"\w", text)[-1])
    words = re.findall(r"\w+(?:['’-]\w+)*|(?<=\w),(?= +\w)", text)
    return " ".join([*(words or ["0"]), ending[0].replace("？", "?") if ending else "."])


def build(builder: Builder) -> Iterator[bytes]:
    turns, recording = turns_of(builder)
    scheme, codes = builder.options.scheme, {}
    language = _LANGUAGES.get(scheme.language, "und") if scheme else "und"
    for number, speaker in enumerate(dict.fromkeys(turn.speaker for turn in turns), 1):
        fits = re.fullmatch(r"(?!SP\d)[A-Za-z0-9]{1,7}", speaker)
        codes[speaker] = speaker if fits else f"SP{number}"
    names = {
        code: re.sub(r"\W+", "_", who) + " " if who not in ("", code) else ""
        for who, code in codes.items()
    }
    lines = ["@UTF8", "@Begin", f"@Languages:\t{language}"]
    lines += ["@Participants:\t" + ", ".join(f"{c} {name}Speaker" for c, name in names.items())]
    lines += [f"@ID:\t{language}|illocute|{code}|||||Speaker|||" for code in names]
    lines += [f"@Media:\t{_on_a_line(Path(recording).stem)}, audio"] if recording else []
    yield "".join(line + "\n" for line in lines).encode()
    for earlier, turn in zip([*turns[:1], *turns], turns, strict=False):
        new = "@New Episode\n" * (earlier.fields.get(DIALOGUE) != turn.fields.get(DIALOGUE))
        bullet = f" \x15{round(turn.start * 1000)}_{round(turn.end * 1000)}\x15" * turn.timed
        main = f"{new}*{codes[turn.speaker]}:\t{_main_tier(turn.text)}{bullet}\n"
        yield (main + _dependent(turn.fields, "\n")).encode()
    yield b"@End\n"
