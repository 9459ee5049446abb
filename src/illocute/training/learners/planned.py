"""The learner behind `train_student`: it trains a `Plan`'s teachers and peers, and distils them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from msgspec import structs

from illocute._util.storage import database
from illocute.data.utterances import Utterance
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.training.augmentation import doubtful, is_punctuated, splice
from illocute.training.calibration import calibrate
from illocute.training.distillation import Distillation
from illocute.training.labelled_pool import LabelledPool
from illocute.training.learners.base import Learner, TrainingData
from illocute.training.learners.student import StudentLearner
from illocute.training.settings import Plan
from illocute.training.shards import Shard
from illocute.training.splits import hold_out_once
from illocute.training.teachers import Ensemble, log_probabilities, open_teacher

CANDIDATES = 5
"""Splices made for each one that is kept, when there are peers to choose among them."""
SHORT_PART = 5


class PlannedLearner(Learner):
    trials, refits = StudentLearner.trials, True

    def __init__(self, plan: Plan, pool: Sequence[str], extra: Examples | None, work: Path) -> None:
        self._plan, self._pool, self._extra, self._work = plan, list(pool), extra, work
        self._student = StudentLearner(plan.student)
        self.origin = ", ".join(dict.fromkeys(teacher.encoder for teacher in plan.teachers))

    def begin(self, examples: Examples, validation: Examples | None) -> tuple[Examples, Examples]:
        """Split the examples, and make the pool and the teachers, if the plan has any.

        The pool, the first teacher and the trial's peers learn nothing of the held-out part.
        """
        plan = self._plan
        known, held_out = hold_out_once(examples, validation, self.groups(examples), plan.seed)
        everything = known + held_out
        self._student = StudentLearner(plan.student, is_punctuated(everything.texts))
        self._trial_size, self._trial_peers = len(known), self._peers(known)
        self._teachers = [
            self._teacher(everything if i else known, i) for i in range(len(plan.teachers))
        ]
        self._factor = 1.0
        if self._teachers and len(held_out):  # fine-tuning makes an encoder too sure of itself
            with open_teacher(self._teachers[0], self._work) as first:
                logits = log_probabilities(first.tag(held_out.texts))
            self._factor = calibrate(logits, held_out.labels, everything.counts, 0).factor
        labelled = set(map(wording, everything.texts))
        real = [text for text in self._pool if wording(text) not in labelled]
        sources = known.texts + real + (self._extra.texts if self._extra else [])
        long = self._splices(sources, plan.splices, None)
        short = self._splices(sources, plan.short_splices, SHORT_PART)
        self._pool = list(dict.fromkeys(real + long + short))
        return known, held_out

    def fit(self, examples: Examples, seed: int) -> Model:
        plan = self._plan
        if not (plan.teachers or plan.peers):
            return self._student.fit(self._with_extra(examples), seed)
        trial = len(examples) == self._trial_size
        peers = self._trial_peers if trial else self._peers(examples)
        with ExitStack() as stack:
            paths = self._teachers[:1] if trial else self._teachers
            teachers = [stack.enter_context(open_teacher(path, self._work)) for path in paths]
            share = plan.peer_share if teachers and peers else float(bool(peers))
            teacher = Ensemble(
                [(model, self._factor * (1 - share) / len(teachers)) for model in teachers]
                + [(model, share / len(peers)) for model in peers]
            )
            labelled = [(list(map(Utterance, self._pool)), teacher.tag(self._pool))]
            scratch = stack.enter_context(database(None))
            pool = LabelledPool(scratch, examples.scheme, labelled, seed, len(self._pool) + 1)
            extra = [Shard.of(self._extra)] if self._extra else []
            distillation = Distillation(teacher, self._student, pool, plan.mixing, extra)
            return distillation.fit(examples, seed)

    def data(self, examples: Examples) -> TrainingData:
        counts, description = super().data(examples)
        if self._pool:
            description += f" and {len(self._pool):,} model-labelled ones"
        return TrainingData(np.maximum(counts, self._with_extra(examples).counts > 0), description)

    def _with_extra(self, examples: Examples) -> Examples:
        return examples + self._extra if self._extra else examples

    def _for_teachers(self, examples: Examples) -> Examples:
        """The rule for question marks is left to the student, which may not see the marks."""
        scheme = structs.replace(examples.scheme, question_mark={})
        return replace(self._with_extra(examples), scheme=scheme)

    def _peers(self, examples: Examples) -> list[Model]:
        known, punctuation = self._for_teachers(examples), self._student.punctuation
        return [
            StudentLearner(settings, punctuation).fit(known, self._plan.seed + i)
            for i, settings in enumerate(self._plan.peers, 1)
        ]

    def _teacher(self, examples: Examples, number: int) -> Path:
        from illocute.training.learners.encoder import stored_encoder

        settings, seed = self._plan.teachers[number], self._plan.seed + number
        known, punctuation = self._for_teachers(examples), bool(self._student.punctuation)
        return stored_encoder(known, punctuation, settings, seed, self._work)

    def _splices(self, sources: list[str], count: int, part: int | None) -> list[str]:
        peers, seed = self._trial_peers, self._plan.seed
        spliced = splice(sources, count * (CANDIDATES if peers else 1), seed, part)
        if not (peers and spliced):
            return spliced
        votes = Ensemble([(peer, 1 / len(peers)) for peer in peers]).tag(spliced)
        return doubtful(spliced, votes.probabilities, count, seed)
