"""Training on one of MRDA's tag sets, with another as a second task."""

import argparse
from dataclasses import replace

from illocute.data.scheme import Scheme
from illocute.training.learners.dialogue import DialogueLearner
from illocute.training.settings import DialogueSettings, Mixing
from illocute.training.shards import DialogueShard
from recipes.bundled.en_student import AMI_TURNS, distilled, labelled
from recipes.bundled.en_teacher import BASIC, Corpora, teacher
from recipes.bundled.talk_recipes import conclude
from recipes.data.english import written
from recipes.data.respelling import restyled

SETTINGS = DialogueSettings(
    replace(
        DialogueSettings.student, pieces=6000, buckets=1 << 13, vector_rate=5e-3, phrase_rate=1e-3
    ),
    ahead=3,
    epochs=4,
    bare=0.25,
    live=0.15,
)
MIXING = Mixing(teacher_share=0.5, unlabelled_weight=0.6)


def rebuild(name: str, second_task: str, given: argparse.Namespace) -> None:
    scheme, corpora = Scheme.load(name), Corpora(given.data)
    model = teacher(corpora, scheme, given.work)
    parts = [labelled(model, written(corpora.training_files + corpora.spoken_files).utterances)]
    for known in (corpora.ami[:AMI_TURNS], corpora.sentences):
        turns, basic, fine = zip(*known, strict=True)
        parts.append(labelled(model, list(turns), basic if scheme == BASIC else fine))

    hints = corpora.mrda(given.splits, Scheme.load(second_task)).labels
    student = DialogueLearner(
        SETTINGS, restyled, shard=lambda some: DialogueShard.of(some)._replace(hints=hints)
    )
    trained = distilled(model, student, corpora.mrda(given.splits, scheme), parts, MIXING)
    conclude(trained, corpora.mrda([given.scored], scheme), given.output)
