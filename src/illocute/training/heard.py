"""Labelled recordings, for the kinds that learn by ear."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from illocute._util.progress import progress
from illocute.audio import recordings
from illocute.errors import IllocuteError
from illocute.formats.examples import Examples
from illocute.training.fitting import with_held_out
from illocute.training.splits import voices

FAULTS_SHOWN = 5
FEWEST_SPEAKERS = 5
"""With fewer, holding one of them out would cost too much of the examples."""


class Heard(NamedTuple):
    examples: Examples
    features: np.ndarray
    held_out: list[np.ndarray]
    truth: str
    """For a card, what the held-out examples are."""


def hear(
    examples: Examples,
    validation: Examples | None,
    rate: int,
    features: Callable[[np.ndarray], Any],
    folds: int,
    seed: int,
) -> Heard:
    """The examples that can be heard, with up to `folds` parts to hold out, by speaker."""
    examples, found = _audible(examples, rate, features)
    groups, what = voices(examples, FEWEST_SPEAKERS)
    truth = "recordings, by other speakers" if what == "speakers" else "recordings"
    if validation is not None:
        validation, more = _audible(validation, rate, features)
        found, truth = found + more, "recordings"
    examples, masks = with_held_out(examples, validation, folds, seed, groups)
    return Heard(examples, np.array(found), masks, truth)


def _audible(
    examples: Examples, rate: int, features: Callable[[np.ndarray], Any]
) -> tuple[Examples, list[Any]]:
    """A few bad recordings are named and left out. Many mean that the manifest is wrong."""
    found, faults = [], {}
    with progress("listening", "recordings", len(examples)) as advance:
        for row, utterance in enumerate(examples.utterances):
            try:
                found.append(recordings.measured(utterance, rate, features))
            except recordings.RecordingError as error:
                faults[row] = str(error)
            advance(1)
    count = f"{len(faults):,} of {len(examples):,} recordings"
    if len(faults) >= len(found):
        raise IllocuteError(f"{faults[min(faults)]} ({count} cannot be heard)")
    if faults:
        for line in [*list(faults.values())[:FAULTS_SHOWN], f"{count} are left out of training"]:
            print(f"illocute: {line}", file=sys.stderr)
    return examples.select([row not in faults for row in range(len(examples))]), found
