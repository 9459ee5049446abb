"""The confusions by which a user asks to have shares corrected."""

from pathlib import Path
from typing import NamedTuple

from illocute.errors import IllocuteError
from illocute.models import confusions, loader
from illocute.models.confusions import Confusions

MEASURE = "'illocute evaluate --save-confusions' measures them"


class Correction(NamedTuple):
    confusions: Confusions
    note: str


def _by(found: Confusions, whose: str) -> Correction:
    return Correction(found, f"Corrected for {whose} on {found.total:,} {found.source}.")


def _of_model(name: str) -> Correction:
    path = loader.locate(name)
    if not (path / confusions.FILE).is_file():
        raise IllocuteError(f"{path.name} has no known confusions; {MEASURE}")
    if not (found := Confusions.read(path / confusions.FILE)).fits(path):
        raise IllocuteError(
            f"{path.name} has changed since its confusions were measured; {MEASURE}"
        )
    return _by(found, f"the confusions of {path.name}")


def named(source: str, model: str | None) -> Correction:
    """From a file of confusions or a model's own. `model` gives the labels, if that is known."""
    if (path := Path(source)).is_file():
        correction = _by(Confusions.read(path), f"the confusions in {path.name}")
    else:
        correction = _of_model(source)
    if model and not correction.confusions.fits(loader.locate(model)):
        raise IllocuteError(f"{source}: these confusions are of another model than {model}")
    return correction
