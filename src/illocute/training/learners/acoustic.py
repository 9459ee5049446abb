"""What the learners from recordings share."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from illocute._util.progress import progress
from illocute.audio import pitch, recordings
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterance
from illocute.errors import IllocuteError, warn
from illocute.formats.examples import Examples
from illocute.training.learners.base import Learner
from illocute.training.splits import Groups, voices

FAULTS_SHOWN = 5
FEWEST_SPEAKERS = 5
"""With fewer, holding one of them out would cost too much of the examples."""


class AcousticLearner(Learner):
    """Measures each recording once, and holds out whole speakers."""

    unit = "recordings"
    rate = pitch.RATE

    def __init__(self) -> None:
        # By the utterance's id, which stays its own for as long as it is kept here.
        self._measured: dict[int, tuple[Utterance, np.ndarray]] = {}

    @abstractmethod
    def measure(self, samples: np.ndarray) -> np.ndarray:
        """The features of one mono recording at `rate`."""

    def features(self, examples: Examples) -> np.ndarray:
        return np.array([self._measured[id(said)][1] for said in examples.utterances])

    def examples_of(
        self, scheme: Scheme, texts: Sequence[str], labels: np.ndarray, features: Any
    ) -> Examples:
        """Examples whose features are known already, so that they need no recordings."""
        details = [Utterance(text, start=row) for row, text in enumerate(texts)]
        self._measured |= {id(said): (said, x) for said, x in zip(details, features, strict=True)}
        return Examples(scheme, list(texts), labels, details=details)

    def prepare(self, examples: Examples) -> Examples:
        """A few bad recordings are named and left out. Many mean that the manifest is wrong."""
        faults = {}
        with progress("listening", "recordings", len(examples)) as advance:
            for row, said in enumerate(examples.utterances):
                try:
                    if id(said) not in self._measured:
                        found = recordings.measured(said, self.rate, self.measure)
                        self._measured[id(said)] = said, found
                except recordings.RecordingError as error:
                    faults[row] = str(error)
                advance(1)
        count = f"{len(faults):,} of {len(examples):,} recordings"
        if faults and 2 * len(faults) >= len(examples):
            raise IllocuteError(f"{faults[min(faults)]} ({count} cannot be heard)")
        if faults:
            for line in [
                *list(faults.values())[:FAULTS_SHOWN],
                f"{count} are left out of training",
            ]:
                warn(line)
        return examples.select([row not in faults for row in range(len(examples))])

    def groups(self, examples: Examples) -> Groups:
        return voices(examples, FEWEST_SPEAKERS)
