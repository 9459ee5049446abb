"""Texts that tell of a sound or a pause. A model reads them as empty, so they get no label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count

from illocute.errors import warn
from illocute.formats.base import Block, Entry
from illocute.formats.fields import TEXT

MOST_NAMED = 10
_BRACKETED = r"\[[^][?]*+\]|\(\([^()]*+\)\)|\([^()?]*+\)|\{[^{}]*+\}|<[^<>]*+>|\*[^*?]++\*"
_PART = re.compile(rf"{_BRACKETED}|（[^（）？]*+）|【[^【】]*+】")
_ONLY_PARTS = re.compile(rf"(?:{_PART.pattern}|[\s.,…。\-–—_#*♪♫♬♩🎵🎶])++")
_EVENT = re.compile(
    r"^\(\(|^[\W\d]+$|<p:>|laugh|chuckl|cough|sigh|breath|sniff|throat|pause?\b|silen|\bsil\b|noise"
    r"|musi[ck]|applau|audible|intelligible|cross.?talk|blank|skratt|host[an]|suck|tyst|ohörbar"
    r"|\b(?:slam|knock|clap|cheer|scream|gasp|groan|grunt|sob|bark|beep|ring|buzz|footstep|creak)"
    r"(?:s|.?ing)\b|indistinct|chatter|no.speech|foreign.language|_audio"
    r"|lach|rire|risa|웃음|침묵|박수|笑",
    re.IGNORECASE,
)


def is_non_speech(text: str, captions: bool) -> bool:
    """In captions, brackets never hold speech. Elsewhere they can mark an overlap or a doubt."""
    return bool(_ONLY_PARTS.fullmatch(text)) and (
        captions or all(map(_EVENT.search, _PART.findall(text)))
    )


def silent_rows(texts: Sequence[str], captions: bool) -> set[int]:
    wordless = compress(count(), map(_ONLY_PARTS.fullmatch, texts))  # a quick first sieve
    return {at for at in wordless if is_non_speech(texts[at], captions)}


def listed(numbers: Sequence[int], unit: str = "line") -> str:
    """Such as `lines 3, 7 and 12 more`."""
    numbers = list(dict.fromkeys(numbers))
    rest = f" and {len(numbers) - MOST_NAMED:,} more" * (len(numbers) > MOST_NAMED)
    return f"{unit}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:MOST_NAMED]))}{rest}"


class SpeechBlock(Block):
    """Its `texts`, which are for models, lack what is not speech. Its records keep it."""

    def mute(self, lines: Iterable[int], captions: bool = False, unit: str = "line") -> None:
        if silent := silent_rows(self.texts, captions):
            self.texts = ["" if at in silent else text for at, text in enumerate(self.texts)]
            places = listed([line for at, line in enumerate(lines) if at in silent], unit)
            warn(f"{self.file}: no speech, and so nothing to label, in {places}")

    def entries(self) -> Iterator[Entry]:
        return (Entry(self.file, line, record[TEXT], record) for line, record in self.records())
