"""Which records `illocute corpus filter` keeps."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from illocute.data.scheme import spelling
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.examples import read_texts
from illocute.formats.fields import LABEL_NAMES, find_field
from illocute.formats.folders import files_in
from illocute.formats.labels import VERDICT, is_turned_down, joined_labels
from illocute.pipeline.outputs import refuse_to_overwrite
from illocute.pipeline.record_store import RecordStore
from illocute.pipeline.reshaping import loose_text


def wordings(paths: Sequence[str], output: str, options: ReadOptions) -> set[str]:
    """Those of the texts in some files, whose formats come from their names."""
    if not paths:
        return set()
    refuse_to_overwrite(files := files_in(paths), output)
    return set(map(loose_text, read_texts(files, replace(options, format=None))))


def matching(
    store: RecordStore, conditions: Iterable[tuple[str, str]], barred: Collection[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The rows with one of the values for each field, and a mask of those that are not barred."""
    wanted: dict[str, set[str]] = defaultdict(set)
    for field, value in conditions:
        wanted[spelling(field)].add(value)
    allowed = np.ones(len(store), bool)
    if barred:
        allowed[:] = [loose_text(entry.text) not in barred for entry in store.entries()]
    kept = allowed.copy()
    for field, values in wanted.items():
        read: Callable[[str], str] = joined_labels if find_field([field], LABEL_NAMES) else str
        spelt = {spelling(read(value)) for value in values}
        kept &= np.fromiter((spelling(read(x)) in spelt for x in store.values(field)), bool)
        if read is joined_labels and any(VERDICT in fields for fields in store.fields.values()):
            kept &= np.fromiter(
                (not is_turned_down(x.record, field) for x in store.entries()), bool
            )
    return np.flatnonzero(kept), allowed


def with_antecedents(store: RecordStore, rows: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """With all records back to each one's antecedent."""
    kept = np.zeros(len(store), bool)
    kept[rows] = True
    kept = store.antecedents.leading_up_to(kept)
    if (kept & ~allowed).any():
        raise IllocuteError("--not-in bars a turn that a fragment builds on; add --alone")
    return np.flatnonzero(kept)
