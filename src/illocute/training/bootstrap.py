"""Bootstrapping: any model labels the files of a pool, and a student learns from those labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from illocute._util.paths import Paths, path_list
from illocute._util.storage import database
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples
from illocute.models.base import Model, Preprocessors
from illocute.pipeline.blocks import BlockTagger
from illocute.training.card import Trained
from illocute.training.distillation import Distillation
from illocute.training.fitting import fit
from illocute.training.kinds import DEFAULT_KIND, Choices, learner_for
from illocute.training.labelled_pool import Labelled, LabelledPool
from illocute.training.language_model import LanguageModel
from illocute.training.learners.base import SoftLearner
from illocute.training.querying import candidates, query
from illocute.training.settings import Mixing
from illocute.training.sources import Data, examples_in, with_text
from illocute.training.splits import hold_out_once
from illocute.training.teachers import Teacher, open_teacher

MOST_HELD_OUT = 2000
MIXING = Mixing(teacher_share=0, most_repeats=10)
"""The teacher may never have seen the true labels, so they overrule it."""


def bootstrap(
    pool: Paths,
    teacher: Teacher,
    student: SoftLearner | None = None,
    *,
    work: Path | None = None,
    gold: Data | None = None,
    validation: Data | None = None,
    language: str | None = None,
    options: ReadOptions | None = None,
    preprocessors: Preprocessors | None = None,
    balance: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Trained:
    """Train on a teacher's labels for the pool, and on the `gold` labels if there are any.

    The labels are saved in `work` as they come, so that no later run asks for them again.
    A `LanguageModel` labels only as many texts as its budget allows.
    The model is calibrated and scored on `validation`, or else on a tenth of `gold`. With neither,
    it is as sure as its teacher, and is scored on the teacher's labels for a part of the pool.
    """
    learner, options = student or learner_for(DEFAULT_KIND, Choices()), options or ReadOptions()
    assert isinstance(learner, SoftLearner)
    if isinstance(teacher, LanguageModel) and (learner.in_context or scheduler):
        raise IllocuteError("a language model works with neither --kind dialogue nor --scheduler")
    if isinstance(teacher, str) and "://" in teacher:
        raise IllocuteError("give an address as teacher=illocute.LanguageModel(address, scheme)")
    with (
        open_teacher(teacher, work and Path(work), preprocessors, threads, scheduler) as model,
        database(None) as scratch,
    ):
        scheme = structs.replace(model.scheme, language=language or model.scheme.language)
        known, given = (
            with_text(examples_in(data, scheme, replace(options, format=None))) if data else None
            for data in (gold, validation)
        )
        known = known or Examples(scheme, [], np.zeros(0, int))
        known, held_out = hold_out_once(known, given, learner.groups(known), seed)
        answers: Labelled
        if isinstance(teacher, LanguageModel):
            model, name = teacher.for_training(known, work), Path(teacher.name).name
            texts = candidates(pool, options, (known, held_out), seed)
            texts, found = query(model, learner, texts, known, seed)
            answers = [(list(map(Utterance, texts)), found)]
        else:
            name = scheme.name if isinstance(teacher, Model) else Path(teacher).name
            blocks = BlockTagger(model, options, threads=threads).tagged(pool)
            answers = ((block.utterances(options), predictions) for block, predictions in blocks)
        labelled = LabelledPool(
            scratch, scheme, answers, seed, in_context=learner.in_context, gold=(known, held_out)
        )
        if not labelled.counts().any():
            raise IllocuteError(f"{', '.join(path_list(pool))}: no unlabelled text to learn from")
        true_labels = bool(len(held_out))
        if not true_labels:
            held_out = labelled.hold_out(min(labelled.size // 10, MOST_HELD_OUT))
        distillation = Distillation(model, learner, labelled, MIXING, teacher_name=name)
        trained = fit(
            distillation,
            known,
            validation=held_out,
            balance=balance,
            seed=seed,
            true_labels=true_labels,
        )
    if true_labels:
        trained.model.card += (
            "If the teacher learnt from the held-out texts, the scores are too high.\n"
        )
    return trained
