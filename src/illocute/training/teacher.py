"""Fine-tuning a pretrained encoder."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from illocute.formats.examples import Examples
from illocute.models.encoder import Encoder
from illocute.models.encoder_network import EncoderNetwork
from illocute.models.hardware import mixed_precision
from illocute.training.descent import descend, like_length_batches
from illocute.training.settings import TeacherSettings


def fine_tune(
    examples: Examples, punctuation: bool, settings: TeacherSettings, seed: int
) -> Encoder:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = EncoderNetwork(settings.encoder, len(examples.scheme.labels), punctuation)
    # The word vectors are most of a multilingual encoder, and few of them occur in the labels.
    network.encoder.get_input_embeddings().requires_grad_(False)
    rows = network.tokenize(examples.texts)
    lengths = np.array([len(row) for row in rows])
    batches = [
        batch
        for _ in range(settings.epochs)
        for batch in like_length_batches(lengths, settings.batch, rng)
    ]
    targets = torch.as_tensor(examples.labels, dtype=torch.long, device=network.device)

    def losses() -> Iterator[torch.Tensor]:
        for batch in batches:
            with mixed_precision(network.device):
                logits = network([rows[i] for i in batch])
            yield torch.nn.functional.cross_entropy(logits, targets[batch])

    weights = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": weights},
        {"params": network.head.parameters(), "lr": 10 * settings.rate},
    ]
    network.train()
    descend(
        "fine-tuning",
        torch.optim.AdamW(groups, lr=settings.rate, fused=True),
        losses(),
        len(batches),
        before_step=lambda: torch.nn.utils.clip_grad_norm_(weights, 1.0),
    )
    return Encoder(examples.scheme, network.eval())
