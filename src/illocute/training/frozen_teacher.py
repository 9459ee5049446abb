"""Keeping what an encoder gains in a fast model, by way of a pool."""

import tempfile
from pathlib import Path
from typing import Any

from illocute._util.paths import Paths
from illocute._util.storage import name_of
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples
from illocute.training.bootstrap import bootstrap
from illocute.training.card import Trained
from illocute.training.fitting import fit
from illocute.training.learners.kernel import KernelLearner
from illocute.training.learners.linear import LinearLearner


def distil_frozen(
    examples: Examples,
    encoder: str,
    pool: Paths,
    options: ReadOptions,
    work: Path | None,
    **fitting: Any,
) -> Trained:
    """The frozen encoder learns the examples and labels the pool for a linear model.

    `work` keeps that teacher and its labels. `fitting` has the `validation`, `balance` and `seed`.
    """
    with tempfile.TemporaryDirectory() as scratch:
        work = work or Path(scratch)
        key = name_of(
            examples.scheme, examples.texts, examples.labels.tolist(), encoder, fitting["seed"]
        )
        if not (teacher := work / f"teacher-{key}").exists():
            model = fit(KernelLearner(encoder), examples, seed=fitting["seed"]).model
            work.mkdir(parents=True, exist_ok=True)
            model.save(teacher)
        student = LinearLearner()
        student.origin += f" and the frozen {encoder}"
        return bootstrap(
            pool, teacher, student, work=work, gold=examples, options=options, **fitting
        )
