"""The names of a record's fields, how they are found, and their values as text."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from illocute.data.scheme import spelling

TEXT, LABEL, SCORE, GOLD = "text", "speech_act", "speech_act_score", "speech_act_gold"
EXPLANATION = "speech_act_explanation"
AUDIO_OUTCOME = ("speech_act_stage", "speech_act_contour", "speech_act_audio_error")
REMARKS = (EXPLANATION, *AUDIO_OUTCOME)
"""They are about one tagging, and go when the record is tagged again."""
ANSWERS = (LABEL, SCORE, *REMARKS)
ANTECEDENT, GOLD_ANTECEDENT = "antecedent", "antecedent_gold"
KEPT_AS = {LABEL: GOLD, ANTECEDENT: GOLD_ANTECEDENT}
"""Where a tagged record keeps the answers that a person gave."""
RESOLVED = "resolved"
REPLACED = "speech_act_replaced"
"""The answers of earlier taggings that later ones changed."""
SOURCES = tuple(f"source_{x}" for x in ("file", "record", "start", "last_record", "end"))
"""Where a part of a record came from."""
SOURCE_FILE, SOURCE_RECORD, SOURCE_START, SOURCE_LAST_RECORD, SOURCE_END = SOURCES
WHOLE = "whole_"
"""Before the name of a part's field that tells of its whole record."""
TEXT_NAMES = (TEXT, "sentence", "utterance")
LABEL_NAMES: tuple[str, ...] = (GOLD, LABEL, "label", "act", "intent", "class", "category", "tag")
LABEL_NAMES += ("labels", "cats", "accept", "choice")
"""In order of preference."""
_TEXT_LIKE = (
    re.compile(
        r"(?:(?:full|raw|user|message|comment|tweet|post|review|utterance|sentence)_?)?"
        r"(?:text|message|msg|comment|body|content|tweet|post|review|query|utterance|sentence|utt)s?"
        r"|transcript(?:ion)?|mening|yttrande|meddelande|kommentar|문장|발화|텍스트|내용|메시지"
    ),
    re.compile(r"data|document|prompt|input|caption"),
)
"""Other names for the text; the second kind counts only where there is none of the first."""

Record = dict[str, Any]


def find_field(fields: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The field that has the first of the wanted names, in whatever letter case."""
    fields = list(fields)
    if wanted[0] in fields:
        return wanted[0]
    spelt = {spelling(field): field for field in reversed(fields)}
    return next((spelt[name] for name in map(spelling, wanted) if name in spelt), None)


def text_field(fields: Iterable[str], wanted: Sequence[str] = TEXT_NAMES) -> str | None:
    """The field with a wanted name or, if none was chosen, the only one that suggests a text."""
    return _text_field(tuple(fields), tuple(wanted))


@lru_cache(256)
def _text_field(fields: tuple[str, ...], wanted: tuple[str, ...]) -> str | None:
    if (found := find_field(fields, wanted)) or len(wanted) == 1:
        return found
    for pattern in _TEXT_LIKE:
        if likely := [field for field in fields if pattern.fullmatch(spelling(field))]:
            return likely[0] if len(likely) == 1 else None
    return None


def no_field(what: str, wanted: Sequence[str], fields: Iterable[str]) -> str:
    found = ", ".join(f"'{field[:40]}'" for field in list(fields)[:20]) or "none"
    return (
        f"no {what} column: looked for {', '.join(map(repr, wanted))} and found {found}; "
        f"name it with --{what}-column"
    )


def as_text(value: object) -> str:
    """A field's value, for a format that has only text."""
    if isinstance(value, str):
        return value
    return "" if value is None else msgspec.json.encode(value).decode()


def filled(value: object) -> str:
    """A label, a score or an antecedent as text. It is empty if R or Excel marks it as missing."""
    text = as_text(value).strip()
    return "" if text in ("NA", "NaN", "nan", "#N/A") else text


def one_line(text: str) -> str:
    return " ".join(text.splitlines())
