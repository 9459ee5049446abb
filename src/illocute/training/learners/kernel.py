"""Kernel ridge regression on a frozen encoder. On few examples, it beats fine-tuning."""

from pathlib import Path

import numpy as np

from illocute.errors import IllocuteError
from illocute.features.vectors import unit_length
from illocute.formats.examples import Examples
from illocute.models.base import Model
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.models.encoders.kernel import KernelEncoder, KernelHead, gaussian_kernel
from illocute.training.augmentation import is_punctuated
from illocute.training.learners.base import Learner
from illocute.training.shards import Shard

MOST_EXAMPLES = 5000
"""Memory grows with the square of their number, and time with the cube."""
NARROWNESS, RIDGE, SHARPNESS = 1.5, 0.05, 8


class KernelLearner(Learner):
    """Each text is encoded once, for all the trials."""

    trials, refits, name = 10, True, "the frozen encoder"

    def __init__(self, encoder: str | Path) -> None:
        self._encoder, self.origin = encoder, f"the frozen {encoder}"
        self._network: EncoderNetwork | None = None
        self._known: dict[str, np.ndarray] = {}

    def fit(self, examples: Examples, seed: int) -> KernelEncoder:
        if len(examples) > MOST_EXAMPLES:
            raise IllocuteError(
                f"--kind kernel takes up to {MOST_EXAMPLES:,} examples; use --kind encoder"
            )
        if self._network is None:
            self._network = EncoderNetwork(self._encoder, 1, is_punctuated(examples.texts))
        texts, targets = Shard.of(examples).with_label_texts(examples.scheme)
        vectors = unit_length(self._vectors(self._network, texts))
        spread = max(1 - (vectors.mean(0) ** 2).sum(), 1e-4)  # one less the mean cosine
        gamma = np.array([NARROWNESS / spread], np.float32)
        kernel, weights = gaussian_kernel(vectors, vectors, gamma), targets.sum(1)
        kernel[np.diag_indices_from(kernel)] += RIDGE / weights
        weight = SHARPNESS * np.linalg.solve(kernel, targets / weights[:, None])
        bias = np.zeros(targets.shape[1], np.float32)
        head = KernelHead(vectors, gamma, weight, bias, middle=np.ones(1, np.uint8))
        return KernelEncoder(examples.scheme, self._network, head)

    def logits(self, model: Model, examples: Examples) -> np.ndarray:
        assert isinstance(model, KernelEncoder)
        return model.head.logits(self._vectors(model.network, examples.texts))

    def _vectors(self, network: EncoderNetwork, texts: list[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, network.sentence_vectors(new, with_middle=True), strict=True))
        return np.array([self._known[text] for text in texts])
