"""Resolving English fragments: the full sentence that each one stands for.

This module is light. The others bring the parser.
"""

from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import NOBODY, Utterances
from illocute.errors import IllocuteError
from illocute.features.context import FARTHEST

PARSER = "en_core_web_sm"
LEAST_SCORE = 0.4
MOST_TURNS = 6
"""How far a chain of fragments is followed back to a clause."""


def can_resolve(scheme: Scheme) -> bool:
    """Whether it has the classes and the parser is installed, without loading that."""
    return _has_classes(scheme) and all(map(find_spec, ("spacy", "lemminflect", PARSER)))


def _has_classes(scheme: Scheme) -> bool:
    named = not {"Sluice", "ShortAns"}.isdisjoint(scheme.names)
    return named and any(scheme.dependent) and scheme.language in ("en", "und")


def require_resolvable(scheme: Scheme) -> None:
    """Refuse a model with other classes, or a missing parser, before any work is done."""
    if not _has_classes(scheme):
        raise IllocuteError(
            f"resolving needs the classes of English fragments, which '{scheme.name}' lacks; "
            "use the model en-nsu"
        )
    from illocute.models.resolution.words import parser

    parser()


def with_resolved(found: Predictions, items: list[Any], rows: range) -> Predictions:
    """The predictions for these rows of the items, with their `resolved` sentences."""
    from illocute.models.resolution.fragments import Turn, resolve

    sentences: list[str | None] = [None] * len(found)
    backs = np.zeros(len(found), int) if found.antecedents is None else found.antecedents
    batch = Utterances.of(items)
    speakers, dialogues = batch.turns

    def turn(row: int) -> Turn:
        return Turn(batch.texts[row], None if speakers[row] == NOBODY else int(speakers[row]))

    for at in np.flatnonzero((backs > 0) & (found.confidences >= LEAST_SCORE)).tolist():
        row, label = rows[at], found.names[found.indices[at]]
        antecedent = row - backs[at]
        if label == "Sluice" and speakers[antecedent] == speakers[row] != speakers[row - 1]:
            antecedent = row - 1  # it follows up the answer to the speaker's own question
        earlier = [
            turn(other)
            for other in range(max(row - FARTHEST, 0), antecedent + 1)
            if dialogues[other] == dialogues[row] and batch.texts[other].strip()
        ]
        sentences[at] = resolve(label, turn(row), earlier[-MOST_TURNS:])
    return replace(found, resolved=sentences)
