"""What a real voice, a room and the tracker do to a clean pitch track."""

import numpy as np

from illocute.audio.pitch import Track

CREAK = {"high_rise": 0.18, "low_rise": 0.05, "fall_rise": 0.18, "level": 0.02, "fall": 0.4}
"""How often the voice creaks, at its lowest pitch."""


class Faults:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.between = rng, rng.uniform

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def waves(self, size: int, period: float) -> np.ndarray:
        points = self.rng.normal(size=int(size / period) + 2)
        return np.interp(np.arange(size) / period, np.arange(len(points)), points)

    def tracked(self, contour: str, clean: Track, onset: int, end: int) -> Track:
        """With jitter, the pull of consonants, creak, octave errors, gaps and noise."""
        between, (tones, voicing, loudness, sonority, fundamental) = self.between, clean
        size, voiced = len(tones), voicing >= 0.5
        rough = between(0, 1) ** 1.5
        lowest, highest = (onset + at(tones[onset : end + 1]) for at in (np.argmin, np.argmax))
        tones = tones + self.waves(size, 3) * 0.35 * rough + self.rng.normal(0, 0.08, size)
        for at in np.flatnonzero(voiced[1:] & ~voiced[:-1]) + 1:
            tones[at : at + 3] += between(-1, 2.5) * rough * np.array([1, 0.45, 0.15])[: size - at]
        for at in np.flatnonzero(voiced[:-1] & ~voiced[1:]):
            tones[at] += between(-1.2, 0.6) * rough
        if self.chance(CREAK[contour]):
            reach = max(int((end - onset) * between(0.08, 0.25)), 1)
            creak = slice(max(lowest - reach, 0), min(lowest + reach, end - 3))
            if contour == "fall":
                creak = slice(
                    int(between(min(highest + 4, end), end)), end + 1 - self.chance(0.5) * reach
                )
            fundamental[creak] -= between(8, 30)
            if self.chance(0.45):
                voicing[creak] = 0
            else:
                drop = between(5, 14) if contour == "fall" else between(10, 13)
                tones[creak] -= drop + self.waves(size, 5)[creak] * between(0.5, 2)
                voicing[[creak.start, min(creak.stop, end)]] *= self.chance(0.5)
            if contour == "fall":  # out of creak, a dying voice returns to its usual pitch
                rest = slice(creak.stop, end + 1)
                tones[rest] += between(0, 1) * max(np.median(tones[voiced]) - tones[end], 3)
                sonority[creak.start :] -= between(0, 8)
        for _ in range(self.rng.poisson(0.7)):
            at, length = self.rng.integers(size), self.rng.integers(1, 7)
            if self.chance(0.7):
                voicing[at : at + length] = 0
            else:
                tones[at : at + length] += (leap := self.rng.choice([-12] * 9 + [12]))
                fundamental[at : at + length] -= between(5, 30) * (leap < 0)
        missed = self.rng.integers(4 if contour in ("fall", "high_rise") else 3)
        voicing[end + 1 - missed : end + 1] = 0
        if self.chance(0.1 if contour == "fall" else 0.03):  # a creaky or falsely voiced release
            at = end + self.rng.integers(1, 9)
            tones[at : at + 3], voicing[at : at + 3] = np.median(tones) + between(-20, 3), 1
            fundamental[at : at + 3] -= 15
        after = 30 * self.chance(0.8)
        tones, voicing = np.pad(tones, (0, after)), np.pad(voicing, (0, after))
        levels = np.full((3, size + after), -80.0)
        levels[:, :size] = loudness, sonority, fundamental
        if after and self.chance(0.2):  # a breath, a released stop, or a syllable with no voice
            at, length = size + self.rng.integers(10), self.rng.integers(2, 16)
            levels[:2, at : at + length] = between(-38, -14) - np.arange(length) * between(0, 1.5)
        if self.chance(0.25):  # a room's echo
            decay = np.arange(size + after) * between(1.5, 5)
            levels = np.maximum(levels, np.maximum.accumulate(levels + decay, 1) - decay - 3)
        floor = between(-60, -12) + self.waves(size + after, 2)
        sonority = levels[1] + self.waves(size + after, 4) * 2
        sonority = np.logaddexp(sonority / 4.34, floor / 4.34) * 4.34
        return Track(tones, voicing, levels[0], sonority, levels[2])
