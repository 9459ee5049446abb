"""The records of a file whose utterances can have times."""

import re

from illocute.data.fields import END, START
from illocute.errors import warn
from illocute.formats.documents import RecordBlock, with_numbers
from illocute.formats.fields import Record
from illocute.formats.timed.non_speech import SpeechBlock, listed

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


def _with_times(record: Record) -> Record:
    """Times that were kept on a tier, as text, are numbers again."""
    for name in (START, END):
        if isinstance(value := record.get(name), str) and _SECONDS.fullmatch(value):
            record[name] = float(value)
    return record


def _runs_backwards(record: Record) -> bool:
    start, end = record.get(START), record.get(END)
    return isinstance(start, float) and isinstance(end, float) and end < start
