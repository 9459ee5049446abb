"""What is trained when no kind is named. It follows from the examples and the packages at hand."""

from contextlib import suppress
from typing import Any

import numpy as np

from illocute.errors import IllocuteError
from illocute.features.languages import is_foreign
from illocute.formats.examples import Examples
from illocute.training.kinds import learner_class
from illocute.training.learners.base import Learner
from illocute.training.learners.linear import LinearLearner
from illocute.training.settings import BLENDS

FOR_A_STUDENT, FOR_FINE_TUNING = (2000, 100), (300, 30)
"""From how many examples it is worth a try: in all, and on average for a label."""
ACCURATE = 0.97
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"


def has_enough(examples: Examples, fewest: tuple[int, int]) -> bool:
    return len(examples) >= max(fewest[0], fewest[1] * int(np.count_nonzero(examples.counts)))


def can_train(kind: str) -> bool:
    """Whether the packages that it needs are installed."""
    with suppress(IllocuteError, ModuleNotFoundError):
        return bool(learner_class(kind))
    return False


def fast_learners(examples: Examples, only_linear: bool) -> list[Learner]:
    """The linear model with each blend of features and, with many examples, the student."""
    learners: list[Learner] = [LinearLearner(blend) for blend in BLENDS]
    if not only_linear and has_enough(examples, FOR_A_STUDENT) and can_train("student"):
        learners.append(learner_class("student")())
        learners[-1].name, learners[-1].preferred = "the student network", True
    return learners


def fine_tunes(examples: Examples, chosen: dict[str, Any]) -> bool:
    """Whether fine-tuning is worth a try, or is asked for by a schedule among the options."""
    return len(chosen) > 1 or has_enough(examples, FOR_FINE_TUNING)


def encoder_learners(examples: Examples, chosen: dict[str, Any]) -> list[Learner]:
    """The encoder frozen, fine-tuned or both."""
    from illocute.training.learners.encoder import EncoderLearner
    from illocute.training.learners.kernel import MOST_EXAMPLES, KernelLearner

    if len(chosen) > 1 or len(examples) > MOST_EXAMPLES:
        return [EncoderLearner(**chosen)]
    frozen = KernelLearner(chosen["encoder"])
    return [frozen, EncoderLearner(**chosen)] if fine_tunes(examples, chosen) else [frozen]


def encoder_advice(examples: Examples, accuracy: float | None) -> str:
    """How to do better than a model that had no encoder. It is empty if there is little to gain."""
    if accuracy is not None and accuracy >= ACCURATE:
        return ""
    language, sample = examples.scheme.language, examples.texts[:: len(examples) // 200 + 1]
    english = language.startswith("en") or (language == "und" and not is_foreign(sample, "en"))
    return (
        "An encoder would probably do better. It needs the 'train' extra and a download: add\n"
        f"--encoder {ENGLISH_ENCODER if english else MULTILINGUAL_ENCODER}\n"
        "It tags far more slowly, unless you also give unlabelled texts with --pool FILE."
    )
