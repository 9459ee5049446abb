"""Drawing a blind sample for an audit, in one pass and in memory that follows its size."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute._util.paths import relative
from illocute._util.progress import progress
from illocute.annotation.records import AUDIT_RECORD, PREVIOUS, write_entries
from illocute.data.fields import AUDIO, END, SPEAKER, START
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.formats import registry
from illocute.formats.base import Entry, ReadOptions
from illocute.formats.catalogue import named
from illocute.formats.fields import LABEL, TEXT
from illocute.formats.names import suffix_of
from illocute.pipeline.outputs import output_format_for, refuse_to_overwrite
from illocute.reports.audit.sample import STRATUM, STRATUM_SIZE
from illocute.reports.groups import Grouping, group_key
from illocute.reports.labelling import columns_of

FEWEST_IN_STRATUM = 2

Stratum = tuple[str, ...]


class Drawn(NamedTuple):
    key: float
    """A random number. The records with the lowest are drawn."""
    number: int
    turn: Utterance
    previous: str


def write_sample(
    files: Sequence[str],
    target: str,
    count: int,
    grouping: Grouping,
    options: ReadOptions,
    output_format: str | None = None,
    seed: int = 0,
) -> tuple[int, int]:
    """Equally many records from each group, or all of a small one, in a random order.

    Only what a labeller needs is written, so that no label or score can show.
    Returns the number of records in the corpus, and that of groups.
    """
    refuse_to_overwrite(files, target)
    name = output_format or (output_format_for(target, set()) if suffix_of(target) else "csv")
    if named(name).lines or named(name).timed:
        raise IllocuteError(
            f"{target}: {name} has no room for a sample's fields; write CSV or XLSX"
        )
    rng = np.random.default_rng(seed)
    sizes, kept = _lowest(_turns(files, options, grouping), count, rng)
    grouping.require_values()
    if count > sizes.total():
        raise IllocuteError(
            f"{', '.join(files)}: cannot draw {count:,} records from {sizes.total():,}"
        )
    # Taking one of each stratum in turn gives the places that small strata leave to the others.
    ranked = sorted(
        (rank, drawn.key, stratum, at)
        for at, (stratum, own) in enumerate(kept.items())
        for rank, drawn in enumerate(own)
    )[:count]
    entries = []
    for rank, _, stratum, at in (ranked[place] for place in rng.permutation(count)):
        design = {STRATUM: at + 1, STRATUM_SIZE: sizes[stratum]} if grouping.by else {}
        entries.append(_entry(kept[stratum][rank], design, Path(target).resolve().parent))
    used = {field for entry in entries for field, value in entry.record.items() if value}
    columns = [field for field in entries[0].record if field in {*used, TEXT, LABEL}]
    entries = [x._replace(record={field: x.record[field] for field in columns}) for x in entries]
    write_entries(entries, columns, target, name, set())
    return sizes.total(), len(sizes)


def _turns(
    files: Sequence[str], options: ReadOptions, grouping: Grouping
) -> Iterator[tuple[list[Utterance], list[Stratum]]]:
    with progress("reading", "records") as advance:
        for block in (parse() for file in files for parse in registry.read(file, options)):
            columns = grouping.values(block, columns_of(block, grouping.fields))
            values = list(zip(*columns, strict=True)) or [()] * len(block.texts)
            strata = {own: group_key(own) for own in set(values)}
            yield block.utterances(options), list(map(strata.__getitem__, values))
            advance(len(values))


def _lowest(
    blocks: Iterator[tuple[list[Utterance], list[Stratum]]], count: int, rng: np.random.Generator
) -> tuple[Counter[Stratum], dict[Stratum, list[Drawn]]]:
    """The size of each stratum, and as many of its records as can still be drawn."""
    sizes: Counter[Stratum] = Counter()
    kept: dict[Stratum, list[Drawn]] = defaultdict(list)
    limits: dict[Stratum, float] = {}
    number, last = 0, Utterance("")
    for turns, strata in blocks:
        for turn, stratum, key in zip(turns, strata, rng.random(len(turns)).tolist(), strict=True):
            number += 1
            if not (turn.text.strip() or turn.audio):
                continue
            sizes[stratum] += 1
            if key < limits.get(stratum, 1):
                follows = (turn.file, turn.dialogue) == (last.file, last.dialogue)
                previous = _said(last) if follows and (turn.speaker or turn.dialogue) else ""
                kept[stratum].append(Drawn(key, number, turn, previous))
            last = turn
        if len(sizes) > max(count // FEWEST_IN_STRATUM, 1):
            raise IllocuteError(
                f"--by gives {len(sizes):,} groups or more, too many for a sample of {count:,}; "
                "draw more, or by fewer fields"
            )
        most = _level(sorted(sizes.values()), count)
        for stratum, own in kept.items():
            own[:] = sorted(own)[:most]
            limits[stratum] = own[-1].key if len(own) == most else 1
    return sizes, kept


def _level(sizes: list[int], count: int) -> int:
    """The most that any stratum gives. It only falls as more of the corpus is read."""
    left = count
    for at, size in enumerate(sizes):
        if size * (len(sizes) - at) >= left:
            return -(-left // (len(sizes) - at))
        left -= size
    return count


def _said(turn: Utterance) -> str:
    return f"{turn.speaker}: {turn.text}" if turn.speaker else turn.text


def _entry(drawn: Drawn, design: dict[str, int], folder: Path) -> Entry:
    turn = drawn.turn
    record = {
        AUDIT_RECORD: drawn.number,
        "id": turn.id,
        PREVIOUS: drawn.previous,
        SPEAKER: turn.speaker,
        TEXT: turn.text,
        LABEL: "",
        AUDIO: relative(Path(turn.audio).resolve(), folder) if turn.audio else "",
        START: turn.start or "",
        END: turn.end or "",
    }
    return Entry(turn.file, turn.line, turn.text, record | design)
