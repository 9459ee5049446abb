"""From examples to a calibrated model: the steps that `illocute train` and the recipes run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute.evaluation.metrics import Evaluation, score
from illocute.features.characters import wording
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.encoder import Encoder
from illocute.models.folder import Normalisation
from illocute.models.student import Student
from illocute.training.augmentation import is_punctuated, splice, with_bare_copies
from illocute.training.calibration import Calibration, calibrate, softmax
from illocute.training.card import card
from illocute.training.settings import Plan, TeacherSettings
from illocute.training.splits import held_out_masks
from illocute.training.student import fit_student
from illocute.training.teacher import fine_tune
from illocute.training.workshop import Teacher
from illocute.utterances import Utterances

TRIAL_FOLDS = 5
SOFT_SHARE = 0.5
"""The teachers' part in the target of a labelled text. It evens out slips in the labels."""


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
    are taught to students, but never held out or counted in the class balance.
    """
    plan = plan or Plan()
    folds = 1 if plan.teachers or plan.peers else TRIAL_FOLDS
    examples, masks = _with_held_out(examples, validation, folds, plan.seed)
    punctuation = is_punctuated(examples.texts)
    seen = examples.select(~masks[0])
    teachers = [
        Teacher(examples if number else seen, punctuation, settings, plan.seed + number, work)
        for number, settings in enumerate(plan.teachers)
    ]
    pools: list[list[str]] = []
    if plan.teachers or plan.peers:
        labelled = set(map(wording, examples.texts))
        fresh = [text for text in pool if wording(text) not in labelled]
        pools = [fresh, splice(seen.texts + fresh, plan.splices, plan.seed)]
    views = [[teacher.logits(texts) for texts in (examples.texts, *pools)] for teacher in teachers]

    def fit(texts: list[str], targets: np.ndarray, seed: int, pretrained: bool) -> Student:
        if extra:
            texts, targets = texts + extra.texts, np.concatenate([targets, _one_hot(extra)])
        if punctuation:
            texts, targets = with_bare_copies(texts, targets)
        vectors = teachers[0].model.network.word_vectors if pretrained and teachers else None
        normalisation = Normalisation(punctuation)
        return fit_student(
            texts, targets, examples.scheme, normalisation, plan.student, seed, vectors
        )

    def student_of(mask: np.ndarray, teacher_views: list[list[np.ndarray]]) -> Student:
        known = examples.select(mask)
        texts, targets = known.texts + [text for texts in pools for text in texts], _one_hot(known)
        if pools:
            peers = [fit(known.texts, targets, plan.seed + 1 + i, False) for i in range(plan.peers)]
            soft = _soft_labels(
                [np.concatenate([view[0][mask], *view[1:]]) for view in teacher_views],
                [peer.logits(Utterances(texts)) for peer in peers],
                plan.peer_share,
            )
            soft[: len(known)] = SOFT_SHARE * soft[: len(known)] + (1 - SOFT_SHARE) * targets
            targets = soft
        return fit(texts, targets, plan.seed, True)

    trials = [
        student_of(~mask, views[:1]).logits(Utterances(examples.select(mask).texts))
        for mask in masks
    ]
    model = student_of(np.ones(len(examples), bool), views)
    held_out = np.concatenate([examples.labels[mask] for mask in masks])
    trained = _finish(model, examples, np.concatenate(trials), held_out, plan.balance)
    model.card = card(
        trained.model, examples, trained.calibration, trained.held_out, plan, sum(map(len, pools))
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


def _one_hot(examples: Examples) -> np.ndarray:
    return np.eye(len(examples.scheme.labels), dtype=np.float32)[examples.labels]


def _soft_labels(
    teachers: list[np.ndarray], peers: list[np.ndarray], peer_share: float
) -> np.ndarray:
    if teachers and peers:
        return softmax((1 - peer_share) * np.mean(teachers, 0) + peer_share * np.mean(peers, 0))
    return softmax(np.mean(teachers or peers, 0))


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
