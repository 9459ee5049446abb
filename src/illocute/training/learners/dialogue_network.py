"""The part of a dialogue model that compares a turn with its neighbours, in PyTorch."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from illocute.features.context import ABSENT, ECHOES, RELATIONS
from illocute.models.students.dialogue_kernel import NEVER, ContextWeights
from illocute.training.settings import DialogueSettings

SLOT_SPREAD = 0.8
"""Large, so that who spoke is learnt before the words of a small transcript are known by heart."""


def antecedent_slots(earlier: np.ndarray, antecedents: np.ndarray) -> np.ndarray:
    """A mask of the slots of earlier neighbours that hold a turn's antecedent."""
    return (earlier == (np.arange(len(earlier)) - antecedents)[:, None]) & (earlier != ABSENT)


class TurnComparison(nn.Module):
    """Labels turns from a summary of each, whatever has read them."""

    def __init__(self, labels: int, hints: int, settings: DialogueSettings) -> None:
        super().__init__()
        self.settings = settings
        summary, pair, hidden = settings.summary, settings.pair, settings.hidden
        slots = settings.back + settings.ahead
        self.roles = nn.Linear(summary, 2 * pair)
        self.slots = nn.Parameter(SLOT_SPREAD * torch.randn(slots, RELATIONS, pair))
        self.echoes = nn.Linear(ECHOES, pair, bias=False)
        self.scene = nn.Linear(summary + slots * pair, hidden)
        self.pointer = nn.Linear(hidden, settings.back)
        self.appeal = nn.Linear(pair, 1, bias=False)
        self.focus = nn.Linear(hidden + pair, hidden)
        self.verdict = nn.Linear(summary + hidden, labels)
        self.hint = nn.Linear(summary + hidden, max(hints, 1))

    def forward(
        self,
        summaries: torch.Tensor,
        neighbours: torch.Tensor,
        relations: torch.Tensor,
        echoes: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The logits of each turn's label, of its antecedent's slot, and of its hint."""
        back, present = self.settings.back, neighbours != ABSENT
        summaries = summaries.relu()
        own, others = self.roles(summaries).float().chunk(2, 1)
        slots = torch.arange(neighbours.shape[1], device=summaries.device)
        pairs = (
            own[:, None]
            + functional.embedding(neighbours.clamp(min=0), others)
            + functional.embedding(slots * RELATIONS + relations, self.slots.flatten(0, 1))
            + functional.pad(self.echoes(echoes), (0, 0, 0, self.settings.ahead))
        ).relu() * present.unsqueeze(2)
        scene = self.scene(self._dropped(summaries, pairs.flatten(1))).relu()
        pointers = (self.pointer(scene) + self.appeal(pairs[:, :back]).squeeze(2)).float()
        pointers = pointers.masked_fill(~present[:, :back], NEVER)
        antecedent = (pointers.softmax(1).unsqueeze(2) * pairs[:, :back]).sum(1)
        focus = self.focus(torch.cat([scene, antecedent], 1)).relu() + scene
        last = self._dropped(summaries, focus)
        return self.verdict(last).float(), pointers, self.hint(last).float()

    def _dropped(self, *parts: torch.Tensor) -> torch.Tensor:
        return functional.dropout(torch.cat(parts, 1), self.settings.dropout, self.training)

    @torch.no_grad()
    def context_weights(self) -> ContextWeights:
        layers = (self.roles, self.scene, self.pointer, self.focus, self.verdict)
        dense = [torch.cat([layer.weight.T, layer.bias[None]]) for layer in layers]
        arrays = (*dense, self.slots, self.echoes.weight.T, self.appeal.weight[0])
        return ContextWeights(*(array.detach().cpu().contiguous().numpy() for array in arrays))
