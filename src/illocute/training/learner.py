"""The networks that can learn from lessons, behind one call."""

from collections.abc import Sequence
from pathlib import Path

from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.models.folder import Normalisation
from illocute.models.scorer import Scorer
from illocute.training.augmentation import is_punctuated
from illocute.training.lessons import Lesson
from illocute.training.settings import FrozenSettings, StudentSettings, TeacherSettings

with needs_extra("train", "Training"):
    from illocute.training.frozen import fit_frozen
    from illocute.training.student import WordVectors, fit_student
    from illocute.training.teacher import fine_tune

Settings = StudentSettings | TeacherSettings
"""Their type says what to fit: a student, a frozen encoder's last layer, or a whole encoder."""


def fit(
    lessons: Sequence[Lesson],
    scheme: Scheme,
    settings: Settings,
    seed: int,
    work: Path | None,
    word_vectors: WordVectors | None = None,
) -> Scorer:
    """`word_vectors` are for a student to start from."""
    punctuation = is_punctuated(lessons[0].texts)
    if isinstance(settings, StudentSettings):
        return fit_student(
            lessons, scheme, Normalisation(punctuation), settings, seed, word_vectors
        )
    if isinstance(settings, FrozenSettings):
        return fit_frozen(lessons, scheme, punctuation, settings, seed, work)
    return fine_tune(lessons, scheme, punctuation, settings, seed)


def learnt_balance(settings: Settings) -> float:
    """The class balance that a network has before it is calibrated."""
    return float(isinstance(settings, FrozenSettings))


def origin(settings: Settings) -> str:
    """For a card, the encoder that a network starts from."""
    if isinstance(settings, StudentSettings):
        return ""
    return f"{'the frozen ' * isinstance(settings, FrozenSettings)}{settings.encoder}"
