"""A pretrained encoder that reads runs of turns at once, so that each token is read only once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from illocute.data.normalisation import ends_of
from illocute.data.utterances import NOBODY, Utterances
from illocute.features.context import RELATIONS, UNTOLD, Neighbours, echoes_of, neighbours_of
from illocute.models.encoders.encoder_network import EncoderNetwork
from illocute.training.learners.dialogue_network import TurnComparison
from illocute.training.settings import DialogueSettings

COMPARISON = DialogueSettings(summary=256, pair=64, hidden=192, back=4, ahead=3)
ROW_TOKENS, TURN_TOKENS = 80, 18
"""Of a longer turn, the start and the end are read."""
DISTANCE_BIAS = (0.0, -2.0, -3.0, -3.5, -4.0)
"""On attention to a turn so many away. An encoder that was trained on lone sentences starts out
reading each turn much as it used to."""
UNRELATED = -1e4


class Outputs(NamedTuple):
    logits: torch.Tensor
    pointers: torch.Tensor
    """The logits of each earlier neighbour as the antecedent."""
    around: Neighbours


class DialogueEncoder(nn.Module):
    """Each turn starts with a separator, and its tokens carry a mark for a change of speaker.

    The turns' pooled states are then compared as a student's summaries are.
    """

    def __init__(self, source: str, labels: int) -> None:
        super().__init__()
        self.pretrained = EncoderNetwork(source, COMPARISON.summary, punctuation=True)
        encoder = self.pretrained.encoder
        encoder.set_attn_implementation("eager")  # with a bias, it learns a third faster on a CPU
        table = encoder.get_input_embeddings().requires_grad_(False).weight
        self.marks = nn.Parameter(0.2 * table.std() * torch.randn(RELATIONS, table.shape[1]))
        self.ending = nn.Linear(table.shape[1], COMPARISON.summary)
        self.comparison = TurnComparison(labels, 0, COMPARISON)
        self.salience = nn.Buffer(torch.zeros(len(table)))
        self.to(self.pretrained.device)

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """With the token that opens a text, but not the one that closes it."""
        special = set(self.pretrained.tokenizer.all_special_ids)
        rows = (row or [0] for row in self.pretrained.tokenize(texts))
        opened = (row[:-1] if row[1:] and row[-1] in special else row for row in rows)
        return [ends_of(row, TURN_TOKENS) for row in opened]

    def count_words(self, texts: Sequence[str]) -> None:
        """Learn how rare each token is, and so how much it means when a turn repeats it."""
        counts = np.bincount(np.concatenate(self.tokens(texts)), minlength=len(self.salience))
        rarity = np.log((counts.max() + 1) / (counts + 1))
        self.salience[:] = torch.tensor(rarity / rarity.max())

    def forward(self, batch: Utterances) -> Outputs:
        rows, device = self.tokens(batch.texts), self.pretrained.device
        tokens, offsets = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        around = neighbours_of(batch.turns, batch.packed.endings, COMPARISON.back, COMPARISON.ahead)
        salience = self.salience.cpu().numpy()
        echoes = echoes_of(tokens, offsets, salience, around.rows, COMPARISON.back)
        slots = [torch.tensor(array.astype(np.int64), device=device) for array in around]
        summaries = self._summaries(tokens, offsets, *batch.turns)
        echoed = torch.tensor(echoes, device=device)
        logits, pointers, _ = self.comparison(summaries, *slots, echoed)
        return Outputs(logits, pointers, around)

    def _summaries(
        self, tokens: np.ndarray, offsets: np.ndarray, speakers: np.ndarray, dialogues: np.ndarray
    ) -> torch.Tensor:
        encoder, device = self.pretrained.encoder, self.pretrained.device
        places = _rows(offsets)
        lengths, present = np.diff(offsets), places >= 0
        turns = np.repeat(np.arange(len(lengths)), lengths)[places]
        marks = np.where(speakers == NOBODY, UNTOLD, np.diff(speakers, prepend=NOBODY) != 0)
        own = np.where(present, dialogues[turns], dialogues.min() - 1)
        bias = np.take(DISTANCE_BIAS, abs(turns[:, None] - turns[:, :, None]), mode="clip")
        bias[own[:, None] != own[:, :, None]] = UNRELATED

        def tensor(array: np.ndarray) -> torch.Tensor:
            return torch.tensor(array, device=device)

        vectors = encoder.get_input_embeddings()(tensor(tokens[places]))
        states = encoder(
            inputs_embeds=vectors + nn.functional.embedding(tensor(marks[turns]), self.marks),
            attention_mask=tensor(bias[:, None].astype(np.float32)),
        ).last_hidden_state[tensor(present)]
        means = torch.segment_reduce(states.float(), "mean", lengths=tensor(lengths))
        return self.pretrained.head(means) + self.ending(states[tensor(offsets[1:] - 1)])


def _rows(offsets: np.ndarray) -> np.ndarray:
    """The places of the tokens in rows of whole turns, of about one length, padded with -1."""
    count = -(-offsets[-1] // ROW_TOKENS)
    wanted = np.linspace(0, offsets[-1], count + 1)
    cuts = np.unique(offsets[abs(offsets - wanted[:, None]).argmin(1)])
    places = cuts[:-1, None] + np.arange(np.diff(cuts).max())
    return np.where(places < cuts[1:, None], places, -1)
