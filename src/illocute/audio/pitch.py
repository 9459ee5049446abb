"""The pitch and loudness of an utterance, and of its last second relative to the speaker's own."""

from typing import NamedTuple

import numpy as np

from illocute._util.compiling import cached
from illocute.audio import pitch_kernel
from illocute.audio.recordings import SoundError

RATE, HOP = pitch_kernel.RATE, pitch_kernel.HOP
BEFORE, AFTER = 64, 28
"""The frames of an ending, up to the last voiced one and after it."""
CHANNELS, SEMITONES = 5, 4
"""What an ending holds for each frame, and the unit of its pitch."""
RANGE, FAINTEST = 30, 45
"""Decibels below the loudest vowel at which a sound no longer counts as a voice, and at all."""
SHORTEST_RUN, FEWEST_VOICED, PAUSE, REGISTER = 3, 5, 20, 100
"""In frames. The last REGISTER voiced ones give the speaker's usual pitch."""
SURE, CLEAR = 0.5, 0.875
"""The voicing from which a frame is voiced, and from which it cannot be noise."""
FADED, PURE = 17, 0.93
"""Last frames that are so many decibels down need this voicing, or they are breath or echo."""
LEAP = 4.0
"""More semitones than a voice glides in one frame."""
NO_VOICE = "no voice can be heard in the recording"


class Track(NamedTuple):
    """A value for each frame of HOP samples."""

    tones: np.ndarray
    """Semitones from 100 Hz, where the frame is voiced."""
    voicing: np.ndarray
    """From SURE to 1 in a voiced frame and less in another, rising with its periodicity."""
    loudness: np.ndarray
    sonority: np.ndarray
    """Decibels in the whole sound, and in the band of a vowel's first formant."""


def track(samples: np.ndarray) -> Track:
    """The track of mono samples at RATE."""
    return Track(*pitch_kernel.track(np.ascontiguousarray(samples, np.float32)))


def last_words(samples: np.ndarray) -> Track:
    """The track of the last two seconds of the voice. What comes earlier costs next to no time."""
    samples = np.ascontiguousarray(samples, np.float32)
    spreads = pitch_kernel.spreads(samples, HOP)
    first, end, top = _sounding(spreads)
    start = max(end - 2 * BEFORE, first)
    found = track(samples[start * HOP : end * HOP])
    if start > first:
        voiced = _voiced(found.tones, found.voicing, found.sonority)
        if not len(voiced) or voiced[-1] < BEFORE or spreads[start:end].max() < top / 100:
            return track(samples[first * HOP : end * HOP])  # the words ended before some noise
    return found


def voice(found: Track) -> tuple[np.ndarray, np.ndarray]:
    """The voiced frames, and their semitones from the speaker's usual pitch."""
    frames = _voiced(found.tones, found.voicing, found.sonority)
    if not len(frames):
        raise SoundError(NO_VOICE)
    tones = found.tones[frames]
    usual = np.sort(tones[-REGISTER:])
    return frames, tones - usual[len(usual) // 2]


def ending(found: Track) -> np.ndarray:
    """For each kept frame: pitch, its slope, whether it is voiced, its voicing, and sonority."""
    return _ending(*voice(found), found.voicing, found.sonority)


@cached(nogil=True)
def _sounding(spreads: np.ndarray) -> tuple[int, int, float]:
    """The frames around all that is within 45 decibels of the top, and that top. Not a click's."""
    tops = np.zeros(FEWEST_VOICED, np.float32)
    for spread in spreads:
        lowest = tops.argmin()
        tops[lowest] = max(tops[lowest], spread)
    frames = np.flatnonzero(spreads > tops.min() / 30_000)
    return (max(frames[0] - 3, 0), frames[-1] + 4, tops.min()) if len(frames) else (0, 0, 0.0)


@cached(nogil=True)
def _voiced(tones: np.ndarray, voicing: np.ndarray, sonority: np.ndarray) -> np.ndarray:
    """The frames of the runs with no leap in them, less faint and stray ones; or else none."""
    frames, count, start = np.empty(len(tones), np.int64), 0, 0
    top = np.where(voicing >= SURE, sonority, -np.inf).max()
    for t in range(1, len(tones) + 1):
        joined = t < len(tones) and min(voicing[t - 1], voicing[t]) >= SURE
        if joined and abs(tones[t] - tones[t - 1]) <= LEAP:
            continue
        alone = count > 0 and start > frames[count - 1] + PAUSE
        if (
            t - start >= (FEWEST_VOICED if alone else SHORTEST_RUN)
            and sonority[start:t].max() > top - RANGE
        ):
            frames[count : count + t - start] = np.arange(start, t)
            count += t - start
        start = t
    while count and sonority[frames[count - 1]] < top - FADED and voicing[frames[count - 1]] < PURE:
        count -= 1
    clear = (voicing[frames[:count]] >= CLEAR).sum()
    return frames[: count if count >= FEWEST_VOICED and clear >= SHORTEST_RUN else 0]


@cached(nogil=True)
def _ending(
    frames: np.ndarray, tones: np.ndarray, voicing: np.ndarray, sonority: np.ndarray
) -> np.ndarray:
    rows, top = np.zeros((BEFORE + AFTER, CHANNELS), np.float32), sonority[frames[-REGISTER:]].max()
    at = earlier = 0
    for row in range(len(rows)):
        t = frames[-1] + 1 - BEFORE + row
        while at + 1 < len(frames) and frames[at] < t:
            earlier, at = at, at + 1
        share = min(max((t - frames[earlier]) / max(frames[at] - frames[earlier], 1), 0), 1)
        tone = tones[earlier] + share * (tones[at] - tones[earlier])
        rows[row, 0] = min(max(tone, -16), 20) / SEMITONES
        rows[row, 1] = np.tanh((rows[row, 0] - rows[max(row - 1, 0), 0]) * SEMITONES)
        if 0 <= t < len(voicing):
            rows[row, 2], rows[row, 3] = frames[at] == t, max(voicing[t] - 0.75, 0) * 4
            rows[row, 4] = min(max(sonority[t] - top + FAINTEST, 0), FAINTEST) / RANGE
    return rows
