"""Sounds to test with."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from recipes.data.speech import RATE, write

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is missing")
TUNES = {
    "high_rise": (0, 4.5, 9),
    "low_rise": (0, 1.7, 3.5),
    "fall_rise": (0, -5, 1),
    "level": (0, 0, 0),
    "fall": (0, -3, -6),
}


def hum(contour, hertz=150, doubled=(0, 0)):
    """A second of a vowel. Within the seconds `doubled`, every other pulse is weak, as in creak."""
    t = np.arange(RATE) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (np.interp(t, [0.6, 0.8, 1], TUNES[contour]) / 12))
    sound = sum(np.sin(n * phase / RATE) / n for n in range(1, 14))
    sound *= 1 + ((t > doubled[0]) & (t < doubled[1])) * np.cos(phase / RATE / 2)
    return (0.2 * sound * np.minimum(np.minimum(t, 1 - t) * 50, 1)).astype(np.float32)


def hummed(path, contour):
    Path(path).parent.mkdir(exist_ok=True)
    write(path, hum(contour))
    return str(path)
