import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute.audio import recordings
from tests.support.paths import STORED
from tests.support.voices import RATE, TUNES, hum, hummed, needs_espeak, write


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
    assert heard(*(hum(contour, 200, doubled=(0.3, 0.55)) for contour in TUNES)) == list(TUNES)


@pytest.mark.parametrize("hertz", [110, 220])
def test_a_telephone_line_and_a_clipped_ending_make_no_difference(heard, hertz):
    band = np.abs(np.fft.rfftfreq(RATE, 1 / RATE) - 1850) < 1550
    sounds = [hum(contour, hertz) for contour in ("high_rise", "fall")]
    sounds = [np.fft.irfft(np.fft.rfft(sound) * band)[:-800] for sound in sounds]
    assert heard(*sounds) == ["high_rise", "fall"]


def test_only_the_ending_of_a_long_file_is_read(monkeypatch):
    write("a.wav", np.concatenate([*[hum("level"), np.zeros(2000)] * 40, hum("high_rise")]))
    sizes, usual = [], recordings.pieces

    def spy(*arguments):
        return (sizes.append(len(piece[0])) or piece for piece in usual(*arguments))

    monkeypatch.setattr(recordings, "pieces", spy)
    assert illocute.load("contour").tag({"audio": "a.wav"}).labels == ["high_rise"]
    assert sum(sizes) == 6 * RATE


def test_a_plain_wav_file_needs_no_extra():
    script = f"""
import sys, illocute
sys.modules.update(av=None, soxr=None, swift_f0=None, onnxruntime=None, torch=None)
print(illocute.load("contour").tag({{"audio": "{hummed("a.wav", "fall")}"}})[0].label)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "fall\n"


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


@pytest.mark.parametrize("name", ["intonation-v1", "contour-v2", "prosody-v2", "weighing-v2"])
def test_stored_models_give_the_answers_they_gave(name):
    expected = json.loads((STORED / f"{name}.json").read_text("utf-8"))
    records = [{"text": text, "audio": (hum(contour), RATE)} for text, contour, _ in expected]
    illocute.load(STORED / name).save("copy")
    for folder in (STORED / name, "copy"):
        found = illocute.load(folder).tag(records)
        assert np.allclose(found.probabilities, [row for *_, row in expected], atol=0.02)
