import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

import illocute
from illocute.audio import recordings
from illocute.data.predictions import Predictions
from illocute.data.scheme import Label, Scheme
from illocute.models import base
from illocute.models.cascade import Cascade, Gate
from illocute.models.revision import AudioRevision
from tests.support.voices import RATE, hum, hummed, write

SLOWLY, CLEAR = "천천히 가고 있어", "거실 불 좀 꺼 줘"


def jsonl(path, *records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def opened(monkeypatch):
    """The `audio` of each recording that gets read."""
    sources, stream = [], recordings.stream

    def spy(utterance, *more):
        sources.append(utterance.audio)
        return stream(utterance, *more)

    monkeypatch.setattr(recordings, "stream", spy)
    return sources


def test_the_paper_s_example_follows_the_voice(ko):
    rising, falling = ({"text": SLOWLY, "audio": (hum(c), RATE)} for c in ("high_rise", "fall"))
    asked, told, unheard = ko.tag([rising, falling, SLOWLY], explain=True)
    assert (asked.label, asked.stage, asked.contour) == ("question", "audio", "high_rise")
    assert told.label in ("statement", "command") and "ends in a fall" in told.explanation
    assert (unheard.label, unheard.stage) == ("intonation_dependent", None)
    assert sum(asked.scores.values()) == pytest.approx(1) and not asked.scores[unheard.label] > 1e-3


def test_no_audio_is_opened_for_a_clear_cut_text(run, opened):
    texts = [CLEAR, SLOWLY + "?", "회의가 끝났습니다.", "", SLOWLY]
    rows = [{"text": t, "audio": hummed(f"{at}.wav", "high_rise")} for at, t in enumerate(texts)]
    result = run("tag", jsonl("a.jsonl", *rows), "-m", "ko")
    assert opened == ["4.wav"] and result.err == "Passed on 1 of 5 (20.0%).\n"
    stages = [record.get("speech_act_stage") for record in parsed(result.out)]
    assert stages == ["text", "text", "text", None, "audio"]


def said(text, contour):
    return {"text": text, "audio": (hum(contour), RATE)}


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("민아 씨한테 이런 재주가 있었어", "statement"),
        ("어제 수업이 취소됐어요", "statement"),
        ("오늘은 일찍 들어가세요", "command"),
    ],
)
def test_a_rise_is_heard_wherever_the_ending_can_ask(ko, text, told):
    assert ko.tag([said(text, "high_rise"), said(text, "fall")]).labels == ["question", told]


def test_a_question_that_falls_stays_one(ko):
    texts = ["지금 몇 시예요", "화장실이 어디야", "어디서 오셨어요", "왜 거짓말했어"]
    assert ko.tag(said(text, "fall") for text in texts).labels == ["question"] * 4


def test_everyday_turns(ko):
    texts = ["멈춰", "왜 두 번 결제됐죠?", "로그인이 안 돼요."]
    assert ko.tag(texts).labels == ["command", "question", "statement"]


def test_the_surer_the_text_the_clearer_a_rise_must_be():
    scheme = Scheme("s", (Label("tell"), Label("order"), Label("ask")))
    contour = illocute.load("contour")
    revision = AudioRevision(scheme, contour, ["tell", "order"], {"high_rise": "ask"}, 0.5)
    read = np.float32([[0.7, 0.1, 0.2], [0.8991, 0.0999, 0.001], [0.8991, 0.0999, 0.001]])
    found = Predictions(scheme.names, read.copy(), np.zeros(3, np.int32))
    rises = np.float32([0.7, 0.7, 0.99])
    revision._redistribute(found, np.ones(3, bool), np.c_[rises, np.zeros((3, 3)), 1 - rises])
    assert found.labels == ["ask", "tell", "ask"]
    assert np.allclose(found.probabilities.sum(1), 1)
    assert np.allclose(found.probabilities[:, 0] / found.probabilities[:, 1], [7, 9, 9], 1e-3)


@pytest.mark.parametrize("end", [".", "!", ". ㅠㅠ", '."', "。"])
def test_a_full_stop_settles_an_ambiguous_ending(ko, end):
    assert ko.tag([SLOWLY, SLOWLY + end]).labels == ["intonation_dependent", "statement"]


def with_rise(model):
    model.scheme = structs.replace(model.scheme, rise={"statement": "question"})
    model.save("rising")
    return illocute.load("rising")


