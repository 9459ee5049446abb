"""The warning that a model of one language has been given another."""

from collections.abc import Sequence

from illocute.errors import warn
from illocute.features.languages import is_foreign
from illocute.models.base import Model
from illocute.models.loader import DEFAULT_MODEL

SAMPLE = 50


def warn_if_foreign(model: Model, texts: Sequence[str]) -> None:
    """An encoder may know many languages, whichever it learnt its labels in."""
    name, language = model.scheme.name, model.scheme.language
    sample = texts[:: len(texts) // SAMPLE + 1]
    if model.reads_text and model.kind != "encoder" and is_foreign(sample, language):
        warn(
            f"the model {name} is for the language '{language}', and the input seems to be in "
            f"another; the model {DEFAULT_MODEL} reads over thirty languages"
        )
