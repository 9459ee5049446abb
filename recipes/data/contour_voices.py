"""Synthesised words that can be said again at any pitch, in any voice quality, and quickly.

The WORLD vocoder gives each frame's vocal tract. Pulses of a chosen timing then excite it.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from illocute.audio.pitch import HOP, RATE
from recipes.data.speech import STEP, Recording, say

ENGLISH = """we they he it a the did was will got saw need take bring sold left keep want made
home now here there rain train late night back work ship bus six lunch maps sick book plate dog
road leave soon more gone blue true go day far off first done wrong mine well pay key two stop
ready sorry coffee ticket morning later working happy island paper dinner busy open summer seven
already tomorrow family holiday again alone today hotel sea please keys light hats chance rest"""
KOREAN = """오늘 내일 집에 밥 천천히 같이 지금 학교 가고 있어 먹었어 왔어요 좋아 했지 간다 비야
맞아요 끝났어 없어 추워 할까 갔대 해 봐 자니 싶어 그래 했습니다"""
RESPONSE, NOISES = 256, 3


class Frames(NamedTuple):
    """Those of all the words, end to end."""

    responses: np.ndarray
    """What one pulse of the vocal folds sounds like."""
    noises: np.ndarray
    """A few windowed stretches of what a whisper sounds like."""
    voiced: np.ndarray


def analysed(voices: list[tuple[str, str]]) -> tuple[Frames, list[list[np.ndarray]]]:
    """For voices, each with its language: all frames, and the numbers of each word's frames."""
    rng, parts, words, count = np.random.default_rng(0), [], [], 0
    for voice, language in voices:
        words.append([])
        for word in {"en": ENGLISH, "ko": KOREAN}[language].split():
            part = _frames(Recording.of(say(word, voice, language=language)), rng)
            if part.voiced.sum() >= 6:
                words[-1].append(np.arange(count, count := count + len(part.voiced)))
                parts.append(part)
    return Frames(*map(np.concatenate, zip(*parts, strict=True))), words


def _frames(recording: Recording, rng: np.random.Generator) -> Frames:
    power = recording.spectrum.sum(1)
    first, last = np.flatnonzero(power > power.max() / 2000)[[0, -1]]
    rows = np.arange(first, last, HOP / RATE / STEP).round().astype(int)
    amplitudes = np.sqrt(recording.spectrum[rows] / power.max()) + 1e-7
    cepstra = np.fft.irfft(np.log(amplitudes))
    cepstra[:, 1 : cepstra.shape[1] // 2] *= 2  # of minimum phase, as a vocal tract is
    cepstra[:, cepstra.shape[1] // 2 :] = 0
    responses = np.fft.irfft(np.exp(np.fft.rfft(cepstra)))
    responses = responses[:, :RESPONSE] * np.hanning(2 * RESPONSE)[RESPONSE:]
    white = np.fft.rfft(rng.normal(size=(len(rows), NOISES, 2 * HOP)))
    noises = np.fft.irfft(white * amplitudes[:, None, ::2]) * np.sqrt(np.hanning(2 * HOP))
    # The vocoder misses some voice, which has most of its power below 1,500 Hz.
    low = recording.spectrum[rows, 5:96].sum(1)
    sonorous = (low > 0.7 * power[rows]) & (low > power.max() / 100)
    return Frames(
        responses.astype("f4"), noises.astype("f4"), sonorous | (recording.pitch[rows] > 0)
    )


class Source(NamedTuple):
    """What the vocal folds do in each frame of an utterance."""

    hertz: np.ndarray
    pulses: np.ndarray
    breath: np.ndarray
    """The amplitudes of the pulses and of the noise."""
    jitter: np.ndarray
    """By what share one period differs from the next."""
    doubling: np.ndarray
    """By what share every other pulse is weaker, as in one kind of creak."""


def voiced(frames: Frames, rows: np.ndarray, source: Source, seed: int) -> np.ndarray:
    """The sound of these frames."""
    return _voiced(frames.responses, frames.noises, rows, *source, seed)


@njit(fastmath=True)
def _voiced(responses, noises, rows, hertz, pulses, breath, jitter, doubling, seed):
    np.random.seed(seed)
    sound = np.zeros((len(rows) + 4) * HOP, np.float32)
    for t, row in enumerate(rows):
        _add(sound[t * HOP :], noises[row, np.random.randint(NOISES)], breath[t])
    now, odd = 0.0, False
    while now < (len(rows) - 1) * HOP:
        t = int(now / HOP)
        late, odd = now / HOP - t, not odd
        period = RATE / (hertz[t] + late * (hertz[t + 1] - hertz[t]))
        size = np.sqrt(min(period, 200)) * np.exp(2 * jitter[t] * np.random.randn())
        size *= 1 - doubling[t] * odd
        for frame, share in ((t, 1 - late), (t + 1, late)):
            _add(
                sound[HOP + int(now + 0.5) :], responses[rows[frame]], size * share * pulses[frame]
            )
        now += period * np.exp(jitter[t] * np.random.randn() + doubling[t] * (odd - 0.5) / 6)
    return sound[HOP:]


@njit(fastmath=True)
def _add(sound, part, gain):
    for i in range(len(part)):
        sound[i] += np.float32(gain) * part[i]
