"""A frozen encoder that labels a text by how near it is to each stored example."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.features.vectors import unit_length
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.encoders.encoder import ENCODER, Encoder
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.models.folder import Config

LAYOUT = {
    "examples": (np.float32, "examples hidden"),
    "gamma": (np.float32, "one"),
    "weight": (np.float32, "examples labels"),
    "bias": (np.float32, "labels"),
    "middle": (np.uint8, "one"),
}


def gaussian_kernel(vectors: np.ndarray, examples: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    return np.exp(gamma * (unit_length(vectors) @ examples.T - 1))


class KernelHead(NamedTuple):
    examples: np.ndarray
    """Their vectors, of length 1."""
    gamma: np.ndarray
    weight: np.ndarray
    bias: np.ndarray
    middle: np.ndarray = np.zeros(1, np.uint8)
    """Whether the vectors take in the encoder's middle layer. A stored model can lack this."""

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return gaussian_kernel(vectors, self.examples, self.gamma) @ self.weight + self.bias


class KernelEncoder(Encoder):
    """Far from all the examples, the labels become equally likely."""

    kind = "kernel"

    def __init__(self, scheme: Scheme, network: EncoderNetwork, head: KernelHead) -> None:
        super().__init__(scheme, network)
        self.head = head

    def vectors(self, texts: list[str]) -> np.ndarray:
        return self.network.sentence_vectors(texts, bool(self.head.middle.item()))

    def logits(self, batch: Utterances) -> np.ndarray:
        return self.head.logits(self.vectors(batch.texts))

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        self.head.weight[:] *= factor
        self.head.bias[:] = self.head.bias * factor + shift

    def head_arrays(self) -> dict[str, np.ndarray]:
        return self.head._asdict()

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        labels = len(config.scheme.labels)
        network = EncoderNetwork(path / ENCODER, labels, config.normalisation.punctuation)
        sizes = {"labels": labels, "hidden": network.head.in_features, "one": 1}
        layout = dict(LAYOUT)
        if "middle" not in folder.array_names(path):
            del layout["middle"]
        return cls(config.scheme, network, KernelHead(**folder.read_arrays(path, layout, **sizes)))
