"""Training the committee that goes by the tune."""

from collections.abc import Iterator

import numpy as np

from illocute.audio.curves import CURVES, read_at, warps
from illocute.errors import needs_extra
from illocute.formats.examples import Examples
from illocute.models.acoustic.prosody import STEPS, STRIDES, WINDOW, Prosody, likeness, with_time
from illocute.training.card import Trained, card
from illocute.training.fitting import calibrated
from illocute.training.heard import hear
from illocute.training.lessons import Lesson

with needs_extra("train", "Training"):
    import torch
    from torch import nn

    from illocute.training.descent import descend

TRIAL_FOLDS = 3
MEMBERS, CHANNELS = 4, 32
BATCH, EPOCHS, FEWEST_STEPS = 32, 20, 600
RATE, DECAY, DROPOUT, SMOOTHING = 6e-3, 0.1, 0.3, 0.1
MOST_LANDMARKS, RIDGE = 1000, 0.3
NEVER = -30.0
"""For a label with no examples, which smoothing and a balance would otherwise let win."""
KERNEL_WEIGHT = 4.0
"""Brings the regression's scores, from about 0 to 1, to the scale of a network's logits."""


def train_prosody(
    examples: Examples, *, validation: Examples | None = None, balance: float = 0.0, seed: int = 0
) -> Trained:
    """Trial models that lack some speakers give the temperature and the scores."""
    examples, tunes, masks, truth = hear(
        examples, validation, Prosody.rate, Prosody.features, TRIAL_FOLDS, seed
    )
    trials = [
        _fit(examples.select(~mask), tunes[~mask], seed).judged(tunes[mask])
        for mask in masks
        if mask.any()
    ]
    model = _fit(examples, tunes, seed)
    logits = np.concatenate([np.empty((0, len(model.labels))), *trials])
    held_out = np.concatenate([examples.labels[mask] for mask in masks])
    trained = calibrated(model, logits, held_out, examples.counts, balance)._replace(truth=truth)
    model.rescale(1, NEVER * (examples.counts == 0))
    model.card = card(trained, f"{len(examples):,} labelled recordings", "", seed)
    return trained


def _fit(examples: Examples, tunes: np.ndarray, seed: int) -> Prosody:
    torch.manual_seed(seed)
    rng, targets = np.random.default_rng(seed), Lesson.of(examples).targets
    members = [_member(tunes, targets, rng) for _ in range(MEMBERS)]
    first, bias_1, second, bias_2, third, bias_3, output, bias = map(
        np.array, zip(*members, strict=True)
    )
    landmarks = tunes[rng.permutation(len(tunes))[:MOST_LANDMARKS]].astype(np.float16)
    arrays = {
        "first": first,
        "later": np.array([second, third]),
        "biases": np.array([bias_1, bias_2, bias_3]),
        "output": output.reshape(MEMBERS, -1, 2, CHANNELS) / MEMBERS,
        "landmarks": landmarks,
        "votes": KERNEL_WEIGHT * _votes(tunes, landmarks, targets),
        "bias": bias.mean(0),
    }
    return Prosody(examples.scheme, arrays)


def _votes(tunes: np.ndarray, landmarks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Kernel ridge regression, restricted to the landmarks as in Nyström's method."""
    near = np.vstack(
        [likeness(part, landmarks) for part in np.array_split(tunes, len(tunes) // 1000 + 1)]
    )
    system = near.T @ near + RIDGE * likeness(landmarks, landmarks) + 1e-6 * np.eye(len(landmarks))
    return np.linalg.solve(system, near.T @ targets).astype(np.float32)


def _member(tunes: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """The weights and the bias of each layer of one network."""
    layers = nn.Sequential()
    for inputs, stride in zip((CURVES + 1, CHANNELS, CHANNELS), STRIDES, strict=True):
        layers += nn.Sequential(nn.Conv1d(inputs, CHANNELS, WINDOW, stride, WINDOW // 2), nn.ReLU())
    head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * CHANNELS, targets.shape[1]))

    def study(_: None) -> Iterator[torch.Tensor]:
        rows = rng.integers(len(tunes), size=BATCH)
        states = layers(torch.from_numpy(with_time(_varied(tunes[rows], rng))))
        logits = head(torch.cat([states.amax(2), states.mean(2)], 1))
        wanted = torch.from_numpy(targets[rows])
        yield nn.functional.cross_entropy(logits, wanted, label_smoothing=SMOOTHING)

    weights = [*layers.parameters(), *head.parameters()]
    optimiser = torch.optim.AdamW(weights, RATE, weight_decay=DECAY, fused=True)
    steps = max(FEWEST_STEPS, EPOCHS * len(tunes) // BATCH)
    descend("training on the tunes", optimiser, [None], study, steps)
    return [weight.detach().numpy() for weight in weights]


def _varied(tunes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The tunes as another speaker might say them: in other timing, range and register."""
    sway, swing, delay, width, height = rng.uniform(-1, 1, (5, len(tunes), 1))
    varied = read_at(tunes, warps(STEPS, sway / 10, swing / 20) + delay / 25)
    varied[:, :2] *= 1 + 0.3 * width[:, None]
    varied[:, 0] += 0.3 * height
    return varied
