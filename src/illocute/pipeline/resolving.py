"""The field `resolved` of tagged records."""

from illocute.data.predictions import Predictions
from illocute.errors import InputError
from illocute.formats.base import Block
from illocute.formats.fields import ANTECEDENT, RESOLVED, filled
from illocute.formats.writing import NO_MORE, Columns


def resolved_column(block: Block, predictions: Predictions) -> Columns:
    """It replaces our own earlier sentences, which have an antecedent, and nothing else."""
    if predictions.resolved is None:
        return NO_MORE
    lines, (old, backs) = block.columns((RESOLVED, ANTECEDENT))
    # The texts set the length, since a column may be endless.
    for _, line, value, back in zip(block.texts, lines, old, backs, strict=False):
        if filled(value) and not filled(back):
            cause = f"--resolve would replace the record's own field '{RESOLVED}'; rename it"
            raise InputError(block.file, line, cause)
    return {RESOLVED: predictions.resolved}
