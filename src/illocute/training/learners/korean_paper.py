"""Training the Korean paper's networks."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.acoustic.base import AUDIO_BATCH
from illocute.models.folder import Normalisation
from illocute.models.korean_paper.multimodal import MultiModal, Speech
from illocute.models.korean_paper.networks import PADDING, Shape
from illocute.models.korean_paper.text import (
    CharacterCnn,
    CharacterLstm,
    CharacterModel,
    PaperModel,
    last_characters,
)
from illocute.training.augmentation import is_punctuated, with_bare_copies
from illocute.training.learners.acoustic import AcousticLearner
from illocute.training.learners.base import Learner
from illocute.training.settings import CharacterSettings, SoundSettings
from illocute.training.shards import Shard

with needs_extra("train", "Training"):
    import torch

    from illocute._util.hardware import mixed_precision
    from illocute.training.learners.character_vectors import character_vectors
    from illocute.training.learners.optimisation import optimise, soft_loss

EPOCHS, FEWEST_STEPS = 6, 400
DECAY = 0.05
MOST_CHARACTERS = 4000
WITHHELD = 0.1
"""How often the multi-modal network is shown an example without its text, as a record may be."""

M = TypeVar("M", bound=PaperModel)


class LstmLearner(Learner):
    """`settings` are the fields of `CharacterSettings`."""

    model: type[CharacterModel] = CharacterLstm

    def __init__(self, **settings: Any) -> None:
        self.settings = CharacterSettings(**settings)

    def fit(self, examples: Examples, seed: int) -> CharacterModel:
        shard, punctuation = Shard.of(examples), is_punctuated(examples.texts)
        shard = Shard(*with_bare_copies(*shard)) if punctuation else shard
        return _fit(self.model, examples.scheme, punctuation, shard, None, self.settings, seed)


class CnnLearner(LstmLearner):
    model = CharacterCnn


class SpeechLearner(AcousticLearner):
    """The network sees no punctuation, which gives the answer away."""

    model, rate = Speech, Speech.rate

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        self.settings = SoundSettings(**settings)

    def measure(self, samples: np.ndarray) -> np.ndarray:
        return self.model.features(samples)

    def fit(self, examples: Examples, seed: int) -> Speech:
        shard, frames = Shard.of(examples), self.features(examples)
        return _fit(self.model, examples.scheme, False, shard, frames, self.settings, seed)

    def logits(self, model: Any, examples: Examples) -> np.ndarray:
        characters, frames = model.encode(examples.texts), self.features(examples)
        parts = (slice(at, at + AUDIO_BATCH) for at in range(0, len(frames), AUDIO_BATCH))
        return np.concatenate([model.network.logits(characters[p], frames[p]) for p in parts])


class MultiModalLearner(SpeechLearner):
    model = MultiModal


def _fit(
    kind: type[M],
    scheme: Scheme,
    punctuation: bool,
    shard: Shard,
    frames: np.ndarray | None,
    settings: CharacterSettings,
    seed: int,
) -> M:
    torch.manual_seed(seed)
    rng, shape = np.random.default_rng(seed), Shape(width=settings.width, vector=settings.vector)
    alphabet = _alphabet(shard.texts if kind.text_branches else [], punctuation)
    model = kind(scheme, Normalisation(punctuation), shape, alphabet)
    network, characters = model.network, model.encode(shard.texts)
    network.vectors.weight.data.copy_(character_vectors(characters, *network.vectors.weight.shape))

    def losses(shard: Shard) -> Iterator[torch.Tensor]:
        for rows in np.array_split(rng.permutation(len(characters)), batches):
            text, sound = characters[rows], None if frames is None else frames[rows]
            if sound is not None:
                text[rng.random(len(rows)) < WITHHELD] = PADDING
            with mixed_precision(network.device):
                logits = network(text, sound)
            yield soft_loss(logits, shard.targets[rows])

    batches = -(-len(characters) // settings.batch)
    epochs = settings.epochs or max(EPOCHS, -(-FEWEST_STEPS // batches))
    weights = list(network.train().parameters())
    optimise(
        "training the network",
        torch.optim.AdamW(weights, settings.rate, weight_decay=DECAY),
        [shard],
        losses,
        epochs * batches,
        before_step=lambda: torch.nn.utils.clip_grad_norm_(weights, 5.0),
    )
    network.eval()
    return model


def _alphabet(texts: list[str], punctuation: bool) -> str:
    """Characters that occur once are left out, so that the network learns about unknown ones."""
    counts = Counter("".join(last_characters(text, punctuation) for text in texts))
    return "".join(sorted({" "} | {c for c, n in counts.most_common(MOST_CHARACTERS) if n > 1}))
