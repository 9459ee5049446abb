"""Learning the network over a recording's final pitch."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from illocute.audio import pitch
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.acoustic.contour import LAYOUT, PLACES, STRIDE, WIDTH, Contour
from illocute.training.learners.acoustic import AcousticLearner

with needs_extra("train", "Training"):
    import torch
    from torch import nn

    from illocute.training.learners.optimisation import optimise

CHANNELS = (40, 64, 64, 128)
BATCH, EPOCHS, FEWEST_STEPS = 128, 7, 200
RATE, DECAY, SMOOTHING = 4e-3, 0.1, 0.02


class ContourLearner(AcousticLearner):
    refits = True

    def measure(self, samples: np.ndarray) -> np.ndarray:
        return pitch.ending(pitch.last_words(samples))

    def fit(self, examples: Examples, seed: int) -> Contour:
        torch.manual_seed(seed)
        inputs = torch.from_numpy(self.features(examples)).mT
        targets = torch.from_numpy(examples.labels)
        sizes, widths = [pitch.CHANNELS, *CHANNELS, len(examples.counts)], [*[WIDTH] * 3, PLACES, 1]
        layers = map(nn.Conv1d, sizes, sizes[1:], widths, [STRIDE] * len(widths))
        network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1]

        def losses(_: None) -> Iterator[torch.Tensor]:
            for rows in torch.randperm(len(targets)).split(BATCH):
                logits = network(inputs[rows])[:, :, 0]
                yield nn.functional.cross_entropy(logits, targets[rows], label_smoothing=SMOOTHING)

        optimiser = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY, fused=True)
        steps = max(FEWEST_STEPS, EPOCHS * -(-len(targets) // BATCH))
        optimise("training on the endings", optimiser, [None], losses, steps)
        arrays = (array.detach().half().numpy() for array in network.parameters())
        return Contour(examples.scheme, dict(zip(LAYOUT, arrays, strict=True)))

    def logits(self, model: Any, examples: Examples) -> np.ndarray:
        return np.array([model.logits(ending) for ending in self.features(examples)])
