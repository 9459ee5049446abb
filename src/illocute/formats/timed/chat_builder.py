"""A new CHAT file, which TalkBank's validator accepts."""

import re
from collections.abc import Iterator
from pathlib import Path

from illocute.data.fields import DIALOGUE, END, START
from illocute.errors import warn
from illocute.formats.documents import Builder
from illocute.formats.fields import GOLD, LABEL, SCORE, find_field
from illocute.formats.labels import label_fields
from illocute.formats.names import stem_of
from illocute.formats.timed.chat import CORPUS, EXACT, TIERS, dependent_tiers, on_a_line
from illocute.formats.timed.chat_words import main_tier, texts_of
from illocute.formats.timed.timeline import TimedTurn, field_names, turns_of

_LANGUAGES = {"en": "eng", "sv": "swe", "ko": "kor"}
_LABELS = (LABEL, SCORE, GOLD)


def build(builder: Builder) -> Iterator[bytes]:
    turns, recording = turns_of(builder, on_a_line)
    held = {*TIERS, DIALOGUE, find_field(field_names(turns), builder.options.label_names)}
    for turn, entry in zip(turns, builder.entries(), strict=True):
        own = label_fields(entry, builder.options)
        turn.fields = {n: v for n, v in turn.fields.items() if n not in _LABELS} | own
    if lost := [name for name in field_names(turns) if name not in held]:
        names = ", ".join(repr(name[:40]) for name in lost[:20])
        warn(f"{builder.name}: a new CHAT file has no place for these fields: {names}")
    codes, bullets = _codes(turns), list(_bullets(turns))
    lines = _header(builder, codes)
    if any(bullets):
        media = re.sub(r"[,\s]+", " ", on_a_line(Path(recording).stem if recording else ""))
        stem = re.sub(r"[^\w.-]+", "_", stem_of(builder.name))
        lines.append(f"@Media:\t{media}, audio" if media else f"@Media:\t{stem}, audio, missing")
    yield "".join(line + "\n" for line in lines).encode()
    mains = [main_tier(turn.text) for turn in turns]
    dialogue = turns[0].fields.get(DIALOGUE) if turns else None
    for turn, main, heard, bullet in zip(turns, mains, texts_of(mains), bullets, strict=True):
        new = "@New Episode\n" * (dialogue != (dialogue := turn.fields.get(DIALOGUE)))
        exact = f"{EXACT}:\t{turn.text}\n" * (heard != turn.text)
        times = {START: str(turn.start), END: str(turn.end)} if turn.timed and not bullet else {}
        tiers = dependent_tiers(turn.fields | {n: t for n, t in times.items() if t[0] != "-"}, "\n")
        yield f"{new}*{codes[turn.speaker]}:\t{main}{bullet}\n{exact}{tiers}".encode()
    yield b"@End\n"


def _codes(turns: list[TimedTurn]) -> dict[str, str]:
    speakers = enumerate(dict.fromkeys(turn.speaker for turn in turns) or [""], 1)
    fits = re.compile(r"(?!SP\d)[A-Za-z0-9]{1,7}").fullmatch
    return {speaker: speaker if fits(speaker) else f"SP{number}" for number, speaker in speakers}


def _header(builder: Builder, codes: dict[str, str]) -> list[str]:
    scheme, people = builder.options.scheme, []
    language = _LANGUAGES.get(scheme.language, "und") if scheme else "und"
    for speaker, code in codes.items():
        name = re.sub(r"[\s,_]+", "_", on_a_line(speaker)) if speaker != code else ""
        if name and name.replace("_", " ") != speaker:
            warn(f"{builder.name}: CHAT cannot hold the name {speaker!r}, so it is {name!r}")
        people.append(" ".join(filter(None, [code, name, "Speaker"])))
    return [
        *("@UTF8", "@Begin", f"@Languages:\t{language}", "@Participants:\t" + ", ".join(people)),
        *(f"@ID:\t{language}|{CORPUS}|{code}|||||Speaker|||" for code in codes.values()),
    ]


def _bullets(turns: list[TimedTurn]) -> Iterator[str]:
    """CHAT wants them in order, and none within an earlier one of the same speaker."""
    latest, ends = 0, dict[str, int]()
    for turn in turns:
        start, end = round(turn.start * 1000), round(turn.end * 1000)
        if turn.timed and max(latest, ends.get(turn.speaker, 0)) <= start < end:
            latest, ends[turn.speaker] = start, end
            yield f" \x15{start}_{end}\x15"
        else:
            yield ""
