"""What the tagging service is sent and what it answers. The OpenAPI schemas come from these."""

from typing import Annotated

from msgspec import Meta, Struct

from illocute.data.predictions import Prediction
from illocute.data.scheme import Label

MOST_TEXTS, MOST_EXPLAINED = 10_000, 200
MOST_RECORDS, UNPACKED_TIMES = 100_000, 4
"""For a file: its records, and how many times the largest upload it may unpack to."""

Name = str | int | None
ModelName = Annotated[str, Meta(description="One of /models; by default the first.")]
MinScore = Annotated[
    float, Meta(ge=0, le=1, description="No label under this score; by default, the model's own.")
]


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
    min_score: MinScore | None = None
    split: Annotated[bool, Meta(description="Cut texts into sentences or acts; label each.")] = (
        False
    )
    resolve: Annotated[bool, Meta(description="Give fragments as full sentences.")] = False


class Single(Call):
    text: str


class Batch(Call):
    texts: Records


class Dialogue(Call):
    turns: Records
    live: Annotated[bool, Meta(description="Label each turn from earlier turns alone.")] = False


class TranscriptText(Call):
    text: Annotated[str, Meta(description="A transcript in any layout, or a text on each line.")]


class Answer(Struct, omit_defaults=True):
    """An empty text, or one under `min_score`, has no label, no score and no scores."""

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
    text: Annotated[str, Meta(description="With `split`: the part.")] | None = None
    speaker: Name = None
    dialogue: Name = None
    source_record: (
        Annotated[int, Meta(description="The text it is from, counted from 1.")] | None
    ) = None
    source_start: int | None = None
    source_end: int | None = None
    parts: "Annotated[list[Answer], Meta(description='With `split`, from /tag.')] | None" = None
    resolved: Annotated[str, Meta(description="A fragment as a full sentence.")] | None = None

    @classmethod
    def of(cls, found: Prediction, name: Name = None) -> "Answer":
        said = (found.antecedent, found.explanation, found.stage, found.contour)
        return cls(found.label, found.score, found.scores, name, *said, resolved=found.resolved)


class Answers(Struct):
    results: list[Answer]


class TaggedTurn(Struct):
    speaker: str
    text: str
    answer: Answer


class TaggedTurns(Struct):
    turns: list[TaggedTurn]
    remarks: Annotated[list[str], Meta(description="Such as which lines were passed over.")]


class Pitch(Struct):
    seconds: float
    times: Annotated[list[float], Meta(description="Of the voiced frames, in seconds.")]
    semitones: Annotated[list[float], Meta(description="From the speaker's usual pitch.")]


class Limits(Struct):
    json_bytes: int
    upload_bytes: int
    unpacked_bytes: int
    records: Annotated[int, Meta(description="In a file.")]
    seconds: Annotated[float, Meta(description="Of a recording.")]


class About(Struct):
    name: str
    kind: str
    purpose: str
    language: str
    labels: tuple[Label, ...]
    context: Annotated[int, Meta(description="How many earlier turns can bear on a label.")]
    reads_text: bool
    takes_audio: bool
    needs_audio: bool
    transcribes: Annotated[bool, Meta(description="Whether a recording needs no text.")]
    resolves: Annotated[bool, Meta(description="Whether it takes `resolve`.")]
    min_score: Annotated[float, Meta(description="Its own; a text under it gets no label.")]


class Health(Struct):
    status: str
    version: str


class Refusal(Struct):
    error: str
