import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute.audio import mel
from illocute.audio.curves import curves
from illocute.formats.examples import read_examples
from illocute.training import settings
from illocute.training.learners import contour, korean_paper, prosody
from illocute.training.splits import voices
from recipes.papers import korean_systems
from tests.support.paths import STORED
from tests.support.tunes import GLIDES, TEXTS, heard, hum, write_manifest

KINDS = ["prosody", "speech", "multimodal"]


@pytest.fixture
def manifest():
    Path("clips").mkdir()
    return write_manifest("clips")


@pytest.fixture(autouse=True)
def small(monkeypatch):
    narrow = partial(settings.SoundSettings, width=8, vector=8, rate=5e-3, batch=8)
    monkeypatch.setattr(korean_paper, "SoundSettings", narrow)
    monkeypatch.setattr(korean_paper, "CharacterSettings", partial(narrow, rate=0.02))
    monkeypatch.setattr(contour, "FEWEST_STEPS", 30)
    monkeypatch.setattr(korean_paper, "FEWEST_STEPS", 60)
    monkeypatch.setattr(prosody, "FEWEST_STEPS", 30)
    monkeypatch.setattr(prosody, "MEMBERS", 2)


@pytest.mark.parametrize("size", [3000, 512 * 299, 200_000])
def test_mel_and_energy_are_those_of_librosa(size):
    """The file has its `melspectrogram` and `rms` of these sounds, since it is slow to start."""
    sound = np.random.RandomState(0).normal(size=size).astype(np.float32)
    sound *= np.linspace(0.01, 1, size, dtype=np.float32)
    found, frames = mel.mel_and_energy(sound), min(size // 512 + 1, 300)
    assert found.shape == (300, 129) and not found[:-frames].any()
    wanted = np.load(Path(__file__).parent / "cases" / "librosa.npz")[str(size)]
    assert np.allclose(found[-frames:][[0, 1, 2, frames // 2, -2, -1]], wanted, 1e-3, 1e-7)


def test_the_volume_makes_no_difference():
    loud, soft = (mel.levelled(mel.mel_and_energy(hum("question") * gain)) for gain in (1, 0.01))
    assert np.allclose(loud, soft, atol=1e-2) and loud[-1].any() and not loud[0].any()


def test_curves_are_the_same_in_any_register_and_pace():
    low, high = curves(hum("question", 110)), curves(np.pad(hum("question", 230, 0.9), 9000))
    assert np.abs(low[0] - high[0]).mean() < 0.1 < 1 < low[0, -1]
    assert curves(hum("statement"))[0, -1] < -1


@pytest.mark.parametrize("kind", [*KINDS, "contour", "intonation"])
def test_train_then_tag_a_new_voice(kind, run, manifest):
    trained = run("train", manifest, "-o", "m", "--kind", kind)
    assert trained.status == 0 and "held-out recordings, by other speakers" in trained.err
    records = [heard(label, text, hertz=155) for text in (TEXTS[0], "") for label in GLIDES]
    assert illocute.load("m").tag(records).labels == 2 * list(GLIDES)
    tagged = run("tag", manifest, "-m", "m", "--to", "jsonl").out.splitlines()
    assert np.mean([r["label"] == r["speech_act"] for r in map(json.loads, tagged)]) > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_gives_the_answers_it_gave(kind):
    expected = json.loads((STORED / f"{kind}-v1.json").read_text("utf-8"))
    found = illocute.load(STORED / f"{kind}-v1").tag([heard(x, TEXTS[0]) for x in expected])
    assert np.allclose(found.probabilities, list(expected.values()), atol=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_a_trained_model_stands_behind_the_sieve(kind, run):
    assert run("cascade", "ko", STORED / f"{kind}-v1", "-o", "both").status == 0
    records = [heard(label, TEXTS[0]) for label in GLIDES]
    records += [{"text": text, "audio": "gone.wav"} for text in ("거실 불 좀 꺼 줘", TEXTS[0])]
    found = illocute.load("both").tag(records)
    assert found.labels == [*GLIDES, "command", "intonation_dependent"]
    assert [p.stage for p in found] == ["audio", "audio", "text", "text"]
    assert [bool(p.audio_error) for p in found] == [False, False, False, True]


def test_the_numpy_ensemble_answers_as_it_was_trained(manifest, monkeypatch):
    """With the kernel silenced, what is left is the networks, which run in NumPy."""
    monkeypatch.setattr(prosody, "KERNEL_WEIGHT", 0.0)
    model = illocute.train(manifest, kind="prosody")
    assert model.tag([heard(label, hertz=155) for label in GLIDES]).labels == list(GLIDES)


@pytest.mark.parametrize("kind", ["prosody", "contour", "intonation", "speech"])
def test_a_label_with_no_examples_is_never_given(run, manifest, kind):
    run("train", manifest, "-o", "m", "--kind", kind, "--scheme", "ko", "--balance", "equal")
    found = illocute.load("m").tag([heard(label, hertz=155) for label in GLIDES])
    assert found.labels == list(GLIDES) and found[0].scores["intonation_dependent"] < 1e-6


def test_prosody_tags_without_pytorch(manifest):
    code = (
        "import sys, illocute; sys.modules['torch'] = None; "
        "print(illocute.load(sys.argv[1]).tag({'audio': 'clips/2-1-question.wav'})[0].label)"
    )
    command = [sys.executable, "-c", code, STORED / "prosody-v1"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "question\n"


def test_a_few_bad_recordings_are_named_and_left_out(run, manifest):
    Path("clips/0-0-question.wav").unlink()
    Path("clips/0-1-question.wav").write_bytes(b"")
    said = run("train", manifest, "-o", "m", "--kind", "prosody").err.splitlines()
    lines = [line for line in said if line.startswith("illocute: ")]
    assert "clips.csv, line 2" in lines[0] and "0-0-question.wav: no such file" in lines[0]
    assert "2 of 48 recordings are left out" in lines[2]
    assert "46 labelled recordings" in illocute.load("m").card


def test_a_manifest_away_from_its_recordings_is_refused(refused, manifest):
    message = refused("train", manifest.rename("clips.csv"), "-o", "m", "--kind", "speech")
    assert "line 2" in message and "48 of 48 recordings" in message and not Path("m").exists()


def test_recordings_without_text_need_a_kind_that_listens(run, refused, manifest):
    rows = [line.split(",") for line in manifest.read_text("utf-8").splitlines()]
    manifest.write_text("".join(f"{audio},{label}\n" for audio, _, _, label in rows))
    assert "--kind prosody" in refused("train", manifest, "-o", "m")
    result = run("evaluate", manifest, "--folds", 2, "--kind", "prosody", "--json")
    assert "the folds share voices" in result.err and json.loads(result.out)["accuracy"] > 0.9


def test_cross_validation_keeps_speakers_apart(run, refused, manifest, monkeypatch):
    taught, train = [], illocute.train

    def spy(examples, **options):
        taught.append({utterance.speaker for utterance in examples.utterances})
        return train(examples, **options)

    monkeypatch.setattr("illocute.api.train", spy)
    result = run("evaluate", manifest, "--folds", 2, "--kind", "prosody", "--json")
    assert json.loads(result.out)["count"] == 48 and "share voices" not in result.err
    assert len(taught[0]) == len(taught[1]) == 3 and taught[0].isdisjoint(taught[1])
    assert "speakers (6)" in refused("evaluate", manifest, "--folds", 7, "--kind", "prosody")


def test_without_speakers_copies_of_a_recording_or_a_text_stay_together():
    Path("a.csv").write_text(
        "audio,text,label\n1.wav,a,x\n1.wav,b,y\n2.wav,B.,x\n3.wav,,y\n4.wav,,x"
    )
    groups, what = voices(read_examples(["a.csv"]), fewest=2)
    assert (groups.tolist(), what) == ([0, 0, 0, 1, 2], "texts")


def test_a_speaker_is_one_however_the_name_is_typed():
    Path("a.csv").write_text("audio,speaker,label\n1.wav,Ann Li,x\n2.wav,ANN  LI:,y\n3.wav,Bo,x")
    assert voices(read_examples(["a.csv"]), fewest=2).numbers.tolist() == [0, 0, 1]


def test_the_recipe_runs_all_six_systems(manifest, capsys):
    header, *rows = manifest.read_text("utf-8").splitlines()
    clear = [row.replace(TEXTS[3], "뭐야" if "question" in row else "좋다") for row in rows]
    marked = [f"{row},{'Yes' * (row in rows)}" for row in clear]
    manifest.write_text("\n".join([f"{header},Intonation-Dependent", *marked]), "utf-8")
    Path("large.csv").write_text("text,label\n누구야,question\n간다,statement\n", "utf-8")
    korean_systems.main([str(manifest), "--large", "large.csv", "--folds", "3", "--first", "1"])
    report = capsys.readouterr().out
    assert "16 recordings held out, 12 of them marked; 1 of 3 folds by speakers" in report
    cells = [line.split("|") for line in report.splitlines() if line.startswith("| (")]
    accuracy = {row[1].split()[0].strip("()"): float(row[2].split()[0]) for row in cells}
    assert list(accuracy) == list(korean_systems.SYSTEMS)
    assert accuracy["b"] < 0.7 < 0.9 < accuracy["d"]
