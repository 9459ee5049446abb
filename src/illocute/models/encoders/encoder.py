"""A Hugging Face encoder with one linear layer: fine-tuned, as a teacher, or frozen."""

import errno
from pathlib import Path
from typing import Self

import numpy as np

from illocute.data.scheme import Scheme
from illocute.data.utterances import Utterances
from illocute.errors import first_line
from illocute.models import folder
from illocute.models.base import Preprocessors
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.models.folder import Config, Normalisation
from illocute.models.scorer import Scorer

ENCODER = "encoder"
HEAD = {"weight": (np.float32, "labels hidden"), "bias": (np.float32, "labels")}


class Encoder(Scorer):
    kind = "encoder"
    threaded = False

    def __init__(self, scheme: Scheme, network: EncoderNetwork) -> None:
        super().__init__(scheme, Normalisation(network.punctuation))
        self.network, self.word_vectors = network, network.word_vectors

    def logits(self, batch: Utterances) -> np.ndarray:
        return self.network.logits(batch.texts)

    def rescale(self, factor: float, shift: np.ndarray) -> None:
        weight, bias = self.network.head.weight.data, self.network.head.bias.data
        weight *= factor
        bias.mul_(factor).add_(bias.new_tensor(shift))

    def write(self, path: Path) -> None:
        try:
            self.network.encoder.save_pretrained(path / ENCODER)
            self.network.tokenizer.save_pretrained(path / ENCODER)
        except Exception as error:  # for a full disk, tokenizers raises a bare Exception
            raise OSError(errno.EIO, first_line(error)) from error
        folder.write_arrays(path, self.head_arrays())

    def head_arrays(self) -> dict[str, np.ndarray]:
        return {name: x.cpu().numpy() for name, x in self.network.head.state_dict().items()}

    @classmethod
    def read(cls, path: Path, config: Config, preprocessors: Preprocessors) -> Self:
        labels = len(config.scheme.labels)
        network = EncoderNetwork(path / ENCODER, labels, config.normalisation.punctuation)
        head = folder.read_arrays(path, HEAD, labels=labels, hidden=network.head.in_features)
        for name, weights in network.head.state_dict().items():
            weights.copy_(weights.new_tensor(head[name]))
        return cls(config.scheme, network)
