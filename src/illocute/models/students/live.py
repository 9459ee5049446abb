"""A dialogue model's answer for the next turn, from what is kept of the turns before it."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from illocute._util.compiling import cached
from illocute.data.fields import dialogue_in, speaker_in
from illocute.data.packed import UNTIDY
from illocute.data.predictions import Predictions
from illocute.data.utterances import NOBODY
from illocute.features.context import ABSENT, FARTHEST, find_echoes, find_neighbours, new_trace
from illocute.models.decision import decide
from illocute.models.students import one_text
from illocute.models.students.dialogue_kernel import compare_latest, rule_out_orphans

KEPT = 2 * FARTHEST
"""When so many turns are kept, the older half is dropped."""


class _Memory(NamedTuple):
    """The latest turns, oldest first."""

    turns: np.ndarray
    """How many there are."""
    speakers: np.ndarray
    dialogues: np.ndarray
    endings: np.ndarray
    roles: np.ndarray
    units: np.ndarray
    offsets: np.ndarray
    antecedent: np.ndarray
    """That of the last one."""

    @classmethod
    def empty(cls, model: Any) -> "_Memory":
        return cls(
            np.zeros(1, np.int64),
            np.empty(KEPT, np.int64),
            np.empty(KEPT, np.int64),
            np.empty(KEPT, np.uint8),
            np.empty((KEPT, model.widened.roles.shape[1]), np.float32),
            np.empty(KEPT * one_text.ROOM, np.uint32),
            np.zeros(KEPT + 1, np.int64),
            np.zeros(1, np.int32),
        )


def kernel_of(model: Any) -> one_text.Kernel:
    """All the model's conversations share it."""
    trace = new_trace(model.salience)
    arrays = model.moves, model.salience, trace, model.widened, model.dependent, model.back
    example = one_text.bundled(_Memory.empty(model)), _numbers(None, None)
    return one_text.Kernel(_next, model, model.reader, arrays, example)


class LiveTagger:
    def __init__(self, model: Any) -> None:
        self._model, memory = model, _Memory.empty(model)
        self._memory = one_text.bundled(memory)
        self._antecedent = memory.antecedent if model.pointing else None

    def tag(self, text: str, speaker: Any, dialogue: Any) -> Predictions:
        model = self._model
        found = model.kernel.tag(model, text, (self._memory, _numbers(speaker, dialogue)))
        if self._antecedent is not None:
            found.antecedents = self._antecedent.copy()
        return found


@lru_cache(256)
def _numbers(speaker: str | int | None, dialogue: str | int | None) -> tuple[int, ...]:
    return tuple(
        abs(hash(x)) if x else NOBODY for x in (speaker_in(speaker), dialogue_in(dialogue))
    )


@cached()
def _next(bundle: Any, data: bytes, find_untidy: bool, turn: tuple) -> int:
    reader, probabilities, indices, moves, salience, trace, weights, dependent, back = (
        bundle.content
    )
    ending, own, summary = one_text.read(reader, data, find_untidy)
    if ending[0] == UNTIDY:
        return one_text.NEEDS_TIDYING
    memory = turn[0].content
    turns, speakers, dialogues, endings, roles, units, offsets, antecedent = memory
    if turns[0] == KEPT:
        _drop_older_half(memory)
    last, count = turns[0], turns[0] + 1
    speakers[last], dialogues[last] = turn[1]
    turns[0], endings[last], end = count, ending[0], offsets[last]
    for unit in own:  # only those that count in an echo
        units[end] = unit
        end += salience[unit] > 0
    offsets[count] = end

    ahead = len(weights.slots) - back
    rows, relations = find_neighbours(speakers, dialogues, endings[:count], back, ahead, last)
    echoes = find_echoes(units, offsets[: count + 1], salience, rows, back, trace)
    wide, shares = compare_latest(summary, rows, relations, echoes, weights, roles[:count])
    logits = wide[0, : probabilities.shape[1]].reshape(1, -1)
    rule_out_orphans(logits, rows, dependent)
    if not decide(logits, ending, moves, probabilities, indices):
        return one_text.NOT_NUMBERS
    slot = 0
    for other in range(back):
        slot = other if shares[0, other] > shares[0, slot] else slot
    best = rows[0, slot]
    antecedent[0] = last - best if best != ABSENT and dependent[indices[0]] else 0
    return one_text.DONE


@njit
def _drop_older_half(memory: _Memory) -> None:
    turns, speakers, dialogues, endings, roles, units, offsets, _ = memory
    dropped = offsets[FARTHEST]
    for i in range(offsets[KEPT] - dropped):
        units[i] = units[dropped + i]
    for row in range(FARTHEST):
        kept = FARTHEST + row
        speakers[row], dialogues[row] = speakers[kept], dialogues[kept]
        endings[row], offsets[row + 1] = endings[kept], offsets[kept + 1] - dropped
        for k in range(roles.shape[1]):
            roles[row, k] = roles[kept, k]
    turns[0] = FARTHEST
