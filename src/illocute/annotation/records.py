"""Writing records with the labels that people gave them."""

from collections.abc import Iterable
from itertools import islice

from illocute.data.scheme import Scheme
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.catalogue import FORMATS
from illocute.formats.fields import (
    ANTECEDENT,
    EXPLANATION,
    KEPT_AS,
    LABEL,
    SCORE,
    Record,
    as_text,
    find_field,
)
from illocute.formats.streams import open_output
from illocute.pipeline.record_output import WRITTEN_AT_ONCE

OTHER, UNSURE = "other", "unsure"
"""What a labeller can always say, whatever the scheme."""
SWEDISH_NAMES = {"none": OTHER, "unknown": UNSURE}
"""The same in the files of Tufvesson and Ahrenberg."""
AUDIT_RECORD, PREVIOUS = "audit_record", "previous"
"""The field that marks a random sample of unrelated records, and that of the turn before each."""


def with_label(record: Record, label: str | None, antecedent: int | None = None) -> Record:
    """Earlier labels move to names that `train` does not read, as it would prefer a gold one."""
    answers: Record = {} if label is None else {LABEL: label}
    answers |= {ANTECEDENT: antecedent} if antecedent else {}
    return {new: value for name, value in record.items() if (new := retired_name(name))} | answers


def retired_name(name: str) -> str | None:
    if find_field([name], [SCORE, EXPLANATION]):
        return None
    return f"earlier_{name}" if find_field([name], [*KEPT_AS, *KEPT_AS.values()]) else name


def write_entries(
    entries: Iterable[Entry],
    columns: Iterable[str],
    target: str,
    output_format: str,
    input_formats: set[str],
    scheme: Scheme | None = None,
) -> int:
    """Write a whole file, and count its records. A table gets these `columns`."""
    writer = registry.writer(output_format, target, ReadOptions(scheme=scheme), input_formats)
    empty = dict.fromkeys(columns if FORMATS[output_format].table else ())
    rest, count = iter(entries), 0
    with open_output(target) as write:
        while part := list(islice(rest, WRITTEN_AT_ONCE)):
            write(writer.render_entries(e._replace(record=empty | e.record) for e in part))
            count += len(part)
        writer.finish(write)
    return count


def value_of(record: Record, name: str | None) -> str:
    """A field as text. A whole number is the same with the ".0" that pandas gives it."""
    text = as_text(record.get(find_field(record, [name]) or name)).strip() if name else ""
    return whole if (whole := text.removesuffix(".0")).isdecimal() else text