def test_a_scheme_s_rise_is_heard_only_without_a_final_mark(run, opened):
    with_rise(illocute.load("en"))
    turns = [("you drink tea", "high_rise"), ("you drink tea", "fall")]
    turns += [(text, "high_rise") for text in ("You drink tea.", "what do you want", "we met 张华")]
    rows = [
        {"text": text, "dialogue": at, "audio": hummed(f"{at}.wav", contour)}
        for at, (text, contour) in enumerate(turns)
    ]
    result = run("tag", jsonl("a.jsonl", *rows), "-m", "rising")
    labels = [record["speech_act"] for record in parsed(result.out)]
    assert labels[:4] == ["question", "statement", "statement", "question"]
    assert opened == ["0.wav", "1.wav"] and not result.err


def test_a_scheme_s_rise_is_heard_once_in_context_and_in_a_cascade(opened, monkeypatch):
    monkeypatch.setattr(base, "SLICE", 2)
    en, paths = with_rise(illocute.load("en")), [hummed(f"{n}.wav", "fall") for n in range(5)]
    gate = Gate(("statement",), readings={"high_rise": "question"})
    for model in (en, Cascade(en, illocute.load("contour"), gate)):
        opened.clear()
        model.tag([{"text": "i drink tea every day", "audio": path} for path in paths], threads=1)
        assert opened == paths


def test_text_alone_is_tagged_as_before_and_without_the_extra(ko, run):
    texts = [SLOWLY, CLEAR, ""]
    assert np.array_equal(ko.tag(texts).probabilities, ko.first.tag(texts).probabilities)
    result = run("tag", "-m", "ko", stdin=SLOWLY.encode())
    assert list(json.loads(result.out)) == ["text", "speech_act", "speech_act_score"]
    assert not result.err
    script = """
import sys
sys.modules.update(av=None, soxr=None, swift_f0=None, onnxruntime=None, torch=None)
from illocute.cli import main
assert main(["tag", "clear.jsonl", "-m", "ko"]) == 0
main(["tag", "unclear.jsonl", "-m", "ko"])"""
    jsonl("clear.jsonl", {"text": CLEAR, "audio": "a.wav"}, {"text": SLOWLY})
    jsonl("unclear.jsonl", {"text": SLOWLY, "audio": "a.flac"})
    Path("a.flac").write_bytes(b"fLaC" * 9)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0 and 'pip install ".[audio]"' in done.stderr


def test_without_gives_the_likeliest_of_the_six(ko, run, refused):
    scores = ko.tag(SLOWLY)[0].scores
    left_out = scores.pop("intonation_dependent")
    said, empty = parsed(
        run("tag", "-m", "ko", "--without", "IU", stdin=f"{SLOWLY}\n\n".encode()).out
    )
    assert said["speech_act"] == max(scores, key=scores.get) and empty["speech_act"] is None
    assert said["speech_act_score"] == pytest.approx(
        max(scores.values()) / (1 - left_out), abs=1e-3
    )
    assert "no label 'x'" in refused("tag", "-m", "ko", "--without", "x", stdin=b"a")


def test_bad_recordings_keep_the_text_s_answer_and_are_counted(ko, run, refused):
    write("silent.wav", np.zeros(RATE))
    Path("empty.wav").touch()
    Path("damaged.mp3").write_bytes(bytes(range(256)) * 9)
    names = ["gone.wav", "empty.wav", "silent.wav", "damaged.mp3", hummed("good.wav", "high_rise")]
    jsonl("a.jsonl", *({"id": at, "text": SLOWLY, "audio": name} for at, name in enumerate(names)))
    result = run("tag", "a.jsonl", "-m", "ko")
    *bad, good = parsed(result.out)
    assert result.status == 0 and good["speech_act"] == "question"
    for line, record in enumerate(bad, 1):
        assert (record["speech_act"], record["speech_act_stage"]) == (ko.labels[6], "text")
        assert record["speech_act_audio_error"].startswith(record["audio"])
        assert f"a.jsonl, line {line}: sentence '{line - 1}': {record['audio']}: " in result.err
    assert "\nillocute: 4 recordings could not be heard" in result.err
    assert "gone.wav" in refused("tag", "a.jsonl", "-m", "ko", "--strict-audio", "-o", "b.jsonl")
    assert not Path("b.jsonl").exists()


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "conllu"])
def test_an_output_elsewhere_still_finds_its_recordings(run, suffix):
    hummed("in/a.wav", "high_rise")
    Path("out/deep").mkdir(parents=True)
    jsonl("in/a.jsonl", {"text": SLOWLY, "audio": "a.wav"}, {"text": CLEAR, "audio": "b.wav"})
    run("corpus", "merge", "in/a.jsonl", "-o", f"out/a.{suffix}")
    run("tag", f"out/a.{suffix}", "-m", "ko", "-o", f"out/deep/b.{suffix}")
    run("tag", f"out/deep/b.{suffix}", "-m", "ko", "-o", f"c.{suffix}")
    record = parsed(run("tag", f"c.{suffix}", "-m", "ko", "--to", "jsonl").out)[0]
    assert (record["audio"], record["speech_act_stage"]) == ("a.wav", "audio")
    assert record["audio_folder"] == "in"
    assert "speech_act_stage" not in run("tag", f"c.{suffix}", "-m", "sv").out


