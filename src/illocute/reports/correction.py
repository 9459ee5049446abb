"""Finding the confusions that apply to a corpus's labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from illocute.data.scheme import spelling
from illocute.errors import IllocuteError
from illocute.formats.writing import score_texts
from illocute.models import confusions, loader
from illocute.models.base import Model
from illocute.models.confusions import Confusions
from illocute.reports.counting import OPENING, Opening

MEASURE = "'illocute evaluate --save-confusions' measures them"


class Correction(NamedTuple):
    confusions: Confusions | None
    note: str
    """What was done, or why nothing was."""


def _by(found: Confusions, whose: str) -> Correction:
    return Correction(found, f"Corrected for {whose} on {found.total:,} {found.source}.")


def of_model(name: str, remark: str = "") -> Correction:
    path = loader.locate(name)
    if not (path / confusions.FILE).is_file():
        return Correction(None, f"Not corrected: {path.name} has no known confusions; {MEASURE}.")
    if not (found := Confusions.read(path / confusions.FILE)).fits(path):
        cause = f"{path.name} has changed since its confusions were measured"
        return Correction(None, f"Not corrected: {cause}; {MEASURE}.")
    return _by(found, f"the confusions of {path.name}{remark}")


def named(source: str, model: str | None) -> Correction:
    """From a file of confusions or a model's own. `model` gives the labels, if that is known."""
    if not Path(source).is_file():
        correction = of_model(source)
        if not correction.confusions:
            raise IllocuteError(correction.note.removeprefix("Not corrected: ").rstrip("."))
    else:
        correction = _by(Confusions.read(Path(source)), f"the confusions in {Path(source).name}")
    if model and correction.confusions and not correction.confusions.fits(loader.locate(model)):
        raise IllocuteError(f"{source}: these confusions are of another model than {model}")
    return correction


def recognised(openings: Sequence[Opening]) -> Correction:
    """A bundled model's, if it gives the first records of each file the scores that they have."""
    if not any(any(opening.scores) for opening in openings):
        return Correction(None, "The labels are the files' own, and are taken as true.")
    used = {spelling(label) for opening in openings for label in opening.labels if label}
    for path in loader.bundled().values():
        if used <= set(map(spelling, loader.describe(path).labels)):
            model = loader.load(path)
            if all(_tagged(model, opening) for opening in openings):
                return of_model(str(path), ", which gave these labels,")
    return Correction(None, "Not corrected: name the model that tagged this with --confusions.")


def _tagged(model: Model, opening: Opening) -> bool:
    try:
        found = model.tag(opening.utterances)
    except IllocuteError:  # as when it would have to listen, without the extra for that
        return False
    sure = slice(None if len(found) < OPENING else len(found) - model.context_window.ahead)
    ours, theirs = (list(map(as_number, x[sure])) for x in (score_texts(found), opening.scores))
    same = [spelling(x or "") for x in found.labels[sure]] == list(
        map(spelling, opening.labels[sure])
    )
    return same and any(theirs) and bool(np.allclose(ours, theirs, 0, 1.5e-4))


def as_number(score: str) -> float:
    """A spreadsheet may have given it a decimal comma. Zero if it is no probability."""
    try:
        number = float(score.replace(",", "."))
    except ValueError:
        return 0
    return number if 0 <= number <= 1 else 0
