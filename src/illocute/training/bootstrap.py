"""Bootstrapping: any model labels a pool, and a network learns from those labels."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np

from illocute._util import parallel
from illocute._util.storage import Memo, database, name_of
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError
from illocute.features.characters import wording
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples, read_examples
from illocute.models import loader
from illocute.models.base import Model, Preprocessors
from illocute.models.encoders.encoder import Encoder
from illocute.training.card import Trained, card
from illocute.training.fitting import calibrated
from illocute.training.labelled_pool import LabelledPool, label_pool
from illocute.training.learner import Settings, fit, learnt_balance, origin
from illocute.training.lessons import Lesson
from illocute.training.settings import StudentSettings
from illocute.training.splits import held_out_masks

MOST_HELD_OUT = 2000

Files = Sequence[str | os.PathLike[str]]


def bootstrap(
    pool: Files,
    teacher: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    work: Path,
    gold: Files = (),
    validation: Files = (),
    options: ReadOptions | None = None,
    preprocessors: Preprocessors | None = None,
    balance: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    spread: Callable[[Model], AbstractContextManager[Model]] = nullcontext,
) -> Trained:
    """Train on a teacher's labels for the pool, and on the `gold` labels if there are any.

    The labels are saved in `work` as they come, so that no later run asks for them again.
    The model is calibrated and scored on `validation`, or else on a tenth of `gold`. With neither,
    it is as sure as its teacher, and is scored on the teacher's labels for a part of the pool.
    `spread` can put the teacher on other processes or machines while it labels.
    """
    settings, options = settings or StudentSettings(), options or ReadOptions()
    model = loader.load(teacher, preprocessors)
    scheme = model.scheme
    labelled = replace(options, format=None)
    nothing = Examples(scheme, [], np.zeros(0, int))
    taught, held_out = (
        read_examples(f, scheme, labelled) if f else nothing for f in (gold, validation)
    )
    if taught and not held_out:
        (mask,) = held_out_masks(taught, 1, seed)
        taught, held_out = taught.select(~mask), taught.select(mask)

    name = name_of(loader.fingerprint(teacher), preprocessors or Preprocessors())
    with database(work / f"labels-{name}.sqlite") as kept, database(None) as scratch:
        memo = Memo(kept, len(scheme.labels))
        with spread(model) as labeller, parallel.limited(threads), closing(memo):
            lessons = LabelledPool(
                scratch,
                label_pool(labeller, pool, options, memo, threads),
                Lesson.of(taught),
                set(map(wording, taught.texts + held_out.texts)),
                seed,
                repeats=any(model.context_window),
            )
        if not lessons.size:
            raise IllocuteError(f"{', '.join(map(str, pool))}: no unlabelled text to learn from")
        true_labels = bool(held_out)
        if not true_labels:
            texts, targets = lessons.hold_out(min(lessons.size // 10, MOST_HELD_OUT))
            held_out = Examples(scheme, texts, targets.argmax(1))
        vectors = model.network.word_vectors if isinstance(model, Encoder) else None
        student = fit(lessons, scheme, settings, seed, work, vectors)
        counts = np.sum([lesson.targets.sum(0) for lesson in lessons], 0)

    logits, learnt = student.logits(Utterances(held_out.texts)), learnt_balance(settings)
    trained = calibrated(student, logits, held_out.labels, counts, balance, learnt, true_labels)
    if not true_labels:
        trained = trained._replace(truth="pool texts, with the teacher's labels taken for true")
    data = f"{lessons.size:,} texts model-labelled by the {model.kind} model {Path(teacher).name}"
    data += f" and {len(taught):,} labelled texts" if taught else ""
    student.card = card(trained, data, origin(settings), seed)
    if true_labels:
        student.card += "If the teacher learnt from the held-out texts, the scores are too high.\n"
    return trained
