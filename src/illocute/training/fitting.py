"""The training driver: hold out, fit, calibrate and write the card, for every kind of model."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from illocute._util.progress import steps
from illocute.errors import IllocuteError
from illocute.evaluation.metrics import score
from illocute.formats.examples import Examples
from illocute.models.scorer import Rescalable
from illocute.training.calibration import calibrate
from illocute.training.card import Trained, card
from illocute.training.learners.base import Learner
from illocute.training.model_selection import best_of, comparison, trial
from illocute.training.settings import Plan
from illocute.training.splits import hold_out


def fit(
    learner: Learner,
    examples: Examples,
    *,
    rivals: Sequence[Learner] = (),
    validation: Examples | None = None,
    balance: float | None = None,
    seed: int = 0,
    true_labels: bool = True,
) -> Trained:
    """Train a calibrated model with a card.

    Trial models that lack the `validation` examples (by default, tenths of the examples) give the
    temperature and the scores; an empty `validation` holds nothing out. `balance` is the class
    balance to calibrate for, by default the learner's own. `true_labels` is false if the validation
    labels are a teacher's: those set no temperature, which they would make too sharp. If one of the
    `rivals` does better in those trials, it takes the learner's place.
    """
    examples, held_out_as = learner.prepare(examples), f"labelled {learner.unit}"
    if validation is None:
        groups = learner.groups(examples)
        splits = hold_out(examples, groups, min(one.trials for one in (learner, *rivals)), seed)
        if groups.name == "speakers":
            held_out_as = f"{learner.unit}, by other speakers"
    elif len(validation):
        splits = [(examples, learner.prepare(validation))]
        examples += splits[0][1]
    else:
        splits = []

    candidates = [learner, *rivals] if splits else []
    labels = np.concatenate([np.empty(0, int), *(held_out.labels for _, held_out in splits)])
    with steps(len(candidates) + 1) as begin:
        trials = []
        for candidate in candidates:
            begin(f"trying {candidate.name or 'it'} on held-out examples")
            trials.append(trial(candidate, splits, seed))
        begin("making the final model")
        best = best_of(trials) if trials else None
        learner = best.learner if best else learner
        if best and not learner.refits:
            model, training = best.model, splits[-1][0]
        else:
            model, training = learner.fit(examples, seed), examples
        model = learner.finish(model, training)

    data = learner.data(training)
    logits = best.logits if best else np.empty((0, len(examples.counts)))
    fitted = slice(None if true_labels and isinstance(model, Rescalable) else 0)
    balance = learner.balance if balance is None else balance
    calibration = calibrate(logits[fitted], labels[fitted], data.counts, balance, learner.balance)
    if isinstance(model, Rescalable):
        model.rescale(calibration.factor, calibration.shift)

    scores, right = None, np.empty(0)
    if len(labels):
        probabilities = calibration.probabilities(logits)
        said, confidences = probabilities.argmax(1), probabilities.max(1)
        scores, right = score(model.labels, labels, said, confidences), confidences[said == labels]
        model.confusions = scores.confusions() if true_labels else None
    if not true_labels:
        held_out_as = f"pool {learner.unit}, with the teacher's labels taken for true"
    trained = Trained(model, calibration.shares, scores, held_out_as, right)
    model.card = card(trained, data.description, learner.origin, seed, comparison(trials, learner))
    return trained


def train_student(
    examples: Examples,
    plan: Plan | None = None,
    *,
    pool: Sequence[str] = (),
    validation: Examples | None = None,
    extra: Examples | None = None,
    work: Path | None = None,
) -> Trained:
    """Train a student on the examples and, if the plan has teachers or peers, on their labels.

    Those label the `pool`; `work` is a folder that keeps them for later runs. Every model also
    learns from the `extra` examples, which are never held out and do not count in the balance.
    """
    from illocute.training.learners.planned import PlannedLearner

    plan = plan or Plan()
    distils = bool(plan.teachers or plan.peers)
    if len(pool) and not distils:
        raise IllocuteError("a pool needs a teacher to label it; give the plan teachers or peers")
    with tempfile.TemporaryDirectory() as scratch:
        learner = PlannedLearner(plan, pool, extra, work or Path(scratch))
        if distils:
            examples, validation = learner.begin(examples, validation)
        return fit(learner, examples, validation=validation, balance=plan.balance, seed=plan.seed)
