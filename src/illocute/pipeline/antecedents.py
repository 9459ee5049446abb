"""Keeping each antecedent true when records are left out or put in another order."""

from array import array
from collections.abc import Iterator

import numpy as np

from illocute.formats.fields import ANTECEDENT, GOLD_ANTECEDENT, Record
from illocute.formats.true_labels import distance

FIELDS = (ANTECEDENT, GOLD_ANTECEDENT)
OUTSIDE = -1


class Antecedents:
    """For the records that have one, a model's or a person's, the row that it points at."""

    def __init__(self) -> None:
        self._links = {name: array("q") for name in FIELDS}

    def __bool__(self) -> bool:
        return any(self._links.values())

    def add(self, row: int, record: Record, first_of_file: int) -> None:
        for name in FIELDS:
            if name in record and (back := distance(record[name])):
                outside = first_of_file > 0 and row - back < first_of_file
                self._links[name].extend((row, OUTSIDE if outside else row - back, back))

    def _of(self, name: str) -> Iterator[tuple[int, int, int]]:
        values = iter(self._links[name])
        return zip(values, values, values, strict=True)

    def leading_up_to(self, kept: np.ndarray) -> np.ndarray:
        """A mask of rows, with every row back to the antecedent of each."""
        kept = kept.copy()
        for row, target, _ in sorted((x for name in FIELDS for x in self._of(name)), reverse=True):
            if kept[row] and target >= 0:
                kept[target:row] = True
        return kept

    def mended(self, rows: np.ndarray) -> dict[int, dict[str, int | None]]:
        """The new values, by place in an output of these rows. None if the turn is gone."""
        links = {name: {x[0]: x[1:] for x in self._of(name)} for name in FIELDS}
        targets = {target for found in links.values() for target, _ in found.values()}
        places: dict[int, int] = {}
        changes: dict[int, dict[str, int | None]] = {}
        for place, row in enumerate(rows.tolist() if self else ()):
            for name in FIELDS:
                if row in links[name]:
                    target, back = links[name][row]
                    new = place - places[target] if target in places else None
                    if new != back and not (back > row == place):  # as before the output's start
                        changes.setdefault(place, {})[name] = new
            if row in targets:
                places[row] = place
        return changes
