"""From the tagged blocks of some files to one output, which can be resumed."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from illocute._util import parallel
from illocute._util.progress import progress
from illocute.formats.writing import NO_MORE, Writer
from illocute.pipeline import listening
from illocute.pipeline.blocks import BlockTagger, TaggedBlock
from illocute.pipeline.outputs import format_for_parts, relinked, writer_for
from illocute.pipeline.resolving import resolved_column
from illocute.pipeline.resuming import (
    Checkpoint,
    announce,
    drafted,
    recordings_digest,
)
from illocute.pipeline.summary import TaggingSummary

Rendered = tuple[bytes | Callable[[], bytes], TaggingSummary]
"""A block's output or, if that depends on the blocks before it, what renders it."""


class FileJob(NamedTuple):
    files: list[str]
    output_format: str | None
    key: str | None
    """Under which it resumes, if it can."""
    only_read: bool = False
    """Whether the output is finished, and the same records only have to be set aside again."""

    def run(self, tagger: BlockTagger, say: Callable[[str], None] = announce) -> TaggingSummary:
        """`say` is told whether the output resumes."""
        tagger, name = self._splitting(tagger)
        adds_fields = tagger.explain or tagger.resolve
        writer = writer_for(self.files, tagger.target, tagger.options, name, adds_fields)
        jobs = (partial(_render, job, tagger, writer) for job in tagger.jobs(self.files))
        if self.only_read:
            deque(jobs, 0)
            return TaggingSummary()
        checkpoint = self.checkpoint(tagger, say)
        return _write(jobs, writer, tagger.target, checkpoint, tagger.blocks_at_once)

    def checkpoint(
        self, tagger: BlockTagger, say: Callable[[str], None] = announce
    ) -> Checkpoint | None:
        def recordings(blocks: int | None) -> int:
            return _recordings_now(self._splitting(tagger)[0], self.files, blocks)

        return Checkpoint(self.key, recordings, say) if self.key else None

    def _splitting(self, tagger: BlockTagger) -> tuple[BlockTagger, str | None]:
        """The tagger and the output's format, as they must be if the records are to be split."""
        if not (options := tagger.options).split:
            return tagger, self.output_format
        from illocute.pipeline.splitting import Splitter, is_for_talk

        format = format_for_parts(self.files, tagger.target, options, self.output_format)
        splitter = Splitter(is_for_talk(tagger.model), options, len(self.files) > 1, format)
        return replace(tagger, splitter=splitter), format.name


def _render(job: Callable[[], TaggedBlock], tagger: BlockTagger, writer: Writer) -> Rendered:
    (block, predictions), listens = job(), tagger.model.listens
    summary, more = TaggingSummary.of(predictions), NO_MORE
    if listens or isinstance(block, listening.SpokenBlock):
        more = listening.columns(block, predictions, tagger.target)
    if listens:
        summary.recordings_digest = recordings_digest(block, tagger.options)
    more = more or (relinked(block, tagger.target) if block.links_audio else {})
    more = {**more, **resolved_column(block, predictions)}
    render = partial(writer.render, block, predictions, more)
    return render if writer.in_order else render(), summary


def _recordings_now(tagger: BlockTagger, files: list[str], blocks: int | None) -> int:
    """The digest of the recordings that the first blocks link to, as those are now."""
    ignore = tagger.options.set_aside and (lambda *_: None)
    tagger = replace(tagger, options=replace(tagger.options, set_aside=ignore))
    parses = islice(chain.from_iterable(map(tagger.batches, files)), blocks)
    return sum(recordings_digest(parse().block, tagger.options) for parse in parses)


def _write(
    jobs: Iterable[Callable[[], Rendered]],
    writer: Writer,
    target: str,
    checkpoint: Checkpoint | None,
    threads: int,
) -> TaggingSummary:
    if not writer.resumes:
        checkpoint = None
    with drafted(target, checkpoint) as draft, progress("tagging", "texts") as advance:

        def add(rendered: Rendered) -> None:
            draft.add(_bytes(rendered), rendered[1])
            advance(rendered[1].texts)

        jobs, begun = iter(jobs), not writer.in_order
        for job in islice(jobs, draft.blocks):
            begun = begun or bool(_bytes(job()))  # a table's columns are those of its first rows
        parallel.each(jobs, add, threads)
        writer.finish(draft.write)
    return draft.summary


def _bytes(rendered: Rendered) -> bytes:
    return rendered[0]() if callable(rendered[0]) else rendered[0]
