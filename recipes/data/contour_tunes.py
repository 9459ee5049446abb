"""Utterances to learn from: synthesised words, joined and said with a tune of a known contour.

The tunes follow the usual descriptions of intonation.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from illocute.audio import pitch
from illocute.audio.recordings import SoundError
from recipes.data.contour_faults import Faults
from recipes.data.contour_voices import Frames, voiced

ACCENTED = {"high_rise": 0.72, "low_rise": 0.45, "fall_rise": 0.6, "level": 0.25, "fall": 0.75}
"""How often the tune is tied to the last two words, and not just to the last stretch of time."""

CUT_SHORT = {"high_rise": 0.25, "low_rise": 0.1, "fall_rise": 0.03}
"""How often one is kept although its rise could not be tracked."""
LONGEST = 100
"""Frames. What comes earlier is not said."""

Knots = list[tuple[float, float]]


def _shows(contour: str, tones: np.ndarray) -> bool:
    """Whether these last voiced frames hold the rise, and any fall before it."""
    if contour in ("fall", "level") or len(tones) < 2:
        return True
    rises = tones[-1] - tones
    if contour == "fall_rise":
        falls = np.maximum.accumulate(tones) - tones
        return bool(((falls > 1) & (rises > np.maximum(1.2, falls / 2.5))).any())
    return bool(rises.max() > (4.5 if contour == "high_rise" else 1.8))


class Speaker(Faults):
    """Draws one utterance at a time. Times are in frames, and pitch is in semitones."""

    def __init__(
        self, frames: Frames, voices: Sequence[list[np.ndarray]], rng: np.random.Generator
    ) -> None:
        super().__init__(rng)
        self.frames, self.voices = frames, voices

    def example(self, contour: str) -> tuple[str, np.ndarray]:
        """The contour and its ending. A rise is high only if it ends above the words before it.

        Its turns could nearly always be tracked: the others would teach it to guess.
        """
        while True:
            tune, sound = self.utter(contour)
            found = pitch.track(sound)
            heard = tune[: len(found.voicing)][found.voicing[: len(tune)] >= pitch.SURE]
            if len(heard) < pitch.FEWEST_VOICED:
                continue
            earlier = heard[: -min(12, len(heard) // 2)]
            height = max(heard[-6:].max(), tune[-1]) - np.median(earlier)
            if contour == "fall_rise" and height < -3:  # that is a fall, with a release
                continue
            if _shows(contour, heard[-32:]) or self.chance(CUT_SHORT[contour]):
                with suppress(SoundError):
                    low = contour == "high_rise" and height < 3
                    return "low_rise" if low else contour, pitch.ending(found)

    def utter(self, contour: str) -> tuple[np.ndarray, np.ndarray]:
        """A tune, and its sound."""
        voice = self.voices[self.rng.integers(len(self.voices))]
        count = self.rng.choice([1, 2, 3, 3, 3, 4, 5, 7])
        lengths = [*self.between(0.3, 0.8, count - 1), self.between(0.55, 1.3)]
        parts = [self._stretched(voice[self.rng.integers(len(voice))], x) for x in lengths]
        rows, gain = map(np.concatenate, zip(*parts, strict=True))
        starts, voicing = (
            np.cumsum([0, *(len(part) for part, _ in parts)]),
            self.frames.voiced[rows],
        )
        if len(sung := np.flatnonzero(voicing)) < 8:
            return self.utter(contour)
        onset, end = sung[min(np.searchsorted(sung, starts[-2]), len(sung) - 2)], sung[-1]
        if count > 1 and self.chance(ACCENTED[contour]):
            tune = self._free if self.chance(0.4) else self._accented
            knots = tune(contour, starts, onset, end)
            tones = np.interp(np.arange(len(voicing)), *np.transpose(sorted(knots)))
            if contour not in ("level", "low_rise") and self.chance(0.3):
                tones *= self.between(0.55 if contour == "fall" else 0.8, 1.6)
            width = np.hanning(self.rng.choice([5, 7, 9, 11]))
            tones = np.convolve(
                np.pad(tones, len(width) // 2, "edge"), width / width.sum(), "valid"
            )
        else:
            tones = self._plain(contour, sung, len(voicing))
        # Loudness follows pitch a little. A fall trails off, and so do some of the others.
        gain += tones * self.between(0, 0.6)
        if self.chance(0.8 if contour == "fall" else 0.25):
            steps = [onset - 4, onset, (onset + end) / 2, end]
            fading = np.cumsum(self.between(0, [0, 7, 4, 6]))
            gain -= np.interp(np.arange(len(tones)), steps, fading)
        source = self.source(contour, tones, voicing, gain, range(onset, end + 1))
        first = max(len(rows) - LONGEST, 0)
        source = source._make(row[first:] for row in source)
        sound = voiced(self.frames, rows[first:], source, self.rng.integers(1 << 31))
        return tones[first:], self.recorded(sound, end - first)

    def _stretched(self, word: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
        """Its frames at another pace, and the decibels to add to each."""
        places = np.linspace(0, 1, max(round(len(word) * factor), 6)) ** self.between(0.8, 1.4)
        gain = self.between(-7, 0) + places * self.between(-4, 6)
        return word[(places * (len(word) - 1)).round().astype(int)], gain

    def _rise(self, contour: str) -> float:
        return self.between(5.7, 16) if contour == "high_rise" else self.between(1.8, 5)

    def _plain(self, contour: str, voiced: np.ndarray, size: int) -> np.ndarray:
        """A boundary tone on the last stretch, wherever the words divide."""
        between, frames = self.between, np.arange(size)
        length = min(between(12, 36), len(voiced) * 0.8)
        if self.chance(0.2):
            length = max(length, len(voiced) * between(0.25, 0.5))
        start = voiced[-1] - length if self.chance(0.5) else voiced[-max(int(length), 2)]
        start = min(start, voiced[-min(7, len(voiced))])
        body = self.waves(size, between(8, 18)) * self.rng.choice([0.05, 0.4, 0.9, 1.4, 2])
        body += (start - frames) / max(start, 30) * between(0, 3) * self.chance(0.6)
        base = body[max(int(start), 0)]
        if self.chance(0.4):
            base = np.median(body[voiced]) + between(-1, 1) * self.chance(0.5)
        turn, knots = between(0.35, 0.65), [(0.0, 0.0)]
        if contour == "fall_rise":
            fall = between(2.3, 8)
            base += between(0, 4) * self.chance(0.35)
            knots += [(turn, -fall), (1, max(between(-3, 4.5), 2.5 - fall, -fall / 2))]
        elif contour == "fall":
            base += between(0, 2) * self.chance(0.3)
            knots += [(1, -between(2, 10))]
        elif contour == "level":
            knots += [(1, between(-0.9, 0.8))]
        elif contour == "high_rise" and self.chance(0.35):  # L H%, as in Korean; it may droop
            top = max(between(5, 12) - max(base, -3), 5)
            knots += [(turn, -between(1, 8)), (between(0.82, 0.95), top), (1, top - between(-1, 4))]
        else:
            base -= between(0, 3) * self.chance(0.25) * (contour == "low_rise")
            knots += [(turn / 2, -between(0, 0.8))] * self.chance(0.2) + [(1, self._rise(contour))]
        shares = np.clip((frames - start) / max(voiced[-1] - start, 1), 0, 1)
        if self.chance(0.3):
            shares = shares ** between(0.7, 1.8 if contour != "fall_rise" else 1.2)
        return np.where(frames < start, body, base + np.interp(shares, *np.transpose(knots)))

    def _accented(self, contour: str, starts: np.ndarray, onset: int, end: int) -> Knots:
        """An accent on the word before the last, then a nuclear tune on the last."""
        between = self.between
        head = between(0, 3) if self.chance(0.3) else between(2, 11)
        if contour == "fall":
            peak = between(0, 8)
            # The voice often drifts up as it dies away.
            release = between(-1.5, 0.5) if self.chance(0.4) else between(0, 3.3)
            if self.chance(0.35):  # H* L-L%
                low = peak - between(2, 10)
                tune = [(0, peak - between(0, 4)), (between(0.1, 0.55), peak)]
                tune += [(turn := between(0.65, 1), low)]
                tune += [(1.001, low + min(release, (peak - low) / 2) * (turn < 0.9))]
            else:  # the same a word earlier, or stepped down
                head, low = between(1, 12), between(-6, 1)
                low = min(low, head - between(3.5, 5))
                tune = [
                    (0, low + between(0, 4) * self.chance(0.6)),
                    (between(0.1, 0.6), low + between(0, 1.5)),
                ]
                tune += [(between(0.62, 0.88), low), (1, low + release)]
        elif contour == "fall_rise":  # L*+H L-H%, or H* L-H%
            low, top = between(-4, 2), between(0.2, 0.52)
            peak = low + between(2, 9)
            trough, least = peak - between(1.2, min(peak - low + 3, 10)), 1.3
            tune = [(0, low + between(0, 2)), (top * between(0.1, 0.4), low), (top, peak)]
            if self.chance(0.15):
                top, trough, head, least = 0.15, peak - between(4, 9), between(0, 2), 3.5
                tune = [(0, peak - between(0, 2)), (top, peak)]
            fall = peak - trough
            tune += [
                (min(top + between(0.22, 0.4), 0.84), trough),
                (1, trough + between(max(least, fall / 2.2), min(fall + 6.5, 10))),
            ]
            head = min(head, between(2, 8))
        elif contour == "level":
            head, height = between(0, 2.5), between(-0.5, 2)
            tune = [
                (0, height + between(-0.5, 0.7)),
                (0.3, height),
                (1, height + between(-0.7, 0.7)),
            ]
        else:  # L* H-H%
            low, rise = between(-6, 1), self._rise(contour)
            rise = max(rise, between(3, 4) if head > 3 else 2)
            lead = between(0, max((rise - 5) * 0.7, 2.5))
            if contour == "low_rise":
                head, low = min(head, between(2, 7)), max(low, between(-4, 0))
            turn = between(0.05, 0.62)
            top = between(turn + 0.25, 1) if self.chance(0.5) else 0.99
            tune = [
                (0, low + lead),
                (turn * between(0.3, 0.99), low),
                (turn, low + between(0, 0.6)),
            ]
            tune += [(top, low + rise), (1, low + rise + between(-1.2, 1) * (top < 0.9))]
        weak = len(starts) > 3 and starts[-2] - starts[-3] < 16 and self.chance(0.5)
        before, last = starts[-3 - weak], starts[-2 - weak]
        knots = [(at, between(-1, 2.5)) for at in range(0, max(before - 4, 1), 12)]
        knots += [
            (before, between(-0.5, head / 2)),
            (before + (last - before) * between(0.35, 0.9), head),
        ]
        if weak:  # an unstressed syllable lies between the two accents
            knots += [
                (last + 2, dip := tune[0][1] + between(-2, 3)),
                (starts[-2] - 1, dip + between(-2, 3)),
            ]
        return knots + [(onset + share * (end - onset), tone) for share, tone in tune]

    def _free(self, contour: str, starts: np.ndarray, onset: int, end: int) -> Knots:
        """Any tune at all before the last word, so that no one habit of speaking is learnt."""
        between, reach = self.between, self.rng.choice([1, 2, 4, 6, 9])
        times = np.arange(onset - between(3, 12), -24, -between(7, 16))[::-1]
        head = between(-0.4, 1, len(times)) * reach + (onset - times) / 30 * between(-1, 2)
        usual = np.median(head)
        if contour == "fall":
            low = min(usual - between(0.5, 7), head.max() - 2.5)
            turn, peak = between(0.55, 1), low + between(0, 3)
            if self.chance(0.5):
                peak = low + between(2, 9 + 1.5 * reach)
            tune = [(0, peak + between(-4, 3)), (turn * between(0.2, 0.7), peak), (turn, low)]
            tune += [(1.001, low + between(-1, 2) * (turn < 0.9))]
        elif contour == "fall_rise":
            peak, top, fall = usual + between(0, 5), between(0.2, 0.5), between(1.3, 6)
            tune = [(0, peak - between(1.5, 7)), (top, peak)]
            tune += [(top + between(0.22, 0.35), peak - fall)]
            tune += [(1, peak - fall + between(max(1.3, fall / 2), min(fall + 4, 7.5)))]
        elif contour == "level":
            height = max(usual, head[-1] - 1) + between(0, 2)
            tune = [(share, height + between(-0.4, 0.4)) for share in (0, 0.5, 1)]
        else:
            low, rise = usual - between(-1, 2.5 + reach * 0.6), self._rise(contour)
            rise = max(rise, 2.5)
            if contour == "low_rise":
                low = max(low, usual - rise - 1)
            turn = between(0.02, 0.7)
            lead = between(0, max(2, min(rise * 0.75, head[-1] - low))) * min(turn * 3, 1)
            top = between(turn + 0.2, 1) if self.chance(0.5) else 0.99
            tune = [(0, low + lead), (turn * between(0.4, 0.99), low), (turn, low)]
            tune += [(top, low + rise), (1, low + rise * between(0.7, 1.1))]
            if contour == "high_rise" and self.chance(0.12):  # the rise began a word earlier
                head[-2:] = usual - between(0, 3), usual + between(-3, 3)
                tune = [(0, usual + max(rise, 4) * between(0.4, 0.9)), (1, usual + rise)]
        knots = [(onset + share * (end - onset), tone) for share, tone in tune]
        return [*zip(times, head, strict=True), *knots]
