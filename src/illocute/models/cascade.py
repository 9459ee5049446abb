"""The cascade: a first stage labels everything, and a gate passes some texts on to a second."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

import msgspec
import numpy as np

from illocute.errors import IllocuteError
from illocute.models import folder, loader
from illocute.models.base import Helpers, Model, Reach
from illocute.models.folder import Config
from illocute.predictions import NO_LABEL, Predictions
from illocute.utterances import Utterances

GATE, STAGES = "gate.json", ("first", "second")


class Gate(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A text is passed on if the first stage gives it one of the labels, or a lower score."""

    labels: tuple[str, ...] = ()
    confidence: Annotated[float, msgspec.Meta(ge=0)] = 0.0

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
        return " or ".join(tests + [f"a score below {self.confidence:.4f}"] * bool(self.confidence))


class Cascade(Model):
    kind = "cascade"
    editable = True

    def __init__(self, first: Model, second: Model, gate: Gate) -> None:
        super().__init__(first.scheme.joined(second.scheme), first.normalisation)
        for name in gate.labels:
            if first.scheme.find(name) is None:
                raise IllocuteError(
                    f"the gate names '{name}', but the first stage's labels are "
                    + ", ".join(first.labels)
                )
        if not str(gate):
            raise IllocuteError("the gate would pass nothing on; give it a label or a confidence")
        self.first, self.second, self.gate = first, second, gate
        self.threaded = first.threaded and second.threaded
        self.reads_details = first.reads_details or second.reads_details
        self.reach = Reach(*map(max, first.reach, second.reach))
        self._gated = first.scheme.columns(gate.labels)
        self.card = (
            f"# {self.scheme.name}\n\nA cascade. The {first.kind} model in `first` labels "
            f"each text.\nThose with {gate} go on to the {second.kind} model in `second`.\n"
            "Each stage has its own card, with its data and licence.\n"
        )

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        early = self._ask(self.first, batch, explain)
        passed = (early.confidences < self.gate.confidence) | np.isin(early.indices, self._gated)
        passed &= early.indices != NO_LABEL
        rows = np.arange(len(batch))[batch.wanted][passed[batch.wanted]]
        if any(self.second.reach):  # it must hear the turns around them too
            late = self._ask(self.second, batch, explain).take(rows)
        else:
            late = self._ask(self.second, batch.take(rows.tolist()), explain)
        if early.antecedents is not None or late.antecedents is not None:
            if early.antecedents is None:
                early.antecedents = np.zeros(len(batch), np.int32)
            early.antecedents[rows] = 0 if late.antecedents is None else late.antecedents
        early.probabilities[rows], early.indices[rows] = late.probabilities, late.indices
        explanations = early.explanations and [
            e and f"first stage: {e}" for e in early.explanations
        ]
        if explanations:
            for row, reason in zip(rows, late.explanations or (), strict=True):
                explanations[row] = f"second stage: {reason}"
        return replace(early, explanations=explanations, passed_on=passed)

    def _ask(self, stage: Model, batch: Utterances, explain: bool) -> Predictions:
        return stage.predict(batch, explain).under(self.labels, self.scheme.columns(stage.labels))

    def write(self, path: Path) -> None:
        for name, stage in zip(STAGES, (self.first, self.second), strict=True):
            stage.save(path / name)
        folder.write_json(path / GATE, self.gate)

    @classmethod
    def read(cls, path: Path, config: Config, helpers: Helpers) -> Self:
        try:
            gate = msgspec.json.decode((path / GATE).read_text("utf-8-sig"), type=Gate)
        except msgspec.DecodeError as error:
            raise ValueError(f"{GATE}: {error}") from error
        first, second = (loader.load(path / name, helpers) for name in STAGES)
        return cls(first, second, gate)
