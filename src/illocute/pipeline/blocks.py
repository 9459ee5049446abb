"""The one loop from files to tagged blocks, for every command that runs a model over a corpus."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from illocute._util import parallel
from illocute._util.paths import Paths
from illocute._util.progress import progress
from illocute.audio.recogniser import Recogniser
from illocute.audio.recordings import RecordingError
from illocute.data.predictions import AudioOutcome, Predictions
from illocute.errors import IllocuteError
from illocute.formats import registry
from illocute.formats.base import Block, ReadOptions
from illocute.formats.batches import BlockBatch, batches
from illocute.formats.folders import files_in
from illocute.formats.names import STANDARD, is_recording
from illocute.models.base import Model
from illocute.models.resolution import require_resolvable, with_resolved
from illocute.models.wrong_language import warn_if_foreign
from illocute.pipeline import listening
from illocute.pipeline.summary import TaggingSummary

if TYPE_CHECKING:
    from illocute.pipeline.splitting import Splitter


class TaggedBlock(NamedTuple):
    block: Block
    predictions: Predictions


@dataclass
class BlockTagger:
    """Reads files as a model needs them: with context, parses or recordings if it uses those."""

    model: Model
    options: ReadOptions = field(default_factory=ReadOptions)
    _: KW_ONLY
    threads: int | None = None
    explain: bool = False
    live: bool = False
    without: Sequence[str] = ()
    min_score: float | None = None
    resolve: bool = False
    strict_audio: bool = False
    """Whether a recording that cannot be heard is an error. If not, its prediction says why."""
    recogniser: Recogniser = field(default_factory=Recogniser)
    splitter: "Splitter | None" = None
    target: str = STANDARD
    """The output, to which the paths of transcribed recordings are relative."""

    def __post_init__(self) -> None:
        labels, scheme = self.model.labels, self.model.scheme
        if self.resolve:
            require_resolvable(scheme)
        self.options = replace(self.options, scheme=scheme)
        self.without = [x if (at := scheme.find(x)) is None else labels[at] for x in self.without]
        # One block of recordings is work enough for all cores.
        count = self.model.thread_count(self.threads)
        self.blocks_at_once, self._within = (1, count) if self.model.needs_audio else (count, 1)

    def tagged(self, paths: Paths) -> Iterator[TaggedBlock]:
        """The blocks of these files or folders, in order. Several are tagged at a time."""
        jobs = self.jobs(files_in(paths, self.options.format))
        summary = TaggingSummary()
        with progress("tagging", "texts") as advance:
            for tagged in parallel.in_order(jobs, self.blocks_at_once):
                yield tagged
                summary.add(TaggingSummary.of(tagged.predictions))
                advance(len(tagged.predictions))
        summary.warn_of_audio()

    def jobs(self, files: Sequence[str]) -> Iterator[Callable[[], TaggedBlock]]:
        """A function for each block, which any thread may call. One left uncalled costs little."""
        return chain.from_iterable(list(map(self._jobs_of, files)))

    def batches(self, file: str) -> Iterable[Callable[[], BlockBatch]]:
        """A file's blocks as the model is given them. A recording is not yet transcribed."""
        model = self.model
        if self._is_recording(file):
            return [partial(listening.untranscribed, file, self.target)]
        window = model.context_window.given(self.live)
        parses = registry.read(file, self.options)
        parses = self.splitter.parts(parses) if self.splitter else parses
        return batches(parses, self.options, model.reads_details, *window, model.listens)

    def _is_recording(self, file: str) -> bool:
        return is_recording(file) and not self.options.format

    def _jobs_of(self, file: str) -> Iterable[Callable[[], TaggedBlock]]:
        if self._is_recording(file) and self.model.reads_text:
            return [partial(self._transcribe_and_tag, file)]
        return (partial(self._tag, parse, not at) for at, parse in enumerate(self.batches(file)))

    def _transcribe_and_tag(self, file: str) -> TaggedBlock:
        try:
            batch = listening.transcribed(file, self.target, self.model, self.recogniser)
        except RecordingError as error:
            if self.strict_audio:
                raise
            block, predictions = self._tag(
                lambda: listening.transcription_failed(file, self.target, self.recogniser)
            )
            failure = AudioOutcome(None, fault=error.fault, message=str(error))
            return TaggedBlock(block, replace(predictions, audio_outcomes=[failure]))
        return self._tag(lambda: batch)

    def _tag(self, parse: Callable[[], BlockBatch], first: bool = False) -> TaggedBlock:
        block, items, rows = parse()
        if first:
            warn_if_foreign(self.model, block.texts)
        predictions = self.model.tag_rows(items, rows, self._within, self.explain, self.live, 0)
        if self.strict_audio and predictions.audio_errors:
            raise IllocuteError(predictions.audio_errors[0])
        predictions = predictions.without(*self.without) if self.without else predictions
        predictions = self.model.confident(predictions, self.min_score)
        predictions = with_resolved(predictions, items, rows) if self.resolve else predictions
        return TaggedBlock(block, predictions)
