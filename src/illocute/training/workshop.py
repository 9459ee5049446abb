"""Teachers and their soft labels, kept on disk so that a second run need not redo them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from illocute.atomic import staged
from illocute.formats.examples import Examples
from illocute.models import loader
from illocute.models.encoder import Encoder
from illocute.training.settings import TeacherSettings
from illocute.training.teacher import fine_tune
from illocute.utterances import Utterances


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


class Teacher:
    """An encoder that is fine-tuned when first needed. With a `work` folder, only once."""

    def __init__(
        self,
        examples: Examples,
        punctuation: bool,
        settings: TeacherSettings,
        seed: int,
        work: Path | None,
    ) -> None:
        self._examples, self._punctuation = examples, punctuation
        self._settings, self._seed = settings, seed
        key = _digest(
            examples.scheme.names,
            examples.texts,
            examples.labels.tolist(),
            punctuation,
            settings,
            seed,
        )
        self.path = work / f"teacher-{key}" if work else None

    @cached_property
    def model(self) -> Encoder:
        if self.path and self.path.exists():
            stored = loader.load(self.path)
            assert isinstance(stored, Encoder)
            return stored
        model = fine_tune(self._examples, self._punctuation, self._settings, self._seed)
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            model.save(self.path)
        return model

    def logits_path(self, texts: Sequence[str]) -> Path | None:
        return self.path and self.path.with_name(f"{self.path.name}-{_digest(texts)}.npy")

    def logits(self, texts: list[str]) -> np.ndarray:
        path = self.logits_path(texts)
        if path and path.exists():
            return np.load(path)
        logits = self.model.logits(Utterances(texts))
        if path:
            with staged(path) as draft:
                np.save(draft, logits)
        return logits
