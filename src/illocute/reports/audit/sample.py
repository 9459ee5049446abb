"""Reading an audit's sample: from labelled files, or from the random items of projects."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import msgspec
import numpy as np

from illocute.annotation.adjudication import final_labels
from illocute.annotation.files import ID_NAMES
from illocute.annotation.project import Project, is_project
from illocute.annotation.records import AUDIT_RECORD, value_of
from illocute.data.scheme import spelling
from illocute.errors import InputError, needs_extra
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.fields import (
    GOLD,
    LABEL,
    TEXT_NAMES,
    as_text,
    find_field,
    no_field,
    text_field,
)
from illocute.formats.labels import read_labels

STRATUM, STRATUM_SIZE = "audit_stratum", "audit_stratum_size"
LEAST_OFFERED = 0.95
"""Of a corpus, for the random items of its project to stand for it."""
DRAW = "draw a sample with 'illocute corpus audit'"


class AuditedRow(NamedTuple):
    entry: Entry
    label: str
    weight: float
    """How many records it stands for, beside the other rows of its file. The mean is 1."""

    def value(self, *names: str) -> str:
        return value_of(self.entry.record, find_field(self.entry.record, names))


class Sample(NamedTuple):
    files: Sequence[str]
    rows: list[AuditedRow]
    unlabelled: int
    design_effect: float

    @property
    def name(self) -> str:
        return ", ".join(PurePath(file).name for file in self.files)


class _SampleOptions(ReadOptions):
    """A sample may name its text as the corpus does or as usual, and needs none if it has ids."""

    @property
    def text_names(self) -> Sequence[str]:
        return (*super().text_names, *TEXT_NAMES, AUDIT_RECORD, *ID_NAMES, *self.label_names)


def read_sample(files: Sequence[str], corpus: ReadOptions, column: str | None = None) -> Sample:
    """`column` has the true labels. A model's are never taken, even if it names theirs."""
    options = _SampleOptions(
        text_column=corpus.text_column,
        label_column=None if spelling(column or "") == LABEL else column,
        tiers=corpus.tiers,
    )
    parts = [_of_project(file) if is_project(file) else _of_file(file, options) for file in files]
    return Sample(
        files,
        [row for part in parts for row in part.rows],
        sum(part.unlabelled for part in parts),
        max(part.design_effect for part in parts),
    )


def _of_file(file: str, options: ReadOptions) -> Sample:
    options = registry.with_labels(file, options)
    entries = [entry for parse in registry.read(file, options) for entry in parse().entries()]
    found = read_labels(entries, options)
    given = [(spelling(a), spelling(b)) for a, b in zip(found.true, found.guesses, strict=True)]
    if any(found.guesses) and not any(found.true):
        cause = f"no true labels, only a model's; write each true one in {GOLD}, or {DRAW}"
        raise InputError(file, None, cause)
    if any(b and not a for a, b in given) and all(b and a != b for a, b in given if a):
        cause = (
            "only the model's errors have a true label, and they are no random sample; "
            f"write one in {GOLD} where it was right too"
        )
        raise InputError(file, None, cause)
    if entries and not find_field(found.fields, options.label_names):
        cause = no_field("label", options.label_names, found.fields)
        raise InputError(file, None, cause.replace("--label-column", "--audit-column"))
    name = text_field(found.fields, [*filter(None, [options.text_column]), *TEXT_NAMES])
    if entries and not name and not find_field(found.fields, [AUDIT_RECORD, *ID_NAMES]):
        raise InputError(file, None, no_field("text", (*TEXT_NAMES, *ID_NAMES), found.fields))
    entries = [
        x._replace(text=as_text(x.record.get(name, x.text)) if name else "") for x in entries
    ]
    return _weighted(file, entries, found.true)


def _of_project(file: str) -> Sample:
    with Project(file) as project:
        random, final = project.random_items(), final_labels(project)
        if not random & final.keys():
            raise InputError(file, None, "none of the project's random items has a label yet")
        is_drawn = bool(find_field(project.settings.fields, [AUDIT_RECORD]))
        entries = {
            item: Entry(file, item + 1, text, {AUDIT_RECORD: item + 1} | msgspec.json.decode(json))
            for item, text, json in project.rows("item, text, json", None if is_drawn else random)
        }
        labels = [final.get(item, "") * (item in random) for item in entries]
        if is_drawn:
            return _weighted(file, list(entries.values()), labels)
        repeats = _repeats(project)
    found = _weighted(file, list(entries.values()), labels, repeats[list(entries)])
    # A wording that is very common matters even if it was not drawn.
    offered = repeats[repeats > 0].astype(float)
    return found._replace(design_effect=(offered**2).mean() / offered.mean() ** 2)


def _repeats(project: Project) -> np.ndarray:
    """For each item on offer, how many records it stands for: a project offers no text twice."""
    with needs_extra("web", "Reading a project's random items"):
        from illocute.training.pool import repeat_keys

    keys = repeat_keys(project.turns(), project.scheme)
    _, places, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    offered = np.fromiter((x for (x,) in project.query("SELECT item FROM pool")), int)
    repeats = np.zeros(len(keys), int)
    repeats[offered] = sizes[places[offered]]
    if (share := repeats.sum() / np.count_nonzero(keys)) < LEAST_OFFERED:
        cause = f"its random items come from only {share:.0%} of its records; {DRAW}"
        raise InputError(str(project.path), None, cause)
    return repeats


def _weighted(
    file: str, entries: list[Entry], labels: list[str], weights: np.ndarray | None = None
) -> Sample:
    """The rows with a label. Those of a stratum stand for all of it, however many have none."""
    if not any(labels):
        cause = f"no row has a label yet; write each one's act in {LABEL}, or see --audit-column"
        raise InputError(file, None, cause)
    kept = np.flatnonzero(list(map(bool, labels)))
    strata = [value_of(entry.record, STRATUM) for entry in entries]
    labelled = Counter(strata[at] for at in kept)
    if weights is None:
        pairs = zip(entries, strata, strict=True)
        weights = np.array([_weight(*pair, labelled) if any(labelled) else 1 for pair in pairs])
    weights = weights / weights[kept].mean()
    rows = [AuditedRow(entries[at], labels[at], weights.item(at)) for at in kept]
    return Sample([file], rows, len(entries) - len(rows), 1)


def _weight(entry: Entry, stratum: str, labelled: Mapping[str, int]) -> float:
    size = value_of(entry.record, STRATUM_SIZE)
    if not any(as_text(value).strip() for value in entry.record.values()):
        return 0
    if not (stratum and size.isdecimal() and 0 < len(size.lstrip("0")) < 16):
        cause = f"{STRATUM} needs a name, and {STRATUM_SIZE} a whole number, as when it was drawn"
    elif not labelled[stratum]:
        cause = f"no row of this row's {STRATUM} has a label, and each stratum needs some"
    else:
        return int(size) / labelled[stratum]
    raise InputError(entry.file, entry.line, cause)
