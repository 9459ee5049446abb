"""The second step of `sv`: a small encoder learns many model labels, and joins the student."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from illocute.data.predictions import softmax
from illocute.formats.examples import Examples
from illocute.models.students.student import Student
from illocute.training.augmentation import doubtful, splice
from illocute.training.calibration import calibrate
from illocute.training.learners.encoder import fine_tune
from illocute.training.learners.student import fit_student
from illocute.training.settings import Plan, TeacherSettings
from illocute.training.shards import Shard
from illocute.training.teachers import log_probabilities, open_teacher
from recipes.bundled.bundling import SMALL_ENCODER

TEACHER = TeacherSettings(SMALL_ENCODER, epochs=1, rate=1e-4, batch=32)
PARTS, GOLD_REPEATS = 16, 3
"""One part of the model labels is held out, so that trials can be scored on it."""
SPLICES, CANDIDATES, SPLICE_WORDS = 70_000, 4, 7
TEACHER_SHARE, RATE = 0.5, 1.5e-3


def parts(labelled: Examples) -> np.ndarray:
    return np.random.default_rng(0).integers(PARTS, size=len(labelled))


def second_teacher(gold: Examples, labelled: Examples, work: Path) -> Path:
    if not (path := work / "sv-second-teacher").exists():
        part = parts(labelled)
        shares = ((part > 0) & (part % GOLD_REPEATS == k) for k in range(GOLD_REPEATS))
        shards = [Shard.of(labelled.select(share) + gold) for share in shares]
        work.mkdir(parents=True, exist_ok=True)
        fine_tune(shards, gold.scheme, True, TEACHER, 0).save(path)
    return path


def continued(
    student: Student,
    teacher: Path,
    pool: list[str],
    held_out: Examples,
    counts: np.ndarray,
    plan: Plan,
) -> Student:
    """It learns the mean of its own logits and the teacher's, calibrated to the same balance."""
    spliced = splice(pool, CANDIDATES * SPLICES, 1, SPLICE_WORDS)
    texts = pool + doubtful(spliced, student.tag(spliced).probabilities, SPLICES, 1)
    with open_teacher(teacher, teacher.parent) as model:
        logits = log_probabilities(model.tag(held_out.texts))
        factor, shift, _ = calibrate(logits, held_out.labels, counts, plan.balance)
        taught = factor * log_probabilities(model.tag(texts)) + shift
    own = log_probabilities(student.tag(texts))
    targets = softmax(TEACHER_SHARE * taught + (1 - TEACHER_SHARE) * own).astype(np.float32)
    settings = replace(plan.student, rate=RATE)
    shards, earlier = [Shard(texts, targets)], student.reader
    return fit_student(shards, student.scheme, student.normalisation, settings, 0, earlier=earlier)
