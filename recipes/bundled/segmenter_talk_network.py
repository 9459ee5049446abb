"""The segmenter's network for talk in PyTorch, and its training loop."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit
from torch import nn

from illocute.features.gap_clues import TALK_CLUES
from illocute.features.vectors import in_eight_bits
from illocute.models.students.segmenter_talk_kernel import (
    AHEAD,
    CHANNELS,
    FEATURES,
    HIDDEN,
    LOCAL,
    STATE,
    TalkWeights,
)
from illocute.models.students.student_kernel import WIDTH
from illocute.models.students.windows import Factors
from recipes.bundled.segmenter_network import step_down

VECTOR, WORDS_A_STEP, DROPOUT = 48, 2048, 0.3
OUTPUTS = ACTS, BROKEN_OFF, AMI_ACTS, SENTENCES = range(4)
"""Only the first two are kept. The others let it learn from texts that are not cut as MRDA is."""


class TalkRows(NamedTuple):
    """Texts one after another, each between START and END, with a row for each word."""

    units: np.ndarray
    clues: np.ndarray
    inner: np.ndarray
    """Whether the gap after it is between two words."""
    targets: np.ndarray
    taught: np.ndarray
    """For each output, whether it learns from this gap."""


@njit(fastmath=True)
def _remembered(new: np.ndarray, keeps: np.ndarray) -> np.ndarray:
    states = new.copy()
    for at in range(1, len(new)):
        for k in range(STATE):
            states[at, k] += keeps[at, k] * (states[at - 1, k] - new[at, k])
    return states


@njit(fastmath=True)
def _passed_back(slopes: np.ndarray, keeps: np.ndarray) -> np.ndarray:
    slopes = slopes.copy()
    for at in range(len(slopes) - 1, 0, -1):
        for k in range(STATE):
            slopes[at - 1, k] += keeps[at, k] * slopes[at, k]
    return slopes


class _Memory(torch.autograd.Function):
    """Each state is a mix of the one before and what is new. The first must keep nothing."""

    @staticmethod
    def forward(context: Any, new: torch.Tensor, keeps: torch.Tensor) -> torch.Tensor:
        states = torch.from_numpy(_remembered(new.contiguous().numpy(), keeps.numpy()))
        context.save_for_backward(new, keeps, states)
        return states

    @staticmethod
    def backward(context: Any, slopes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        new, keeps, states = context.saved_tensors
        slopes = torch.from_numpy(_passed_back(slopes.contiguous().numpy(), keeps.numpy()))
        return slopes * (1 - keeps), slopes * (states.roll(1, 0) - new)


class TalkNetwork(nn.Module):
    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        start = torch.from_numpy(vectors).float() + 0.05 * torch.randn(vectors.shape)
        self.vectors = nn.Embedding.from_pretrained(start, freeze=False, sparse=True)
        self.clues = nn.Parameter(0.05 * torch.randn(TALK_CLUES, VECTOR))
        self.convolution = nn.Linear(WIDTH * VECTOR, CHANNELS)
        self.hidden, self.output = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, len(OUTPUTS))

    def forward(self, units: np.ndarray, clues: np.ndarray, inner: np.ndarray) -> torch.Tensor:
        vectors = self.vectors(torch.from_numpy(units))
        if self.training:
            vectors = vectors * ((torch.rand(vectors.shape) > DROPOUT) / (1 - DROPOUT))
        bits = np.unpackbits(clues[:, None].view(np.uint8), 1, TALK_CLUES, bitorder="little")
        vectors = vectors + torch.from_numpy(bits).float() @ self.clues
        windows = torch.cat([vectors.roll(tap - AHEAD, 0) for tap in range(WIDTH)], 1)
        features, keeps = self.convolution(windows).split([FEATURES, 2 * STATE], 1)
        left, right, local = features.relu().split([STATE, STATE, LOCAL], 1)
        from_left, from_right = nn.functional.hardsigmoid(keeps).split(STATE, 1)
        linked = torch.from_numpy(inner[:-1] & inner[1:])[:, None].float()
        from_left = from_left * nn.functional.pad(linked, (0, 0, 1, 0))
        from_right = from_right * nn.functional.pad(linked, (0, 0, 0, 1))
        left = _Memory.apply(left, from_left)
        right = _Memory.apply(right.flip(0), from_right.flip(0)).flip(0)
        return self.output(self.hidden(torch.cat([left, right, local], 1)).relu())

    def arrays(self) -> dict[str, np.ndarray]:
        found = {name: value.detach().numpy() for name, value in self.named_parameters()}
        vectors = np.vstack([found["vectors.weight"], found["clues"]])
        taps = found["convolution.weight"].reshape(CHANNELS, WIDTH, VECTOR).T
        steps = np.abs(np.tensordot(vectors, taps, 1)).max((0, 1)) / 127
        factors = Factors(*in_eight_bits(vectors), taps / steps)
        bias = found["convolution.bias"].copy()
        steps[FEATURES:], bias[FEATURES:] = steps[FEATURES:] / 6, bias[FEATURES:] / 6 + 0.5
        weights = TalkWeights(
            steps,
            bias,
            np.vstack([found["hidden.weight"].T, found["hidden.bias"]]),
            found["output.weight"][:AMI_ACTS],
            found["output.bias"][:AMI_ACTS].copy(),
        )
        return {f"talk_{name}": x for name, x in (factors._asdict() | weights._asdict()).items()}


def train(network: TalkNetwork, draw: Callable[[], TalkRows], epochs: int) -> None:
    """`draw` gives new texts for each epoch."""
    dense = [value for name, value in network.named_parameters() if name != "vectors.weight"]
    rates = {
        torch.optim.SparseAdam([network.vectors.weight]): 0.01,
        torch.optim.AdamW(dense, weight_decay=0.05, fused=True): 0.006,
    }
    for epoch in range(epochs):
        drawn = draw()
        for start in range(0, len(drawn.units) - WORDS_A_STEP, WORDS_A_STEP):
            batch = [column[start : start + WORDS_A_STEP] for column in drawn]
            targets, taught = (torch.from_numpy(column).float() for column in batch[3:])
            loss = nn.functional.binary_cross_entropy_with_logits(
                network(*batch[:3]), targets[:, None].expand_as(taught), taught, reduction="sum"
            )
            (loss / WORDS_A_STEP).backward()
            step_down(rates, dense, (epoch + start / len(drawn.units)) / epochs)
