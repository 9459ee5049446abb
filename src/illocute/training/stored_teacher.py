"""Teachers and their soft labels, kept on disk so that a second run need not redo them."""

import hashlib
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from illocute.atomic import staged
from illocute.formats.examples import Examples
from illocute.models import loader
from illocute.models.encoder import Encoder
from illocute.progress import progress
from illocute.training.settings import TeacherSettings
from illocute.training.teacher import fine_tune
from illocute.utterances import Utterances

SHARD = 8192


def _key(text: str) -> int:
    return int(_digest(text), 16)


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

    def logits(self, texts: list[str]) -> np.ndarray:
        """The logits of each text. None is labelled twice, even if a run is interrupted."""
        missing = sorted(
            dict.fromkeys(text for text in texts if _key(text) not in self._known), key=len
        )
        with progress("labelling", "texts", len(missing)) as advance:
            for start in range(0, len(missing), SHARD):
                shard = missing[start : start + SHARD]
                self.remember(shard, self.model.logits(Utterances(shard)))
                advance(len(shard))
        rows = [self._known[_key(text)] for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), len(self._examples.scheme.labels))

    def remember(self, texts: list[str], logits: np.ndarray) -> None:
        keys = list(map(_key, texts))
        self._known.update(zip(keys, logits, strict=True))
        if self.path:
            with staged(self.path.with_name(f"{self.path.name}-{_digest(keys)}.npz")) as draft:
                np.savez(draft, keys=np.array(keys, np.uint64), logits=logits)

    @cached_property
    def _known(self) -> dict[int, np.ndarray]:
        known: dict[int, np.ndarray] = {}
        for file in self.path.parent.glob(f"{self.path.name}-*.npz") if self.path else ():
            with np.load(file) as shard:
                known.update(zip(shard["keys"].tolist(), shard["logits"], strict=True))
        return known
