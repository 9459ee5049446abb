"""Distillation: teachers and peers label a pool, and a student learns from that and the labels."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from illocute.data.predictions import softmax
from illocute.data.utterances import Utterances
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.folder import Normalisation
from illocute.models.students.student import Student
from illocute.training.augmentation import doubtful, is_punctuated, splice
from illocute.training.calibration import calibrate
from illocute.training.lessons import Lesson
from illocute.training.settings import Plan, StudentSettings
from illocute.training.stored_teacher import Teacher
from illocute.training.student import WordVectors, fit_student

SOFT_SHARE = 0.5
"""The teachers' part in the target of a labelled text. It evens out slips in the labels."""
CANDIDATES = 5
"""Splices made for each one that is kept, when there are peers to choose among them."""
SHORT_PART = 5


class School:
    def __init__(
        self,
        examples: Examples,
        held_out: np.ndarray,
        plan: Plan,
        pool: Sequence[str],
        extra: Examples | None,
        work: Path,
    ) -> None:
        """Neither the pool nor the first teacher learns anything of the `held_out` examples."""
        self.examples, self.plan, self.extra = examples, plan, extra
        self._given_pool, self._seen = pool, examples.select(~held_out)
        self._held_out = examples.select(held_out)
        self.punctuation = is_punctuated(examples.texts)
        blind, everything = (e + extra if extra else e for e in (self._seen, examples))
        self.teachers = [
            Teacher(everything if i else blind, self.punctuation, settings, plan.seed + i, work)
            for i, settings in enumerate(plan.teachers)
        ]

    def student(self, mask: np.ndarray, trial: bool) -> Student:
        """A student of the chosen examples. In a trial, only blind teachers and peers help."""
        known = self.examples.select(mask)
        teachers = self.teachers[:1] if trial else self.teachers
        peers = self._trial_peers if trial else self._peers(known)
        texts, targets = known.texts + self.pool, Lesson.of(known).targets
        if teachers or peers:
            taught = [self._teacher_factor * teacher.logits(texts) for teacher in teachers]
            logits = np.mean(taught or _logits(peers, texts), 0)
            if teachers and peers:
                logits += self.plan.peer_share * (np.mean(_logits(peers, texts), 0) - logits)
            hard, targets = targets, softmax(logits)
            targets[: len(known)] = SOFT_SHARE * targets[: len(known)] + (1 - SOFT_SHARE) * hard
        vectors = teachers[0].model.network.word_vectors if teachers else None
        return self._fit(texts, targets, self.plan.student, self.plan.seed, vectors)

    @cached_property
    def pool(self) -> list[str]:
        plan = self.plan
        if not (plan.teachers or plan.peers):
            return []
        labelled = set(map(wording, self.examples.texts))
        real = [text for text in self._given_pool if wording(text) not in labelled]
        sources = self._seen.texts + real + (self.extra.texts if self.extra else [])
        short = self._splices(sources, plan.short_splices, SHORT_PART)
        return list(dict.fromkeys(real + self._splices(sources, plan.splices, None) + short))

    def _splices(self, sources: list[str], count: int, part: int | None) -> list[str]:
        plan = self.plan
        spliced = splice(sources, count * (CANDIDATES if plan.peers else 1), plan.seed, part)
        if not (plan.peers and spliced):
            return spliced
        probabilities = softmax(np.mean(_logits(self._trial_peers, spliced), 0))
        return doubtful(spliced, probabilities, count, plan.seed)

    @cached_property
    def _teacher_factor(self) -> float:
        """Fine-tuning makes an encoder too sure of itself; by how much, the first teacher shows."""
        logits = self.teachers[0].logits(self._held_out.texts)
        return calibrate(logits, self._held_out.labels, self.examples.counts, 0).factor

    @cached_property
    def _trial_peers(self) -> list[Student]:
        return self._peers(self._seen)

    def _peers(self, known: Examples) -> list[Student]:
        return [
            self._fit(*Lesson.of(known), settings, self.plan.seed + i, None)
            for i, settings in enumerate(self.plan.peers, 1)
        ]

    def _fit(
        self,
        texts: list[str],
        targets: np.ndarray,
        settings: StudentSettings,
        seed: int,
        vectors: WordVectors | None,
    ) -> Student:
        lesson = Lesson(texts, targets)
        lesson = lesson.followed_by(Lesson.of(self.extra)) if self.extra else lesson
        normalisation = Normalisation(self.punctuation)
        return fit_student([lesson], self.examples.scheme, normalisation, settings, seed, vectors)


def _logits(students: list[Student], texts: list[str]) -> list[np.ndarray]:
    batch = Utterances(texts)
    return [student.logits(batch) for student in students]
