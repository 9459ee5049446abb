import json
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute.audio import pitch
from illocute.models.acoustic.contour import Contour
from tests.support.paths import STORED
from tests.support.voices import RATE, TUNES, hum, hummed, needs_espeak


@pytest.fixture(scope="module")
def heard():
    model = illocute.load("contour")
    return lambda *sounds: model.tag({"audio": (sound, RATE)} for sound in sounds).labels


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE))


@pytest.mark.parametrize("hertz", [100, 170, 280])
def test_the_speaker_s_own_pitch_makes_no_difference(heard, hertz):
    assert heard(*(hum(contour, hertz) for contour in TUNES)) == list(TUNES)


@pytest.mark.parametrize("contour", TUNES)
def test_what_surrounds_the_voice_makes_no_difference(heard, contour):
    sound = hum(contour)
    padded = np.pad(sound, (RATE, 12 * RATE))
    click = padded.copy()
    click[-RATE : -RATE + 40] = 0.9
    mains = 0.002 * np.sin(2 * np.pi * 120 * np.arange(len(padded)) / RATE)
    after_others = np.concatenate([hum("fall"), hum("high_rise"), hum("level"), sound])
    sounds = [padded, padded + noise(14, 0.02), padded + mains, click, sound / 200, sound + 0.3]
    assert heard(*sounds, after_others) == [contour] * 7


def test_creak_is_not_taken_for_a_change_of_pitch(heard):
    sounds = [hum(contour, 200, doubled=(0.3, 0.55)) for contour in TUNES]
    assert all(pitch.track(sound).tones[27] < 3 for sound in sounds)  # an octave too low
    assert heard(*sounds) == list(TUNES)


def tracked(tones, voicing=1, fundamental=0):
    return pitch.Track(*np.broadcast_arrays(np.array(tones, float), voicing, 0.0, 0.0, fundamental))


@pytest.mark.parametrize(("fundamental", "last"), [(0, -12), (-25, 0)])
def test_a_drop_is_undone_only_if_its_fundamental_is_faint(fundamental, last):
    found = tracked([14] * 30 + [2] * 8, fundamental=[0] * 30 + [fundamental] * 8)
    assert pitch.voice(found)[1][-1] == last


def test_a_leap_up_stays_but_a_whistle_is_left_out():
    assert pitch.voice(tracked([2] * 30 + [16] * 5))[1][-1] == 14
    assert pitch.voice(tracked([2] * 30 + [36] * 5))[0][-1] == 29


def test_doubtful_loud_frames_count_if_their_pitch_is_smooth():
    voicing = [1] * 30 + [0.3] * 5
    assert pitch.voice(tracked([2] * 30 + [3, 5, 7, 9, 11], voicing))[1][-1] == 9
    assert pitch.voice(tracked([2] * 30 + [9, 10, 20, 3, 11], voicing))[0][-1] == 29


def test_hum_is_no_voice():
    sound = np.pad(hum("high_rise"), RATE // 2)
    times = np.arange(len(sound)) / RATE
    sound += sum(0.006 / n * np.sin(2 * np.pi * 100 * n * times) for n in (1, 2, 3))
    voiced = np.flatnonzero(pitch.track(sound).voicing >= pitch.SURE) * pitch.HOP / RATE
    assert voiced[[0, -1]] == pytest.approx([0.5, 1.5], abs=0.05)


def test_the_height_of_the_ending_tips_a_network_that_cannot_tell():
    model = illocute.load("contour")
    blank = Contour(model.scheme, {name: array * 0 for name, array in model.arrays.items()})
    rise, level, fall = (blank.features(hum(c)) for c in ("high_rise", "level", "fall"))
    assert rise[0] > 1 and not level.any() and fall[4] > 1


def test_silence_and_noise_never_have_a_contour(heard):
    mains = 0.1 * np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE)
    sounds = [np.zeros(RATE), np.full(RATE, 0.5), noise(2, 1e-4), noise(2, 0.2), mains]
    sounds += [noise(3, 1e-3).cumsum(), hum("fall")[:300], hum("fall")[4000:4010]]
    assert heard(*sounds) == [None] * len(sounds)


@needs_espeak
def test_speech_in_a_voice_that_it_did_not_learn_from(heard):
    from recipes.data.speech import Recording, say

    rng = np.random.default_rng(0)
    for text, voice in [("They are going home", "en-gb+m4"), ("문이 열려 있어", "ko+f3")]:
        recording = Recording.of(say(text, voice))
        assert heard(*(recording.repitched(contour, rng) for contour in TUNES)) == list(TUNES)


def test_the_command_needs_no_text_and_no_recogniser(run):
    Path("a.csv").write_text(f"audio,label\n{hummed('a.wav', 'fall')},fall\ngone.wav,level\n")
    record = json.loads(run("tag", "a.wav", "-m", "contour").out)
    assert (record["audio"], record["speech_act"]) == ("a.wav", "fall")
    tagged = run("tag", "a.csv", "-m", "contour")
    assert tagged.out.splitlines()[2] == "gone.wav,level,,,,,gone.wav: no such file"
    assert tagged.err.endswith("1 recording could not be heard; its record has no label.\n")
    scored = run("evaluate", "a.csv", "-m", "contour", "--json")
    assert (json.loads(scored.out)["accuracy"], scored.err) == (1, tagged.err)


def test_stored_models_give_the_answers_they_gave():
    expected = json.loads((STORED / "intonation-v1.json").read_text("utf-8"))
    records = [{"text": text, "audio": (hum(contour), RATE)} for text, contour, _ in expected]
    found = illocute.load(STORED / "intonation-v1").tag(records)
    assert np.allclose(found.probabilities, [row for *_, row in expected], atol=0.02)
