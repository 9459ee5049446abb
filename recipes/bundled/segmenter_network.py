"""The segmenter's network for sentences in PyTorch, and its training loop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from illocute.features.gaps import Words
from illocute.features.words import keys_of
from illocute.models.students.segmenter_kernel import CLUES, SentenceWeights

VECTOR, STATE, HIDDEN = 32, 48, 32
STYLES = 3
"""Sentences; and acts as MRDA and as AMI cut them, which only help to learn the first."""
WORDS_A_STEP, LONGEST = 3072, 96


class WordRows(NamedTuple):
    """Texts as the network reads them, with a row for each word."""

    offsets: np.ndarray
    inputs: np.ndarray
    """The unit, the clues and the style."""
    targets: np.ndarray
    """Whether the gap after the word is a boundary."""
    weights: np.ndarray


def commonest_keys(
    codes: np.ndarray, words: Words, table: np.ndarray, sizes: tuple[int, ...]
) -> np.ndarray:
    """The commonest words, and the commonest endings of the rarer ones."""
    chosen, starts, ends = [], words.starts, words.ends
    for last, size in enumerate(sizes):
        keys = keys_of(codes, starts, ends, table, last)
        distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[:size]
        chosen.append(distinct[commonest[counts[commonest] > 2]])
        if not last:
            rare = counts[places] < 20
            starts, ends = starts[rare], ends[rare]
    return np.unique(np.concatenate(chosen))


class Network(nn.Module):
    def __init__(self, units: int) -> None:
        super().__init__()
        self.vectors = nn.Embedding(units, VECTOR, sparse=True)
        self.clues = nn.Embedding(CLUES + STYLES, VECTOR)
        self.lstm = nn.LSTM(VECTOR, STATE, bidirectional=True)
        self.hidden, self.output = nn.Linear(2 * STATE, HIDDEN), nn.Linear(HIDDEN, 1)
        nn.init.normal_(self.vectors.weight, std=0.05)
        nn.init.normal_(self.clues.weight, std=0.1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """From places by texts by inputs, to a score for each gap."""
        vectors = self.vectors(inputs[..., 0])
        kept = (torch.rand(vectors.shape) > 0.2) / 0.8 if self.training else 1
        present = torch.zeros(*inputs.shape[:2], CLUES + STYLES).scatter_(2, inputs[..., 1:], 1)
        clues = present @ self.clues.weight  # far quicker to learn than by looking up
        states, _ = self.lstm(vectors * kept + clues)
        sides = torch.cat([states[:-1, :, :STATE], states[1:, :, STATE:]], 2)
        return self.output(self.hidden(sides).relu())[..., 0]

    def weights(self) -> SentenceWeights:
        found = {name: value.detach().numpy() for name, value in self.named_parameters()}

        def both(name: str) -> np.ndarray:
            return np.stack([found[f"lstm.{name}_l0{way}"].T for way in ("", "_reverse")])

        vectors, clues = found["vectors.weight"], found["clues.weight"]
        steps = np.abs(vectors).max(1) / np.float32(127)
        return SentenceWeights(
            np.rint(vectors / steps[:, None]).astype(np.int8),
            steps,
            clues[:CLUES],
            clues[CLUES],
            both("weight_ih"),
            both("weight_hh"),
            both("bias_ih") + both("bias_hh"),
            found["hidden.weight"].T.reshape(2, STATE, HIDDEN),
            found["hidden.bias"],
            found["output.weight"][0],
            found["output.bias"],
        )


def _batches(offsets: np.ndarray, rng: np.random.Generator) -> Iterator[list[np.ndarray]]:
    """Each step has a few blocks of word numbers. The texts of a block are equally long."""
    starts, lengths = offsets[:-1], np.minimum(np.diff(offsets), LONGEST)
    blocks = []
    for length in range(2, LONGEST + 1):
        chosen = rng.permutation(starts[lengths == length])
        if len(chosen):
            shares = np.array_split(chosen, -(-len(chosen) * length * 2 // WORDS_A_STEP))
            blocks += [share + np.arange(length)[:, None] for share in shares]
    order = rng.permutation(len(blocks))
    return ([blocks[i] for i in order[at : at + 2]] for at in range(0, len(order), 2))


def step_down(rates: dict[torch.optim.Optimizer, float], dense: list, done: float) -> None:
    """Take a step with each optimiser, at a rate that falls to zero as the training is `done`."""
    nn.utils.clip_grad_norm_(dense, 0.5)
    for optimiser, rate in rates.items():
        optimiser.param_groups[0]["lr"] = rate * (1 - done)
        optimiser.step()
        optimiser.zero_grad()


def train(network: Network, draw: Callable[[], WordRows], epochs: int) -> None:
    """`draw` gives new texts for each epoch."""
    rng = np.random.default_rng(0)
    dense = [value for name, value in network.named_parameters() if name != "vectors.weight"]
    rates = {
        torch.optim.SparseAdam([network.vectors.weight]): 0.014,
        torch.optim.Adam(dense, fused=True): 0.01,
    }
    for epoch in range(epochs):
        offsets, inputs, *wanted = draw()
        steps = list(_batches(offsets, rng))
        for step, blocks in enumerate(steps):
            for block in blocks:
                targets, weights = (torch.from_numpy(x[block[:-1]]).float() for x in wanted)
                scores = network(torch.from_numpy(inputs[block]).long())
                loss = nn.functional.binary_cross_entropy_with_logits(
                    scores, targets, weights, reduction="sum"
                )
                (loss / WORDS_A_STEP).backward()
            step_down(rates, dense, (epoch + step / len(steps)) / epochs)
