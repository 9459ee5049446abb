"""Records from any format, laid out in time for a new transcript."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from illocute._util.paths import relative
from illocute.audio.recordings import SoundError, seconds_in
from illocute.data.fields import AUDIO, AUDIO_FOLDER, DIALOGUE, END, SPEAKER, START, recording_in
from illocute.errors import InputError, warn
from illocute.formats.documents import Builder
from illocute.formats.fields import ANTECEDENT, KEPT_AS, find_field
from illocute.formats.names import is_recording, stem_of
from illocute.formats.timed.non_speech import listed
from illocute.formats.timed.tier_kinds import is_for_speech, is_nobody

MOST_TURNS, MOST_TIERS = 200_000, 1_000
CHARACTERS_A_SECOND = 12
BRIEFEST = 0.002


@dataclass(eq=False, slots=True)
class TimedTurn:
    speaker: str
    text: str
    fields: dict[str, str]
    start: float = -1
    end: float = -1
    tier: str = ""

    @property
    def timed(self) -> bool:
        return self.start >= 0


def turns_of(builder: Builder, held: Callable[[str], str]) -> tuple[list[TimedTurn], str | None]:
    """The records, and their recording as seen from the output's folder.

    Times count only if they lie on one line of time. Otherwise they stay among the fields.
    `held` gives as much of a text as the format can hold.
    """
    turns: list[TimedTurn] = []
    sources, spans = set(), []
    altered: dict[str, list[int]] = {}
    for entry in builder.entries():
        if len(turns) == MOST_TURNS:
            cause = f"a new transcript can take up to {MOST_TURNS:,} records"
            raise InputError(entry.file, entry.line, cause)
        speaker, fields = builder.parts(entry)
        for name in (AUDIO, AUDIO_FOLDER, START, END):
            if (found := find_field(fields, [name])) and found != name:
                fields[name] = fields.pop(found)
        folders = str(Path(entry.file).parent), fields.pop(AUDIO_FOLDER, "")
        path = entry.file if is_recording(entry.file) else recording_in(fields.get(AUDIO), *folders)
        if path:
            fields[AUDIO] = relative(path, builder.folder)
        sources.add(entry.file)
        turns.append(TimedTurn(speaker, held(entry.text), fields))
        spans.append(_span(fields))
        if turns[-1].text != entry.text:
            altered.setdefault(entry.file, []).append(entry.line)
    for file, lines in altered.items():
        cause = f"{builder.name} cannot hold the spacing or the control characters"
        warn(f"{file}: {cause} of the text in {listed(lines)}")
    recordings = {turn.fields[AUDIO] for turn in turns if AUDIO in turn.fields}
    dialogues = {turn.fields.get(DIALOGUE) for turn in turns}
    known = [span for span in spans if span]
    rising = all(a[0] <= b[0] for a, b in pairwise(known))
    if len(sources) == 1 and dialogues == {stem_of(min(sources))}:
        for turn in turns:
            del turn.fields[DIALOGUE]
    if not known or len(sources) > 1 or len(recordings) > 1 or not (rising or len(dialogues) == 1):
        return turns, None
    for turn, span in zip(turns, spans, strict=True):
        if span:
            turn.start, turn.end = span
            turn.fields = {n: v for n, v in turn.fields.items() if n not in (AUDIO, START, END)}
    return turns, min(recordings, default=None)


def _span(fields: dict[str, str]) -> tuple[float, float] | None:
    """The end is -1 if only the start is known."""
    try:
        start, end = (seconds_in(fields.get(name), name, -1) for name in (START, END))
    except SoundError:
        return None
    return (start, end) if 0 <= start <= end or end < 0 <= start else None


def on_tiers(
    builder: Builder, digits: int, held: Callable[[str], str]
) -> tuple[dict[str, list[TimedTurn]], str | None]:
    """A tier for each speaker, and another where a speaker's own turns overlap."""
    turns, recording = turns_of(builder, held)
    _fill_in_times(turns)
    for turn in turns:
        turn.start = round(turn.start, digits)
        turn.end = round(max(turn.end, turn.start + BRIEFEST), digits)
    tiers: dict[str, list[TimedTurn]] = {}
    lanes: dict[str, list[str]] = {}
    for turn in sorted(turns, key=lambda turn: (turn.start, turn.end)):
        own = lanes.setdefault(turn.speaker, [])
        turn.tier = next((name for name in own if tiers[name][-1].end <= turn.start), "")
        if not turn.tier:
            turn.tier = _tier_name(turn.speaker, tiers)
            own.append(turn.tier)
        if turn.speaker and turn.tier != turn.speaker:
            turn.fields[SPEAKER] = turn.speaker
        tiers.setdefault(turn.tier, []).append(turn)
        if len(tiers) > MOST_TIERS:
            cause = f"the speakers would need more than {MOST_TIERS:,} tiers, which is the limit"
            raise InputError(builder.name, None, cause)
    read_back = sorted((t for tier in tiers.values() for t in tier), key=lambda t: (t.start, t.end))
    _recount(turns, {turn: at for at, turn in enumerate(read_back)})
    return tiers, recording


def field_names(turns: list[TimedTurn]) -> list[str]:
    return list(dict.fromkeys(name for turn in turns for name in turn.fields))


def _fill_in_times(turns: list[TimedTurn]) -> None:
    """Turns without times follow the one before, for as long as reading takes and room allows."""
    for turn, following in pairwise([*(turn for turn in turns if turn.timed), None]):
        if turn and turn.end < 0:
            turn.end = turn.start + _reading_time(turn)
            if following and following.start > turn.start:
                turn.end = min(turn.end, following.start)
    runs = [list(run) for _, run in groupby(turns, lambda turn: turn.timed)]
    for at, run in enumerate(runs):
        if run[0].timed:
            continue
        lengths = list(map(_reading_time, run))
        start = runs[at - 1][-1].end if at else 0
        if at + 1 < len(runs):
            limit = runs[at + 1][0].start
            start = max(min(start, limit - BRIEFEST * len(run)), 0)
            lengths = [min(length, (limit - start) / len(run)) for length in lengths]
        for turn, length in zip(run, lengths, strict=True):
            turn.start, turn.end, start = start, start + length, start + length


def _reading_time(turn: TimedTurn) -> float:
    return float(1 + len(turn.text) // CHARACTERS_A_SECOND)


def _tier_name(speaker: str, taken: dict[str, list[TimedTurn]]) -> str:
    """A name that will be read as a tier of utterances."""
    plain = speaker.isprintable() and "@" not in speaker and is_for_speech(speaker)
    name = stem = (speaker if plain and not is_nobody(speaker) else SPEAKER) if speaker else "text"
    number = 1
    while name in taken:
        name = f"{stem} {(number := number + 1)}"
    return name


def _recount(turns: list[TimedTurn], places: dict[TimedTurn, int]) -> None:
    """Antecedents count records, and these are now in the order of their times."""
    for at, turn in enumerate(turns):
        for name in (ANTECEDENT, KEPT_AS[ANTECEDENT]):
            back = turn.fields.get(name, "")
            if back.isdecimal() and len(back) < 10 and 0 < int(back) <= at:
                distance = places[turn] - places[turns[at - int(back)]]
                turn.fields[name] = str(distance) if distance > 0 else ""
