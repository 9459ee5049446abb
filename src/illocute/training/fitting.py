"""From examples to a calibrated model: the steps that `illocute train` and the recipes run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute.evaluation.metrics import Evaluation, score
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.encoder import Encoder
from illocute.models.student import Student
from illocute.training.augmentation import is_punctuated
from illocute.training.calibration import Calibration, calibrate
from illocute.training.card import card
from illocute.training.school import School
from illocute.training.settings import Plan, TeacherSettings
from illocute.training.splits import held_out_masks
from illocute.training.teacher import fine_tune
from illocute.utterances import Utterances

TRIAL_FOLDS = 5


class Trained(NamedTuple):
    model: Model
    calibration: Calibration
    held_out: Evaluation | None
    """How a model made the same way did on examples that it had not seen."""


def train_student(
    examples: Examples,
    plan: Plan | None = None,
    *,
    pool: Sequence[str] = (),
    validation: Examples | None = None,
    extra: Examples | None = None,
    work: Path | None = None,
) -> Trained:
    """Train a student on labels and, if the plan has teachers or peers, on their soft labels.

    A trial student that lacks the `validation` examples (by default, tenths of the examples) gives
    the temperature and the scores. The final student then learns from everything. `extra` examples
    are taught to every model, and never held out or counted in the class balance.
    """
    plan = plan or Plan()
    folds = 1 if plan.teachers or plan.peers else TRIAL_FOLDS
    examples, masks = _with_held_out(examples, validation, folds, plan.seed)
    school = School(examples, masks[0], plan, pool, extra, work)
    trials = [
        school.student(~mask, trial=True).logits(Utterances(examples.select(mask).texts))
        for mask in masks
    ]
    model = school.student(np.ones(len(examples), bool), trial=False)
    held_out = np.concatenate([examples.labels[mask] for mask in masks])
    trained = _finish(model, examples, np.concatenate(trials), held_out, plan.balance)
    model.card = card(
        model, examples, trained.calibration, trained.held_out, plan, len(school.pool)
    )
    return trained


def train_encoder(
    examples: Examples,
    settings: TeacherSettings,
    *,
    validation: Examples | None = None,
    balance: float = 0.0,
    seed: int = 0,
) -> Trained:
    """Fine-tune an encoder, to be used as it is. It never sees the held-out examples."""
    examples, (mask,) = _with_held_out(examples, validation, 1, seed)
    model = fine_tune(examples.select(~mask), is_punctuated(examples.texts), settings, seed)
    held_out = examples.select(mask)
    trained = _finish(
        model, examples, model.logits(Utterances(held_out.texts)), held_out.labels, balance
    )
    model.card = card(
        model, examples, trained.calibration, trained.held_out, Plan((settings,), seed=seed), 0
    )
    return trained


def _with_held_out(
    examples: Examples, validation: Examples | None, folds: int, seed: int
) -> tuple[Examples, list[np.ndarray]]:
    if validation is None:
        return examples, held_out_masks(examples, folds, seed)
    joined = examples + validation
    return joined, [np.arange(len(joined)) >= len(examples)]


def _finish(
    model: Student | Encoder,
    examples: Examples,
    logits: np.ndarray,
    labels: np.ndarray,
    balance: float,
) -> Trained:
    calibration = calibrate(logits, labels, examples.counts, balance)
    model.rescale(calibration.factor, calibration.shift)
    if not len(labels):
        return Trained(model, calibration, None)
    probabilities = calibration.probabilities(logits)
    scores = score(model.labels, labels, probabilities.argmax(1), probabilities.max(1))
    return Trained(model, calibration, scores)
