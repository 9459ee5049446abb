"""The kinds of model that can be trained. This module is light: the command's help reads it."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from illocute.errors import IllocuteError

if TYPE_CHECKING:
    from illocute.models.base import Preprocessors
    from illocute.training.learners.base import Learner

DEFAULT_KIND = "linear"
BALANCES = {"natural": 0.0, "between": 0.5, "equal": 1.0}


class Kind(NamedTuple):
    description: str
    learner: str
    """Its class in `illocute.training`, named and not imported, since most bring PyTorch."""
    takes: tuple[str, ...] = ()
    """The `Choices` that are passed to that class."""
    distils: bool = False
    """Whether it can be a teacher's student."""
    listens: bool = False


class Choices(NamedTuple):
    """The options of `illocute.train` that only some learners take."""

    encoder: str | None = None
    epochs: int | None = None
    rate: float | None = None
    batch: int | None = None
    work: Path | None = None
    preprocessors: "Preprocessors | None" = None
    balance: float | None = None


_SCHEDULE = ("epochs", "rate", "batch")
_ENCODER = ("encoder", *_SCHEDULE)
_PAPER = "learners.korean_paper"
KINDS = {
    "linear": Kind(
        "fast, and learns from few examples", "learners.linear:LinearLearner", distils=True
    ),
    "student": Kind("a fast network, for many", "learners.student:StudentLearner", distils=True),
    "dialogue": Kind(
        "as fast, and reads the turns around", "learners.dialogue:DialogueLearner", distils=True
    ),
    "frozen": Kind(
        "a linear layer on the --encoder",
        "learners.frozen:FrozenLearner",
        (*_ENCODER, "work"),
        distils=True,
    ),
    "kernel": Kind(
        "the frozen --encoder, for few examples", "learners.kernel:KernelLearner", ("encoder",)
    ),
    "encoder": Kind(
        "the --encoder, fine-tuned", "learners.encoder:EncoderLearner", _ENCODER, distils=True
    ),
    "rules": Kind(
        "readable, over parses", "rule_learning:RulesLearner", ("preprocessors", "balance")
    ),
    "char-bilstm": Kind("the Korean paper's text module", f"{_PAPER}:LstmLearner", _SCHEDULE),
    "char-cnn": Kind("its convolutional rival", f"{_PAPER}:CnnLearner", _SCHEDULE),
    "prosody": Kind(
        "the pitch and loudness of recordings", "learners.prosody:ProsodyLearner", listens=True
    ),
    "contour": Kind(
        "the final pitch of recordings", "learners.contour:ContourLearner", listens=True
    ),
    "intonation": Kind(
        "a text under its final contour", "learners.intonation:IntonationLearner", listens=True
    ),
    "speech": Kind(
        "the Korean paper's network for recordings",
        f"{_PAPER}:SpeechLearner",
        _SCHEDULE,
        listens=True,
    ),
    "multimodal": Kind(
        "the same with their texts", f"{_PAPER}:MultiModalLearner", _SCHEDULE, listens=True
    ),
}


def chosen_for(kind: str, choices: Choices) -> dict[str, Any]:
    """The choices that this kind's learner takes. One that it would ignore is an error."""
    if kind not in KINDS:
        raise IllocuteError(f"unknown kind '{kind}'; choose from {', '.join(KINDS)}")
    given = {name: value for name, value in choices._asdict().items() if value is not None}
    takes = KINDS[kind].takes
    if "encoder" in takes and not choices.encoder:
        raise IllocuteError(f"--kind {kind} needs an --encoder")
    for name in _ENCODER:
        if name in given and name not in takes:
            takers = ", ".join(other for other in KINDS if name in KINDS[other].takes)
            raise IllocuteError(f"--kind {kind} takes no --{name}; these do: {takers}")
    return {name: value for name, value in given.items() if name in takes}


def learner_class(kind: str) -> Any:
    return pkgutil.resolve_name(f"illocute.training.{KINDS[kind].learner}")


def learner_for(kind: str, choices: Choices) -> "Learner":
    chosen = chosen_for(kind, choices)
    return learner_class(kind)(**chosen)


def balance_of(balance: str | float | None) -> float | None:
    value = BALANCES.get(balance, -1) if isinstance(balance, str) else balance
    if value is not None and not 0 <= value <= 1:
        raise IllocuteError(
            f"the balance must be {', '.join(BALANCES)} or a number from 0 to 1, not '{balance}'"
        )
    return value
