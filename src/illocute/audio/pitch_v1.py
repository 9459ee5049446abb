"""The pitch as the stored models of version 1 learnt to hear it: by SwiftF0, a neural tracker.

Their answers depend on every number here. Newer models use `pitch`.
"""

from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from illocute.audio.pitch import AFTER, BEFORE, HOP, NO_VOICE, RATE
from illocute.audio.recordings import SoundError
from illocute.errors import needs_extra

CHANNELS, SEMITONES = 4, 4
"""What an ending holds for each frame, and the unit of its pitch."""
LOWEST, HIGHEST = 55, 900
"""Hertz. Semitones count from 100."""
VOWELS = slice(16, 192)
"""The bins from 250 to 3,000 Hz: above hum, and below most of a hiss."""
RANGE, FAINTEST = 30, 40
"""Decibels below the loudest vowel at which a sound no longer counts as a voice, and at all."""
SHORTEST_RUN, FEWEST_VOICED, PAUSE, REGISTER = 2, 5, 20, 200
"""In frames. The last REGISTER voiced ones give the speaker's usual pitch."""
SURE, POSSIBLE, VOWEL = 0.5, 0.25, 12
"""The chance from which a frame is voiced; and less will do within VOWEL decibels of the top."""
WINDOW, BINS = 3 * HOP, 4 * HOP
FULL = 10
"""Decibels below the voice's usual fundamental within which another is not that of creak."""
OCTAVES = np.array([0, 12])


class SwiftTrack(NamedTuple):
    """For each frame: semitones, the chance that it is voiced, and decibels in three bands."""

    tones: np.ndarray
    voicing: np.ndarray
    loudness: np.ndarray
    sonority: np.ndarray
    fundamental: np.ndarray


@cache
def _tracker() -> Any:
    with needs_extra("audio-v1", "a model that listens, saved by an earlier release,"):
        from swift_f0 import SwiftF0
    return SwiftF0(threads=1, spin=False)


