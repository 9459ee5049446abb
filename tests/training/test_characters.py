import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import illocute
from illocute.training.learners import korean_paper
from illocute.training.learners.character_vectors import character_vectors
from tests.support.paths import STORED

KINDS = ["char-bilstm", "char-cnn"]


@pytest.fixture
def model():
    return illocute.load(STORED / "char-bilstm-v1")


@pytest.mark.parametrize("kind", KINDS)
def test_train_then_tag(kind, run, labelled):
    trained = run("train", "labelled.csv", "-o", "m", "--kind", kind, "--epochs", 12, "--batch", 32)
    assert trained.status == 0 and "held-out labelled texts" in trained.err
    tagged = run("tag", "-m", "m", "--to", "jsonl", stdin="\n".join(labelled).encode())
    labels = [json.loads(line)["speech_act"] for line in tagged.out.splitlines()]
    assert np.mean(np.equal(labels, list(labelled.values()))) > 0.9


def test_the_same_seed_gives_the_same_model(run, labelled, monkeypatch):
    monkeypatch.setattr(korean_paper, "FEWEST_STEPS", 1)
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        run("train", "labelled.csv", "-o", name, "--kind", "char-cnn", "--seed", seed)
    a, b, c = (Path(name, "model.safetensors").read_bytes() for name in "abc")
    assert a == b != c


def test_two_examples_are_enough_to_get_a_model(run):
    Path("few.csv").write_text("text,label\na,x\nb,y\n")
    trained = run("train", "few.csv", "-o", "m", "--kind", "char-cnn", "--epochs", 1)
    assert "too few examples" in trained.err
    assert illocute.load("m").tag(["c"]).probabilities.sum() == pytest.approx(1)


def test_characters_with_the_same_neighbours_get_like_vectors():
    rows = np.array([[0, 2, middle, 3] for middle in (4, 5)] * 9 + [[0, 6, 7, 8]] * 9)
    vectors = character_vectors(rows, 9, 12).numpy()
    assert vectors.shape == (9, 12) and not vectors[:2].any()
    assert np.allclose(vectors[4], vectors[5], atol=1e-3)
    assert abs(vectors[4] @ vectors[7]) < 0.5 * vectors[4] @ vectors[5]


def test_only_the_last_fifty_characters_count(model):
    ending = "you can swim and they will read while the kids cook"[-50:]
    same, other, changed = model.tag([ending, f"must we{ending}", f"m{ending[1:]}"]).probabilities
    assert np.allclose(same, other, atol=1e-7) and not np.array_equal(same, changed)


def test_ways_of_typing_a_text_are_one(model):
    texts = ["can we swim 가", " Can  WE swim 가 .", unicodedata.normalize("NFD", "can we swim 가")]
    found = model.tag([*texts, "", "\ud800"])
    assert np.allclose(found.probabilities[:3], found.probabilities[0], atol=1e-6)
    assert found[3].label is None and len(model.tag([])) == 0
    assert "(+" in model.tag(texts, explain=True)[0].explanation


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_gives_the_answers_it_gave(kind):
    expected = json.loads((STORED / f"{kind}-v1.json").read_text("utf-8"))
    found = illocute.load(STORED / f"{kind}-v1").tag(expected.keys())
    assert np.allclose(found.probabilities, list(expected.values()), atol=1e-4)


@pytest.mark.parametrize("shape", [{"width": 6}, {"width": 10**9}, {"version": 2}, []])
def test_a_shape_that_does_not_fit_is_refused(shape, refused):
    folder = Path(shutil.copytree(STORED / "char-cnn-v1", "m"))
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"checksums": {}}))
    (folder / "network.json").write_text(json.dumps(shape))
    assert "m: damaged model folder" in refused("tag", "-m", "m")


def test_options_of_other_kinds_are_refused(refused, labelled):
    train = ("train", "labelled.csv", "-o", "m", "--kind")
    assert "takes no --encoder" in refused(*train, "char-cnn", "--encoder", "x")
    assert "--epochs" in refused(*train, "prosody", "--epochs", 2)
