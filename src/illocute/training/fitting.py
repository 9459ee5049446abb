"""From examples to a calibrated model: the steps that `illocute train` and the recipes run."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from illocute.data.utterances import Utterances
from illocute.evaluation.metrics import score
from illocute.formats.examples import Examples
from illocute.models.scorer import Rescalable
from illocute.training.calibration import calibrate
from illocute.training.card import Trained, card
from illocute.training.learner import fit, learnt_balance, origin
from illocute.training.lessons import Lesson
from illocute.training.school import School
from illocute.training.settings import Plan, TeacherSettings
from illocute.training.splits import TRIAL_FOLDS, held_out_masks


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
    examples, masks = with_held_out(examples, validation, folds, plan.seed)
    with tempfile.TemporaryDirectory() as scratch:
        school = School(examples, masks[0], plan, pool, extra, work or Path(scratch))
        trials = [
            school.student(~mask, trial=True).logits(Utterances(examples.select(mask).texts))
            for mask in masks
        ]
        model = school.student(np.ones(len(examples), bool), trial=False)
    held_out = np.concatenate([examples.labels[mask] for mask in masks])
    trained = calibrated(model, np.concatenate(trials), held_out, examples.counts, plan.balance)
    data = f"{len(examples):,} labelled texts"
    data += f" and {len(school.pool):,} model-labelled ones" if school.pool else ""
    encoders = ", ".join(dict.fromkeys(map(origin, plan.teachers)))
    model.card = card(trained, data, encoders, plan.seed)
    return trained


def train_encoder(
    examples: Examples,
    settings: TeacherSettings,
    *,
    validation: Examples | None = None,
    balance: float | None = None,
    seed: int = 0,
    work: Path | None = None,
) -> Trained:
    """Fine-tune an encoder or, with `FrozenSettings`, fit only a linear layer on it.

    It never sees the held-out examples.
    """
    examples, (mask,) = with_held_out(examples, validation, 1, seed)
    taught, held_out = examples.select(~mask), examples.select(mask)
    model = fit([Lesson.of(taught)], examples.scheme, settings, seed, work)
    logits, learnt = model.logits(Utterances(held_out.texts)), learnt_balance(settings)
    trained = calibrated(model, logits, held_out.labels, examples.counts, balance, learnt)
    model.card = card(trained, f"{len(taught):,} labelled texts", origin(settings), seed)
    return trained


def with_held_out(
    examples: Examples,
    validation: Examples | None,
    folds: int,
    seed: int,
    groups: np.ndarray | None = None,
) -> tuple[Examples, list[np.ndarray]]:
    if validation is None:
        return examples, held_out_masks(examples, folds, seed, groups)
    joined = examples + validation
    return joined, [np.arange(len(joined)) >= len(examples)]


def calibrated(
    model: Rescalable,
    logits: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    balance: float | None,
    learnt: float = 0.0,
    true_labels: bool = True,
) -> Trained:
    """Calibrate a model on held-out logits, and score those. By default its balance stays.

    A teacher's best guesses would make it too sure, so only true labels set a temperature.
    """
    fitted, balance = slice(None if true_labels else 0), learnt if balance is None else balance
    calibration = calibrate(logits[fitted], labels[fitted], counts, balance, learnt)
    model.rescale(calibration.factor, calibration.shift)
    if not len(labels):
        return Trained(model, calibration.shares, None)
    probabilities = calibration.probabilities(logits)
    scores = score(model.labels, labels, probabilities.argmax(1), probabilities.max(1))
    model.confusions = scores.confusions() if true_labels else None
    return Trained(model, calibration.shares, scores)
