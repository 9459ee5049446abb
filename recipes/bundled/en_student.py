"""What the three English students share: their pool, and their distillation from the teacher."""

import random
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from illocute._util.storage import database
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterance
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.card import Trained
from illocute.training.distillation import Distillation, mix
from illocute.training.fitting import fit
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import Mixing
from recipes.bundled.en_teacher import one_hot
from recipes.data.respelling import without_final_marks

AMI_TURNS = 25_000
KNOWN = Mixing(teacher_share=0.3)
"""Of the teacher's labels for the pool with those that its sources give."""
UNMARKED_TURNS, UNMARKED_SENTENCES = 0.12, 0.35
"""The shares that lose their final mark among others that keep it, as they do when people type."""

Labelled = tuple[list[Utterance], Predictions]


def labelled(teacher: Model, turns: list[Utterance], known: Sequence[str] = ()) -> Labelled:
    """The teacher labels turns with all their marks, and the student is shown fewer."""
    found, rng = teacher.tag(turns), random.Random(0)
    if known:
        true = one_hot(known, teacher.scheme)
        mixed = mix(true, found.probabilities, true.sum(1, keepdims=True), KNOWN)
        found = replace(found, probabilities=mixed)
    typed = [
        structs.replace(turn, text=unmarked)
        if rng.random() < (UNMARKED_TURNS if turn.speaker else UNMARKED_SENTENCES)
        else turn
        for turn, unmarked in zip(turns, without_final_marks([t.text for t in turns]), strict=True)
    ]
    return typed, found


def distilled(
    teacher: Model,
    student: DialogueLearner,
    examples: Examples,
    parts: list[Labelled],
    mixing: Mixing,
    balance: float | None = None,
) -> Trained:
    size = sum(len(turns) for turns, _ in parts)
    with database(None) as scratch:
        # One shard, so that every batch has all the corpora.
        pool = LabelledPool(scratch, teacher.scheme, parts, 0, size, in_context=True)
        learner = Distillation(teacher, student, pool, mixing)
        return fit(learner, examples, validation=examples.select([]), balance=balance)
