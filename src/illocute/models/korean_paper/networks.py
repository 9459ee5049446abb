"""The networks of Cho and colleagues: branches that sum up the text or the sound, and an MLP."""

from collections.abc import Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from illocute.audio.mel import BANDS, FRAMES
from illocute.errors import needs_extra

with needs_extra("train", "A network of the Korean paper"):
    import torch
    from torch import nn

    from illocute._util.hardware import best_device

CHARACTERS = 50
PADDING, UNKNOWN, FIRST_CHARACTER = 0, 1, 2
DROPOUT = 0.3


class Shape(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults give the sizes in the paper's Table 3."""

    version: Literal[1] = 1
    width: Annotated[int, msgspec.Meta(ge=2, le=512)] = 64
    """The LSTM's state in each direction. All other layers are in proportion."""
    vector: Annotated[int, msgspec.Meta(ge=1, le=1024)] = 100


class Attentive(nn.Module):
    """A BiLSTM, whose states are weighted by their likeness to a learnt context vector.

    Steps of padding, which are all zeros, get no weight.
    """

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, width, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, 1, bias=False)
        )
        self.size = 2 * width

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        states, _ = self.lstm(steps)
        weights = self.attention(states).masked_fill(~steps.any(2, keepdim=True), -1e4)
        return (weights.softmax(1) * states).sum(1)


class TextConvolutions(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        filters = width // 2
        self.layers = nn.Sequential(
            *(nn.Conv1d(inputs, filters, 3), nn.ReLU(), nn.MaxPool1d(2)),
            *(nn.Conv1d(filters, filters, 3), nn.ReLU(), nn.Flatten()),
        )
        self.size = filters * ((CHARACTERS - 2) // 2 - 2)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.layers(steps.transpose(1, 2))


class SoundConvolutions(nn.Module):
    """The paper has dropout after every layer. With a few hundred clips, that stalls learning."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.layers, channels, frames = nn.Sequential(), 1, FRAMES
        half = width // 2
        for window, filters, pool in zip(
            (5, 5, 3, 3, 3), (half, width, 2 * width, half, half), (2, 2, 2, 1, 1), strict=True
        ):
            self.layers += nn.Sequential(
                nn.Conv2d(channels, filters, window, bias=False),
                nn.BatchNorm2d(filters),
                nn.MaxPool2d((2, pool)),
                nn.ReLU(),
            )
            channels, frames = filters, (frames - window + 1) // 2
            inputs = (inputs - window + 1) // pool
        self.size = 2 * width
        self.summary = nn.Sequential(
            nn.Flatten(),
            nn.Dropout(DROPOUT),
            nn.Linear(channels * frames * inputs, self.size),
            nn.LayerNorm(self.size),
            nn.ReLU(),
        )
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        # Pooling drops an odd last row, and it is the end of an utterance that matters most.
        return self.summary(self.layers(steps.flip(1).unsqueeze(1)))


Branch = type[Attentive | TextConvolutions | SoundConvolutions]


class PaperNetwork(nn.Module):
    def __init__(
        self,
        text: Sequence[Branch],
        sound: Sequence[Branch],
        shape: Shape,
        characters: int,
        labels: int,
    ) -> None:
        super().__init__()
        self.vectors = nn.Embedding(FIRST_CHARACTER + characters, shape.vector, PADDING)
        reading = [branch(shape.vector, shape.width) for branch in text]
        hearing = [branch(BANDS, shape.width) for branch in sound]
        self.text, self.sound = nn.ModuleList(reading), nn.ModuleList(hearing)
        self.hidden = nn.Sequential(
            nn.Dropout(DROPOUT),
            nn.Linear(sum(branch.size for branch in reading + hearing), 2 * shape.width),
            nn.ReLU(),
            nn.Dropout(DROPOUT),
        )
        self.output = nn.Linear(2 * shape.width, labels)
        self.device = best_device()
        self.to(self.device).eval()

    def forward(self, characters: np.ndarray, frames: np.ndarray | None = None) -> torch.Tensor:
        vectors = self.vectors(torch.as_tensor(characters, device=self.device))
        vectors = nn.functional.dropout(vectors, DROPOUT / 2, self.training)
        summaries = [branch(vectors) for branch in self.text]
        if self.sound:
            sound = torch.as_tensor(frames, dtype=torch.float32, device=self.device)
            summaries += [branch(sound) for branch in self.sound]
        return self.output(self.hidden(torch.cat(summaries, 1))).float()

    @torch.no_grad()
    def logits(self, characters: np.ndarray, frames: np.ndarray | None = None) -> np.ndarray:
        """In full precision, which every processor has."""
        if not len(characters):
            return np.empty((0, self.output.out_features), np.float32)
        return self(characters, frames).cpu().numpy()

    def weights(self) -> dict[str, torch.Tensor]:
        return {name: w for name, w in self.state_dict().items() if w.is_floating_point()}
