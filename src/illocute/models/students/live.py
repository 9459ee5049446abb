"""A dialogue model's answer for the next turn, from the kept summaries of the turns before it."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from illocute._util.compiling import cached
from illocute.data.fields import dialogue_in, speaker_in
from illocute.data.packed import BLANK
from illocute.data.predictions import Predictions
from illocute.data.utterances import NOBODY
from illocute.features.context import ABSENT, FARTHEST, echoes_of, find_neighbours
from illocute.features.units import MAX_UNITS
from illocute.models.decision import decide
from illocute.models.students import one_text
from illocute.models.students.dialogue_kernel import compare, rule_out_orphans

KEPT = FARTHEST + 1


class _Memory(NamedTuple):
    """The latest turns, oldest first. At first they are all blank."""

    speakers: np.ndarray
    dialogues: np.ndarray
    endings: np.ndarray
    summaries: np.ndarray
    units: np.ndarray
    offsets: np.ndarray


class LiveTagger:
    def __init__(self, model: Any) -> None:
        self._model, reader = model, model.reader
        memory = _Memory(
            np.zeros(KEPT, np.int64),
            np.zeros(KEPT, np.int64),
            np.zeros(KEPT, np.uint8),
            np.zeros((KEPT, len(reader.weights.output)), np.float32),
            np.zeros(KEPT * (MAX_UNITS + 2), np.uint32),
            np.zeros(KEPT + 1, np.int64),
        )
        arrays = (model.moves, model.salience, model.widened, model.dependent, model.back, memory)
        self._kernel = one_text.Kernel(_next, reader, arrays, (0, 0, *self._room()))

    def _room(self) -> tuple[np.ndarray, np.ndarray]:
        return np.empty((1, len(self._model.scheme.labels)), np.float32), np.empty(2, np.int32)

    def __call__(self, text: str, speaker: Any, dialogue: Any) -> Predictions:
        probabilities, found = self._room()
        who, where = _number(speaker_in, speaker), _number(dialogue_in, dialogue)
        if not self._kernel(text, who, where, probabilities, found):
            raise self._model.overflow()
        predictions = Predictions(self._model.scheme.names, probabilities, found[:1])
        return self._model.with_antecedents(predictions, found[1:])


@lru_cache(256, typed=True)
def _number(name_of: Any, value: Any) -> int:
    return abs(hash(name)) if (name := name_of(value)) else NOBODY


@cached()
def _next(
    bundle: Any,
    data: bytes,
    find_untidy: bool,
    speaker: int,
    dialogue: int,
    probabilities: np.ndarray,
    found: np.ndarray,
) -> int:
    """`found` gets the label, and how far back the likeliest antecedent is."""
    reader, moves, salience, weights, dependent, back, memory = bundle.content
    status, ending, own, summary = one_text.read(reader, data, find_untidy)
    if status != one_text.DONE:
        return status
    speakers, dialogues, endings, summaries, units, offsets = memory
    dropped = offsets[1]
    for i in range(offsets[-1] - dropped):
        units[i] = units[np.uint64(i + dropped)]
    for row in range(KEPT - 1):
        speakers[row], dialogues[row] = speakers[row + 1], dialogues[row + 1]
        endings[row], offsets[row + 1] = endings[row + 1], offsets[row + 2] - dropped
        for k in range(summaries.shape[1]):
            summaries[row, k] = summaries[row + 1, k]
    speakers[-1], dialogues[-1], endings[-1] = speaker, dialogue, ending[0]
    offsets[-1] = offsets[-2] + len(own)
    for i in range(len(own)):
        units[offsets[-2] + i] = own[i]
    for k in range(summaries.shape[1]):
        summaries[-1, k] = summary[0, k]

    first, heard = KEPT - 1, 0
    while first and heard < back:
        first -= 1
        heard += endings[first] != BLANK
    last, ahead = KEPT - 1 - first, len(weights.slots) - back
    rows, relations = find_neighbours(
        speakers[first:], dialogues[first:], endings[first:], back, ahead
    )
    echoes = echoes_of(units, offsets[first:], salience, rows, back)
    wide, shares = compare(summaries[first:], rows, relations, echoes, weights, last)
    logits = wide[last, : probabilities.shape[1]].reshape(1, -1)
    rule_out_orphans(logits, rows[last:], dependent)
    best = rows[last, shares[last].argmax()]
    found[1] = 0 if best == ABSENT else last - best
    numbers = decide(logits, ending, moves, probabilities, found[:1])
    return one_text.DONE if numbers else one_text.NOT_NUMBERS
