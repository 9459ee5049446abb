"""What a network learns from: texts with soft labels, in parts that each fit in memory."""

from typing import NamedTuple

import numpy as np

from illocute.formats.examples import Examples


class Lesson(NamedTuple):
    texts: list[str]
    targets: np.ndarray
    """For each text, a probability for each label, times the weight of that text."""

    @classmethod
    def of(cls, examples: Examples) -> "Lesson":
        one_hot = np.eye(len(examples.scheme.labels), dtype=np.float32)[examples.labels]
        return cls(examples.texts, one_hot)

    def followed_by(self, other: "Lesson") -> "Lesson":
        return Lesson(self.texts + other.texts, np.concatenate([self.targets, other.targets]))
