"""The dialogue model: a student sums up each turn, and a small network compares neighbours."""

from itertools import compress
from pathlib import Path
from typing import Self

import numpy as np

from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Turns, Utterances
from illocute.features.context import (
    ABSENT,
    ECHOES,
    FARTHEST,
    RELATIONS,
    Neighbours,
    echoes_of,
    neighbours_of,
)
from illocute.models import folder
from illocute.models.base import ContextWindow, Preprocessors, TurnTagger
from illocute.models.folder import Config, Normalisation
from illocute.models.students import live, student
from illocute.models.students.dialogue_kernel import (
    DENSE_LAYERS,
    ContextWeights,
    compare,
    rule_out_orphans,
)
from illocute.models.students.one_text import Kernel, KernelScorer
from illocute.models.students.student import Reader

LAYOUT = {
    "salience": (np.float32, "vocabulary"),
    "roles": (np.float32, "roles_in roles_out"),
    "scene": (np.float32, "scene_in scene"),
    "pointer": (np.float32, "pointer_in back"),
    "focus": (np.float32, "focus_in scene"),
    "verdict": (np.float32, "verdict_in acts"),
    "slots": (np.float32, "slots relations pair"),
    "echoes": (np.float32, "echoes pair"),
    "appeal": (np.float32, "pair"),
}


class DialogueModel(KernelScorer):
    kind = "dialogue"
    reads_details = True

    def __init__(
        self,
        scheme: Scheme,
        normalisation: Normalisation,
        reader: Reader,
        salience: np.ndarray,
        context_weights: ContextWeights,
    ) -> None:
        super().__init__(scheme, normalisation)
        self.reader, self.salience, self.context_weights = reader, salience, context_weights
        (slots, _, pair), summary = context_weights.slots.shape, len(reader.weights.output)
        hidden, self.back = context_weights.scene.shape[1], context_weights.pointer.shape[1]
        self._ahead = slots - self.back
        inputs = [summary, summary + slots * pair, hidden, hidden + pair, summary + hidden]
        if (
            [len(layer) - 1 for layer in context_weights[:DENSE_LAYERS]] != inputs
            or (context_weights.roles.shape[1], len(salience)) != (2 * pair, reader.vocabulary.size)
            or self._ahead < 0
        ):
            raise ValueError(f"{folder.WEIGHTS}: the arrays do not fit each other")
        self.context_window = ContextWindow(FARTHEST, FARTHEST if self._ahead else 0)
        self.widened = context_weights.widened()
        self.dependent = np.array([*scheme.dependent, False])  # the last is for NO_LABEL
        self.pointing = frozenset(compress(scheme.names, scheme.dependent))

    def logits(self, batch: Utterances) -> np.ndarray:
        return self.compared(batch, self._neighbours(batch))[0]

    def _neighbours(self, batch: Utterances) -> Neighbours:
        found = neighbours_of(batch.turns, batch.packed.endings, self.back, self._ahead)
        if batch.live:
            found.rows[:, self.back :] = ABSENT
        return found

    def compared(self, batch: Utterances, around: Neighbours) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and for each earlier neighbour the probability that it is the antecedent."""
        cut = self.reader.vocabulary.cut(batch.packed)
        echoes = echoes_of(*cut, self.salience, around.rows, self.back)
        logits, shares = compare(self.reader.outputs(*cut), *around, echoes, self.widened)
        logits = np.ascontiguousarray(logits[:, : len(self.labels)])
        rule_out_orphans(logits, around.rows, self.dependent)
        return logits, shares

    def labelled(self, batch: Utterances) -> Predictions:
        around = self._neighbours(batch)
        logits, shares = self.compared(batch, around)
        predictions = self.decide(batch, logits)
        if self.pointing:
            own = np.arange(len(batch))
            best = around.rows[own, shares.argmax(1)]
            candidates = (own - best) * (best != ABSENT)
            predictions.candidates, predictions.dependent = candidates, self.pointing
            predictions.antecedents = candidates * self.dependent.take(predictions.indices)
        return predictions

    def _new_kernel(self) -> Kernel:
        return live.kernel_of(self)

    def live_tagger(self) -> TurnTagger:
        return live.LiveTagger(self).tag

    def predict_substituted(
        self, texts: list[str], batch: Utterances, rows: np.ndarray
    ) -> Predictions:
        earlier, later = np.hsplit(self._neighbours(batch).rows[rows], [self.back])
        scenes = np.c_[earlier[:, ::-1], rows, later]
        which, slot = np.nonzero(scenes != ABSENT)
        said, own = scenes[which, slot], slot == self.back
        spoken = np.array(batch.texts, object)[said]
        spoken[own] = texts
        staged = Utterances(spoken.tolist())
        staged.turns = Turns(batch.turns.speakers[said], which.astype(np.int32))
        return self.labelled(staged).take(own.nonzero()[0])

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.context_weights.verdict[:] *= factor
        self.context_weights.verdict[-1] += shift
        self.widened = self.context_weights.widened()
        self._forget_kernel()

    def write(self, path: Path) -> None:
        own = {"salience": self.salience} | self.context_weights._asdict()
        folder.write_arrays(path, self.reader.arrays() | own)

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        sizes = {"acts": len(config.scheme.labels), "relations": RELATIONS, "echoes": ECHOES}
        arrays = folder.read_arrays(
            path, student.layout(path) | LAYOUT, **student.FIXED_SIZES, **sizes
        )
        context_weights = ContextWeights(*map(arrays.pop, ContextWeights._fields))
        salience = arrays.pop("salience")
        return cls(
            config.scheme, config.normalisation, Reader.of(arrays), salience, context_weights
        )
