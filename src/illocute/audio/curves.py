"""The tune of an utterance as curves of one length, whatever its speaker's pitch and pace."""

from typing import Any

import numpy as np

from illocute.audio import pitch, pitch_v1

CURVES, POINTS = 5, 96
LONGEST = 100
"""The most frames that count, from the end of the voice: 1.6 seconds."""


def curves(samples: np.ndarray, version: int = 2) -> np.ndarray:
    """Pitch, its slope, sonority, loudness and voicing, each from about -1 to 1 or -2 to 2."""
    tracker: Any = pitch if version > 1 else pitch_v1
    track = tracker.track(samples)
    voiced, tones = tracker.voice(track)[:2]
    span = np.arange(voiced[0], voiced[-1] + 1)[-LONGEST:]
    tune = np.interp(span, voiced, tones)
    levels = (
        np.clip(1 + 2 * (decibels[span] - decibels[voiced].max()) / pitch.RANGE, -1, 1)
        for decibels in (track.sonority, track.loudness)
    )
    rows = [2 * np.tanh(tune / 6), 2 * np.tanh(np.gradient(tune)), *levels]
    rows.append(2 * track.voicing[span] - 1)
    return read_at(np.array([rows]), np.linspace(0, 1, POINTS))[0]


def warps(points: int, sway: np.ndarray, swing: np.ndarray) -> np.ndarray:
    """A row of times from 0 to 1 for each pair: `sway` moves the middle, `swing` the quarters."""
    even = np.linspace(0, 1, points)
    return even + np.outer(sway, np.sin(np.pi * even)) + np.outer(swing, np.sin(2 * np.pi * even))


def read_at(tunes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Each tune's curves at times from 0 to 1: one row of times for all, or one for each."""
    last = tunes.shape[2] - 1
    places = np.atleast_2d(times.clip(0, 1) * last)[:, None]
    before = np.minimum(places.astype(int), last - 1)
    low, high = (np.take_along_axis(tunes, at, 2) for at in (before, before + 1))
    return (low + (places - before) * (high - low)).astype(np.float32)
