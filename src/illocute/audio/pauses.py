"""Cutting a recording of any length into utterances, at its pauses."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from illocute.audio import pitch
from illocute.audio.pitch import HOP, RATE
from illocute.audio.recordings import SILENT

PAUSE, MARGIN, LONGEST = (round(seconds * RATE / HOP) for seconds in (0.3, 0.15, 25))
"""In frames. A recogniser takes no more than 30 seconds at a time."""
WINDOW = 3 * LONGEST * HOP
"""The samples that are held at a time."""
BELOW_VOICE, ABOVE_NOISE = 35, 5
"""Decibels. A frame sounds if it is neither that far below the voice nor that near the noise."""


def segments(pieces: Iterable[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """The first sample and the sound of each segment that has a voice in it."""
    held, size, offset = [np.zeros(0, np.float32)], 0, 0
    for piece in chain(pieces, [None]):
        if piece is not None:
            held.append(piece)
            if (size := size + len(piece)) < WINDOW:
                continue
        sound = np.concatenate(held)
        done = len(sound) if piece is None else len(sound) - 2 * PAUSE * HOP
        for start, end in _spans(sound) if len(sound) and np.ptp(sound) >= SILENT else ():
            if end > done:  # it may go on in the next window
                done = min(start, done)
                break
            yield offset + start, sound[start:end]
        held, size, offset = [sound[done:]], len(sound) - done, offset + done


def _spans(sound: np.ndarray) -> Iterator[tuple[int, int]]:
    _, voicing, loudness, _ = pitch.track(sound)
    voiced = voicing >= pitch.CLEAR
    if not voiced.any():
        return
    voice, noise = np.quantile(loudness[voiced], 0.9), np.quantile(loudness, 0.05)
    least = np.clip(noise + ABOVE_NOISE, voice - BELOW_VOICE, voice - ABOVE_NOISE)
    frames = np.flatnonzero((loudness > least) | (voiced & (loudness > noise + 2)))
    waiting = np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE) + 1)[::-1]
    reached = 0
    while waiting:
        part = waiting.pop()
        if voiced[part].sum() < pitch.FEWEST_VOICED:
            continue
        if part[-1] - part[0] > LONGEST:  # no pause: cut at the quietest moment, away from the ends
            middle = np.arange(part[0] + LONGEST // 4, part[0] + LONGEST * 3 // 4)
            cut = middle[np.convolve(loudness[middle], np.ones(9), "valid").argmin() + 4]
            waiting += part[part >= cut], part[part < cut]
            continue
        following = waiting[-1][0] if waiting else len(loudness)
        start, reached = max(part[0] - MARGIN, reached), min(part[-1] + MARGIN, following)
        yield int(start * HOP), int(min(reached * HOP, len(sound)))
