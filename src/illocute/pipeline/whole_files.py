"""Having a cluster's workers read, tag and write whole files, where they see the same ones."""

import os
import secrets
import threading
from collections.abc import Container
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from illocute._util import parallel
from illocute._util.overwriting import inputs_protected, protect, protected_paths
from illocute._util.progress import progress
from illocute._util.storage import name_of
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError, InputError, collecting_warnings, warn
from illocute.formats.names import is_recording
from illocute.models.base import Model
from illocute.pipeline import workers
from illocute.pipeline.blocks import BlockTagger
from illocute.pipeline.file_tagging import FileJob
from illocute.pipeline.mirroring import Jobs, Rejected, is_small
from illocute.pipeline.resuming import announce, stamp_of
from illocute.pipeline.summary import TaggingSummary
from illocute.pipeline.workers import ModelSpec, RemoteModel, StandIn

SHARES = 4
"""A slow model's file is sent in blocks if it is more than so many even shares of the corpus."""


class _NotSharedError(Exception):
    """The worker does not see what the command sees, or the command has gone."""


class Claim(NamedTuple):
    """A file beside the output, there while the command waits for a worker to write that output."""

    path: str
    secret: str

    def check(self) -> None:
        with suppress(OSError):
            if Path(self.path).read_text() == self.secret:
                return
        raise _NotSharedError


@dataclass
class Report:
    """All that a job has to tell the user. With no summary and no error, it was not done."""

    summary: TaggingSummary | None = None
    error: IllocuteError | None = None
    rejected: Rejected = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    announcements: list[str] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)


class WholeFiles:
    def __init__(self, model: RemoteModel) -> None:
        self._model, self._chosen, self._in_blocks = model, set[str](), threading.Lock()

    def choose(self, jobs: Jobs) -> Container[str]:
        """The outputs that workers are to write. The command transcribes any recording."""
        sizes = {target: Path(file).stat().st_size for (file,), target in jobs}
        most = SHARES * sum(sizes.values()) / self._model.thread_count(None)
        quick = workers.is_quick(self._model.model)
        self._chosen = {
            target
            for (file,), target in jobs
            if Path(file).is_file() and not is_recording(file)
            if quick or sizes[target] <= most or is_small([file])
        }
        return self._chosen

    def run(self, job: FileJob, tagger: BlockTagger) -> TaggingSummary:
        if tagger.target not in self._chosen:
            return job.run(tagger)
        report = self._sent(job, tagger)
        protect(report.opened)
        if report.summary is None and report.error is None:
            with nullcontext() if is_small(job.files) else self._in_blocks:
                return job.run(tagger)
        for message in report.announcements:
            announce(message)
        for message in report.warnings:
            warn(message)
        for bad in report.rejected:
            tagger.options.reject(*bad)
        if report.error:
            raise report.error
        assert report.summary
        return report.summary

    def _sent(self, job: FileJob, tagger: BlockTagger) -> Report:
        here, target = _CommandFolder(), Path(tagger.target)
        path = target.with_name(f".illocute-{name_of(ascii(target.name))}.claim")
        claim = Claim(here.full(str(path)), secrets.token_hex())
        settings = {x.name: getattr(tagger, x.name) for x in fields(tagger) if x.name != "model"}
        options, lenient = replace(tagger.options, set_aside=None), bool(tagger.options.set_aside)
        settings |= {"options": options, "threads": 1, "target": here.full(tagger.target)}
        del settings["recogniser"]
        stamps = {here.full(file): stamp_of(Path(file)) for file in job.files}
        job = job._replace(files=list(stamps))
        try:
            path.unlink(missing_ok=True)
            with path.open("x") as file:
                file.write(claim.secret)
        except OSError:  # writing the output here will say what is wrong
            return Report()
        try:
            sent = self._model.spec, job, settings, lenient, stamps, claim, here
            return self._model.send(partial(_on_worker, *sent))
        finally:
            path.unlink(missing_ok=True)


class _CommandFolder:
    """A worker opens full paths, and its messages must name them as the user did."""

    def __init__(self) -> None:
        self._start = os.path.join(os.getcwd(), ".", "")  # noqa: PTH109, PTH118

    def full(self, path: str) -> str:
        return os.path.join(self._start, path)  # noqa: PTH118

    def as_named(self, message: Any) -> Any:
        return message and message.replace(self._start, "")

    def error(self, error: IllocuteError) -> Any:
        if isinstance(error, InputError):
            return InputError(self.as_named(error.file), error.line, self.as_named(error.cause))
        return IllocuteError(self.as_named(str(error)))


class _OnWorker(StandIn):
    """Stops once the claim is gone, so that it never replaces the output of a later run."""

    def __init__(self, model: Model, claim: Claim, folder: _CommandFolder) -> None:
        super().__init__(model)
        self._claim, self._folder = claim, folder

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        if self.listens and None in workers.folders_of(batch).values():
            raise _NotSharedError  # only the command can tell whether that folder should be there
        with workers.turn_of(self.model):
            found = self.model.predict(batch, explain)
        self._claim.check()
        if found.audio_outcomes:
            named = self._folder.as_named
            found.audio_outcomes = [
                x and x._replace(fault=named(x.fault), message=named(x.message))
                for x in found.audio_outcomes
            ]
        return found


def _on_worker(
    spec: ModelSpec,
    job: FileJob,
    settings: dict[str, Any],
    lenient: bool,
    stamps: dict[str, Any],
    claim: Claim,
    folder: _CommandFolder,
) -> Report:
    report = Report()

    def keep(error: InputError, record: bytes | None) -> None:
        report.rejected.append((folder.error(error), record))

    def say(message: str) -> None:
        report.announcements.append(folder.as_named(message))

    with inputs_protected(), collecting_warnings() as warnings, progress("", ""):
        before = protected_paths()
        try:
            claim.check()
            if any(not Path(f).is_file() or stamp_of(Path(f)) != x for f, x in stamps.items()):
                raise _NotSharedError
            model = _OnWorker(workers.loaded(spec), claim, folder)
            options = replace(settings["options"], set_aside=keep if lenient else None)
            with parallel.limited(1):
                report.summary = job.run(BlockTagger(model, **settings | {"options": options}), say)
        except _NotSharedError:
            return Report()
        except IllocuteError as error:
            report.error = folder.error(error)
        report.opened = sorted(protected_paths() - before)
    report.warnings = list(map(folder.as_named, warnings))
    return report
