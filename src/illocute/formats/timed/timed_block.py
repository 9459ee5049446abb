"""The records of a file whose utterances can have times."""

import math
import re
from collections.abc import Container
from functools import cached_property

from illocute.data.fields import END, SPEAKER, START
from illocute.errors import warn
from illocute.formats.documents import RecordBlock, with_numbers
from illocute.formats.fields import Record
from illocute.formats.timed.non_speech import SpeechBlock, listed

LONG_PAUSE = 3.0
"""No sentence is taken to run on after more seconds than this."""
_SECONDS = re.compile(r"[0-9]{1,9}(?:\.[0-9]{1,17})?")


class TimedBlock(SpeechBlock, RecordBlock):
    links_audio = True

    def __init__(
        self,
        file: str,
        records: list[tuple[int, Record]],
        captions: bool = False,
        unit: str = "line",
    ) -> None:
        """`unit` is what the number beside each record counts."""
        super().__init__(file, [(line, _with_times(with_numbers(r))) for line, r in records])
        self.mute((line for line, _ in records), captions, unit)
        if backwards := [line for line, record in records if _runs_backwards(record)]:
            warn(f"{file}: the end comes before the start in {listed(backwards, unit)}")


class CueBlock(TimedBlock):
    """Subtitles or a recogniser's segments, which may end in the middle of a sentence."""

    def __init__(
        self,
        file: str,
        records: list[tuple[int, Record]],
        new_turns: Container[int] = (),
        unit: str = "line",
    ) -> None:
        """`new_turns` has the rows in which someone else speaks, who may have no name."""
        super().__init__(file, records, True, unit)
        self._new_turns = new_turns

    @cached_property
    def runs_on(self) -> list[bool]:  # type: ignore[override]
        found, speaker, end = [], None, -math.inf
        for row, (text, (_, record)) in enumerate(zip(self.texts, self._records, strict=True)):
            same = row not in self._new_turns and record.get(SPEAKER, speaker) == speaker
            found.append(bool(text) and same and record.get(START, math.inf) <= end + LONG_PAUSE)
            speaker = speaker if same else record.get(SPEAKER)
            end = record.get(END, -math.inf) if text else -math.inf
        return found


def _with_times(record: Record) -> Record:
    """Times that were kept on a tier, as text, are numbers again."""
    for name in (START, END):
        if isinstance(value := record.get(name), str) and _SECONDS.fullmatch(value):
            record[name] = float(value)
    return record


def _runs_backwards(record: Record) -> bool:
    start, end = record.get(START), record.get(END)
    return isinstance(start, float) and isinstance(end, float) and end < start
