"""Hashed runs of units, which let a student remember fixed phrases and endings."""

import numpy as np

from illocute._util.compiling import cached
from illocute.features.units import mix

ORDERS = 3
"""Runs of two, three and four units."""


@cached(nogil=True)
def hash_ngrams(units: np.ndarray, offsets: np.ndarray, buckets: int) -> np.ndarray:
    """For each unit, the buckets of the runs that end with it. Runs start no earlier than START."""
    found = np.empty((len(units), ORDERS), np.uint32)
    for row in range(len(offsets) - 1):
        one = two = three = np.uint64(1)
        for i in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            unit = units[i]
            one, two, three, four = (
                mix(np.uint64(0), unit),
                mix(one, unit),
                mix(two, unit),
                mix(three, unit),
            )
            for order, key in enumerate((two, three, four)):
                found[i, order] = (key >> np.uint64(32)) * np.uint64(buckets) >> np.uint64(32)
    return found
