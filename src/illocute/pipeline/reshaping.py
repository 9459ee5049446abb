"""Which records `illocute corpus` keeps, and where each goes."""

from collections.abc import Sequence

import numpy as np

from illocute._util.sampling import evened, linked, partition
from illocute.data.normalisation import evenly_spelt
from illocute.errors import IllocuteError, warn
from illocute.features.characters import wording
from illocute.formats.base import Entry
from illocute.pipeline.record_store import RecordStore

MOST_DRIFT = 0.1
"""How far from its share shared texts may push a part, before the split is refused."""


def loose_text(text: str) -> str:
    """Its wording or, if it has only marks, those."""
    return wording(text) or evenly_spelt(text)


def _same_text(entry: Entry) -> str | None:
    return evenly_spelt(entry.text) or None


def _same_wording(entry: Entry) -> str | None:
    return loose_text(entry.text) or None


def sample(store: RecordStore, count: int, seed: int, alone: bool = False) -> np.ndarray:
    """The start of a shuffle, so only the last dialogue drawn can lack its end."""
    if count > len(store):
        raise IllocuteError(f"{store.name}: cannot draw {count:,} records from {len(store):,}")
    return np.sort(shuffle(store, seed, alone)[:count])


def shuffle(store: RecordStore, seed: int, alone: bool = False) -> np.ndarray:
    """Where records have antecedents and there are several dialogues, those stay whole."""
    rng = np.random.default_rng(seed)
    if store.antecedents and not alone and (dialogues := store.dialogues()).any():
        return np.argsort(rng.permutation(dialogues.max() + 1)[dialogues], kind="stable")
    return rng.permutation(len(store))


def dedupe(store: RecordStore, loose: bool) -> tuple[np.ndarray, int]:
    """The first record with each text, and how many of the others have another label."""
    texts = store.keys(_same_wording if loose else _same_text)
    firsts, (labels, _) = np.unique(texts, return_index=True)[1], store.labels(required=False)
    return firsts, int((labels != labels[firsts[texts]]).sum())


def balance(store: RecordStore, count: int | None, up: bool, seed: int) -> np.ndarray:
    labels, names = store.labels(required=True)
    rows = np.flatnonzero(np.array(list(map(bool, names)), bool)[labels])
    if not len(rows):
        raise IllocuteError(f"{store.name}: no record has a label")
    sizes = np.unique(labels[rows], return_counts=True)[1]
    return rows[evened(labels[rows], count or (sizes.max() if up else sizes.min()), seed)]


def split_talk(store: RecordStore, shares: Sequence[float], seed: int) -> list[np.ndarray]:
    """Parts of whole dialogues, which share no wording if that can be. No parts, if too few."""
    texts, dialogues = store.keys(_same_wording), store.dialogues()
    labels, wanted = store.labels(required=False)[0], np.array(shares) / sum(shares)
    for groups, drift in ((linked(dialogues, texts), MOST_DRIFT), (dialogues, 2 * MOST_DRIFT)):
        parts = partition(groups, labels, shares, seed)
        sizes = np.bincount(parts, minlength=len(shares))
        if sizes.all() and np.abs(sizes / len(store) - wanted).max() <= drift:
            chosen = [np.flatnonzero(parts == part) for part in range(len(shares))]
            seen = np.bincount(np.concatenate([np.unique(texts[rows]) for rows in chosen]))
            if shared := (seen > 1).sum():
                warn(
                    f"dialogues stay whole, so some texts are in several parts: {shared:,}; "
                    "--alone keeps those together instead"
                )
            return chosen
    warn(f"{store.name}: too few dialogues for these shares, so they are not kept whole")
    return []


def split(
    store: RecordStore, shares: Sequence[float], group: str | None, drop_shared: bool, seed: int
) -> list[np.ndarray]:
    """Stratified parts, with no wording and no group in more than one."""
    texts, (labels, _) = store.keys(_same_wording), store.labels(required=False)
    groups = store.groups(group) if group else texts
    parts = alone = partition(groups, labels, shares, seed)
    if len(np.unique(parts)) < len(shares):  # each label is so rare that it goes to the largest
        parts = alone = partition(groups, labels := np.zeros_like(labels), shares, seed)
    if group and drop_shared:
        last = np.zeros(len(store), np.int64)
        np.maximum.at(last, texts, parts)
        parts = np.where(parts == last[texts], parts, -1)
    elif group:
        parts = partition(linked(groups, texts), labels, shares, seed)
    chosen = [np.flatnonzero(parts == part) for part in range(len(shares))]
    sizes, possible = np.array(list(map(len, chosen))), np.bincount(alone, minlength=len(shares))
    if not possible.all():
        what = f"values of '{group}'" if group else "different texts"
        raise IllocuteError(
            f"{store.name}: too few {what} to fill {len(shares)} parts in these shares"
        )
    drift = np.abs(sizes - possible).max() / len(store)
    if not drop_shared and (drift > MOST_DRIFT or not sizes.all()):
        raise IllocuteError(
            f"so many groups of '{group}' have texts in common that they cannot be kept apart; "
            "with --drop-shared, each such text stays only in the last part that has it"
        )
    return chosen