def test_a_table_has_the_same_columns_whichever_rows_have_audio(run, monkeypatch):
    monkeypatch.setattr("illocute.formats.streams.CHUNK_BYTES", 10)
    rows = f"text,audio\n{SLOWLY},\n{SLOWLY},{hummed('a.wav', 'high_rise')}\n"
    Path("a.csv").write_text(rows, "utf-8")
    found = csv.DictReader(run("tag", "a.csv", "-m", "ko").out.splitlines())
    assert [row["speech_act_contour"] for row in found] == ["", "high_rise"]


def test_a_margin_row_is_never_opened(ko, opened, monkeypatch):
    monkeypatch.setattr(base, "SLICE", 2)
    paths = [hummed(f"{at}.wav", "fall") for at in range(5)]
    for model in (Cascade(ko, ko.second, ko.gate), illocute.load("contour")):
        model.context_window = base.ContextWindow(2, 2)
        opened.clear()
        found = model.tag([SLOWLY] * 2 + [{"text": SLOWLY, "audio": p} for p in paths], threads=1)
        assert opened[-5:] == paths and sum(map(bool, opened)) == 5
        assert [p.stage for p in found] == [None] * 2 + ["audio"] * 5


def test_another_listener_takes_the_place_and_the_gate_of_the_bundled_one(ko, run, refused):
    assert run("cascade", "ko", "contour", "--reading", "fall=command", "-o", "m").status == 0
    model = illocute.load("m")
    assert (model.first.kind, model.gate.unless) == ("student", ko.gate.unless)
    sounds = (hum("fall"), hum("high_rise"))
    found = model.tag({"text": SLOWLY, "audio": (sound, RATE)} for sound in sounds)
    assert found.labels == ["command", "intonation_dependent"]
    assert "second stage's" in refused("cascade", "ko", "contour", "--reading", "up=Q", "-o", "n")


def test_a_plain_label_gate_hands_the_whole_answer_over(ko):
    record = {"text": SLOWLY, "audio": (hum("fall"), RATE)}
    both = Cascade(ko, ko.second, Gate(("intonation_dependent",))).tag(record)[0]
    assert both.score == pytest.approx(ko.second.tag(record)[0].score, abs=1e-5)


def test_english_declarative_questions_in_a_dialogue(run, opened):
    gate = "--label statement --probability 0.3 --revise statement --reading high_rise=question"
    assert run("cascade", "en", "contour", *gate.split(), "-o", "m").status == 0
    turns = [("you drink tea", "high_rise"), ("what do you want", "fall"), ("i drink tea", "fall")]
    records = [
        {"text": text, "speaker": at % 2, "audio": hummed(f"{at}.wav", contour)}
        for at, (text, contour) in enumerate(turns)
    ]
    unheard = [record | {"audio": None} for record in records]
    assert illocute.load("en").tag(unheard)[0].label == "statement"
    model = illocute.load("m")
    assert model.tag(records).labels == ["question", "question", "statement"]
    assert opened == ["0.wav", "2.wav"]
    talk = model.live()
    assert [talk.tag(record).stage for record in records] == ["audio", "text", "audio"]
    assert opened == ["0.wav", "2.wav"] * 2
