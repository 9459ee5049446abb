import csv
import json
from pathlib import Path

import numpy as np
import pytest

from illocute.audio import pauses
from illocute.audio.recogniser import Recogniser
from illocute.pipeline.listening import unpunctuated
from tests.support.voices import RATE, hum, needs_espeak, write

TINY = "openai/whisper-tiny"


def talk(*sounds):
    return np.concatenate([np.pad(sound, (RATE // 2, RATE // 2)) for sound in sounds])


@pytest.fixture(scope="module")
def whisper():
    from huggingface_hub import errors, hf_hub_download

    try:
        hf_hub_download(TINY, "config.json")
    except errors.LocalEntryNotFoundError:
        pytest.skip("there is no network")
    return TINY


@needs_espeak
def test_real_whisper_transcribes_korean_and_the_voice_decides(run, whisper):
    from recipes.data.speech import Recording, say

    recording, rng = Recording.of(say("천천히 가고 있어", "ko", 0.85)), np.random.default_rng(0)
    write("talk.wav", talk(*(recording.repitched(c, rng) for c in ("high_rise", "fall"))))
    result = run("tag", "talk.wav", "-m", "ko", "--recogniser", whisper, "-o", "talk.jsonl")
    records = [json.loads(line) for line in Path("talk.jsonl").read_text("utf-8").splitlines()]
    assert result.status == 0 and len(records) == 2 and records[0]["end"] < records[1]["start"]
    assert all(r["speech_act"] and any("가" <= c <= "힣" for c in r["text"]) for r in records)
    again = map(json.loads, run("tag", "talk.jsonl", "-m", "contour").out.splitlines())
    assert [record["speech_act"] for record in again] == ["high_rise", "fall"]


@needs_espeak
def test_real_whisper_hears_the_words(whisper):
    from recipes.data.speech import say

    write("talk.wav", talk(say("Good morning", "en-us", 0.9), say("What time is it", "en-us", 0.9)))
    said = Recogniser(whisper).utterances("talk.wav", "en")
    assert [unpunctuated(s.text).lower() for s in said] == ["good morning", "what time is it"]


def test_guessed_marks_never_settle_a_label(run, monkeypatch):
    guesses = iter(["천천히 가고 있어?", "천천히 가고 있어."])
    monkeypatch.setattr(Recogniser, "_text", lambda *_: next(guesses))
    write("talk.wav", talk(hum("fall"), hum("high_rise")))
    told, asked = map(json.loads, run("tag", "talk.wav", "-m", "ko").out.splitlines())
    assert (told["text"], told["transcript"]) == ("천천히 가고 있어", "천천히 가고 있어?")
    assert told["speech_act"] != "question" == asked["speech_act"]
    assert unpunctuated("“It's 3.5, e-mail me... 네?아니") == "It's 3.5 e-mail me 네 아니"


def test_a_long_recording_is_cut_at_its_pauses_in_bounded_pieces(monkeypatch):
    monkeypatch.setattr(pauses, "LONGEST", 200)
    monkeypatch.setattr(pauses, "WINDOW", 600 * pauses.HOP)
    sound = talk(*[hum("fall")] * 9, np.tile(hum("level"), 8))
    sound += np.random.default_rng(0).normal(0, 0.005, len(sound)).astype(np.float32)
    found = list(pauses.segments(np.array_split(sound, 70)))
    spans = np.array([(first, first + len(part)) for first, part in found]) / RATE
    assert np.allclose(spans[:9], np.arange(9)[:, None] * 2 + [0.35, 1.65], atol=0.06)
    lengths = np.diff(spans[9:])
    assert lengths.max() < 3.6 and lengths.sum() == pytest.approx(8.3, abs=0.15)


def test_bad_input_is_refused_before_any_download(refused):
    write("silent.wav", np.zeros(RATE))
    write("voice.wav", hum("fall"))
    Path("damaged.m4a").write_text("not a sound")
    assert "silent.wav: no voice" in refused("tag", "silent.wav", "-m", "ko")
    assert "damaged.m4a: the recording is damaged" in refused("tag", "damaged.m4a", "-m", "ko")
    assert "no such folder" in refused("tag", "voice.wav", "-m", "ko", "--recogniser", "./typo")


@pytest.mark.parametrize(
    "text", ["क्या आप ठीक हैं", "คุณไปที่ไหนดี", "It is 3.5 or 1,000", "٣.٥", "5% of $3"]
)
def test_only_punctuation_is_taken_from_a_transcript(text):
    assert unpunctuated(f"¿{text}?") == unpunctuated(f"{text}।") == text


@pytest.mark.parametrize("more", [[], ["--set-aside", "bad.jsonl"]])
@pytest.mark.parametrize("model", ["ko", "sv", "contour"])
def test_a_voiceless_clip_does_not_end_a_run(run, refused, monkeypatch, model, more):
    monkeypatch.setattr(Recogniser, "_text", lambda *_: "가고 있어")
    write("a.wav", np.zeros(RATE)), write("b.wav", talk(hum("fall")))
    command = ("tag", "a.wav", "b.wav", "-m", model, "-o", "out.csv", *more)
    result = run(*command)
    bad, good = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert result.status == 0 and "1 recording could not be heard" in result.err
    assert bad["speech_act_audio_error"].startswith("a.wav: ") and not bad["speech_act"]
    assert good["speech_act"] and good["audio"] == "b.wav"
    assert "a.wav: " in refused(*command, "--strict-audio")


def test_a_table_has_room_for_the_error_of_a_later_clip(run, monkeypatch):
    monkeypatch.setattr(Recogniser, "_text", lambda *_: "hej")
    write("a.wav", talk(hum("fall"))), write("b.wav", np.zeros(RATE))
    assert run("tag", "a.wav", "b.wav", "-m", "sv", "-o", "out.csv").status == 0
    assert "b.wav: no voice" in Path("out.csv").read_text("utf-8")
