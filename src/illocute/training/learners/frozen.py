"""The Swedish paper's neural classifier: one linear layer on a frozen sentence encoder."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from illocute._util.storage import Memo, database, name_of
from illocute.data.scheme import Scheme
from illocute.errors import needs_extra
from illocute.models.base import WordVectors
from illocute.models.encoders.encoder import Encoder
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.augmentation import is_punctuated
from illocute.training.learners.base import SoftLearner
from illocute.training.settings import FrozenSettings
from illocute.training.shards import Shard

with needs_extra("train", "Training"):
    import torch

    from illocute.training.learners.optimisation import optimise, soft_loss, steps_for

AT_ONCE = 8192


class FrozenLearner(SoftLearner):
    """Each text is encoded once. Its vector is kept on disk, in `work` if that is given."""

    balance = 1.0

    def __init__(self, encoder: str, work: Path | None = None, **settings: Any) -> None:
        self.settings, self._work = FrozenSettings(encoder, **settings), work
        self.origin = f"the frozen {encoder}"

    def fit_shards(
        self, shards: Sequence[Shard], scheme: Scheme, seed: int, word_vectors: WordVectors | None
    ) -> Encoder:
        punctuation = is_punctuated(shards[0].texts)
        network = EncoderNetwork(self.settings.encoder, len(scheme.labels), punctuation)
        with vector_memo(network, self._work) as memo:
            for shard in shards:
                memo.fill(shard.texts, network.sentence_vectors)
            vectors = partial(memo.rows, compute=network.sentence_vectors)
            network.head = fit_head(shards, vectors, self.settings, seed).to(network.device)
        return Encoder(scheme, network.eval())


@contextmanager
def vector_memo(network: EncoderNetwork, work: Path | None, *kind: str) -> Iterator[Memo]:
    """Named by the `kind` of vectors and the weights, as a name can come to mean other weights."""
    weights = (w.detach().cpu().numpy().tobytes() for w in network.encoder.parameters())
    name = name_of(network.punctuation, list(map(zlib.crc32, weights)), *kind)
    with database(work and work / f"vectors-{name}.sqlite") as connection:
        yield Memo(connection, network.head.in_features)


def fit_head(
    shards: Sequence[Shard],
    vectors: Callable[[list[str]], np.ndarray],
    settings: FrozenSettings,
    seed: int,
) -> torch.nn.Linear:
    """Adam at a steady rate, on cross-entropy with weights that make the classes count equally."""
    torch.manual_seed(seed)
    rng, counts = np.random.default_rng(seed), sum(shard.targets.sum(0) for shard in shards)
    weights = np.sum(counts) / np.size(counts) / np.maximum(counts, 1)
    head = torch.nn.Linear(vectors(shards[0].texts[:1]).shape[1], len(weights))

    def losses(shard: Shard) -> Iterator[torch.Tensor]:
        order = rng.permutation(len(shard.texts))
        size = settings.batch * -(-AT_ONCE // settings.batch)
        for rows in np.split(order, range(size, len(order), size)):
            inputs = torch.from_numpy(vectors([shard.texts[row] for row in rows]))
            targets = shard.targets[rows] * weights
            for start in range(0, len(rows), settings.batch):
                batch = slice(start, start + settings.batch)
                yield soft_loss(head(inputs[batch]), targets[batch])

    optimiser = torch.optim.Adam(head.parameters(), settings.rate, fused=True)
    steps = steps_for(shards, settings.batch, settings.epochs)
    optimise("training the linear layer", optimiser, shards, losses, steps, steady=True)
    return head
