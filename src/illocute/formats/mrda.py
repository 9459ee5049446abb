"""MRDA's meetings in Duran's edition, with a fourth tag that is derived from a turn's others."""

from collections.abc import Iterator
from functools import partial

from illocute.formats.base import Block, Parse, ReadOptions
from illocute.formats.streams import Source
from illocute.formats.transcript import TurnBlock, read_barred

RISING_TONE = "rt"
QUESTIONS = frozenset(("qy", "qw", "qr", "qrr", "qo", "qh"))
SPECIAL_QUESTIONS = frozenset(("d", "g", "f", "br", "bu", "bh"))
"""The specific tags that are themselves types of question."""


def fine_tag(general: str, full: str) -> str:
    """The specific tag, unless it hides a question's type or tells only of the pitch."""
    hides_type = general in QUESTIONS and full not in SPECIAL_QUESTIONS
    return general if hides_type or full == RISING_TONE else full


def read(source: Source, options: ReadOptions) -> Iterator[Parse]:
    parses = read_barred(source, options, ("basic", "general", "full"))
    return (partial(_with_fine_tags, parse) for parse in parses)


def _with_fine_tags(parse: Parse) -> Block:
    block = parse()
    assert isinstance(block, TurnBlock)
    block.fields["fine"] = list(map(fine_tag, block.fields["general"], block.fields["full"]))
    return block
