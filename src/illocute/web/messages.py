"""What the tagging service is sent and what it answers. The OpenAPI schemas come from these."""

from typing import Annotated

from msgspec import Meta, Struct

from illocute.data.predictions import Prediction
from illocute.data.scheme import Label

MOST_TEXTS, MOST_EXPLAINED = 10_000, 200

Name = str | int | None
ModelName = Annotated[str, Meta(description="One of /models; by default the first.")]


class Record(Struct):
    """Other fields are ignored, but `audio` is refused: upload a recording to /audio."""

    text: str | None
    id: Name = None
    speaker: Name = None
    dialogue: Name = None
    audio: None = None


Records = Annotated[list[str | Record | None], Meta(max_length=MOST_TEXTS)]


class Call(Struct, kw_only=True, forbid_unknown_fields=True):
    model: ModelName = ""
    explain: bool = False


class Single(Call):
    text: str


class Batch(Call):
    texts: Records


class Dialogue(Call):
    turns: Records
    live: Annotated[bool, Meta(description="Label each turn from earlier turns alone.")] = False


class Answer(Struct, omit_defaults=True):
    """An empty text has no label, no score and no scores."""

    label: str | None
    score: float | None
    scores: dict[str, float]
    id: Name = None
    antecedent: Annotated[int, Meta(description="For a fragment: how many turns back.")] | None = (
        None
    )
    explanation: str | None = None
    stage: Annotated[str, Meta(description="Whether `text` or `audio` decided.")] | None = None
    contour: str | None = None
    transcript: str | None = None

    @classmethod
    def of(cls, found: Prediction, name: Name = None) -> "Answer":
        said = (found.antecedent, found.explanation, found.stage, found.contour)
        return cls(found.label, found.score, found.scores, name, *said)


class Answers(Struct):
    results: list[Answer]


class About(Struct):
    name: str
    language: str
    labels: tuple[Label, ...]
    context: Annotated[int, Meta(description="How many earlier turns can bear on a label.")]
    reads_text: bool
    takes_audio: bool
    needs_audio: bool


class Health(Struct):
    status: str
    version: str


class Refusal(Struct):
    error: str
