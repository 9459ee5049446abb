"""Fine-tuning a pretrained encoder."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from illocute._util.hardware import mixed_precision
from illocute.data.scheme import Scheme
from illocute.models.encoders.encoder import Encoder
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.descent import descend, like_length_batches, soft_loss, steps_for
from illocute.training.lessons import Lesson
from illocute.training.settings import TeacherSettings


def fine_tune(
    lessons: Sequence[Lesson],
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

    def study(lesson: Lesson) -> Iterator[torch.Tensor]:
        rows = network.tokenize(lesson.texts)
        lengths = np.array([len(row) for row in rows])
        for batch in like_length_batches(lengths, settings.batch, rng):
            with mixed_precision(network.device):
                logits = network([rows[i] for i in batch])
            yield soft_loss(logits, lesson.targets[batch])

    weights = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": weights},
        {"params": network.head.parameters(), "lr": 10 * settings.rate},
    ]
    network.train()
    descend(
        "fine-tuning",
        torch.optim.AdamW(groups, lr=settings.rate, fused=True),
        lessons,
        study,
        steps_for(lessons, settings.batch, settings.epochs),
        before_step=lambda: torch.nn.utils.clip_grad_norm_(weights, 1.0),
    )
    return Encoder(scheme, network.eval())
