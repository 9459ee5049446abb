import numpy as np
import pytest

from illocute.audio import pitch
from illocute.audio.recordings import SoundError
from tests.support.voices import RATE, hum


def vowel(hertz, formant=700):
    """Harmonics of this pitch, of which those near the formant are far the loudest."""
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    parts = (np.sin(n * phase) / (1 + ((n * hertz - formant) / 150) ** 2) for n in range(1, 14))
    return 0.1 * sum(parts)


def errors(hertz):
    found = pitch.track(vowel(hertz))
    wanted = 12 * np.log2(hertz[:: pitch.HOP] / 100)
    assert (found.voicing[2:-3] >= pitch.SURE).all()
    return np.abs(found.tones[: len(wanted)] - wanted)[2:-3]


@pytest.mark.parametrize("hertz", [70, 100, 155, 240, 380, 600])
def test_a_steady_pitch_is_found_whichever_harmonic_is_loudest(hertz):
    assert errors(np.full(RATE // 2, float(hertz))).max() < 0.4


def test_a_steep_glide_is_followed():
    assert errors(140 * 2 ** np.interp(np.arange(8000), [3000, 6000], [0, 1])).max() < 1


def test_a_moment_of_creak_makes_no_leap_of_an_octave():
    sound = (hum("level", 200) + hum("level", 200, doubled=(0.4, 0.48))) / 2
    _, tones = pitch.voice(pitch.track(sound))
    assert np.abs(tones).max() < 1


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_is_no_voice(mains):
    sound = np.pad(hum("high_rise"), RATE // 2)
    times = np.arange(len(sound)) / RATE
    sound += sum(0.006 / n * np.sin(4 * np.pi * mains * n * times) for n in (1, 2, 3))
    voiced = np.flatnonzero(pitch.track(sound).voicing >= pitch.SURE) * pitch.HOP / RATE
    assert voiced[[0, -1]] == pytest.approx([0.5, 1.5], abs=0.05)


@pytest.mark.parametrize("size", [0, 1, 255, 256, 700])
def test_a_moment_of_sound_has_no_voice(size):
    with pytest.raises(SoundError, match="no voice"):
        pitch.ending(pitch.last_words(hum("fall")[4000 : 4000 + size]))
