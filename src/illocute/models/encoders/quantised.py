"""An encoder's layers with 8-bit weights, in ONNX Runtime."""

import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np

from illocute._util.processor import int8_saturates
from illocute.errors import needs_extra
from illocute.models.encoders.encoder_network import EncoderNetwork

with needs_extra("onnx", "An encoder with 8-bit weights"):
    import onnxruntime
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

PROBES = ["Where did you put it?", "Sit.", "It was raining when we left, so we took the late bus."]
LEAST_COSINE = 0.95
"""Between a probe's vectors in 8 bits and in float32. A faulty export falls far short of it."""


class _Layers(torch.nn.Module):
    """All but the table of word vectors, which is large and costs no time."""

    def __init__(self, encoder: torch.nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        bias = (mask[:, None, None, :] - 1) * 1e4
        states = self.encoder(inputs_embeds=vectors, attention_mask=bias).last_hidden_state
        return (states * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True)


class QuantisedNetwork:
    """Gives nearly the logits of `network`, on a CPU, and several times as fast as in float32."""

    def __init__(self, network: EncoderNetwork) -> None:
        self._network = network.cpu().eval()
        names = ["vectors", "mask"]
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            full, small = Path(scratch, "full.onnx"), Path(scratch, "small.onnx")
            torch.onnx.export(
                _Layers(network.encoder).eval(),
                self._inputs([[0, 1, 0], [0, 1]]),
                full,
                input_names=names,
                dynamic_axes={name: [0, 1] for name in names},
                dynamo=False,
            )
            logging.disable(logging.WARNING)  # it advises a step that transformers do not need
            try:
                quantize_dynamic(
                    full,
                    small,
                    ["MatMul"],
                    per_channel=True,
                    reduce_range=int8_saturates(),
                    weight_type=QuantType.QInt8,
                )
            finally:
                logging.disable(logging.NOTSET)
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = torch.get_num_threads()
            self._session = onnxruntime.InferenceSession(small, options)

    @torch.no_grad()
    def _inputs(self, rows: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        ids, mask = self._network.inputs(rows).values()
        return self._network.encoder.get_input_embeddings()(ids), mask.float()

    def _mean_state(self, rows: list[list[int]]) -> torch.Tensor:
        vectors, mask = (tensor.numpy() for tensor in self._inputs(rows))
        return torch.from_numpy(self._session.run(None, {"vectors": vectors, "mask": mask})[0])

    @torch.no_grad()
    def is_faithful(self) -> bool:
        """Not every architecture survives the export."""
        rows = self._network.tokenize(PROBES)
        cosines = torch.cosine_similarity(self._mean_state(rows), self._network.mean_state(rows))
        return bool((cosines >= LEAST_COSINE).all())

    def _logits(self, rows: list[list[int]]) -> torch.Tensor:
        with torch.autocast("cpu", enabled=False):
            return self._network.head(self._mean_state(rows))

    def logits(self, texts: list[str]) -> np.ndarray:
        return self._network.each(texts, self._logits, self._network.head.out_features)
