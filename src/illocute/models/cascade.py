"""The cascade: a first stage labels everything, and a gate passes some texts on to a second."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np

from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError
from illocute.features.characters import wording
from illocute.models import folder, loader
from illocute.models.base import ContextWindow, Model, Preprocessors
from illocute.models.folder import Config
from illocute.models.revision import AudioRevision

GATE, STAGES = "gate.json", ("first", "second")
ENDING = 40
"""Characters."""


class Gate(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A text is passed on if the first stage gives it one of the labels, or a lower score.

    A second stage that needs a recording gets only the records that have one.
    """

    labels: tuple[str, ...] = ()
    confidence: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    probability: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """If set, a text also passes when the labels together have this much, though none wins."""
    revises: tuple[str, ...] = ()
    """If set, a stage that listens shares out only the probability of these and of `labels`."""
    readings: dict[str, str] = {}
    """If set, what a listening stage's labels mean. Under its others, the text's answer stands."""
    weight: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0
    """How much the text's probabilities count against a listener's, as a power. At 0, nothing."""
    unless: tuple[str, ...] = ()
    """Endings that no voice could change. They keep a text with a revised label from a listener."""

    @classmethod
    def for_share(cls, confidences: np.ndarray, share: float) -> "Gate":
        """The gate that comes nearest to passing on this share of texts with these scores.

        Fixing the threshold once keeps a text's label independent of the texts tagged with it.
        """
        ordered = np.sort(confidences[confidences > 0])
        if not len(ordered):
            raise IllocuteError("a gate for a share needs a sample with texts in it")
        limits, below = np.unique(np.append(ordered, np.nextafter(ordered[-1], 2)), True)
        return cls(confidence=float(limits[np.abs(below - share * len(ordered)).argmin()]))

    def __str__(self) -> str:
        tests = [f"the label {name}" for name in self.labels]
        if tests and self.probability:
            tests = [
                f"a probability of {self.probability:g} or more for {' and '.join(self.labels)}"
            ]
        return " or ".join(tests + [f"a score below {self.confidence:.4f}"] * bool(self.confidence))


class Cascade(Model):
    kind = "cascade"
    editable = True
    first: Model
    second: Model

    def __init__(self, first: Model, second: Model, gate: Gate) -> None:
        if second.needs_audio and isinstance(first, Cascade) and first.second.needs_audio:
            first = first.first  # the new listener takes the place of the old
        scheme = first.scheme if gate.readings else first.scheme.joined(second.scheme)
        if second.needs_audio:  # and that of `contour`
            scheme = msgspec.structs.replace(scheme, rise={})
        super().__init__(scheme, first.normalisation)
        named = (*gate.labels, *gate.revises, *gate.readings.values())
        for place, stage, names in zip(
            STAGES, (first, second), (named, gate.readings), strict=True
        ):
            for name in names:
                if stage.scheme.find(name) is None:
                    raise IllocuteError(
                        f"the gate names '{name}', but the {place} stage's labels are "
                        + ", ".join(stage.labels)
                    )
        if (gate.revises or gate.readings or gate.weight or gate.unless) and not second.needs_audio:
            raise IllocuteError(
                "only a second stage that listens can revise labels or have readings or a weight"
            )
        if gate.weight and not gate.revises:
            raise IllocuteError("a weight needs the labels to revise")
        if not str(gate):
            raise IllocuteError("the gate would pass nothing on; give it a label or a confidence")
        self.first, self.second, self.gate = first, second, gate
        self.threaded = first.threaded and second.threaded
        self.reads_details = first.reads_details or second.reads_details
        self.listens, self.needs_audio = first.listens or second.listens, first.needs_audio
        self.reads_text = first.reads_text or second.reads_text
        revised = gate.revises and (*gate.labels, *gate.revises)
        ambiguous = [name for name in gate.labels if revised and name not in gate.revises]
        self._revision, self._ambiguous = None, scheme.columns(ambiguous)
        if second.needs_audio:
            self._revision = AudioRevision(
                scheme, second, revised, gate.readings, gate.weight, ambiguous
            )
        self._only_revises = second.needs_audio and self.labels == first.labels
        """Whether a text with no recording gets the first stage's answer as it is."""
        self.context_window = ContextWindow(*map(max, first.context_window, second.context_window))
        self._gated = sorted(set(first.scheme.columns(gate.labels)))
        self.card = (
            f"# {self.scheme.name}\n\nA cascade. The {first.kind} model in `first` labels "
            f"each text.\nThose with {gate} go on to the {second.kind} model in `second`.\n"
            "Each stage has its own card, with its data and licence.\n"
        )

    def tag_text(self, text: str) -> Predictions | None:
        return self.first.tag_text(text) if self._only_revises else None

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        if self._only_revises and not batch.recorded:
            return self.first.predict(batch, explain)
        early = self._ask(self.first, batch, explain)
        if self._revision:
            if not batch.recorded:
                return early
            return self._revision.revise(batch, early, self._worth_hearing(batch, early))
        passed = self._passes(early)
        rows = np.arange(len(batch))[batch.wanted][passed[batch.wanted]]
        if any(self.second.context_window):  # it must hear the turns around them too
            late = self._ask(self.second, batch, explain).take(rows)
        else:
            late = self._ask(self.second, batch.take(rows.tolist()), explain)
        if early.antecedents is not None or late.antecedents is not None:
            if early.antecedents is None:
                early.antecedents = np.zeros(len(batch), np.int32)
            early.antecedents[rows] = 0 if late.antecedents is None else late.antecedents
        early.probabilities[rows], early.indices[rows] = late.probabilities, late.indices
        if late.audio_outcomes or early.audio_outcomes:
            early.audio_outcomes = early.audio_outcomes or [None] * len(batch)
            for row, outcome in zip(rows, late.audio_outcomes or (), strict=False):
                early.audio_outcomes[row] = outcome
        explanations = early.explanations and [
            e and f"first stage: {e}" for e in early.explanations
        ]
        if explanations:
            for row, reason in zip(rows, late.explanations or (), strict=True):
                explanations[row] = f"second stage: {reason}"
        return replace(early, explanations=explanations, passed_on=passed)

    def _passes(self, early: Predictions) -> np.ndarray:
        passed = (early.confidences < self.gate.confidence) | np.isin(early.indices, self._gated)
        if self.gate.probability:
            passed |= early.probabilities[:, self._gated].sum(1) >= self.gate.probability
        return passed & (early.indices != NO_LABEL)

    def _worth_hearing(self, batch: Utterances, early: Predictions) -> np.ndarray:
        passed = self._passes(early)
        if self.gate.unless:
            for row in np.flatnonzero(passed & ~np.isin(early.indices, self._ambiguous)):
                passed[row] = not wording(batch.texts[row][-ENDING:]).endswith(self.gate.unless)
        return passed

    def _ask(self, stage: Model, batch: Utterances, explain: bool) -> Predictions:
        return stage.predict(batch, explain).under(self.labels, self.scheme.columns(stage.labels))

    def write(self, path: Path) -> None:
        for name, stage in zip(STAGES, (self.first, self.second), strict=True):
            stage.save(path / name)
        folder.write_json(path / GATE, self.gate)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        try:
            gate = msgspec.json.decode((path / GATE).read_text("utf-8-sig"), type=Gate)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ValueError(f"{GATE}: {error}") from error
        first, second = (loader.load(folder.part(path, name), preprocessors) for name in STAGES)
        try:
            return cls(first, second, gate)
        except IllocuteError as error:
            raise IllocuteError(f"{path / GATE}: {error}") from error