def track(samples: np.ndarray) -> SwiftTrack:
    centred = samples - samples.mean()
    sound = np.pad(centred * (0.7 / np.abs(centred).max()), (0, 2 * HOP))
    found = _tracker().detect(sound, RATE, LOWEST, HIGHEST)
    frames = sliding_window_view(np.pad(sound, WINDOW // 2), WINDOW)[::HOP][: len(found.pitch_hz)]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW), BINS)[:, : VOWELS.stop]) ** 2 + 1e-8
    bins = np.rint(np.outer(found.pitch_hz, [1, 2, 3]) * BINS / RATE).astype(int)
    harmonics = np.take_along_axis(power, bins, 1)
    # Mains hum is faint, and no louder under the words than between them.
    steady = np.minimum(np.sort(power, 0)[len(power) // 4] * 4, power.max() / 100)
    voicing = found.confidence * (harmonics.sum(1) > steady[bins].sum(1))
    levels = 10 * np.log10([power[:, VOWELS].sum(1), harmonics[:, 0]])
    return SwiftTrack(12 * np.log2(found.pitch_hz / 100), voicing, found.loudness_db, *levels)


def last_words(samples: np.ndarray) -> SwiftTrack:
    """The track of the last seconds with a voice in them. What comes earlier costs no time."""
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    spread = frames.std(1)
    sounding = np.flatnonzero(spread > np.sort(spread)[-FEWEST_VOICED:][:1] / 100)
    if len(sounding) < FEWEST_VOICED:
        raise SoundError(NO_VOICE)
    first, end = max(sounding[0] - 3, 0), sounding[-1] + 4
    for length in (BEFORE + AFTER, 4 * BEFORE, end):
        found = track(frames[max(end - length, first) : end].ravel())
        voiced = (found.voicing >= SURE) & (found.loudness > found.loudness.max() - RANGE)
        loud = spread[max(end - length, first) : end].max() > spread.max() / 10
        if end - length <= first or (loud and voiced[BEFORE - 8 :].sum() >= FEWEST_VOICED):
            break
    return found


def voice(found: SwiftTrack) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The voiced frames, their semitones from the speaker's usual pitch, and their corrections."""
    runs = _runs(found)
    frames = np.concatenate(runs)
    shifts = np.repeat(_octaves(found, runs), list(map(len, runs)))
    tones = found.tones[frames] + shifts
    return frames, tones - np.median(tones[-REGISTER:]), shifts


def ending(found: SwiftTrack) -> np.ndarray:
    """For each kept frame: pitch, its slope, voicing (negative for creak) and sonority."""
    frames, tones, shifts = voice(found)
    window = np.arange(-BEFORE, AFTER) + frames[-1] + 1
    pitch = np.interp(window, frames, tones)
    voiced, sonority = np.zeros((2, len(found.tones) + BEFORE + AFTER))
    voiced[frames] = np.where(shifts > 0, -1, 1)
    top = found.sonority[frames[-REGISTER:]].max()
    sonority[: len(found.tones)] = np.clip(found.sonority - top + FAINTEST, 0, FAINTEST) / RANGE
    slope = np.tanh(np.gradient(pitch) * 1.5)
    parts = [np.clip(pitch, -16, 20) / SEMITONES, slope, voiced[window], sonority[window]]
    return np.stack(parts, 1, dtype=np.float32)


def _runs(found: SwiftTrack) -> list[np.ndarray]:
    """Stretches of voiced frames with no leap in them. Faint and stray ones are left out."""
    sure = found.voicing >= SURE
    if sure.sum() < FEWEST_VOICED:
        raise SoundError(NO_VOICE)
    loud = found.loudness > np.sort(found.loudness[sure])[-FEWEST_VOICED] - RANGE
    floor, top = np.quantile(found.loudness[:-2], [0.05, 1])
    if floor < top - 12:  # what is no louder than the pauses is a hum
        loud &= found.loudness > floor + 3
    frames = np.flatnonzero(loud & (sure | _vowels(found)))
    breaks = (np.diff(frames) > 1) | (np.abs(np.diff(found.tones[frames])) > 3.5)
    parts = (frames[a:b] for a, b in pairwise([0, *np.flatnonzero(breaks) + 1, len(frames)]))
    faint = found.sonority[sure].max() - RANGE
    runs = [run for run in parts if len(run) >= SHORTEST_RUN and found.sonority[run].max() > faint]
    shrill = np.median(found.tones[sure]) + 21  # a formant or a whistle
    runs = [run for run in runs if found.tones[run].min() < shrill]
    while len(runs) > 1 and len(runs[-1]) < FEWEST_VOICED and runs[-1][0] > runs[-2][-1] + PAUSE:
        runs.pop()
    if sum(map(len, runs)) < FEWEST_VOICED:
        raise SoundError(NO_VOICE)
    return runs


def _vowels(found: SwiftTrack) -> np.ndarray:
    """Loud frames in which a doubtful pitch moves smoothly, as it does under an echo."""
    maybe = (found.voicing >= POSSIBLE) & (found.sonority > found.sonority.max() - VOWEL)
    joined = maybe[1:] & maybe[:-1] & (np.abs(np.diff(found.tones)) < 3)
    stretches = np.append(0, np.cumsum(~joined))
    return np.bincount(stretches)[stretches] > SHORTEST_RUN


def _octaves(found: SwiftTrack, runs: list[np.ndarray]) -> np.ndarray:
    """The semitones to add to each run, so that the voice makes the fewest impossible leaps.

    In creak every other pulse is weak, which reads as an octave too low. Its fundamental is then
    faint, unlike that of a voice that really is low.
    """
    tones, frames = found.tones, np.concatenate(runs)
    usual, full = np.median(tones[frames]), np.median(found.fundamental[frames]) - FULL
    costs, choices = np.zeros(2), []
    for before, run in zip([None, *runs], runs, strict=False):
        if before is not None:
            leaps = np.abs(tones[run[0]] + OCTAVES[:, None] - tones[before[-1]] - OCTAVES)
            paths = costs + np.maximum(leaps - 3.5 - 0.8 * (run[0] - before[-1]), 0)
            costs = paths.min(1)
            choices.append(paths.argmin(1))
        height = tones[run[len(run) // 2]] + OCTAVES - usual
        unlikely = np.maximum(-9 - height, 0) + np.maximum(height - 14, 0)
        doubt = 10 if found.fundamental[run].mean() > full else 1
        costs = costs + (OCTAVES > 0) * doubt * (1 + 0.1 * len(run)) + 0.7 * unlikely
    path = [costs.argmin()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return OCTAVES[path[::-1]]
