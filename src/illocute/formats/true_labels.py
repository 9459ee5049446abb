"""Telling true labels from a model's answers."""

from collections.abc import Iterable, Mapping

from illocute.formats.base import ReadOptions
from illocute.formats.fields import KEPT_AS, LABEL, REMARKS, SCORE, Record, find_field


def relabel(record: Record, answers: Mapping[str, object]) -> Record:
    """The record with new answers. Its first label and antecedent stay, under other names."""
    for name, kept in KEPT_AS.items():
        if name in answers and name in record and kept not in record:
            record = {kept if field == name else field: value for field, value in record.items()}
    record = {**record, **answers}
    for name in REMARKS:
        if name not in answers:
            record.pop(name, None)
    return record


def label_field(fields: Iterable[str], options: ReadOptions) -> str | None:
    fields, wanted = list(fields), options.label_names
    if SCORE in fields:  # then LABEL is a model's answer, and any other label is the file's own
        wanted = sorted(wanted, key=lambda name: name == LABEL)
    return find_field(fields, wanted)
