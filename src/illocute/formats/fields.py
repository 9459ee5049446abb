"""The names of a record's fields, how they are found, and their values as text."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from illocute.data.scheme import spelling

TEXT, LABEL, SCORE, GOLD = "text", "speech_act", "speech_act_score", "speech_act_gold"
EXPLANATION = "speech_act_explanation"
HEARING = ("speech_act_stage", "speech_act_contour", "speech_act_audio_error")
REMARKS = (EXPLANATION, *HEARING)
"""They are about one tagging, and go when the record is tagged again."""
ANSWERS = (LABEL, SCORE, *REMARKS)
ANTECEDENT, GOLD_ANTECEDENT = "antecedent", "antecedent_gold"
KEPT_AS = {LABEL: GOLD, ANTECEDENT: GOLD_ANTECEDENT}
"""Where a record keeps the answers that it had before it was first tagged."""
TEXT_NAMES = (TEXT, "sentence", "utterance")
LABEL_NAMES = (GOLD, LABEL, "label", "act", "intent", "class", "category", "tag")
"""In order of preference."""

Record = dict[str, Any]


def find_field(fields: Iterable[str], wanted: Sequence[str]) -> str | None:
    """The field that has the first of the wanted names, in whatever letter case."""
    fields = list(fields)
    if wanted[0] in fields:
        return wanted[0]
    spelt = {spelling(field): field for field in reversed(fields)}
    return next((spelt[name] for name in map(spelling, wanted) if name in spelt), None)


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


def one_line(text: str) -> str:
    return " ".join(text.splitlines())
