"""The compiled pitch tracker: normalised autocorrelation, and the best path through its peaks.

The method is Boersma's (1993), on the band below 1 kHz. Nothing here checks bounds.
"""

import numpy as np

from illocute._util.compiling import cached

RATE, HOP = 16_000, 256
"""A frame is 16 ms, and frame `t` is centred on sample `t * HOP`."""
THINNING = 4
"""Periods are sought at a quarter of the rate. The sizes below count those samples."""
STEP, WINDOW, MARGIN = HOP // THINNING, 96, 128
SHORTEST, LONGEST = 5, 63
"""Periods: from 800 down to 63 Hz, which is above the hum of the mains."""
RINGING = 18
"""A formant rings like a short period, but has faded after this long."""
CANDIDATES = 5
"""For each frame. One more state, the last, is that of no voice."""
THRESHOLD, FAINT, SILENT = 0.5, 26.0, 48.0
"""A voiced frame correlates better than THRESHOLD, and far better if it is FAINT decibels down."""
OCTAVE_COST, JUMP_COST, SWITCH_COST, REGISTER_COST = 0.06, 0.05, 0.2, 0.04
"""For an octave lower; a semitone of a leap; a start or end of voice; a semitone out of range."""
GLIDE, BELOW, ABOVE = 1.0, 9.0, 13.0
"""The semitones that cost nothing: from frame to frame, and from the speaker's usual pitch."""
TILT = 0.5
"""The pole of a filter that favours the lowest harmonics, which a glide blurs least."""
_LOW_PASS = np.sinc(np.arange(-15.5, 16) * 2 * 850 / RATE) * np.hanning(34)[1:-1]
LOW_PASS = (_LOW_PASS / _LOW_PASS.sum()).astype(np.float32)


