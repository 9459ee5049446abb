"""Learning an ensemble over the pitch and loudness of recordings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from illocute.audio.curves import CURVES, curves, read_at, warps
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.acoustic.prosody import STEPS, STRIDES, WINDOW, Prosody, similarity, with_time
from illocute.training.learners.acoustic import AcousticLearner
from illocute.training.shards import Shard

with needs_extra("train", "Training"):
    import torch
    from torch import nn

    from illocute.training.learners.optimisation import optimise

MEMBERS, CHANNELS = 4, 32
BATCH, EPOCHS, FEWEST_STEPS = 32, 20, 600
RATE, DECAY, DROPOUT, SMOOTHING = 6e-3, 0.1, 0.3, 0.1
MOST_LANDMARKS, RIDGE = 1000, 0.3
KERNEL_WEIGHT = 4.0
"""Brings the regression's scores, from about 0 to 1, to the scale of a network's logits."""


class ProsodyLearner(AcousticLearner):
    trials, refits = 3, True

    def measure(self, samples: np.ndarray) -> np.ndarray:
        return curves(samples)

    def fit(self, examples: Examples, seed: int) -> Prosody:
        tracks = self.features(examples)
        torch.manual_seed(seed)
        rng, targets = np.random.default_rng(seed), Shard.of(examples).targets
        members = [_member(tracks, targets, rng) for _ in range(MEMBERS)]
        first, bias_1, second, bias_2, third, bias_3, output, bias = map(
            np.array, zip(*members, strict=True)
        )
        landmarks = tracks[rng.permutation(len(tracks))[:MOST_LANDMARKS]].astype(np.float16)
        arrays = {
            "first": first,
            "later": np.array([second, third]),
            "biases": np.array([bias_1, bias_2, bias_3]),
            "output": output.reshape(MEMBERS, -1, 2, CHANNELS) / MEMBERS,
            "landmarks": landmarks,
            "votes": KERNEL_WEIGHT * _votes(tracks, landmarks, targets),
            "bias": bias.mean(0),
        }
        return Prosody(examples.scheme, arrays)

    def logits(self, model: Any, examples: Examples) -> np.ndarray:
        return model.logits(self.features(examples))


def _votes(tracks: np.ndarray, landmarks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Kernel ridge regression, restricted to the landmarks as in Nyström's method."""
    near = np.vstack(
        [similarity(part, landmarks) for part in np.array_split(tracks, len(tracks) // 1000 + 1)]
    )
    system = (
        near.T @ near + RIDGE * similarity(landmarks, landmarks) + 1e-6 * np.eye(len(landmarks))
    )
    return np.linalg.solve(system, near.T @ targets).astype(np.float32)


def _member(tracks: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The weights and the bias of each layer of one network."""
    layers = nn.Sequential()
    for inputs, stride in zip((CURVES + 1, CHANNELS, CHANNELS), STRIDES, strict=True):
        layers += nn.Sequential(nn.Conv1d(inputs, CHANNELS, WINDOW, stride, WINDOW // 2), nn.ReLU())
    head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * CHANNELS, targets.shape[1]))

    def losses(_: None) -> Iterator[torch.Tensor]:
        rows = rng.integers(len(tracks), size=BATCH)
        states = layers(torch.from_numpy(with_time(_augmented(tracks[rows], rng))))
        logits = head(torch.cat([states.amax(2), states.mean(2)], 1))
        wanted = torch.from_numpy(targets[rows])
        yield nn.functional.cross_entropy(logits, wanted, label_smoothing=SMOOTHING)

    weights = [*layers.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW(weights, RATE, weight_decay=DECAY, fused=True)
    steps = max(FEWEST_STEPS, EPOCHS * len(tracks) // BATCH)
    optimise("training on the tracks", optimiser, [None], losses, steps)
    return [weight.detach().numpy() for weight in weights]


def _augmented(tracks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The tracks as another speaker might say them: in other timing, range and register."""
    sway, swing, delay, width, height = rng.uniform(-1, 1, (5, len(tracks), 1))
    varied = read_at(tracks, warps(STEPS, sway / 10, swing / 20) + delay / 25)
    varied[:, :2] *= 1 + 0.3 * width[:, None]
    varied[:, 0] += 0.3 * height
    return varied
