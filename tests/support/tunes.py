"""Hummed recordings whose labels follow from their tunes."""

import wave
from pathlib import Path

import numpy as np

RATE = 16_000
GLIDES = {"question": 8, "statement": -6}
TEXTS = ["천천히 가고 있어", "내일 비가 와", "밥 먹었어", "집에 있어"]


def hum(label, hertz=140, seconds=0.7):
    t = np.linspace(0, 1, round(seconds * RATE))
    pitch = hertz * 2 ** (GLIDES[label] * np.maximum(2 * t - 1, 0) / 12)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    sound = sum(np.sin(k * phase) / k for k in range(1, 9)) * np.minimum(20 * t * (1 - t), 1)
    return (0.3 * sound).astype(np.float32)


def heard(label, text="", **voice):
    return {"text": text, "audio": (hum(label, **voice), RATE)}


def write_manifest(folder, speakers=6):
    """Each speaker says each text both ways."""
    rows = ["audio,speaker,text,label"]
    for speaker in range(speakers):
        for at, text in enumerate(TEXTS):
            for label in GLIDES:
                name = f"{speaker}-{at}-{label}.wav"
                sound = hum(label, 100 + 20 * speaker + 4 * at, 0.55 + 0.1 * at)
                with wave.open(str(Path(folder, name)), "wb") as file:
                    file.setparams((1, 2, RATE, 0, "NONE", ""))
                    file.writeframes((sound * 32767).astype("<i2").tobytes())
                rows.append(f"{name},s{speaker},{text},{label}")
    Path(folder, "clips.csv").write_text("\n".join(rows) + "\n", "utf-8")
    return Path(folder, "clips.csv")
