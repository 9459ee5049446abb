"""What a real voice, a room, a telephone and a cut do to a clean tune."""

import numpy as np
from scipy import fft

from illocute.audio.pitch import HOP, RATE
from recipes.data.contour_voices import Source

CREAK = {"high_rise": 0.25, "low_rise": 0.1, "fall_rise": 0.2, "level": 0.02, "fall": 0.55}
"""How often the voice creaks, at its lowest pitch."""


class Faults:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.between = rng, rng.uniform
        self._white = rng.standard_normal(1 << 18, np.float32)
        self._rumble = fft.irfft(
            fft.rfft(self._white) / np.hypot(1, np.arange(1 + (1 << 17)) / 2e3)
        )
        self._rumble = (self._rumble / self._rumble.std()).astype(np.float32)
        self._channels = {
            size: [self._channel(size) for _ in range(200)] for size in (2**14, 2**15)
        }

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def waves(self, size: int, period: float) -> np.ndarray:
        points = self.rng.normal(size=int(size / period) + 2)
        return np.interp(np.arange(size) / period, np.arange(len(points)), points)

    def source(
        self, contour: str, tones: np.ndarray, voiced: np.ndarray, gain: np.ndarray, span: range
    ) -> Source:
        """With jitter, the pull of consonants, creak and whisper. `span` is the last word's."""
        between, size, onset, end = self.between, len(tones), span.start, span.stop - 1
        rough, usual = between(0, 1) ** 1.5, np.median(tones[voiced])
        lowest, highest = (onset + at(tones[onset : end + 1]) for at in (np.argmin, np.argmax))
        tones = tones + self.waves(size, 3) * 0.35 * rough
        for at in np.flatnonzero(voiced[1:] & ~voiced[:-1]) + 1:
            tones[at : at + 3] += between(-1, 3) * rough * np.array([1, 0.45, 0.15])[: size - at]
        if self.chance(0.3):  # the last frames of any tune may sag or flick up
            tones[end - 1 :] += (
                between(-2.5, 2 * (contour == "fall")) * np.arange(1, size - end + 2) / 2
            )
        hertz = np.clip(2 ** between(6.5, 8.05) * 2 ** ((tones - usual) / 12), 62, 750)
        pulses, breath = voiced * 1.0, np.where(voiced, between(0.02, 0.35), between(0.3, 1))
        jitter, doubling = np.full(size, 0.003 + 0.015 * rough), np.zeros(size)
        places = []
        if self.chance(CREAK[contour]):
            reach = max(int(len(span) * between(0.08, 0.3)), 1)
            places.append(slice(max(lowest - reach, 0), min(lowest + reach, end - 3)))
            if contour == "fall":
                start = int(between(min(highest + 4, end), end))
                start = max(onset - self.rng.integers(5), 12) if self.chance(0.3) else start
                places[0] = slice(start, end + 1)
                pulses[start:] *= between(0.3, 1)
        if contour == "fall" and len(span) > 13 and self.chance(0.25):
            # Out of creak, a dying voice returns to about its usual pitch, but goes no higher.
            start = end - self.rng.integers(2, min(len(span) // 2 - 2, 9))
            places = [slice(max(start - self.rng.integers(3, 11), onset + 4), start)]
            height = max(usual + between(-4, 2), tones[end]) + between(0, 2) - tones[start]
            slope = between(-0.5, 0.15) * np.arange(size - start)
            hertz[start:] = hertz[start] * 2 ** ((height + slope) / 12)
            pulses[start:] *= between(0.15, 0.8)
        if self.chance(0.3):  # a glottal stop, anywhere
            at = self.rng.integers(size) if self.chance(0.6) else end - self.rng.integers(3)
            places.append(slice(at, at + self.rng.integers(2, 7)))
        for place in places:
            if self.chance(0.35):
                doubling[place], jitter[place] = between(0.3, 1), between(0.01, 0.05)
            elif self.chance(0.8):
                hertz[place] = np.maximum(hertz[place] * between(0.25, 0.7), between(25, 60))
                jitter[place] = between(0.02, 0.3)
                pulses[place] *= between(0.3, 0.9)
            else:
                pulses[place] *= between(0, 0.2)
                breath[place] = between(0.1, 0.5)
        amplitude = 10 ** ((gain + 1.5 * self.waves(size, 5)) / 20)
        return Source(hertz, pulses * amplitude, breath * amplitude, jitter, doubling)

    def recorded(self, sound: np.ndarray, end: int) -> np.ndarray:
        """Through a room and a microphone, with noise, and cut. The voice ends in frame `end`."""
        between, stop = self.between, (end + 1) * HOP
        size = min(size for size in self._channels if size > len(sound) + 3000)
        channel = self._channels[size][self.rng.integers(200)]
        sound = fft.irfft(fft.rfft(sound, size) * channel)
        level = sound[:stop].std()
        if self.chance(0.15):  # a breath, or a released stop
            part = sound[stop + self.rng.integers(10) * HOP :][: self.rng.integers(2, 16) * HOP]
            part += self._noise(len(part)) * level * 10 ** between(-1.8, -0.6)
        sound += self._noise(size) * level * 10 ** -(0.4 + 2.6 * between(0, 1) ** 0.7)
        after = between(-4, 3) if self.chance(0.3) else between(3, 30)
        return sound[: stop + int(after * HOP)]

    def _noise(self, size: int) -> np.ndarray:
        noise = self._white if self.chance(0.5) else self._rumble
        return noise[self.rng.integers(len(noise) - size) :][:size]

    def _channel(self, size: int) -> np.ndarray:
        """The spectrum of a microphone's colour, at times with an echo or a telephone's band."""
        hertz, response = fft.rfftfreq(size, 1 / RATE), np.zeros(size)
        decibels = np.interp(hertz, [60, 200, 500, 1000, 2500], self.between(-9, 9, 5))
        gain = 10 ** (decibels / 20) * hertz / np.hypot(hertz, self.between(30, 120))
        if self.chance(0.25):
            gain *= (hertz / np.hypot(hertz, 250)) ** 6 / np.hypot(1, (hertz / 3400) ** 8)
        if self.chance(0.35):
            tail = self.rng.normal(size=4000) * np.exp(-np.arange(4000) / self.between(300, 1100))
            response[80:4080] = tail / np.linalg.norm(tail) * self.between(0.1, 0.7)
        response[0] = 1
        return (fft.rfft(response) * gain).astype(np.complex64)
