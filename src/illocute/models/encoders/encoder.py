"""A Hugging Face encoder with one linear layer: fine-tuned, as a teacher, or frozen."""

import errno
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from illocute.data.predictions import Predictions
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
MANY = 256
"""Texts in a batch. For so many, exporting the network to 8 bits costs about what it saves."""


class Encoder(Scorer):
    kind = "encoder"
    threaded = False
    _is_stored = False
    """If so, no training will change its network."""

    def __init__(self, scheme: Scheme, network: EncoderNetwork) -> None:
        super().__init__(scheme, Normalisation(network.punctuation))
        self.network, self.word_vectors = network, network.word_vectors

    def logits(self, batch: Utterances) -> np.ndarray:
        return self._network_for(batch).logits(batch.texts)

    def predict_substituted(
        self, texts: list[str], batch: Utterances, rows: np.ndarray
    ) -> Predictions:
        """In the precision that the batch itself was labelled in."""
        if not self._is_stored:
            return super().predict_substituted(texts, batch, rows)
        return self.decide(Utterances(texts), self._network_for(batch).logits(texts))

    def _network_for(self, batch: Utterances) -> Any:
        """It depends on this batch alone, so that a resumed run gives the same scores."""
        return self._quickest if self._is_stored and len(batch) >= MANY else self.network

    @cached_property
    def _quickest(self) -> Any:
        """With 8-bit weights where PyTorch would use float32, if ONNX Runtime can take it."""
        from illocute._util.hardware import has_bfloat16

        if self.network.device.type == "cpu" and not has_bfloat16(self.network.device):
            with suppress(Exception):  # the extra is missing, or the exporter fails in its own way
                from illocute.models.encoders.quantised import QuantisedNetwork

                if (quantised := QuantisedNetwork(self.network)).is_faithful():
                    return quantised
        return self.network

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_quickest"}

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
        model = cls(config.scheme, network)
        model._is_stored = True
        return model
