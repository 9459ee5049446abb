"""Rebuild the bundled model of final intonation, from synthesised speech alone."""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from illocute.audio import pitch
from illocute.audio.recordings import Unheard
from illocute.data.scheme import Scheme
from illocute.models.acoustic.contour import LAYOUT, PLACES, STRIDE, WIDTH, Contour
from illocute.models.folder import require_free
from recipes.data.contour_tunes import Speaker, words

VOICES = [
    *((f"en-us+{name}", "en") for name in ("m1", "f1", "m2", "f2")),
    *((f"ko+{name}", "ko") for name in ("m1", "f2")),
    *[("ljspeech", "en"), ("john", "en")],
]
UTTERANCES, EPOCHS, BATCH = 340_000, 7, 128
SHARES = [0.28, 0.14, 0.17, 0.1, 0.31]
"""Of each contour, in the scheme's order. Most utterances simply fall or rise."""


def examples(speaker: Speaker, scheme: Scheme, count: int) -> tuple[np.ndarray, np.ndarray]:
    endings, labels = [], []
    for label in speaker.rng.choice(5, count, p=SHARES):
        with suppress(Unheard):
            endings.append(pitch.ending(speaker.utter(scheme.names[label])))
            labels.append(label)
    return np.array(endings), np.array(labels)


def fit(endings: np.ndarray, labels: np.ndarray, scheme: Scheme) -> Contour:
    torch.manual_seed(0)
    nn, inputs, targets = torch.nn, torch.from_numpy(endings).mT, torch.from_numpy(labels)
    sizes, widths = [pitch.CHANNELS, 32, 48, 48, 96, len(scheme.labels)], [*[WIDTH] * 3, PLACES, 1]
    layers = map(nn.Conv1d, sizes, sizes[1:], widths, [STRIDE] * len(widths))
    network = nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU())))[:-1]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    steps = EPOCHS * -(-len(labels) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(labels)).split(BATCH):
            optimiser.zero_grad()
            logits = network(inputs[rows])[:, :, 0]
            nn.functional.cross_entropy(logits, targets[rows], label_smoothing=0.02).backward()
            optimiser.step()
            schedule.step()
    arrays = (array.detach().half().numpy() for array in network.parameters())
    return Contour(scheme, dict(zip(LAYOUT, arrays, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("contour-rebuilt"))
    require_free(output := parser.parse_args().output)
    scheme = Scheme.load("contour")
    speaker = Speaker([words(*voice) for voice in VOICES], np.random.default_rng(0))
    model = fit(*examples(speaker, scheme, UTTERANCES), scheme)
    model.card = Path(__file__).with_name("contour_card.md").read_text("utf-8")
    model.save(output)


if __name__ == "__main__":
    main()
