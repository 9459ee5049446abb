"""A spaCy component. spaCy imports this for every pipeline, so the models are imported late."""

import io
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

import illocute

if TYPE_CHECKING:
    from illocute.models.base import Model

ATTRIBUTES = {"speech_act": "label", "speech_act_score": "score", "speech_act_scores": "scores"}


class SpeechActs:
    """Labels each document as one utterance, and each of its sentences if it has any."""

    def __init__(self, model: str) -> None:
        self._source: str | Path = model
        _register()

    @cached_property
    def tagger(self) -> "Model":
        """Loaded late, since a saved pipeline has its own copy. spaCy would probe a `model`."""
        return illocute.load(self._source)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        _register()  # again, for a spawned process
        for batch in minibatch(docs, batch_size):
            units = [
                (unit, f"{kind} {number}")
                for number, doc in enumerate(batch)
                for kind, some in enumerate(
                    ([doc], doc.sents if doc.has_annotation("SENT_START") else ())
                )
                for unit in some
            ]
            found = self.tagger.tag(
                [{"text": unit.text, "dialogue": where} for unit, where in units]
            )
            for (unit, _), prediction in zip(units, found, strict=True):
                for attribute, name in ATTRIBUTES.items():
                    unit._.set(attribute, getattr(prediction, name))
            yield from batch

    def to_disk(self, path: str | Path, **_: Any) -> None:
        model, folder = self.tagger, Path(path) / "model"
        if folder.exists():  # spaCy saves over an earlier pipeline
            shutil.rmtree(folder)
        folder.parent.mkdir(exist_ok=True)
        model.save(folder)

    def from_disk(self, path: str | Path, **_: Any) -> Self:
        self.tagger = illocute.load(Path(path) / "model")
        return self

    def to_bytes(self, **_: Any) -> bytes:
        """What `to_disk` writes, as a zip archive."""
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
                for file in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                    name = file.relative_to(folder).as_posix()
                    archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
        return content.getvalue()

    def from_bytes(self, content: bytes, **_: Any) -> Self:
        # The folder lasts as long as this component, since a model may read its files late.
        folder = tempfile.mkdtemp(prefix="illocute-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(folder)
        return self.from_disk(folder)


def _register() -> None:
    for kind in (Doc, Span):
        for attribute in ATTRIBUTES:
            if not kind.has_extension(attribute):
                kind.set_extension(attribute, default=None)


@Language.factory(
    "illocute",
    default_config={"model": None},
    assigns=[f"{kind}._.{attribute}" for kind in ("doc", "span") for attribute in ATTRIBUTES],
)
def create(nlp: Language, name: str, model: str | None) -> SpeechActs:
    """By default, the bundled model for the pipeline's language."""
    from illocute.models.loader import default_for

    return SpeechActs(model or default_for(nlp.lang))
