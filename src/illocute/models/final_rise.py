"""A scheme's `rise`: a model of the text lets the bundled `contour` hear what has no final mark."""

import re
from dataclasses import replace
from functools import cache

import numpy as np

from illocute.data.packed import PLAIN, STOPS
from illocute.data.predictions import Predictions
from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.models import loader
from illocute.models.base import Model
from illocute.models.revision import AudioRevision

HEARD, TEXT_WEIGHT = "high_rise", 0.3
_TONAL = re.compile("[\u0e01-\u0eff\u1000-\u109f\u4e00-\u9fff]\\W{0,3}$|[ơư\u1ea0-\u1ef9]")
"""Thai, Lao, Burmese, Chinese and Vietnamese, in which a rise may be the last word's own tone."""


@cache
def _contour() -> Model:
    return loader.load(loader.bundled()["contour"])


def weighed(scheme: Scheme, batch: Utterances, found: Predictions) -> Predictions:
    """A recording is opened only if the labels that a rise would change have the most."""
    if len(found) != len(batch):  # the rest of the batch is context
        batch = batch.take(list(range(len(batch))[batch.wanted]))
    opened = np.zeros(len(batch), bool)
    changeable = found.probabilities[:, scheme.columns(scheme.rise)].sum(1)
    changeable = (changeable >= 0.5) | np.isin(found.indices, scheme.columns(scheme.rise))
    for row in batch.recorded:
        ending = batch.packed.endings[row]
        unmarked = ending == PLAIN or (ending == STOPS and batch.detail(row).transcribed)
        opened[row] = changeable[row] and unmarked and not _TONAL.search(batch.texts[row])
    reading = {HEARD: next(iter(scheme.rise.values()))}
    revision = AudioRevision(scheme, _contour(), list(scheme.rise), reading, TEXT_WEIGHT)
    return replace(revision.revise(batch, found, opened), passed_on=found.passed_on)
