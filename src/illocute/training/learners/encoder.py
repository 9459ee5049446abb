"""Fine-tuning a pretrained encoder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from illocute._util.storage import name_of
from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.base import WordVectors
from illocute.models.encoders.encoder import Encoder
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.augmentation import is_punctuated
from illocute.training.learners.base import SoftLearner
from illocute.training.settings import TeacherSettings
from illocute.training.shards import Shard

with needs_extra("train", "Training"):
    import torch

    from illocute._util.hardware import mixed_precision
    from illocute.training.learners.optimisation import (
        like_length_batches,
        optimise,
        soft_loss,
        steps_for,
    )

RATE_TIMES_WIDTH = 0.04
"""It gives the usual rates: 1e-4 for MiniLM, and 5e-5 for a network of BERT-base's width."""


class EncoderLearner(SoftLearner):
    """`settings` are the other fields of `TeacherSettings`. The rest follow from the data."""

    name = "the fine-tuned encoder"

    def __init__(self, encoder: str, **settings: Any) -> None:
        self._given, self.origin = settings, encoder

    def fit_shards(
        self, shards: Sequence[Shard], scheme: Scheme, seed: int, word_vectors: WordVectors | None
    ) -> Encoder:
        count = len(shards) * len(shards[0].texts)
        settings = TeacherSettings.for_size(count, self.origin, **self._given)
        return fine_tune(shards, scheme, is_punctuated(shards[0].texts), settings, seed)


def stored_encoder(
    examples: Examples, punctuation: bool, settings: TeacherSettings, seed: int, work: Path
) -> Path:
    """The folder in `work` of the encoder that these give. It is fine-tuned unless it is there."""
    scheme, labels = examples.scheme, examples.labels.tolist()
    key = name_of(scheme.names, examples.texts, labels, punctuation, settings, seed)
    if not (path := work / f"teacher-{key}").exists():
        model = fine_tune([Shard.of(examples)], scheme, punctuation, settings, seed)
        work.mkdir(parents=True, exist_ok=True)
        model.save(path)
    return path


def fine_tune(
    shards: Sequence[Shard],
    scheme: Scheme,
    punctuation: bool,
    settings: TeacherSettings,
    seed: int,
) -> Encoder:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = EncoderNetwork(settings.encoder, len(scheme.labels), punctuation)
    # The word vectors are most of a multilingual encoder, and few of them occur in the labels.
    network.encoder.get_input_embeddings().requires_grad_(False)

    def losses(shard: Shard) -> Iterator[torch.Tensor]:
        rows = network.tokenize(shard.texts)
        lengths = np.array([len(row) for row in rows])
        for batch in like_length_batches(lengths, settings.batch, rng):
            with mixed_precision(network.device):
                logits = network([rows[i] for i in batch])
            yield soft_loss(logits, shard.targets[batch])

    rate = settings.rate or RATE_TIMES_WIDTH / network.head.in_features
    weights = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": weights},
        {"params": network.head.parameters(), "lr": 10 * rate},
    ]
    network.train()
    optimise(
        "fine-tuning",
        torch.optim.AdamW(groups, lr=rate, fused=True),
        shards,
        losses,
        steps_for(shards, settings.batch, settings.epochs),
        before_step=lambda: torch.nn.utils.clip_grad_norm_(weights, 1.0),
    )
    return Encoder(scheme, network.eval())
