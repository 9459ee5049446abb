"""A student whose labels fall into groups: it gives either the groups or the labels."""

from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.decision import group
from illocute.models.folder import Config
from illocute.models.students.one_text import Kernel, KernelScorer, labeller
from illocute.models.students.student import Student

LEVELS = "levels.json"


class Levels(msgspec.Struct):
    coarse: Scheme
    """Each of its labels has the fine labels of its group as aliases."""
    fine: Scheme


class Hierarchical(KernelScorer):
    """A group's probability is the sum of its labels'. The fine label is in the likeliest group."""

    kind = "hierarchical"

    def __init__(self, student: Student, coarse: Scheme, fine: bool = False) -> None:
        super().__init__(student.scheme if fine else coarse, student.normalisation)
        if any(coarse.find(name) is None for name in student.labels):
            raise ValueError(f"{LEVELS}: a fine label is in no group")
        self.student, self._coarse, self._fine = student, coarse, fine
        self._groups = np.array(coarse.columns(student.labels))

    def _new_kernel(self) -> Kernel:
        return labeller(self, self.student, self._groups, not self._fine)

    def tag_text(self, text: str) -> Predictions:
        return self.kernel.tag(self, text)

    def labelled(self, batch: Utterances) -> Predictions:
        found = self.student.labelled(batch)
        sums = np.empty((len(batch), len(self._coarse.labels)), np.float32)
        group(found.probabilities, found.indices, self._groups, sums, self._fine)
        return found if self._fine else Predictions(self.labels, sums, found.indices)

    def logits(self, batch: Utterances) -> np.ndarray:
        return np.log(self.labelled(batch).probabilities + np.float32(1e-30))

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.student.rescale(factor, shift if self._fine else shift[self._groups])
        self._forget_kernel()

    def write(self, path: Path) -> None:
        self.student.write(path)
        folder.write_json(path / LEVELS, Levels(self._coarse, self.student.scheme))

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        levels = msgspec.json.decode((path / LEVELS).read_bytes(), type=Levels)
        fine = len(config.scheme.labels) == len(levels.fine.labels)
        if not fine:
            if len(config.scheme.labels) != len(levels.coarse.labels):
                raise ValueError(f"the labels fit neither scheme in {LEVELS}")
            levels.coarse, config = (
                config.scheme,
                msgspec.structs.replace(config, scheme=levels.fine),
            )
        return cls(Student.read(path, config, preprocessors), levels.coarse, fine)
