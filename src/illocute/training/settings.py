"""What can be chosen about a training run."""

from dataclasses import dataclass, replace
from typing import Any

FINE_TUNING_STEPS = 300


@dataclass(frozen=True)
class TeacherSettings:
    encoder: str
    """A name on the Hugging Face hub, or a folder."""
    epochs: int = 4
    rate: float | None = 5e-5
    """With None, it suits the encoder's width."""
    batch: int = 32

    @classmethod
    def for_size(cls, count: int, encoder: str, **given: Any) -> "TeacherSettings":
        """Settings for so many texts, where not `given`. Fewer texts get more epochs."""
        batch = given.get("batch", 16 if count < 1000 else 32)
        epochs = min(max(round(FINE_TUNING_STEPS * batch / max(count, 1)), 4), 20)
        return replace(cls(encoder, epochs, None, batch), **given)


@dataclass(frozen=True)
class FrozenSettings(TeacherSettings):
    """The defaults are those of Tufvesson and Ahrenberg's neural classifier."""

    epochs: int = 10
    rate: float = 0.01
    batch: int = 16


@dataclass(frozen=True)
class Blend:
    """How much each kind of feature counts in a linear model, and the cost of its errors."""

    name: str = "meaning and form alike"
    vectors: float = 0.65
    edges: float = 0.35
    words: float = 0.35
    short_runs: float = 0.55
    long_runs: float = 0.4
    cost: float = 1.0
    centres: float = 0.0
    """The weight of a text's similarity to each label's mean vector. It helps few examples."""


BLENDS = (
    Blend(
        "meaning first",
        vectors=0.85,
        edges=0,
        words=0.4,
        short_runs=0,
        long_runs=0.45,
        cost=2,
        centres=0.75,
    ),
    Blend("form first", vectors=0.4, edges=0.5, words=0.3, short_runs=0.65, long_runs=0.45, cost=1),
)
"""Those that cross-validation chooses between: the first suits topics, and the second, acts."""


@dataclass(frozen=True)
class StudentSettings:
    pieces: int = 8000
    vector: int = 64
    channels: int = 128
    hidden: int = 32
    adapter: int = 0
    """Hidden units between a pretrained vector and a unit's own. They cost nothing in tagging."""
    buckets: int = 1 << 18
    """The most n-gram vectors; a small training set gets fewer. With 1, there are none."""
    epochs: int | None = None
    """By default 6; 3 for a small training set, which is soon learnt by heart; 1 for a huge one."""
    batch: int | None = None
    """By default from 32 to 256, by the number of texts."""
    rate: float = 4e-3
    vector_rate: float = 1e-2
    phrase_rate: float = 5e-3
    decay: float = 0.2
    dropout: float = 0.2
    unit_dropout: float = 0.1


@dataclass(frozen=True)
class Mixing:
    """How true labels join a teacher's in distillation."""

    teacher_share: float = 0.5
    """The teacher's part in the target of a labelled text. It evens out slips in the labels."""
    most_repeats: int = 1
    """Labelled texts are repeated to make half as many as the pool's, but at most so often."""
    unlabelled_weight: float = 1.0
    """The weight of a text that has only the teacher's label."""


@dataclass(frozen=True)
class Plan:
    teachers: tuple[TeacherSettings, ...] = ()
    """Their mean labels the pool. The first never sees the held-out examples; the others do."""
    student: StudentSettings = StudentSettings()
    peers: tuple[StudentSettings, ...] = ()
    """Students that learn from the labels alone and then join the teachers."""
    peer_share: float = 0.5
    """The peers' part in the soft labels, beside teachers."""
    splices: int = 0
    """Texts to add to the pool, each the start of one text and the end of another.
    With peers, these are drawn from several times as many, by the peers' doubt."""
    short_splices: int = 0
    """More of the same, of up to ten words: a teacher labels those much faster."""
    mixing: Mixing = Mixing()
    balance: float = 0.0
    """The class shares to calibrate for: from 0, those of the examples, to 1, equal shares."""
    seed: int = 0


@dataclass(frozen=True)
class DialogueSettings:
    """A student reads each turn into `summary` numbers, and the rest compares the turns."""

    student: StudentSettings = StudentSettings(
        pieces=6000, hidden=8, buckets=1 << 14, dropout=0.1, unit_dropout=0.05, decay=0.05
    )
    summary: int = 48
    pair: int = 24
    hidden: int = 64
    back: int = 6
    ahead: int = 2
    epochs: int = 8
    dropout: float = 0.1
    bare: float = 0.3
    """The share of windows that are shown without punctuation."""
    nameless: float = 0.1
    """The share that are shown without speakers."""
    live: float = 0.25
    """The share of turns that are shown without later ones."""
    forgetful: float = 0.15
    """The share that are shown with fewer earlier ones, as at the start of a dialogue."""
    hint_weight: float = 0.5
    peers: tuple["DialogueSettings", ...] = ()
    """Models that learn from the labels first, and then teach. They need our `back` and `ahead`."""
    mixing: Mixing = Mixing(teacher_share=0.75, unlabelled_weight=0.3)
    """Of the peers' labels."""


@dataclass(frozen=True)
class CharacterSettings:
    """For the Korean paper's networks that read text. The sizes are the paper's."""

    epochs: int | None = None
    """By default 6, or for a small training set as many as make 400 steps."""
    rate: float = 4e-3
    batch: int = 64
    width: int = 64
    vector: int = 100


@dataclass(frozen=True)
class SoundSettings(CharacterSettings):
    """For those that listen."""

    rate: float = 1e-3
    batch: int = 16
