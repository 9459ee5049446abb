"""The Korean paper's acoustic feature: a mel spectrogram with the energy of each frame."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE, WINDOW, HOP = 22_050, 2048, 512
FRAMES, MELS = 300, 128
BANDS = MELS + 1
RANGE = 80.0
"""The decibels below a recording's peak that a network can tell from silence."""
SPREAD = 13.0
"""Decibels by which a band of speech commonly varies."""


def mel_and_energy(samples: np.ndarray) -> np.ndarray:
    """The last 300 frames of mono samples at `RATE`, after rows of zeros if there are fewer.

    The columns are those of librosa's `melspectrogram` and `rms`, with their default settings.
    """
    frames = sliding_window_view(np.pad(samples, WINDOW // 2), WINDOW)[::HOP][-FRAMES:]
    power = np.abs(np.fft.rfft(frames * _hann())) ** 2
    rows = np.zeros((FRAMES, BANDS), np.float32)
    rows[-len(frames) :, :MELS] = power @ _filters()
    rows[-len(frames) :, MELS] = np.sqrt(np.square(frames).mean(1))
    return rows


def levelled(rows: np.ndarray) -> np.ndarray:
    """The same as a network is shown it: in decibels, around each band's mean, with zeros kept.

    So neither the volume nor the colour of a microphone makes a difference.
    """
    power, energy = rows[:, :MELS], rows[:, MELS:]
    decibels = 10 * np.log10(np.maximum(power / (power.max() or 1), 10 ** (-RANGE / 10)))
    scaled, sounding = np.hstack([decibels / SPREAD, 3 * energy / (energy.max() or 1)]), energy > 0
    return (scaled - (scaled * sounding).sum(0) / max(sounding.sum(), 1)) * sounding


@cache
def _hann() -> np.ndarray:
    return np.hanning(WINDOW + 1)[:-1].astype(np.float32)


@cache
def _filters() -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 15 mels or 1,000 Hz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, MELS + 2)
    corners = 1000 * np.where(mels < 15, mels / 15, np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    triangles = [
        np.interp(hertz, three, [0, 2 / np.ptp(three), 0])
        for three in sliding_window_view(corners, 3)
    ]
    return np.array(triangles, np.float32).T
