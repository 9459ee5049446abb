"""Which records `illocute corpus` keeps, and where each goes."""

from collections.abc import Sequence

import numpy as np

from illocute.errors import IllocuteError
from illocute.features.characters import wording
from illocute.formats.base import Entry
from illocute.pipeline.spool import Spool
from illocute.sampling import evened, linked, partition
from illocute.utterances import evenly_spelt

MOST_DRIFT = 0.1
"""How far from its share shared texts may push a part, before the split is refused."""


def loose_text(text: str) -> str:
    """Its wording or, if it has only marks, those."""
    return wording(text) or evenly_spelt(text)


def _same_text(entry: Entry) -> str | None:
    return evenly_spelt(entry.text) or None


def _same_wording(entry: Entry) -> str | None:
    return loose_text(entry.text) or None


def sample(spool: Spool, count: int, seed: int) -> np.ndarray:
    if count > len(spool):
        raise IllocuteError(f"{spool.name}: cannot draw {count:,} records from {len(spool):,}")
    return np.sort(shuffle(spool, seed)[:count])


def shuffle(spool: Spool, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(len(spool))


def dedupe(spool: Spool, loose: bool) -> tuple[np.ndarray, int]:
    """The first record with each text, and how many of the others have another label."""
    texts = spool.keys(_same_wording if loose else _same_text)
    firsts, (labels, _) = np.unique(texts, return_index=True)[1], spool.labels(required=False)
    return firsts, int((labels != labels[firsts[texts]]).sum())


def balance(spool: Spool, count: int | None, up: bool, seed: int) -> np.ndarray:
    labels, names = spool.labels(required=True)
    rows = np.flatnonzero(np.array(list(map(bool, names)), bool)[labels])
    if not len(rows):
        raise IllocuteError(f"{spool.name}: no record has a label")
    sizes = np.unique(labels[rows], return_counts=True)[1]
    return rows[evened(labels[rows], count or (sizes.max() if up else sizes.min()), seed)]


def split(
    spool: Spool, shares: Sequence[float], group: str | None, drop_shared: bool, seed: int
) -> list[np.ndarray]:
    """Stratified parts, with no wording and no group in more than one."""
    texts, (labels, _) = spool.keys(_same_wording), spool.labels(required=False)
    groups = spool.groups(group) if group else texts
    parts = alone = partition(groups, labels, shares, seed)
    if group and drop_shared:
        last = np.zeros(len(spool), np.int64)
        np.maximum.at(last, texts, parts)
        parts = np.where(parts == last[texts], parts, -1)
    elif group:
        parts = partition(linked(groups, texts), labels, shares, seed)
    chosen = [np.flatnonzero(parts == part) for part in range(len(shares))]
    sizes, possible = np.array(list(map(len, chosen))), np.bincount(alone, minlength=len(shares))
    if not possible.all():
        what = f"values of '{group}'" if group else "different texts of each label"
        raise IllocuteError(
            f"{spool.name}: too few {what} to fill {len(shares)} parts in these shares"
        )
    drift = np.abs(sizes - possible).max() / len(spool)
    if not drop_shared and (drift > MOST_DRIFT or not sizes.all()):
        raise IllocuteError(
            f"so many groups of '{group}' have texts in common that they cannot be kept apart; "
            "with --drop-shared, each such text stays only in the last part that has it"
        )
    return chosen
