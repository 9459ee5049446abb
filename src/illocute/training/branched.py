"""Training the Korean paper's networks."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.acoustic.base import HEARD_AT_ONCE
from illocute.models.folder import Normalisation
from illocute.models.korean_paper.multimodal import Speech
from illocute.models.korean_paper.networks import PADDING, Shape
from illocute.models.korean_paper.text import Branched, CharacterModel, last_characters
from illocute.training.augmentation import is_punctuated, with_bare_copies
from illocute.training.card import Trained, card
from illocute.training.fitting import calibrated, with_held_out
from illocute.training.heard import hear
from illocute.training.lessons import Lesson
from illocute.training.settings import BranchedSettings, SoundSettings

with needs_extra("train", "Training"):
    import torch

    from illocute._util.hardware import mixed_precision
    from illocute.training.character_vectors import character_vectors
    from illocute.training.descent import descend, soft_loss

EPOCHS, FEWEST_STEPS = 6, 400
DECAY = 0.05
MOST_CHARACTERS = 4000
WITHHELD = 0.1
"""How often the multi-modal network is shown an example without its text, as a record may be."""

M = TypeVar("M", bound=Branched)


def train_reader(
    examples: Examples,
    kind: type[CharacterModel],
    settings: BranchedSettings | None = None,
    *,
    validation: Examples | None = None,
    balance: float = 0.0,
    seed: int = 0,
) -> Trained:
    """Train a network that reads characters. It never sees the held-out examples."""
    examples, (mask,) = with_held_out(examples, validation, 1, seed)
    taught, held_out = examples.select(~mask), examples.select(mask)
    lesson, punctuation = Lesson.of(taught), is_punctuated(taught.texts)
    lesson = Lesson(*with_bare_copies(*lesson)) if punctuation else lesson
    settings = settings or BranchedSettings()
    model = _fit(kind, examples.scheme, punctuation, lesson, None, settings, seed)
    logits = model.logits(Utterances(held_out.texts))
    trained = calibrated(model, logits, held_out.labels, examples.counts, balance)
    model.card = card(trained, f"{len(taught):,} labelled texts", "", seed)
    return trained


def train_listener(
    examples: Examples,
    kind: type[Speech],
    settings: BranchedSettings | None = None,
    *,
    validation: Examples | None = None,
    balance: float = 0.0,
    seed: int = 0,
) -> Trained:
    """The same for one that listens. It sees no punctuation, which gives the answer away."""
    examples, frames, (mask,), truth = hear(examples, validation, kind.rate, kind.features, 1, seed)
    lesson, settings = Lesson.of(examples.select(~mask)), settings or SoundSettings()
    model = _fit(kind, examples.scheme, False, lesson, frames[~mask], settings, seed)
    rows, characters = np.flatnonzero(mask), model.spelt(examples.texts)
    parts = np.split(rows, range(HEARD_AT_ONCE, len(rows), HEARD_AT_ONCE))
    logits = np.concatenate([model.network.logits(characters[p], frames[p]) for p in parts])
    trained = calibrated(model, logits, examples.labels[mask], examples.counts, balance)
    trained = trained._replace(truth=truth)
    model.card = card(trained, f"{len(lesson.texts):,} labelled recordings", "", seed)
    return trained


def _fit(
    kind: type[M],
    scheme: Scheme,
    punctuation: bool,
    lesson: Lesson,
    frames: np.ndarray | None,
    settings: BranchedSettings,
    seed: int,
) -> M:
    torch.manual_seed(seed)
    rng, shape = np.random.default_rng(seed), Shape(width=settings.width, vector=settings.vector)
    alphabet = _alphabet(lesson.texts if kind.text_branches else [], punctuation)
    model = kind(scheme, Normalisation(punctuation), shape, alphabet)
    network, characters = model.network, model.spelt(lesson.texts)
    network.vectors.weight.data.copy_(character_vectors(characters, *network.vectors.weight.shape))

    def study(lesson: Lesson) -> Iterator[torch.Tensor]:
        for rows in np.array_split(rng.permutation(len(characters)), batches):
            text, sound = characters[rows], None if frames is None else frames[rows]
            if sound is not None:
                text[rng.random(len(rows)) < WITHHELD] = PADDING
            with mixed_precision(network.device):
                logits = network(text, sound)
            yield soft_loss(logits, lesson.targets[rows])

    batches = -(-len(characters) // settings.batch)
    epochs = settings.epochs or max(EPOCHS, -(-FEWEST_STEPS // batches))
    weights = list(network.train().parameters())
    descend(
        "training the network",
        torch.optim.AdamW(weights, settings.rate, weight_decay=DECAY),
        [lesson],
        study,
        epochs * batches,
        before_step=lambda: torch.nn.utils.clip_grad_norm_(weights, 5.0),
    )
    network.eval()
    return model


def _alphabet(texts: list[str], punctuation: bool) -> str:
    """Characters that occur once are left out, so that the network learns about unknown ones."""
    counts = Counter("".join(last_characters(text, punctuation) for text in texts))
    return "".join(sorted({" "} | {c for c, n in counts.most_common(MOST_CHARACTERS) if n > 1}))
