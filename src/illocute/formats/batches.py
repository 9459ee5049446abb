"""A file's blocks as batches for a model, each with as much context as the model can use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from illocute.errors import warn
from illocute.formats.base import Block, Parse, ReadOptions
from illocute.formats.encoded import EncodedBlock
from illocute.formats.timed.non_speech import silent_rows


class BlockBatch(NamedTuple):
    block: Block
    items: Any
    """What `Model.tag_rows` takes: a list, or texts that are still `Encoded`."""
    rows: range
    """Which of the items are the block's own. The others are from the blocks around it."""


def batches(
    parses: Iterable[Parse],
    options: ReadOptions,
    detailed: bool,
    back: int,
    ahead: int,
    listens: bool = False,
) -> Iterator[Callable[[], BlockBatch]]:
    """Bare texts are faster than `detailed` utterances. With no context, any thread can parse."""
    alone = (
        partial(_alone, parse, options, detailed, listens, bool(back or ahead)) for parse in parses
    )
    return _in_context((parse() for parse in alone), back, ahead) if back or ahead else alone


def _alone(
    parse: Parse, options: ReadOptions, detailed: bool, listens: bool, in_context: bool
) -> BlockBatch:
    block = parse()
    items: Any = block.encoded if isinstance(block, EncodedBlock) and not in_context else None
    if detailed or (listens and block.has_audio):
        items = block.utterances(options)
        for row in range(len(items)) if options.ignores_audio else block.unheard:
            items[row].audio = None
    elif items is None:
        items = block.texts
    if block.is_timed and (silent := silent_rows(block.texts, captions=False)):
        warn(f"{block.file}: timed records with no speech, such as [music], get no label")
        items = list(items)
        for row in silent:
            items[row] = "" if isinstance(items[row], str) else replace(items[row], text="")
    return BlockBatch(block, items, range(len(items)))


def _in_context(
    source: Iterable[BlockBatch], back: int, ahead: int
) -> Iterator[Callable[[], BlockBatch]]:
    """A block waits until `ahead` more records have come, or the file has ended."""
    earlier: list[Any] = []
    waiting: deque[BlockBatch] = deque()
    for batch in chain(source, [None]):
        waiting.extend([batch] if batch else [])
        while waiting:
            later = chain.from_iterable(other.items for other in islice(waiting, 1, None))
            if len(following := list(islice(later, ahead))) < ahead and batch:
                break
            block, items, _ = waiting.popleft()
            said = earlier + items
            yield partial(BlockBatch, block, said + following, range(len(earlier), len(said)))
            earlier = said[max(len(said) - back, 0) :]
