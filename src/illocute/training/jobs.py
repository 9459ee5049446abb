"""From the options of `illocute.train` to the learners that they call for."""

import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from illocute._util.paths import Paths
from illocute.data.scheme import Scheme
from illocute.errors import IllocuteError
from illocute.formats.base import ReadOptions
from illocute.formats.examples import Examples
from illocute.training import defaults
from illocute.training.card import Trained, add_remark
from illocute.training.fitting import fit, train_student
from illocute.training.kinds import (
    DEFAULT_KIND,
    KINDS,
    Choices,
    chosen_for,
    learner_class,
    learner_for,
)
from illocute.training.settings import Plan, TeacherSettings
from illocute.training.sources import Data, training_examples, unlabelled


class TrainingJob(NamedTuple):
    kind: str | None
    choices: Choices
    data: Data | None
    pool: Paths | None
    validation: Data | None
    language: str | None
    options: ReadOptions
    seed: int

    def taught(self, teacher: Any, threads: int | None, scheduler: str | None) -> Trained:
        """By default, a teacher that can label a whole pool gets the student network."""
        from illocute.training.bootstrap import bootstrap
        from illocute.training.language_model import LanguageModel

        kind = self.kind or DEFAULT_KIND
        if not (self.kind or isinstance(teacher, LanguageModel)) and defaults.can_train("student"):
            kind = "student"
        chosen = chosen_for(kind, self.choices)
        if not self.pool:
            raise IllocuteError("a teacher needs a pool of texts to label")
        if not KINDS[kind].distils:
            students = ", ".join(name for name, other in KINDS.items() if other.distils)
            raise IllocuteError(
                f"the kind {kind} cannot learn from a teacher; these can: {students}"
            )
        return bootstrap(
            self.pool,
            teacher,
            learner_class(kind)(**chosen),
            work=self.choices.work,
            gold=self.data,
            validation=self.validation,
            language=self.language,
            options=self.options,
            preprocessors=self.choices.preprocessors,
            balance=self.choices.balance,
            seed=self.seed,
            threads=threads,
            scheduler=scheduler,
        )

    def learnt(self, scheme: Scheme | None) -> Trained:
        """From the examples, with no teacher but an encoder that learns from them first."""
        kind, encoder = self.kind or DEFAULT_KIND, self.choices.encoder
        teaches = encoder and (self.kind == "student" or (self.pool and not self.kind))
        chosen = chosen_for(
            "encoder" if teaches or (encoder and not self.kind) else kind, self.choices
        )
        if self.pool and not teaches:
            raise IllocuteError(
                "--pool needs an --encoder and no --kind but student, or a teacher: "
                "see 'illocute bootstrap'"
            )
        if self.data is None:
            raise IllocuteError("give labelled examples, or a teacher and a pool")
        examples = training_examples(self.data, kind, scheme, self.language, self.options)
        held_out = None
        if self.validation:
            held_out = training_examples(self.validation, kind, examples.scheme, None, self.options)
        if teaches:
            return self._distilled(examples, held_out, chosen)
        if encoder and not self.kind:
            learners = defaults.encoder_learners(examples, chosen)
        elif kind == DEFAULT_KIND:
            learners = defaults.fast_learners(examples, only_linear=bool(self.kind))
        else:
            learners = [learner_for(kind, self.choices)]
        trained = fit(learners[0], examples, rivals=learners[1:], **self._fitting(held_out))
        if not (self.kind or encoder):
            accuracy = trained.held_out.accuracy if trained.held_out else None
            add_remark(trained.model, defaults.encoder_advice(examples, accuracy))
        return trained

    def _fitting(self, held_out: Examples | None) -> dict[str, Any]:
        return {"validation": held_out, "balance": self.choices.balance, "seed": self.seed}

    def _distilled(
        self, examples: Examples, held_out: Examples | None, chosen: dict[str, Any]
    ) -> Trained:
        pool, work = unlabelled(self.pool, self.options), self.choices.work
        if pool and not self.kind and not defaults.fine_tunes(examples, chosen):
            from illocute.training.learners.frozen_distillation import FrozenDistillation

            with tempfile.TemporaryDirectory() as scratch:
                folder = work or Path(scratch)
                learner = FrozenDistillation(chosen["encoder"], pool, folder, len(examples))
                return fit(learner, examples, **self._fitting(held_out))
        teacher = TeacherSettings.for_size(len(examples), **chosen)
        plan = Plan((teacher,), balance=self.choices.balance or 0.0, seed=self.seed)
        return train_student(examples, plan, pool=pool, validation=held_out, work=work)
