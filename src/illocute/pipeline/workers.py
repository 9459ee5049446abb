"""A model whose batches are labelled in other processes, on this machine or elsewhere."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from illocute import __version__
from illocute._util import parallel
from illocute._util.paths import PathLike
from illocute.data.predictions import Predictions
from illocute.data.utterances import Utterances
from illocute.errors import IllocuteError
from illocute.models import loader
from illocute.models.base import Model, Preprocessors
from illocute.models.cascade import Cascade

PARSED_HERE = 1000
"""So few texts are parsed sooner than new processes could load the parser."""

Answer = Predictions | IllocuteError
Send = Callable[[Callable[[], Any]], Any]
_loading, _turn = threading.Lock(), threading.Lock()


class ModelSpec(NamedTuple):
    """What another process needs to load the same model, and to check that it is the same."""

    name: str
    preprocessors: Preprocessors
    checksums: tuple[str, ...]
    version: str

    @classmethod
    def of(cls, model: PathLike, preprocessors: Preprocessors) -> "ModelSpec":
        parser, sentiment = (name and _from_anywhere(name) for name in preprocessors)
        checksums = tuple(loader.fingerprint(model))
        return cls(_from_anywhere(model), Preprocessors(parser, sentiment), checksums, __version__)


def _from_anywhere(name: PathLike) -> str:
    """A path as an absolute one, and a name as it is."""
    path = Path(name).expanduser()
    return str(path.resolve() if name not in loader.bundled() and path.exists() else name)


@lru_cache(2)
def _model_for(spec: ModelSpec) -> Model:
    if spec.version != __version__:
        raise IllocuteError(f"a worker has illocute {__version__}, and not {spec.version}")
    try:
        if tuple(loader.fingerprint(spec.name)) == spec.checksums:
            return loader.load(spec.name, spec.preprocessors)
    except IllocuteError as error:
        raise IllocuteError(f"a worker cannot load the model: {error}") from error
    raise IllocuteError(f"{spec.name}: a worker has another model under this name")


def loaded(spec: ModelSpec) -> Model:
    with _loading:
        return _model_for(spec)


def turn_of(model: Model) -> AbstractContextManager[object]:
    """Around a call to a model that may not be called from several of a worker's threads."""
    return nullcontext() if model.threaded else _turn


def is_quick(model: Model) -> bool:
    """Whether it labels a text in microseconds, about as fast as a file is read."""
    if isinstance(model, Cascade):
        return is_quick(model.first) and (model.second.needs_audio or is_quick(model.second))
    return model.kind in ("student", "dialogue", "linear", "hierarchical")


def folders_of(batch: Utterances) -> dict[str, str | None]:
    """The folders of the batch's recordings, and where each really is, if anywhere."""
    sources = (batch.detail(row).audio for row in batch.recorded)
    named = {Path(source).parent for source in sources if isinstance(source, str)}
    return {str(f): os.path.realpath(f) if os.path.isdir(f) else None for f in named}  # noqa: PTH112


def _answer(
    spec: ModelSpec, batch: Utterances, explain: bool, folders: dict[str, str | None]
) -> Answer:
    """Our errors are returned, so that no worker's log gets the texts with a traceback."""
    try:
        model = loaded(spec)
        for folder, _ in folders.items() - folders_of(batch).items() if folders else ():
            raise IllocuteError(
                f"{folder}: a worker does not see the same recordings there; start the workers "
                "in this folder, on a file system that they share with this machine"
            )
        with turn_of(model):
            return model.predict(batch, explain)
    except IllocuteError as error:
        return error


class StandIn(Model):
    """Has another model's traits and gives its answers. Subclasses get those in other ways."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.scheme, model.normalisation)
        traits = "kind threaded reads_details listens needs_audio reads_text context_window"
        for name in (*traits.split(), "min_score"):
            setattr(self, name, getattr(model, name))
        self.model = model

    def thread_count(self, wanted: int | None) -> int:
        return self.model.thread_count(wanted)

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        return self.model.predict(batch, explain)

    def write(self, path: Path) -> None:
        self.model.write(path)

    @classmethod
    def read(cls, *_: object) -> NoReturn:
        raise TypeError("a stand-in is saved as the model that it stands for")


class RemoteModel(StandIn):
    """Sends each batch to a worker, and waits for its answer."""

    def __init__(self, model: Model, spec: ModelSpec, send: Send, at_once: int) -> None:
        super().__init__(model)
        self.spec, self.send, self._at_once, self.threaded = spec, send, at_once, True

    def thread_count(self, wanted: int | None) -> int:
        return Model.thread_count(self, wanted or self._at_once)

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        folders = folders_of(batch) if self.listens else {}
        answer = self.send(partial(_answer, self.spec, batch, explain, folders))
        if isinstance(answer, IllocuteError):
            raise answer
        return answer


class _RemoteParsing(RemoteModel):
    """Rules that send only unparsed text to workers, since a parser holds the interpreter lock."""

    _unparsed = 0

    def predict(self, batch: Utterances, explain: bool = False) -> Predictions:
        unparsed = sum(not said.tokens for said in batch.details)
        self._unparsed += unparsed
        if unparsed and self._unparsed > PARSED_HERE:
            return super().predict(batch, explain)
        return self.model.predict(batch, explain)


@contextmanager
def distributed(
    model: Model, spec: ModelSpec, scheduler: str | None, threads: int | None
) -> Iterator[Model]:
    """The model on a cluster, or else in the form in which it uses all the cores here."""
    if scheduler:
        from illocute.pipeline.cluster import connected

        with connected(scheduler) as (send, at_once):
            yield RemoteModel(model, spec, send, at_once)
    elif model.kind == "rules" and (count := threads or parallel.cores()) > 1:
        with _processes(count) as send:
            yield _RemoteParsing(model, spec, send, count)
    else:
        yield model


@contextmanager
def _processes(count: int) -> Iterator[Send]:
    """Yield a function that runs a job in a worker process. Those start only when needed."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    def send(job: Callable[[], Answer]) -> Answer:
        try:
            return pool.submit(job).result()
        except BrokenProcessPool:
            return IllocuteError(
                "a worker process died; if for want of memory, lower --threads. "
                "A script must tag under if __name__ == '__main__'"
            )

    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_process)
    try:
        yield send
    finally:
        pool.shutdown(cancel_futures=True)


def _start_process() -> None:
    """Set up a worker process: it has one core, shows no progress, and ends with its parent."""
    import multiprocessing

    from illocute._util.progress import progress

    def follow_parent() -> None:
        with progress("", ""):  # so that the worker's jobs, as inner ones, show no bars
            multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    os.environ.update(OMP_NUM_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()
