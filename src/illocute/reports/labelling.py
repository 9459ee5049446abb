"""A corpus as blocks with labels: those that a model gives, or those that its files have."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice
from typing import NamedTuple

from illocute._util.progress import progress
from illocute.errors import InputError
from illocute.formats import registry
from illocute.formats.base import Block, ReadOptions
from illocute.formats.examples import MAX_LABELS
from illocute.formats.fields import LABEL, find_field, no_field
from illocute.formats.labels import block_labels, label_field
from illocute.formats.writing import score_texts
from illocute.models.base import Model
from illocute.pipeline.blocks import BlockTagger
from illocute.reports.groups import fields_of


class LabelledBlock(NamedTuple):
    block: Block
    labels: list[str]
    scores: list[str]
    by_model: int
    """How many of the labels a model gave."""

    @property
    def is_turn(self) -> list[bool]:
        """A blank record is no turn. A turn without a label stands between its neighbours."""
        return [bool(a or b.strip()) for a, b in zip(self.labels, self.block.texts, strict=True)]


def columns_of(block: Block, names: Sequence[str]) -> dict[str, list[str]]:
    """Ask for all fields at once, since some formats parse the block again for each call."""
    found = (islice(column, len(block.texts)) for column in block.columns(tuple(names))[1])
    return {name: list(map(str.strip, x)) for name, x in zip(names, found, strict=True)}


def labelled_blocks(
    files: Sequence[str], options: ReadOptions, model: Model | None
) -> Iterator[LabelledBlock]:
    labels = {""}
    with progress("reading", "texts") as advance:
        for file in files:
            for found in _tagged(file, options, model) if model else _own(file, options):
                labels.update(found.labels)
                if len(labels) > MAX_LABELS + 1:
                    cause = f"over {MAX_LABELS} different labels; name the right column with"
                    raise InputError(found.block.file, None, f"{cause} --label-column")
                yield found
                advance(len(found.labels))


def _tagged(file: str, options: ReadOptions, model: Model) -> Iterator[LabelledBlock]:
    for block, found in BlockTagger(model, options).tagged(file):
        labels = [label or "" for label in found.labels]
        yield LabelledBlock(block, labels, score_texts(found), sum(map(bool, labels)))


def _own(file: str, options: ReadOptions) -> Iterator[LabelledBlock]:
    fields: dict[str, None] = {}
    field = None
    for block in _blocks(file, options):
        if not field:
            file = block.file
            fields |= fields_of(block)
            tagged = not options.label_column and find_field(fields, [LABEL])
            field = tagged or label_field(fields, options)
        labels, scores, guessed = block_labels(block, field or LABEL)
        yield LabelledBlock(block, labels, scores, sum(map(bool, compress(labels, guessed))))
    if fields and not field:
        cause = no_field("label", options.label_names, fields)
        raise InputError(file, None, f"{cause}, or tag the texts with -m")


def _blocks(file: str, options: ReadOptions) -> Iterator[Block]:
    labelled = registry.with_labels(file, options)
    try:
        yield from (parse() for parse in registry.read(file, labelled))
    except InputError as error:
        hint = "; to tag plain lines, name a model with -m" * (labelled.format != options.format)
        raise InputError(error.file, error.line, error.cause + hint) from error
