import csv
import json
import wave
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from fastapi.testclient import TestClient
from msgspec import structs

import illocute
from illocute.audio import pauses
from illocute.audio.recogniser import Recogniser
from illocute.pipeline.listening import unpunctuated
from illocute.web.service import application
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


def said(monkeypatch, *texts):
    guesses = iter(texts)
    monkeypatch.setattr(Recogniser, "_text", lambda *_: next(guesses))


def tagged(run, *arguments):
    return [json.loads(line) for line in run("tag", *arguments).out.splitlines()]


def test_the_marks_stay_for_a_model_that_does_not_listen(run, monkeypatch):
    said(monkeypatch, "Du dricker te?")
    write("a.wav", talk(hum("fall")))
    (record,) = tagged(run, "a.wav", "-m", "sv")
    assert (record["text"], record["speech_act"]) == ("Du dricker te?", "question")


def test_a_guessed_full_stop_does_not_hide_a_rise(run, monkeypatch):
    model = illocute.load("en")
    model.scheme = structs.replace(model.scheme, rise={"statement": "question"})
    model.save("rising")
    write("a.wav", talk(hum("fall"), hum("high_rise"), hum("fall")))
    said(monkeypatch, "You drink tea?", "You drink coffee.", "I drink water.")
    labels = [record["speech_act"] for record in tagged(run, "a.wav", "-m", "rising")]
    assert labels == ["question", "question", "statement"]


def test_a_segment_is_cut_into_acts_and_its_ending_is_the_last_one_s(run, monkeypatch):
    said(monkeypatch, "회의가 벌써 끝났어요. 천천히 가고 있어요.")
    write("a.wav", talk(hum("high_rise")))
    first, second = tagged(run, "a.wav", "-m", "ko")
    assert (first["text"], first["speech_act"]) == ("회의가 벌써 끝났어요.", "statement")
    assert (second["text"], second["speech_act"]) == ("천천히 가고 있어요", "question")
    assert first["start"] < first["end"] == second["start"] < second["end"]


@pytest.mark.parametrize("leak", [0, 0.1])
def test_each_channel_of_a_call_is_a_speaker(run, monkeypatch, leak):
    left, right = np.zeros((2, 6 * RATE))
    left[RATE // 2 :][:RATE] = left[4 * RATE :][:RATE] = hum("fall")
    right[2 * RATE :][:RATE] = right[int(4.5 * RATE) :][:RATE] = hum("high_rise", 220)
    with wave.open("call.wav", "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(
            (np.c_[left, right + leak * left * (left * right == 0)] * 32767).astype("<i2")
        )
    said(monkeypatch, *["천천히 가고 있어"] * 4)
    records = tagged(run, "call.wav", "-m", "ko", "--channels")
    assert [record["speaker"] for record in records] == ["channel 1", "channel 2"] * 2
    assert [record["speech_act_contour"] for record in records] == ["fall", "high_rise"] * 2


@pytest.mark.parametrize(
    ("language", "codes"),
    [("nb", "no no no"), ("zh-CN", "zh zh zh"), ("he", "he he he"), ("mul", "None sv None")],
)
def test_whisper_is_told_the_language_or_detects_it(language, codes):
    asked = []

    def transcribe(sound, language, **_):
        asked.append(language)
        return [Mock(text="hej", no_speech_prob=0)], Mock(language=language or "sv")

    recogniser, long = Recogniser(), np.tile(hum("level"), 3)
    recogniser._loaded = Mock(supported_languages=["no", "zh", "he", "sv"], transcribe=transcribe)
    write("a.wav", talk(long, hum("fall"), long))
    list(recogniser.utterances("a.wav", language))
    assert " ".join(map(str, asked)) == codes


def test_real_whisper_invents_no_words_for_a_tone(whisper):
    write("a.wav", talk(hum("level"), 0.3 * np.sin(np.arange(RATE) * 2 * np.pi * 425 / RATE)))
    assert [s.text for s in Recogniser(whisper).utterances("a.wav", "en")] == ["", ""]


@needs_espeak
def test_real_whisper_behind_the_service(whisper):
    from recipes.data.speech import say

    write("a.wav", talk(say("What time is it?", "en-us", 0.9)))
    client = TestClient(application({"en": illocute.load("en")}, 1000, Recogniser(whisper)))
    answer = client.post("/audio", files={"audio": Path("a.wav").read_bytes()}).json()
    assert (unpunctuated(answer["transcript"]).lower(), answer["label"]) == (
        "what time is it",
        "question",
    )


def test_a_recording_without_words_is_named(run, monkeypatch):
    monkeypatch.setattr(Recogniser, "_text", lambda *_: "...")
    write("a.wav", talk(hum("level")))
    result = run("tag", "a.wav")
    assert (result.status, result.out) == (0, "")
    assert "a.wav: the recogniser heard no words" in result.err
