"""The student as a PyTorch network, and its folding into the tables that tag."""

from math import log
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from illocute.features.ngrams import ORDERS
from illocute.features.units import END, UNKNOWN
from illocute.models.students.student import Weights
from illocute.models.students.student_kernel import PLACES, REACH, WIDTH
from illocute.models.students.windows import Factors, Windows
from illocute.training.settings import StudentSettings

INITIAL_SPREAD = 0.3
VECTOR_DROPOUT = 0.1
PHRASE_DROPOUT = 0.3
LENGTH_STEP = 1.8
AT_ONCE = 8192


class StudentNetwork(nn.Module):
    parts: torch.Tensor
    pretrained: torch.Tensor | None
    earlier_vectors: torch.Tensor | None

    def __init__(
        self,
        parts: np.ndarray,
        pretrained: np.ndarray | None,
        buckets: int,
        labels: int,
        settings: StudentSettings,
    ) -> None:
        super().__init__()
        self.settings, size = settings, settings.vector
        self.register_buffer("parts", torch.from_numpy(parts))
        self.register_buffer("pretrained", None if pretrained is None else torch.tensor(pretrained))
        self.register_buffer("earlier_vectors", None)
        spread = INITIAL_SPREAD if pretrained is None else 0.0
        self.own_vectors = nn.Parameter(spread * torch.randn(len(parts), size))
        self.part_vectors = nn.Parameter(spread * torch.randn(int(parts.max()) + 1, size))
        self.phrases = nn.Parameter(torch.zeros(buckets, labels), buckets > 1)
        self.projection = nn.Linear(1 if pretrained is None else pretrained.shape[1], size, False)
        self.adapter = nn.Sequential()
        if pretrained is not None and settings.adapter:
            widen = nn.Linear(pretrained.shape[1], settings.adapter)
            self.adapter.extend([widen, nn.GELU(), nn.Linear(settings.adapter, size, False)])
        self.convolution = nn.Linear(WIDTH * size + 2 * PLACES, settings.channels)
        self.hidden = nn.Linear(settings.channels, settings.hidden)
        self.output = nn.Linear(settings.channels + settings.hidden, labels)

    def vectors(self, units: torch.Tensor) -> torch.Tensor:
        parts = self.parts[units]
        shared = functional.embedding_bag(parts, self.part_vectors, mode="sum", padding_idx=0)
        count = (parts > 0).sum(1, keepdim=True).clamp(min=1)
        vectors = functional.embedding(units, self.own_vectors) + shared * count.rsqrt()
        if self.earlier_vectors is not None:
            vectors = vectors + self.earlier_vectors[units]
        if self.pretrained is not None:
            pretrained = self.pretrained[units]
            vectors = vectors + self.projection(pretrained)
            vectors = vectors + self.adapter(pretrained) if self.adapter else vectors
        return vectors

    def forward(
        self, units: torch.Tensor, ngrams: torch.Tensor, counts: torch.Tensor
    ) -> torch.Tensor:
        """Logits for texts of `counts` units each, whose units and n-grams stand end to end."""
        if self.training:
            hide = torch.rand(units.shape, device=units.device) < self.settings.unit_dropout
            units = units.masked_fill(hide & (units > END), UNKNOWN)
        distinct, index = units.unique(return_inverse=True)
        vectors = functional.embedding(index, self.vectors(distinct))
        starts, order = counts.cumsum(0) - counts, counts.argsort()
        # Texts of like length are pooled together, so that little work goes into padding.
        sizes = counts[order].log().div(log(LENGTH_STEP)).long().unique(return_counts=True)[1]
        groups = [self._pooled(vectors, starts[g], counts[g]) for g in order.split(sizes.tolist())]
        pooled = torch.cat(groups)[order.argsort()]
        pooled = functional.dropout(pooled, self.settings.dropout, self.training)

        weights = counts.rsqrt().repeat_interleave(counts * ORDERS)
        phrases = functional.embedding_bag(
            ngrams.flatten(),
            self.phrases,
            starts * ORDERS,
            mode="sum",
            per_sample_weights=functional.dropout(weights, PHRASE_DROPOUT, self.training),
        )
        return self.output(torch.cat([pooled, self.hidden(pooled).relu()], 1)).float() + phrases

    def _pooled(
        self, vectors: torch.Tensor, starts: torch.Tensor, counts: torch.Tensor
    ) -> torch.Tensor:
        length = int(counts.max())
        position = torch.arange(length, device=counts.device).expand(len(counts), length)
        inside = (position < counts[:, None]).unsqueeze(2)
        rows = functional.embedding((starts[:, None] + position) * inside[:, :, 0], vectors)
        keep = functional.dropout(torch.ones_like(rows[:, :1]), VECTOR_DROPOUT, self.training)
        padded = functional.pad(rows * (inside * keep), (0, 0, REACH, REACH))
        places = [
            functional.one_hot(steps.clamp(0, PLACES - 1), PLACES).to(padded.dtype)
            for steps in (position, counts[:, None] - 1 - position)
        ]
        windows = torch.cat([*(padded[:, k : k + length] for k in range(WIDTH)), *places], 2)
        return (self.convolution(windows) * inside).max(1).values.relu().float()

    def groups(self) -> list[dict[str, Any]]:
        """The weights, with their learning rates."""
        layers = (self.projection, self.adapter, self.convolution, self.hidden, self.output)
        return [
            {"params": [weight for layer in layers for weight in layer.parameters()]},
            {"params": [self.own_vectors, self.part_vectors], "lr": self.settings.vector_rate},
            {"params": [self.phrases], "lr": self.settings.phrase_rate},
        ]

    @torch.no_grad()
    def unfold(self, weights: Weights) -> None:
        """Take on folded weights of the same sizes, so that their training can go on.

        Their vectors stay as they are, and all that is learnt of a unit is added to them.
        """
        self.earlier_vectors, taps = _factors(weights.windows, self.settings.vector)
        places, phrases, phrase_steps, hidden, hidden_bias, output, output_bias = (
            torch.tensor(array, dtype=torch.float32) for array in weights[1:]
        )
        for learnt in (self.own_vectors, self.part_vectors, self.projection.weight):
            learnt.zero_()
        for last in self.adapter[-1:].parameters():
            last.zero_()
        # Folding lost each channel's scale. Any scale gives the same answers, and this one trains.
        steps = 1 / taps.flatten(0, 1).norm(dim=0).clamp(min=1e-6)
        places = places.unflatten(0, (PLACES, PLACES))
        rows = [taps.transpose(0, 1).flatten(0, 1), places.mean(1), places.mean(0)]
        self.convolution.weight.copy_((torch.cat(rows) * steps).T)
        self.convolution.bias.copy_(-places.mean((0, 1)) * steps)
        self.phrases.copy_(phrases * phrase_steps)
        self.hidden.weight.copy_(hidden / steps)
        self.hidden.bias.copy_(hidden_bias)
        self.output.weight.copy_(output / functional.pad(steps, (0, len(hidden)), value=1.0))
        self.output.bias.copy_(output_bias)

    @torch.no_grad()
    def fold(self) -> Weights:
        """Round the vectors and their windows to eight bits, and move the scales on."""
        self.cpu()
        chunks = [self.vectors(units) for units in torch.arange(len(self.parts)).split(AT_ONCE)]
        taps, from_start, from_end = self.convolution.weight.split(
            [WIDTH * self.settings.vector, PLACES, PLACES], 1
        )
        taps = taps.unflatten(1, (WIDTH, -1)).permute(2, 1, 0)
        peaks = torch.stack([chunk.matmul(taps.flatten(1)).abs().amax(0) for chunk in chunks])
        largest, vectors = peaks.view(-1, self.settings.channels).amax(0), torch.cat(chunks)
        places = (from_start.T[:, None] + from_end.T + self.convolution.bias).flatten(0, 1)
        steps = torch.maximum(largest / 127, places.abs().amax(0) / 30_000)
        vector_steps = (vectors.abs().amax(1) / 127).clamp(min=1e-12)
        phrase_steps = (self.phrases.abs().amax(0) / 127).clamp(min=1e-12)
        arrays = (
            (vectors / vector_steps[:, None]).round().to(torch.int8),
            vector_steps,
            taps / steps,
            (places / steps).round().to(torch.int16),
            (self.phrases / phrase_steps).round().to(torch.int8),
            phrase_steps,
            self.hidden.weight * steps,
            self.hidden.bias,
            self.output.weight * functional.pad(steps, (0, self.settings.hidden), value=1.0),
            self.output.bias,
        )
        folded = [array.detach().contiguous().numpy() for array in arrays]
        return Weights(Windows(Factors(*folded[:3])), *folded[3:])


def _factors(windows: Windows, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The units' vectors and the taps. Windows that were stored multiplied out are factorised."""
    arrays = {name: torch.tensor(a, dtype=torch.float32) for name, a in windows.arrays().items()}
    if "taps" in arrays:
        return arrays["vectors"] * arrays["vector_steps"][:, None], arrays["taps"]
    table = arrays["windows"][:-1].flatten(1)
    axes = torch.linalg.eigh(table.T @ table).eigenvectors.T[-size:]
    vectors = table @ axes.T
    spreads = vectors.std(0).sqrt()
    spreads *= (vectors / spreads).std() / INITIAL_SPREAD
    return vectors / spreads, (spreads[:, None] * axes).unflatten(1, (WIDTH, -1))
