"""The times of a part: those of its words if they are known, or else a share of its record's."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from illocute.audio.recordings import SoundError, seconds_in
from illocute.formats.base import Entry, TimedWord
from illocute.formats.fields import as_text


class TimeFields(NamedTuple):
    """The names of a record's start and end."""

    start: str
    end: str

    def value_at(
        self, field: str, entry: Entry, character: int, words: Sequence[TimedWord]
    ) -> object:
        """One of them, for a part that starts or ends inside the record's text.

        It stays the record's own if the two are not a span of time.
        """
        written = entry.record.get(field)
        try:
            start, end = (seconds_in(as_text(entry.record.get(name)), name, -1) for name in self)
        except SoundError:
            return written
        if not 0 <= start <= end:
            return written
        if 0 < (at := bisect_left(words, (character,))) < len(words):
            seconds = words[at].start if field == self.start else words[at - 1].end
        else:  # the space after a part is its own, so that the next one follows at once
            spoken = character + (field == self.end and entry.text[character].isspace())
            seconds = start + (end - start) * spoken / len(entry.text)
        return _written_like(written, round(min(max(seconds, start), end), 3))


def _written_like(example: object, seconds: float) -> object:
    if not isinstance(example, str):
        return seconds
    text = str(seconds)
    if ":" in example:
        minutes, rest = divmod(seconds, 60)
        text = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:06.3f}"
    return text.replace(".", ",") if "," in example else text
