"""A student whose labels fall into groups: it gives either the groups or the labels."""

from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from illocute._util.compiling import cached
from illocute.data.predictions import NO_LABEL, Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.folder import Config
from illocute.models.scorer import Scorer
from illocute.models.students.student import Student

LEVELS = "levels.json"


class Levels(msgspec.Struct):
    coarse: Scheme
    """Each of its labels has the fine labels of its group as aliases."""
    fine: Scheme


class Hierarchical(Scorer):
    """A group's probability is the sum of its labels'. The fine label is in the likeliest group."""

    kind = "hierarchical"

    def __init__(self, student: Student, coarse: Scheme, fine: bool = False) -> None:
        super().__init__(student.scheme if fine else coarse, student.normalisation)
        if any(coarse.find(name) is None for name in student.labels):
            raise ValueError(f"{LEVELS}: a fine label is in no group")
        self.student, self._coarse, self._fine = student, coarse, fine
        self._groups = np.array(coarse.columns(student.labels))

    def labelled(self, batch: Utterances) -> Predictions:
        found = self.student.labelled(batch)
        sums = np.zeros((len(batch), len(self._coarse.labels)), np.float32)
        _group(found.probabilities, found.indices, self._groups, sums, self._fine)
        return found if self._fine else Predictions(self.labels, sums, found.indices)

    def logits(self, batch: Utterances) -> np.ndarray:
        return np.log(self.labelled(batch).probabilities + np.float32(1e-30))

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.student.rescale(factor, shift if self._fine else shift[self._groups])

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


@cached(nogil=True)
def _group(
    probabilities: np.ndarray, indices: np.ndarray, groups: np.ndarray, sums: np.ndarray, fine: bool
) -> None:
    """Fill `sums`, and put the likeliest group in `indices` or, if `fine`, its likeliest label.

    Where a label of another group is likelier than that one, it gets enough of its own group's
    probability to lead. So the two levels agree, and each gives its likeliest label.
    """
    for row in range(len(indices)):
        top = indices[row]
        if top == NO_LABEL:
            continue
        own, total = probabilities[row], sums[row]
        for k in range(len(groups)):
            total[groups[k]] = min(total[groups[k]] + own[k], np.float32(1))
        group = int(groups[top])
        for g in range(len(total)):
            group = g if total[g] > total[group] else group
        if not fine:
            indices[row] = group
        elif groups[top] != group:
            best = np.argmax(own * (groups == group))
            lead = own[top] + (total[group] - own[top]) / np.float32(100)
            rest = (total[group] - lead) / (total[group] - own[best])
            for k in range(len(groups)):
                own[k] *= rest if groups[k] == group else 1
            own[best], indices[row] = lead, best
