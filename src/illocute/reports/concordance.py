"""The utterances of an act, or of a sequence of acts, with the turns around them."""

import heapq
import random
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, compress, groupby, islice, pairwise
from operator import itemgetter
from pathlib import PurePath
from typing import NamedTuple

import msgspec

from illocute.data.fields import dialogue_in, speaker_in
from illocute.data.normalisation import evenly_spelt
from illocute.data.scheme import Scheme, spelling
from illocute.errors import IllocuteError
from illocute.evaluation.report import table
from illocute.formats.base import ReadOptions
from illocute.formats.fields import SOURCE_FILE
from illocute.models.base import Model
from illocute.reports.labelling import labelled_blocks
from illocute.reports.tables import printable

HEADER = ("file", "line", "id", "dialogue", "before", "match", "after")


class ConcordanceTurn(msgspec.Struct, gc=False):
    file: str
    line: int
    id: str
    dialogue: str
    speaker: str
    text: str
    label: str

    @property
    def said(self) -> str:
        return f"{self.speaker}: {self.text}" if self.speaker else self.text


class Hit(msgspec.Struct):
    before: list[ConcordanceTurn]
    match: list[ConcordanceTurn]
    after: list[ConcordanceTurn]

    @property
    def row(self) -> tuple[object, ...]:
        """The cells under `HEADER`."""
        first, parts = self.match[0], (self.before, self.match, self.after)
        said = (" / ".join(evenly_spelt(turn.said) for turn in part) for part in parts)
        return first.file, first.line, first.id, first.dialogue, *said


class Query(NamedTuple):
    acts: Sequence[str]
    """Those of consecutive turns."""
    context: int = 1
    other_speaker: bool = False
    """Whether each of the turns must be said by another speaker than the one before."""


class Concordance:
    """Searches as it reads. Neither a match nor its context leaves its dialogue."""

    def __init__(
        self, files: Sequence[str], options: ReadOptions, query: Query, model: Model | None = None
    ) -> None:
        self.files, self._options, self._model = files, options, model
        self.query, self.count = query, 0
        self._by_model = self._has_speakers = False
        self._spelt: dict[str, str] = {}
        if model:
            self.query = query._replace(acts=[_label_of(model.scheme, act) for act in query.acts])

    @property
    def headline(self) -> str:
        """Once the hits have been read."""
        then = ", then another speaker's " if self.query.other_speaker else ", then "
        whose = "a model's, with its errors" if self._by_model else "the files' own"
        matches = f"{self.count:,} match{'es' * (self.count != 1)}"
        return f"{matches} of {then.join(self.query.acts)}. The labels are {whose}."

    def hits(self) -> Iterator[Hit]:
        wanted, around = list(map(spelling, self.query.acts)), self.query.context
        end = around + len(wanted)
        for _, dialogue in groupby(self._turns(), itemgetter(0)):
            turns = map(itemgetter(1), dialogue)
            window: deque[ConcordanceTurn | None] = deque([None] * (end + around), end + around)
            for turn in chain(turns, [None] * around):
                window.append(turn)
                if (first := window[around]) and self._spelt[first.label] == wanted[0]:
                    match = list(filter(None, islice(window, around, end)))
                    if [self._spelt[x.label] for x in match] == wanted and self._voiced(match):
                        self.count += 1
                        sides = islice(window, around), islice(window, end, None)
                        before, after = (list(filter(None, side)) for side in sides)
                        yield Hit(before, match, after)
        if self.query.other_speaker and not self._has_speakers:
            raise IllocuteError("--other-speaker: no record names a speaker; see --speaker-column")
        given = zip(self.query.acts, wanted, strict=True)
        for act in (act for act, x in given if not (self._model or x in self._spelt.values())):
            labels = ", ".join(sorted(filter(None, self._spelt))) or "none"
            raise IllocuteError(f"--act {act}: no record has that label; the labels are {labels}")

    def drawn(self, count: int, seed: int = 0) -> list[Hit]:
        """So many hits at random, in the order of the corpus."""
        key = random.Random(seed).random
        chosen = heapq.nsmallest(count, enumerate(self.hits()), key=lambda _: key())
        return [hit for _, hit in sorted(chosen)]

    def _voiced(self, match: list[ConcordanceTurn]) -> bool:
        speakers = pairwise(speaker_in(turn.speaker) for turn in match)
        return not self.query.other_speaker or all(a and b and a != b for a, b in speakers)

    def _turns(self) -> Iterator[tuple[tuple[str, ...], ConcordanceTurn]]:
        """Each after what tells its dialogue from the next."""
        for found in labelled_blocks(self.files, self._options, self._model):
            block, labels = found.block, found.labels
            self._by_model |= bool(found.by_model)
            self._spelt |= {label: spelling(label) for label in set(labels)}
            lines, columns = block.columns((SOURCE_FILE, "id", *self._options.voice_names))
            rows = compress(zip(lines, *columns, block.texts, labels, strict=False), found.is_turn)
            for line, source, name, speaker, dialogue, *said in rows:
                turn = ConcordanceTurn(
                    block.file, line, name, dialogue_in(dialogue), speaker.strip(), *said
                )
                self._has_speakers |= bool(turn.speaker)
                yield (turn.file, source, turn.dialogue), turn


def _label_of(scheme: Scheme, act: str) -> str:
    if (index := scheme.find(act)) is None:
        raise IllocuteError(f"--act {act}: the model's labels are {', '.join(scheme.names)}")
    return scheme.names[index]


def place(turn: ConcordanceTurn) -> str:
    return f"{PurePath(turn.file).name}:{turn.line}"


def as_text(hits: Sequence[Hit]) -> str:
    """A row for each turn, with the matching ones marked."""
    rows: list[Sequence[str]] = []
    for hit in hits:
        rows += [("",) * 4] * bool(rows and (hit.before or hit.after or hit.match[1:]))
        for mark, turns in (("", hit.before), (">", hit.match), ("", hit.after)):
            rows += [(mark, place(turn), turn.label, turn.said) for turn in turns]
    return printable(table(["", "place", "label", "text"], rows)) + "\n" if rows else ""