@cached(nogil=True, fastmath=True)
def spreads(samples: np.ndarray, size: int) -> np.ndarray:
    """The variance of each whole block of this many samples."""
    found = np.empty(len(samples) // size, np.float32)
    for block in range(len(found)):
        part, mean, total = samples[block * size : (block + 1) * size], np.float32(0), np.float32(0)
        for i in range(size):
            mean += part[i]
        mean /= np.float32(size)
        for i in range(size):
            total += (part[i] - mean) * (part[i] - mean)
        found[block] = total / size
    return found


@cached(nogil=True, fastmath=True)
def _low_band(samples: np.ndarray) -> np.ndarray:
    """From 70 Hz to 1 kHz at the lower rate, with MARGIN zeros around it."""
    taps, count = len(LOW_PASS), len(samples) // THINNING
    padded, mean = np.zeros(len(samples) + taps, np.float32), np.float32(0)
    for i in range(len(samples)):
        mean += samples[i]
    mean /= np.float32(max(len(samples), 1))
    middle = padded[taps // 2 :]
    for i in range(len(samples)):
        middle[i] = samples[i] - mean
    band = np.zeros(count + 2 * MARGIN, np.float32)
    x1 = x2 = y1 = y2 = tilted = 0.0
    for i in range(count):
        part, total = padded[i * THINNING :], np.float32(0)
        for k in range(len(LOW_PASS)):
            total += part[k] * LOW_PASS[k]
        x = float(total)
        y = 0.9252 * (x - 2 * x1 + x2) - 0.8560 * y2 + 1.8448 * y1  # Butterworth's high pass
        x1, x2, y1, y2 = x, x1, y, y1
        tilted = TILT * tilted + (1 - TILT) * y
        band[MARGIN + i] = (
            tilted if abs(tilted) > 1e-15 else 0
        )  # smaller numbers are slow to multiply
    return band


@cached(nogil=True, fastmath=True)
def _levels(samples: np.ndarray, band: np.ndarray) -> np.ndarray:
    """Each frame's decibels in the whole sound, in the low band, and in that band's upper part."""
    frames, halves = len(samples) // HOP + 1, spreads(samples, HOP // 2)
    levels = np.empty((3, frames), np.float32)
    for t in range(frames):
        whole = (
            halves[max(2 * t - 2, 0) : 2 * t + 2].sum()
            + halves[max(2 * t - 1, 0) : 2 * t + 1].sum()
        )
        part = band[MARGIN + t * STEP - WINDOW // 2 :]
        low = upper = np.float32(0)
        for i in range(WINDOW):
            low += part[i] * part[i]
            upper += (part[i + 1] - part[i]) * (part[i + 1] - part[i])
        for row, power in enumerate((whole / 6, low / WINDOW, upper / WINDOW)):
            levels[row, t] = 10 * np.log10(power + 1e-14)
    return levels


@cached(nogil=True, fastmath=True)
def _candidates(band: np.ndarray, audible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The semitones from 100 Hz and the correlations of each frame's best peaks, best first."""
    tones = np.zeros((len(audible), CANDIDATES), np.float32)
    peaks = np.full((len(audible), CANDIDATES), -9, np.float32)
    energy, r = np.zeros(2 * MARGIN + 1, np.float32), np.zeros((3, LONGEST + 8), np.float32)
    half, whole = WINDOW // 2, r[2]
    for t in np.flatnonzero(audible):
        around = band[t * STEP : t * STEP + 2 * MARGIN]
        for i in range(MARGIN - half - LONGEST // 2 - 2, MARGIN + half + LONGEST // 2 + 2):
            energy[i + 1] = energy[i] + around[i] * around[i]
        for lag in range(SHORTEST - 2, LONGEST + 2):
            a = MARGIN - half - lag // 2
            early, late, first, second = around[a:], around[a + lag :], np.float32(0), np.float32(0)
            for i in range(WINDOW // 2):
                first += early[i] * late[i]
                second += early[half + i] * late[half + i]
            x, y = energy[a + WINDOW] - energy[a], energy[a + lag + WINDOW] - energy[a + lag]
            scale = 1 / (0.5 * np.sqrt(x * y) + 0.25 * (x + y) + 1e-20)
            r[0, lag], r[1, lag], whole[lag] = (
                first * scale,
                second * scale,
                (first + second) * scale,
            )
        for lag in range(SHORTEST, LONGEST + 1):
            if whole[lag] < 0.15 or whole[lag] <= whole[lag - 1] or whole[lag] < whole[lag + 1]:
                continue
            period, peak = _peak(whole, lag)[0], _gliding(r, lag)
            if period < RINGING:
                again = int(np.ceil(RINGING / period) * period + 0.5)
                peak = min(peak, (peak + _gliding(r, again)) / 2)
            tone, at = 12 * np.log2(RATE / THINNING / 100 / period), CANDIDATES
            worth = peak + OCTAVE_COST / 12 * tone
            while at and worth > peaks[t, at - 1] + OCTAVE_COST / 12 * tones[t, at - 1]:
                at -= 1
                if at + 1 < CANDIDATES:
                    tones[t, at + 1], peaks[t, at + 1] = tones[t, at], peaks[t, at]
            if at < CANDIDATES:
                tones[t, at], peaks[t, at] = tone, peak
    return tones, peaks


@cached(nogil=True, fastmath=True)
def _gliding(r: np.ndarray, lag: int) -> float:
    """The correlation if each half of the window may have its own period, as in a steep glide."""
    total, reach = 0.0, 1 + lag // 32
    for half in range(2):
        best = lag - reach
        for near in range(best + 1, lag + reach + 1):
            best = near if r[half, near] > r[half, best] else best
        total += _peak(r[half], best)[1]
    return min(total, 1.0)


@cached(nogil=True, fastmath=True, inline="always")
def _peak(r: np.ndarray, lag: int) -> tuple[float, float]:
    """The place and height of the top of a parabola through this value and its neighbours."""
    slope, bend = (r[lag + 1] - r[lag - 1]) / 2, 2 * r[lag] - r[lag - 1] - r[lag + 1]
    shift = min(max(slope / max(bend, 1e-6), -0.5), 0.5)
    return lag + shift, r[lag] + slope * shift * 0.6


@cached(nogil=True, fastmath=True)
def _best_path(tones: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Viterbi's: a candidate for each frame, or CANDIDATES for none, which gains nothing."""
    came_from = np.zeros((len(tones), CANDIDATES + 1), np.int8)
    scores, earlier = np.full(CANDIDATES + 1, -99, np.float32), np.zeros(CANDIDATES + 1, np.float32)
    scores[CANDIDATES] = 0
    for t in range(len(tones)):
        scores, earlier = earlier, scores
        before = tones[max(t - 1, 0)]
        scores[CANDIDATES], came_from[t, CANDIDATES] = earlier[CANDIDATES], CANDIDATES
        for k in range(CANDIDATES):
            if earlier[k] - SWITCH_COST > scores[CANDIDATES]:
                scores[CANDIDATES], came_from[t, CANDIDATES] = earlier[k] - SWITCH_COST, k
            best, source = earlier[CANDIDATES] - SWITCH_COST, CANDIDATES
            for j in range(CANDIDATES):
                score = earlier[j] - JUMP_COST * max(abs(tones[t, k] - before[j]) - GLIDE, 0)
                if score > best:
                    best, source = score, j
            scores[k], came_from[t, k] = best + gains[t, k], source
    path, state = np.empty(len(tones), np.int64), np.argmax(scores)
    for t in range(len(tones) - 1, -1, -1):
        path[t], state = state, came_from[t, state]
    return path


@cached(nogil=True, fastmath=True)
def _thresholds(low: np.ndarray) -> np.ndarray:
    """The correlation that each frame needs. What is no louder than steady pauses is a hum."""
    ordered = np.sort(low)
    top, floor = ordered[max(len(low) - 5, 0)], ordered[len(low) // 10]
    steady = floor < top - 15 and ordered[len(low) // 5] - ordered[len(low) // 20] < 2
    needed = np.empty_like(low)
    for t in range(len(low)):
        needed[t] = THRESHOLD + 0.6 * max(top - low[t] - FAINT, 0) / (SILENT - FAINT)
        if steady:
            needed[t] += max(floor + 5 - low[t], 0) / 5
    return needed


@cached(nogil=True, fastmath=True)
def track(samples: np.ndarray) -> np.ndarray:
    """The rows of a `pitch.Track`. A second pass keeps to the range that the first has found."""
    band = _low_band(samples)
    levels = _levels(samples, band)
    needed = _thresholds(levels[1])
    tones, peaks = _candidates(band, needed < 1)
    gains, found = np.empty_like(peaks), np.zeros((4, len(tones)), np.float32)
    usual, strictness = 0.0, 0.0
    for _ in range(2):
        for t in range(len(tones)):
            for k in range(CANDIDATES):
                height = tones[t, k] - usual
                beyond = max(max(-BELOW - height, height - ABOVE), 0)
                gains[t, k] = peaks[t, k] - needed[t] - strictness * beyond
                gains[t, k] += OCTAVE_COST / 12 * (tones[t, k] - 6)
        for t, k in enumerate(_best_path(tones, gains)):
            voiced = k < CANDIDATES
            found[0, t] = tones[t, k] if voiced else 0
            found[1, t] = 0.5 + peaks[t, k] / 2 if voiced else max(peaks[t, 0], 0) * 0.49
        heard = found[0][found[1] >= 0.5]
        if not len(heard):
            break
        usual, strictness = np.sort(heard)[len(heard) // 2], REGISTER_COST
    for t in range(len(tones)):
        found[2, t], found[3, t] = levels[0, t], levels[2, t]
    return found
