"""A model's most confident errors, with what a reader needs to judge them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from illocute.audio import recordings
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.formats.examples import Examples

SHOWN, LONGEST_TEXT = 25, 300
RATE, LONGEST_CLIP = 16_000, 10
"""Of a recording on the page, in hertz and seconds. It is the end that is kept."""


class Mistake(NamedTuple):
    turn: Utterance
    previous: Utterance | None
    true: str
    answers: list[tuple[str, float]]
    """Each model's label and score."""
    place: str
    recording: str
    """The name of its file."""
    wav: bytes


def surest_errors(name: str, said: Mapping[str, Predictions], examples: Examples) -> list[Mistake]:
    found, (turns, rows, _) = said[name], examples.in_context
    wrong = np.flatnonzero((found.indices != examples.labels) & (found.indices != NO_LABEL))
    mistakes = []
    for row in wrong[np.argsort(-found.confidences[wrong], stable=True)][:SHOWN].tolist():
        turn = turns[rows[row]]
        answers = [(x[row].label or "-", x[row].score or 0) for x in said.values()]
        mistakes.append(
            Mistake(
                turn,
                _previous(turns, rows[row]),
                found.names[examples.labels[row]],
                answers,
                f"{PurePath(turn.file).name}:{turn.line}",
                PurePath(turn.audio).name if isinstance(turn.audio, str) else "",
                _wav(turn) if turn.audio else b"",
            )
        )
    return mistakes


def _previous(turns: list[Utterance], at: int) -> Utterance | None:
    """Loose sentences, which name neither speaker nor dialogue, have none."""
    turn = turns[at]
    if turn.speaker or turn.dialogue.removeprefix(f"{turn.file}: "):
        earlier = (turns[row] for row in range(at - 1, -1, -1))
        found = next((x for x in earlier if x.text.strip() or x.audio), None)
        return found if found and found.dialogue == turn.dialogue else None
    return None


def _wav(turn: Utterance) -> bytes:
    """Empty if the recording cannot be heard."""
    with suppress(IllocuteError):
        sound = recordings.samples(turn, RATE, LONGEST_CLIP)
        return recordings.wav_of(Utterance("", audio=(sound, RATE)), RATE)
    return b""
