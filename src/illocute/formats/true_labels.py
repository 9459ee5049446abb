"""The rule that keeps a model's answers and people's labels apart, for every format.

A record's `speech_act` and `antecedent` are a model's if it has a score or a gold field, which
only tagging leaves. Otherwise they are a person's. Tagging moves a person's to the gold fields.
It never moves a model's there; but as a person may have typed over them, those that it changes
are noted in `speech_act_replaced`, which is read as a label only if the user names it.
"""

from collections.abc import Collection, Iterable, Mapping

from illocute.errors import warn
from illocute.formats.fields import (
    ANTECEDENT,
    GOLD,
    GOLD_ANTECEDENT,
    KEPT_AS,
    LABEL,
    REMARKS,
    REPLACED,
    SCORE,
    Record,
    as_text,
    filled,
)

KEPT = (GOLD, GOLD_ANTECEDENT, REPLACED)
"""The fields in which tagging keeps what a record had."""
OWN_FIELDS = (LABEL, SCORE, ANTECEDENT, *KEPT, *REMARKS)
"""All that `relabel` reads or alters, apart from the new answers."""


def is_guess(record: Mapping[str, object]) -> bool:
    """Whether the record's `speech_act` and `antecedent` are a model's."""
    if SCORE not in record:
        return GOLD in record or GOLD_ANTECEDENT in record
    return any(filled(record.get(name)) for name in (SCORE, GOLD, GOLD_ANTECEDENT))


def relabel(record: Record, answers: Mapping[str, object]) -> Record:
    """The record with a model's answers, and without the remarks on an earlier tagging."""
    kept = _with_replaced(record, answers) if is_guess(record) else _with_gold(record)
    record = {**kept, **answers}
    for name in (*REMARKS, ANTECEDENT):
        if name not in answers:
            record.pop(name, None)
    return record


def fields_after(fields: Iterable[str], answers: Collection[str]) -> list[str]:
    """Every field that `relabel` can leave in records with these, for a writer of columns."""
    before = dict.fromkeys(fields)
    after = relabel(before, dict.fromkeys(answers))
    if not {SCORE, GOLD, GOLD_ANTECEDENT}.isdisjoint(before):  # then it depends on the values
        after |= {kept: None for name, kept in KEPT_AS.items() if name in before}
        after |= {REPLACED: None} if LABEL in before else {}
    return list(after)


def distance(written: object) -> int | None:
    """An antecedent as a number of records back: 0 if there is none, None if it is no number."""
    digits = filled(written).removesuffix(".0") or "0"
    return int(digits) if digits.isdecimal() and len(digits) < 10 else None


def last_replaced(record: Record) -> Record:
    """The record with the answer that was replaced last, if any, as its true one."""
    note = filled(record.get(REPLACED)).rpartition(" | ")[2]
    label, _, back = note.removesuffix(" back)").rpartition(" (")
    if not note.endswith(" back)"):
        label, back = note, ""
    return {**record, GOLD: label, GOLD_ANTECEDENT: back} if note else record


def _with_gold(record: Record) -> Record:
    for name, kept in KEPT_AS.items():
        if name in record and SCORE in record:  # a tagged record whose score has been cleared
            record = {**record, kept: record[name]} if filled(record[name]) else record
        elif name in record:
            record = {kept if field == name else field: value for field, value in record.items()}
    return record


def _with_replaced(record: Record, answers: Mapping[str, object]) -> Record:
    old = _answer(record.get(LABEL), record.get(ANTECEDENT))
    noted = [note for note in filled(record.get(REPLACED)).split(" | ") if note]
    new = _answer(answers.get(LABEL), answers.get(ANTECEDENT))
    if old in ("", new, _answer(record.get(GOLD), record.get(GOLD_ANTECEDENT)), *noted):
        return record
    warn(
        f"labels from an earlier tagging that have changed are noted in {REPLACED}; "
        f"to make a correction count as a true label, write it in {GOLD}, "
        f"or pass --label-column {REPLACED} if all are corrections"
    )
    return {**record, REPLACED: " | ".join([*noted, old])}


def _answer(label: object, antecedent: object) -> str:
    back = distance(antecedent)
    where = "" if back == 0 else f" ({back or as_text(antecedent)} back)"
    return (filled(label) + where).strip()
